package search

import (
	"fmt"
	"time"

	"github.com/muster/muster/matcher/internal/model"
	"github.com/muster/muster/matcher/internal/rule"
)

// This file tells what a search lacked, and so why its anchor waits.

// shortage is what a search has seen of the rules that stood in its way.
type shortage struct {
	// passed counts the players that the walks came by, and blocked those whom each rule keeps from the anchor now.
	passed  int
	blocked []int
	// withheld holds, for each demand, a rule other than the rating gap that keeps one of its suppliers from the anchor, or 0.
	withheld []int
	// anchorBlocked is the rule that refuses even the anchor alone, or None.
	anchorBlocked int
	// sums is set by sizesAddUp.
	sums sumSet
	// hopeless says that no candidate from further away would help.
	hopeless bool
	// refusals counts the picks and the lineups that each rule refused, and tooCostly those that were not good enough.
	refusals  []int
	tooCostly int
}

func (h *shortage) resetShortage(rules, demands int) {
	*h = shortage{
		blocked: model.Zeroed(h.blocked, rules), refusals: model.Zeroed(h.refusals, rules), withheld: model.Zeroed(h.withheld, demands),
		anchorBlocked: rule.None, sums: ^sumSet(0),
	}
}

func (h *shortage) countPassed(e *model.Entry, blocker int) {
	h.passed += e.Size()
	if blocker != rule.None {
		h.blocked[blocker] += e.Size()
	}
	for i := 0; blocker > rule.RatingRule && e.Party != nil && i < len(h.withheld); i++ {
		if e.Party.Supply[i] > 0 {
			h.withheld[i] = blocker
		}
	}
}

// findShortage reports whether the candidates cannot make a match, however they are seated.
func (s *Searcher) findShortage() bool {
	if s.hopeless || s.supply-s.lineup.Filled < s.sizes.Players {
		return true
	}
	for demand := range s.judge.Demands {
		have, need := s.demandMet(demand, s.Within)
		s.hopeless = s.hopeless || have < need
	}
	s.hopeless = s.hopeless || !s.sizesAddUp() || s.tooFarApart()
	return s.hopeless
}

// demandMet counts what a match needs towards a demand within a time, and what the candidates bring, up to that.
func (s *Searcher) demandMet(demand int, within time.Duration) (have, need int) {
	if s.Anchor == nil {
		return 0, 0
	}
	need = s.judge.Demands[demand].Need(rule.Needs{Least: s.sizes.Least, Ticket: s.Anchor, Wait: s.longestWait() + within, Forced: s.Forced})
	have = s.judge.Supplies(s.Anchor, demand, s.Now+within)
	for i := 0; i < len(s.candidates) && have < need; i++ {
		if c := &s.candidates[i]; c.opensIn <= within {
			have += s.judge.Supplies(c.entry, demand, s.Now+within)
		}
	}
	return have, need
}

// tooFarApart reports whether no run of candidates that holds the anchor and enough players is within reach.
// The candidates must be in order of rating.
func (s *Searcher) tooFarApart() bool {
	all, players, end := s.candidates, s.anchor.seats, 0
	if s.Anchor == nil || s.recalled || players >= s.sizes.Players {
		return false
	}
	for first := range all {
		for ; end < len(all) && players < s.sizes.Players; end++ {
			players += all[end].seats
		}
		if players >= s.sizes.Players && max(0, all[end-1].offset)-min(0, all[first].offset) <= s.reach {
			return false
		}
		players -= all[first].seats
	}
	s.refusals[rule.RatingRule]++
	return true
}

// sizesAddUp reports whether the candidates' parties could make up some team with the anchor.
func (s *Searcher) sizesAddUp() bool {
	s.sums = 1
	for i := range s.candidates {
		s.sums |= s.sums << s.candidates[i].size
	}
	if s.Anchor == nil || s.Anchor.NoFill {
		return true
	}
	for team, least := range s.sizes.Playing {
		if s.sums.hasFrom(least-s.anchor.size, s.judge.Teams[team].Size-s.anchor.size) {
			return true
		}
	}
	return false
}

// sumSet has a bit for each number of players below 64 that some of the candidates add up to.
type sumSet uint64

// hasFrom reports whether there may be a sum from low to high.
func (sums sumSet) hasFrom(low, high int) bool {
	const bits = 64
	return high >= 0 && (high >= bits || sums&(2<<high-1)>>max(0, low) != 0)
}

// Cause is why a search found nothing.
type Cause struct {
	// Obstacle's message may want the counts, which [Cause.Explain] adds.
	model.Obstacle
	counted    string
	demand     *rule.Demand
	have, need int
}

