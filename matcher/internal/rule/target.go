package rule

import (
	"math"
	"time"

	"github.com/muster/muster/matcher/internal/traffic"
)

// Target sets allowances so that the mean wait stays near a target.
//
// If a match takes a tenth of the players who come within the target wait, it will span about a
// tenth of the ratings. That share follows the traffic at once. The gain corrects it, slowly,
// by the waits of matched players, for whatever else the rules cost.
type Target struct {
	wait  time.Duration
	seats int
	// share is the seats of a match over the players who come within the target wait.
	share float64
	// blind is set while too few have come to tell.
	blind bool

	gain float64
	// lessons counts the players from whom the gain has learned.
	lessons float64
	// recentWait is the mean of the latest players' waits, in seconds, and recent their number.
	recentWait, recent float64
}

const (
	// Allowances grow by growthPerTarget for each target wait, and then ever faster, so that nobody is left behind.
	growthPerTarget = 0.1
	lateGrowth      = 0.0
	// The rate of traffic is measured over at least rateArrivals.
	rateArrivals = 80
	// The gain starts at firstGain.
	firstGain = 0.09
	// Each player moves the gain's logarithm by gainStep times their error, and by more while few have.
	gainStep     = 0.004
	firstLessons = 1.0
	// A ticket that had no legal match for blockedTargets times the target teaches nothing.
	blockedTargets = 2.0
)

const (
	// The gain stays within this factor of its first value.
	gainRange = 50
	// recentPlayers is about how many players' waits make the recent mean.
	recentPlayers = 200
	// missedBy is how many times the target the recent mean must be to count as a miss.
	missedBy = 1.3
)

func (t *Target) setRules(j *Judge) {
	if c := &j.Config; t.wait != c.TargetWait || t.seats != j.Seats {
		*t = Target{wait: c.TargetWait, seats: j.Seats, gain: firstGain, share: 1, blind: true}
	}
}

func (t *Target) update(arrivals *traffic.Traffic, now time.Duration, waiting int) {
	const enoughArrivals = 16
	// After a failover, those who wait are about as many as come within the target.
	players := max(1, float64(waiting))
	t.blind = arrivals.Arrivals() < enoughArrivals
	if !t.blind {
		players = arrivals.SteadyRate(now, t.wait, int(rateArrivals)) * t.wait.Seconds()
	}
	t.share = float64(t.seats) / players
}

// allowance is that of a usual ticket, as a part of the rating scale.
func (t *Target) allowance(wait time.Duration) float64 {
	x := float64(wait) / float64(t.wait)
	return t.gain * t.share * (1 + growthPerTarget*math.Sqrt(float64(t.seats))*x + lateGrowth*x*x*x)
}

// Ended learns from the wait of a ticket that was matched or has expired. For a part of that it had no legal match.
func (t *Target) Ended(players int, waited, blocked time.Duration) {
	n := float64(players)
	t.recent = min(t.recent+n, recentPlayers)
	t.recentWait += (waited.Seconds() - t.recentWait) * n / t.recent
	// No allowance could have met the target, so a larger one would only spoil the others' matches.
	if t.wait == 0 || t.blind || float64(blocked) > blockedTargets*float64(t.wait) {
		return
	}
	t.lessons += n
	// The waits show a change only one target wait later, so the players of that time must not overcorrect.
	const mostPerTarget, longest = 0.25, 8
	step := min(max(gainStep, firstLessons/(t.lessons+10*float64(t.seats))), mostPerTarget*t.share/float64(t.seats))
	t.gain *= math.Exp(n * step * (min(float64(waited)/float64(t.wait), longest) - 1))
	t.gain = min(max(t.gain, firstGain/gainRange), firstGain*gainRange)
}

// RecentWait returns the mean wait of the latest players, and whether the target is missed, given the mean wait so far of those who wait.
func (t *Target) RecentWait(waiting time.Duration) (mean time.Duration, missed bool) {
	mean = time.Duration(t.recentWait * float64(time.Second))
	// Those who wait long are the likeliest to be found waiting, so their mean is higher even on target.
	const overstay = 3
	return mean, t.wait > 0 && (float64(mean) > missedBy*float64(t.wait) || waiting > overstay*t.wait)
}
