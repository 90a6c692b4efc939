package rule

import (
	"math"
	"time"

	"github.com/muster/muster/matcher/internal/model"
	"github.com/muster/muster/matcher/internal/traffic"
)

// Target sets allowances so that the mean wait stays near a target.
//
// If a match takes a tenth of the players who come within the target wait, it will span about a
// tenth of the ratings. That share follows the traffic at once. A gain corrects it, slowly, by the
// waits of matched players, for whatever else the rules cost. Rare ratings may wait a little longer,
// which makes for closer matches in all, but a fifth of the ratings that strays too far is corrected too.
type Target struct {
	traffic *traffic.Traffic
	wait    time.Duration
	seats   int
	// fewest is the players of the smallest match that is legal at the target wait.
	fewest int
	// share is the seats of a match over the players who come within the target wait.
	share float64
	// blind is set while too few have come to tell.
	blind bool

	gain float64
	// bands holds the logarithm of a further gain for each fifth of the ratings.
	bands [5]float64
	// lessons counts the players from whom the gain has learned.
	lessons float64
	// recentWait is the mean of the latest players' waits, in seconds, and recent their number.
	recentWait, recent float64
}

const (
	// In a match of n seats, allowances grow by growthPerTarget times the root of n for each target wait.
	// A straggler's allowance is shared among all its match's players, so it must grow faster in a larger one.
	growthPerTarget = 0.0961
	// The rate of traffic is measured over at least rateArrivals.
	rateArrivals = 120
	// takenElsewhere is the part of those in several queues that is left out of the rate, as another queue will have them.
	takenElsewhere = 0.77
	// The gain starts at firstGain, and stays within a factor of gainRange of that.
	firstGain = 0.1
	gainRange = 50
	// Each player moves the gain's logarithm by gainStep times their error, or by firstSteps over their number if that is more.
	gainStep   = 0.00212
	firstSteps = 2.0
	// A band of ratings is left alone while its waits are within bandSlack of the target.
	bandSlack = 0.2
	// A ticket teaches nothing if it had no legal match for blockedTargets times the target or, if that is longer, for the time
	// in which blockedMatches matches' worth of players join. In a quiet queue, anyone who passes up a match is alone for a while.
	blockedTargets = 3
	blockedMatches = 9
	// recentPlayers is about how many players' waits make the recent mean.
	recentPlayers = 200
	// missedBy is how many times the target the recent mean must be to count as a miss.
	missedBy = 1.3
)

func (t *Target) setRules(j *Judge, arrivals *traffic.Traffic) {
	if c := &j.Config; t.wait != c.TargetWait || t.seats != j.Seats {
		*t = Target{traffic: arrivals, wait: c.TargetWait, seats: j.Seats, gain: firstGain, share: 1, blind: true}
	}
	var sizes Sizes
	j.SizesAt(t.wait, &sizes)
	t.fewest = sizes.Players
}

func (t *Target) update(now time.Duration, waiting int) {
	const enoughArrivals = 16
	// After a failover, those who wait are about as many as come within the target.
	players := max(1, float64(waiting))
	t.blind = t.traffic.Arrivals() < enoughArrivals
	if !t.blind {
		players = t.traffic.SteadyRate(now, t.wait, int(rateArrivals)) * t.wait.Seconds()
		players *= 1 - takenElsewhere*t.traffic.Ratings.Elsewhere
	}
	t.share = float64(t.seats) / players
}

// allowance is that of a usual ticket, as a part of the rating scale.
func (t *Target) allowance(wait time.Duration) float64 {
	return t.gain * t.share * (1 + t.growth()*wait.Seconds())
}

// growth is the part of its first allowance that a ticket gains in a second.
func (t *Target) growth() float64 {
	return growthPerTarget * math.Sqrt(float64(t.seats)) / t.wait.Seconds()
}

func (t *Target) band(rating float64) *float64 {
	return &t.bands[min(int(t.traffic.Ratings.Rank(rating)*float64(len(t.bands))), len(t.bands)-1)]
}

// Ended learns from the wait of a ticket that was matched or has expired. For a part of that it had no legal match.
func (t *Target) Ended(e *model.Entry, waited, blocked time.Duration) {
	players := float64(e.Size())
	t.recent = min(t.recent+players, recentPlayers)
	t.recentWait += (waited.Seconds() - t.recentWait) * players / t.recent
	if t.wait == 0 || t.blind || t.outOfReach(blocked) {
		return
	}
	const longest = 8
	t.lessons += players
	excess := players * (min(float64(waited)/float64(t.wait), longest) - 1)
	t.gain = min(max(t.gain*math.Exp(t.step(t.lessons)*excess), firstGain/gainRange), firstGain*gainRange)

	// A quiet queue judges sparsity over many ratings, and so prices the rarest too low. Its bands start with larger steps.
	const quietShare = 0.75
	lessons := t.lessons
	if t.share > quietShare {
		lessons /= float64(len(t.bands))
	}
	// The slack pulls a band's gain back to 1, unless its waits are further off than that.
	const nearNone, widest = 0.05, 1.5
	band := t.band(e.Rating)
	*band += t.step(lessons) * (excess - players*bandSlack*min(max(*band/nearNone, -1), 1))
	*band = min(max(*band, -widest), widest)
}

// outOfReach reports whether no allowance could have met the target, for a ticket that had no legal match for some time.
// A larger one would then only spoil the others' matches.
func (t *Target) outOfReach(blocked time.Duration) bool {
	// Even in the smallest match, formed at once, the mean party waits for half of the other players to come.
	awaited, comeWithinTarget := (float64(t.fewest)-t.traffic.Ratings.PartySize)/2, float64(t.seats)/t.share
	return awaited > comeWithinTarget || float64(blocked) > float64(t.wait)*max(blockedTargets, blockedMatches*t.share)
}

// step is how far one player's error moves the logarithm of a gain that has learned from so many.
func (t *Target) step(lessons float64) float64 {
	// The waits show a change only one target wait later, so the players of that time must not overcorrect.
	const mostPerTarget, firstMatches = 0.25, 10
	seats := float64(t.seats)
	return min(max(gainStep, firstSteps/(lessons+firstMatches*seats)), mostPerTarget*t.share/seats)
}

// overstay allows for those who wait long being the likeliest to be found waiting: their mean is higher even on target.
const overstay = 3

// Shortfall is the present wait, given the mean so far of those who wait. Under a target it is 0 until that is missed, and then soon all of it.
func (t *Target) Shortfall(waiting time.Duration) time.Duration {
	const steepness = 3
	recent, _ := t.RecentWait(0)
	wait := max(recent, waiting/overstay)
	return max(0, min(wait, steepness*(wait-time.Duration(missedBy*float64(t.wait)))))
}

// RecentWait returns the mean wait of the latest players, and whether the target is missed, given the mean wait so far of those who wait.
func (t *Target) RecentWait(waiting time.Duration) (mean time.Duration, missed bool) {
	mean = time.Duration(t.recentWait * float64(time.Second))
	return mean, t.wait > 0 && (float64(mean) > missedBy*float64(t.wait) || waiting > overstay*t.wait)
}