var (
	// Ready is the cause of a ticket that has a match to form, or has yet to look for one.
	Ready = Cause{Obstacle: model.Obstacle{Code: model.NeedsTick, Message: "a match is ready"}}
	// Held is that of one whose legal match is not good enough yet.
	Held = Cause{Obstacle: model.Obstacle{Code: model.NeedsCloserMatch, Message: "holding briefly for a closer match"}}
	// yielding is that of one that leaves the first choice to a larger queue.
	yielding = Cause{Obstacle: model.Obstacle{Code: model.NeedsCloserMatch, Name: "also", Message: "holding for a larger match in another queue"}}
)

// Explain returns the obstacle with its message complete.
func (c Cause) Explain() model.Obstacle {
	o := c.Obstacle
	switch {
	case c.Code == model.NeedsCrowd:
		o.Message = fmt.Sprintf("gathering %d players in range to choose from", c.need)
	case c.demand != nil && c.have == 0:
		o.Message = fmt.Sprintf("no %s in range", c.demand.Noun)
	case c.demand != nil:
		o.Message = fmt.Sprintf("too few %s in range", c.demand.Plural)
	case c.counted != "" && c.have < c.need:
		o.Message = fmt.Sprintf(c.counted, c.have, c.need)
	}
	return o
}

// InGeneral returns the obstacle with a message that holds for any ticket that waits on it.
func (c Cause) InGeneral() model.Obstacle {
	c.have, c.counted = 1, ""
	return c.Explain()
}

// Cause returns why the last search, which was for an anchor, found nothing.
func (s *Searcher) Cause() Cause {
	switch {
	case s.Found:
		return Ready
	case s.LegalIn == 0 && s.crowdIn > 0:
		return Cause{Obstacle: model.Obstacle{Code: model.NeedsCrowd}, need: s.crowd}
	case s.heldByYielding:
		return yielding
	case s.LegalIn == 0:
		return Held
	case s.windows.used:
		return s.tooFew(rule.RatingRule, s.countInRange(&s.pool.All, s.judge.Seats), s.judge.Seats)
	case s.anchorBlocked != rule.None:
		return s.blame(s.anchorBlocked)
	}
	if cause, short := s.playerShortage(); short {
		return cause
	}
	if cause, short := s.demandShortage(); short {
		return cause
	}
	if blocker := s.nearMissBlocker(); blocker != rule.None {
		return s.blame(blocker)
	}
	return s.commonestRefusal()
}

func (s *Searcher) blame(index int) Cause {
	traits := &s.judge.Rules[index]
	cause := Cause{Obstacle: traits.Obstacle}
	if traits.NameFor != nil {
		cause.Name = traits.NameFor(s.Anchor)
	}
	return cause
}

func (s *Searcher) tooFew(index, have, need int) Cause {
	cause := s.blame(index)
	cause.counted, cause.have, cause.need = s.judge.Rules[index].Counted, have, need
	return cause
}

// playerShortage applies one rule after another, and blames the first that leaves too few players.
func (s *Searcher) playerShortage() (Cause, bool) {
	have, need := s.anchor.seats+s.passed, s.sizes.Players
	for i := range s.candidates {
		if c := &s.candidates[i]; c.opensIn == 0 {
			have += c.seats - c.size
		}
	}
	for i, blocked := range s.blocked {
		have -= blocked
		switch {
		case have >= need || i < rule.RatingRule:
		case i == rule.RatingRule && s.dimension >= 0 && s.countInRange(&s.pool.All, need) == need:
			// The walks saw only the anchor's partitions.
			return s.blame(s.judge.RuleOfDimension(s.dimension)), true
		default:
			return s.tooFew(i, have, need), true
		}
	}
	return Cause{}, false
}

// demandShortage blames the demand that is furthest from met, or the rule that keeps its only suppliers away.
func (s *Searcher) demandShortage() (cause Cause, short bool) {
	withheldBy := 0
	for i := range s.judge.Demands {
		have, need := s.demandMet(i, 0)
		switch d := &s.judge.Demands[i]; {
		case have >= need:
		case s.withheld[i] > 0 && have+1 == need:
			withheldBy = s.withheld[i]
		case !short || have*cause.need < cause.have*need:
			cause, short = Cause{Obstacle: model.Obstacle{Code: d.Code, Name: d.Name}, demand: d, have: have, need: need}, true
		}
	}
	if !short && withheldBy > 0 {
		return s.blame(withheldBy), true
	}
	return cause, short
}

// nearMissBlocker returns the first rule that refuses the lineup which will be legal soonest, or None.
func (s *Searcher) nearMissBlocker() int {
	if len(s.nearMiss.picks) == 0 || s.passes(&s.nearMiss) {
		return rule.None
	}
	return s.judge.Blocker
}

// commonestRefusal blames the rule that refused the most. One that only sorts tickets into teams is not to blame.
func (s *Searcher) commonestRefusal() Cause {
	most, count := 0, 0
	for i, refusals := range s.refusals {
		if refusals > count && !s.judge.Rules[i].Sorts {
			most, count = i, refusals
		}
	}
	if s.tooCostly > count {
		return Held
	}
	return s.blame(most)
}
