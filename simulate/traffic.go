package simulate

import (
	"errors"
	"fmt"
	"iter"
	"maps"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/muster/muster/codec"
	"github.com/muster/muster/matcher"
)

const (
	maxGeneratedPlayers = 50_000_000
	maxGeneratedTime    = 366 * fullDay
	fullDay             = 24 * time.Hour
)

// Traffic describes players to generate. Start from [DefaultTraffic].
// Shares are relative: 3 and 1 mean the same as 75 and 25.
type Traffic struct {
	// Rate is the mean number of players who join each second.
	Rate     float64
	Duration time.Duration
	// Daily holds the relative rate at even steps through Duration, which wraps around like a day.
	Daily   []float64
	Ratings Ratings
	// Tiers is how many tiers, of equal width, the ratings span.
	Tiers int
	// Parties holds the share of tickets with 1, 2, ... players.
	Parties []float64
	// Roles holds each role's share of the first choices. A player lists RoleChoices roles.
	Roles       map[string]float64
	RoleChoices int
	// Regions holds each region's share of the tickets. Every other region is Distance further away.
	Regions  map[string]float64
	Distance time.Duration
	// Attributes holds the number of equally common values of each attribute. A ticket has one.
	Attributes map[string]int
	// TicketAttributes have one value for a whole party, and PlayerAttributes one for each player.
	TicketAttributes, PlayerAttributes map[string]Values
	// RatingAttributes repeat each player's rating, for queues with rating_from.
	RatingAttributes []string

	// NoFill is the share of tickets, from 0 to 1, that want a team to themselves.
	NoFill float64
	// RequireSame holds, for attributes of the ticket, the share that plays only with those of its own value.
	RequireSame map[string]float64
	// OwnRangeShare of the tickets play only with those rated within OwnRange of their first player.
	OwnRange, OwnRangeShare float64
	// Also names other queues. Tickets are spread evenly over them and the measured one, and AlsoShare wait in all.
	Also      []string
	AlsoShare float64

	// Leavers is the share of tickets, from 0 to 1, that give up after Patience on average.
	Leavers  float64
	Patience time.Duration
	Seed     uint64
}

// DefaultTraffic is an hour of 40 solo players a second, with ratings from 0 to 300.
func DefaultTraffic() Traffic {
	return Traffic{
		Rate: 40, Duration: time.Hour, Ratings: Normal{Mean: 150, Deviation: 50}, Tiers: 6, Parties: []float64{1},
		RoleChoices: 2, Distance: 80 * time.Millisecond, Patience: 15 * time.Second, Seed: 1,
	}
}

// BuiltinTraffic is [DefaultTraffic] with the players that a built-in queue expects:
// Elo ratings for all but royale, parties for squad and moba, and for moba also unevenly liked roles.
func BuiltinTraffic(queue string) Traffic {
	t := DefaultTraffic()
	if queue == "duel" || queue == "moba" || queue == "squad" {
		t.Ratings = Normal{Mean: 1500, Deviation: 300}
	}
	if queue == "squad" {
		t.Parties = []float64{65, 20, 9, 6}
	}
	if queue == "moba" {
		t.Parties = []float64{65, 20, 9, 2, 4}
		t.Roles = map[string]float64{"top": 21, "bot": 22, "mid": 26, "jungle": 17, "support": 14}
	}
	return t
}

// Tickets yields joins without end, for a caller that sets its own pace. It fails on traffic that is not valid.
func (t Traffic) Tickets() (iter.Seq[*codec.Join], error) {
	if err := t.validate(); err != nil {
		return nil, err
	}
	return func(yield func(*codec.Join) bool) {
		for g := newGenerator(t, ""); ; {
			if !yield(g.ticket()) {
				return
			}
		}
	}, nil
}

// JustEnough sets the duration to what [Tune] needs for figures that are steady to a few percent.
func (t Traffic) JustEnough(goal Goal, rules matcher.Rules) Traffic {
	const players, matches, waits = 20_000, 1500, 30
	seconds := max(float64(max(players, matches*seats(rules)))/t.Rate, waits*goal.Wait.Seconds())
	t.Duration = time.Duration(math.Ceil(min(significant(seconds, 2), maxGeneratedTime.Seconds()))) * time.Second
	return t
}

