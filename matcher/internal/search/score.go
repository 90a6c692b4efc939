package search

import (
	"cmp"
	"math"
	"time"

	"github.com/muster/muster/matcher/internal/model"
)

// This file seats and unseats candidates, and weighs the lineups that come of it.

// totals sum up some candidates, once for each player.
type totals struct {
	players                  int
	sum, squares             float64
	allowance, growth, worth float64
}

// set makes t the totals of others, with so many players of a candidate added. Fewer than 0 takes them away.
func (t *totals) set(others *totals, c *candidate, players int) {
	n := float64(players)
	t.players, t.sum, t.squares = others.players+players, others.sum+n*c.offset, others.squares+n*c.offset*c.offset
	t.allowance, t.growth, t.worth = others.allowance+n*c.allowance, others.growth+n*c.growth, others.worth+n*c.worth
}

func (t *totals) add(c *candidate)    { t.set(t, c, c.size) }
func (t *totals) remove(c *candidate) { t.set(t, c, -c.size) }

// variance is the least that a lineup of so many players can have, if it holds these.
func (t *totals) variance(players int) float64 {
	return max(0, t.squares-t.sum*t.sum/float64(t.players)) / float64(players)
}

// seat adds a candidate to a team, unless the judge refuses it for longer than a time.
func (s *Searcher) seat(c *candidate, team int, within time.Duration) bool {
	if !s.judge.Add(c.entry, team, within) {
		s.refusals[s.judge.Blocker]++
		return false
	}
	c.seated, s.unseated = true, s.unseated-c.seats
	s.seated, s.totals = append(s.seated, c), append(s.totals, totals{})
	s.totals[len(s.seated)].set(&s.totals[len(s.seated)-1], c, c.size)
	return true
}

// unseat undoes the last seat.
func (s *Searcher) unseat() {
	last := len(s.seated) - 1
	c := s.seated[last]
	c.seated, s.unseated = false, s.unseated+c.seats
	s.seated, s.totals = s.seated[:last], s.totals[:last+1]
	s.judge.Remove()
}

// unseatAll leaves only a running game's players.
func (s *Searcher) unseatAll() {
	for _, c := range s.seated {
		c.seated = false
	}
	l := s.lineup
	s.judge.RemoveAll(l.Roster)
	var roster totals
	for i := range l.Picks {
		e := l.Picks[i].Entry
		roster.add(&candidate{size: e.Size(), offset: e.Rating - s.centre, worth: 1})
	}
	s.seated, s.totals, s.unseated = s.seated[:0], append(s.totals[:0], roster), s.supply-l.Filled
	l.OldestToCome = s.oldest
}

// proposal is a lineup that has been put aside.
type proposal struct {
	picks []pick
	// roles, unless it is empty, holds other roles than the judge would give.
	roles []uint8
	rank  rank
	// overdue says that it would be formed whatever its cost.
	overdue bool
}

type pick struct {
	entry *model.Entry
	team  int
}

func (p *proposal) copyOf(other *proposal) {
	p.picks, p.roles = append(p.picks[:0], other.picks...), append(p.roles[:0], other.roles...)
}

// note copies the present lineup.
func (p *proposal) note(l *model.Lineup) {
	p.picks, p.roles = p.picks[:0], p.roles[:0]
	for i := l.Roster; i < len(l.Picks); i++ {
		p.picks = append(p.picks, pick{l.Picks[i].Entry, l.Picks[i].Team})
	}
	if l.RolesGiven {
		p.roles = append(p.roles, l.Roles[:l.Players]...)
	}
}

// rank orders the lineups that are due: the fuller, then fewer teams, then the more even, then the better score.
type rank struct {
	seats, teams, unevenness int
	// score is the cost over the players' mean worth.
	score float64
}

func (r rank) beats(other rank) bool {
	return cmp.Or(other.seats-r.seats, r.teams-other.teams, r.unevenness-other.unevenness, cmp.Compare(r.score, other.score)) < 0
}

func (s *Searcher) rankOf(score float64) rank {
	r := rank{seats: s.lineup.Filled, score: score}
	for i := range s.lineup.Sides {
		if side := &s.lineup.Sides[i]; side.Players > 0 || s.judge.PlaysEmpty(i) {
			r.teams, r.unevenness = r.teams+1, r.unevenness+side.Free()*side.Free()
		} else if len(s.lineup.Sides) == 2 { // an empty side is no team saved
			r.teams, r.unevenness = r.teams+1, r.unevenness+side.Size*side.Size
		}
	}
	return r
}

// consider weighs the present lineup, which is finished. It passes over one that is not legal within a time.
func (s *Searcher) consider(within time.Duration) {
	l := s.lineup
	if len(s.seated) == 0 {
		return
	}
	o, legal := s.judge.Finish(within)
	if !legal {
		s.refusals[s.judge.Blocker]++
		return
	}
	t := &s.totals[len(s.totals)-1]
	players, legalIn := float64(t.players), o.In(l.Wait())
	cost, overdueIn := s.policy.Cost(&o, t.variance(t.players), s.unit), s.policy.OverdueIn(o.GapWait, l.Wait())
	if l.Filled < s.judge.Seats && !s.policy.HoldsShort() {
		overdueIn = 0
	}
	dueIn := s.dueIn(legalIn, overdueIn, cost, t.allowance/players, t.growth/players)
	dueIn = s.afterYielding(dueIn, len(s.seated), func(i int) *model.Entry { return s.seated[i].entry })
	if legalIn < s.LegalIn && legalIn > 0 {
		s.nearMiss.note(l)
	}
	s.LegalIn, s.DueIn = min(s.LegalIn, legalIn), min(s.DueIn, dueIn)
	if r := s.rankOf(cost * players / t.worth); dueIn == 0 && (!s.Found || r.beats(s.best.rank)) {
		s.best.note(l)
		s.Found, s.best.rank, s.best.overdue = true, r, overdueIn == 0
	}
}

// afterYielding puts a lineup off for as long as all its tickets leave the first choice to other queues.
func (s *Searcher) afterYielding(dueIn time.Duration, tickets int, nth func(int) *model.Entry) time.Duration {
	if !s.holds {
		return dueIn
	}
	least := s.policy.YieldsFor(s.Anchor, s.Now)
	for i := 0; i < tickets && least > dueIn; i++ {
		least = min(least, s.policy.YieldsFor(nth(i), s.Now))
	}
	s.heldByYielding = s.heldByYielding || dueIn == 0 && least > 0
	return max(dueIn, least)
}

func (s *Searcher) yields(e *model.Entry) bool { return s.policy.YieldsFor(e, s.Now) > 0 }

// dueIn is the time until a lineup is to be formed.
func (s *Searcher) dueIn(legalIn, overdueIn time.Duration, cost, allowance, growth float64) time.Duration {
	if !s.holds {
		return legalIn
	}
	goodEnoughIn := model.Never
	if cost <= allowance {
		goodEnoughIn = 0
	} else if seconds := (cost - allowance) / growth; seconds < model.Never.Seconds() && cost <= s.policy.MostAllowance(s.mostPrice) {
		goodEnoughIn = time.Duration(math.Ceil(seconds * float64(time.Second)))
	}
	return max(legalIn, s.crowdIn, min(overdueIn, goodEnoughIn))
}