func (t Traffic) validate() error {
	check := func(holds bool, problem string, values ...any) error {
		if holds {
			return nil
		}
		return fmt.Errorf(problem, values...)
	}
	if t.Ratings == nil {
		return errors.New("ratings: the traffic has none")
	}
	lowest, highest := t.Ratings.quantile(0), t.Ratings.quantile(1)
	players := t.Rate * t.Duration.Seconds()
	return errors.Join(
		check(t.Rate > 0, "rate: must be above 0"),
		check(t.Duration >= time.Second && t.Duration <= maxGeneratedTime, "duration: must be from 1s to %s", formatDuration(maxGeneratedTime)),
		check(!(players > maxGeneratedPlayers), "rate and duration: they give %.3g players, and the limit is %s", players, formatCount(maxGeneratedPlayers)),
		check(-maxRating <= lowest && lowest <= highest && highest <= maxRating, "ratings: must be within ±%g, with a deviation of 0 or more", maxRating),
		check(t.Tiers >= 1, "tiers: must be 1 or more"),
		check(t.RoleChoices >= 1, "role choices: must be 1 or more"),
		check(t.Distance >= 0, "distance: must not be negative"),
		checkFraction("leavers", t.Leavers),
		check(t.Patience > 0 && t.Patience <= maxGeneratedTime, "patience: must be above 0 and at most %s", formatDuration(maxGeneratedTime)),
		check(len(t.Parties) >= 1 && len(t.Parties) <= codec.MaxPartySize, "parties: give a share for each size, from 1 to at most %d", codec.MaxPartySize),
		check(!slices.ContainsFunc(slices.Collect(maps.Values(t.Attributes)), func(n int) bool { return n < 1 }), "attributes: each needs 1 value or more"),
		check(t.OwnRange >= 0 && t.OwnRange <= maxRating, "own range: must be 0 or more rating points"),
		checkFraction("own range share", t.OwnRangeShare),
		checkFraction("no fill", t.NoFill),
		checkFraction("also share", t.AlsoShare),
		t.checkRequireSame(),
		checkValues(t.TicketAttributes),
		checkValues(t.PlayerAttributes),
		checkShares("daily", t.Daily),
		checkShares("parties", t.Parties),
		checkShares("roles", slices.Collect(maps.Values(t.Roles))),
		checkShares("regions", slices.Collect(maps.Values(t.Regions))),
	)
}

func (t Traffic) checkRequireSame() error {
	for _, name := range slices.Sorted(maps.Keys(t.RequireSame)) {
		if !t.givesTickets(name) {
			return fmt.Errorf("require same: tickets have no attribute %q; give its values with --attribute", name)
		}
		if err := checkFraction("require same", t.RequireSame[name]); err != nil {
			return err
		}
	}
	return nil
}

func checkFraction(name string, share float64) error {
	if !(share >= 0 && share <= 1) {
		return fmt.Errorf("%s: must be a share from 0 to 1, such as 0.1", name)
	}
	return nil
}

func checkShares(name string, shares []float64) error {
	if total := sum(shares); len(shares) > 0 && (!(total > 0) || math.IsInf(total, 0) || slices.Min(shares) < 0) {
		return fmt.Errorf("%s: shares must be finite, none below 0 and one above", name)
	}
	return nil
}

// String describes the traffic in a sentence.
func (t Traffic) String() string {
	parts := []string{fmt.Sprintf("%s of %g players a second", formatDuration(t.Duration), t.Rate)}
	if len(t.Daily) > 1 {
		parts[0] += " on a daily curve"
	}
	parts = append(parts, t.Ratings.String())
	if len(t.Parties) > 1 {
		parts = append(parts, fmt.Sprintf("parties of up to %d", len(t.Parties)))
	}
	if len(t.Roles) > 0 {
		parts = append(parts, fmt.Sprintf("%d of %d roles each", min(t.RoleChoices, len(t.Roles)), len(t.Roles)))
	}
	if len(t.Regions) > 1 {
		parts = append(parts, fmt.Sprintf("%d regions %s apart", len(t.Regions), t.Distance))
	}
	for _, a := range append(inDrawingOrder(t.TicketAttributes), inDrawingOrder(t.PlayerAttributes)...) {
		parts = append(parts, fmt.Sprintf("%s (%s)", plain(a.name), a.Values))
	}
	if len(t.Also) > 0 {
		parts = append(parts, "spread over this queue and "+strings.Join(t.Also, " and "))
	}
	some := func(share float64, doWhat string) {
		if share > 0 {
			parts = append(parts, formatShare(share)+" "+doWhat)
		}
	}
	some(t.AlsoShare, "wait in all the queues")
	some(t.NoFill, "no-fill")
	for _, name := range slices.Sorted(maps.Keys(t.RequireSame)) {
		some(t.RequireSame[name], "require their own "+plain(name))
	}
	some(t.OwnRangeShare, fmt.Sprintf("require ratings within %g", t.OwnRange))
	some(t.Leavers, "leave after about "+formatDuration(t.Patience))
	return strings.Join(parts, ", ")
}

func (t Traffic) open(queue string) (stream, error) {
	if err := t.validate(); err != nil {
		return stream{}, err
	}
	// Every generated join has the same names in it, so one stands for all.
	if err := newGenerator(t, queue).ticket().Validate(); err != nil {
		return stream{}, errors.New(err.Message)
	}
	day := fullDay
	if len(t.Daily) > 1 {
		day = t.Duration
	}
	return stream{
		description: t.String(),
		others:      t.Also,
		dayMS:       day.Milliseconds(),
		untilMS:     t.Duration.Milliseconds(),
		endMS:       2 * t.Duration.Milliseconds(),
		requests:    func(yield func(timedRequest) bool) { newGenerator(t, queue).run(yield) },
	}, nil
}
