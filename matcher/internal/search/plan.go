package search

import (
	"iter"
	"slices"

	"github.com/muster/muster/matcher/internal/model"
)

// plan is the order in which teams are filled, and how many players each gets.
// The builders follow it so as not to wander. Whether the sizes are legal is for the judge to say.
type plan struct {
	slots []slot
	// seats is the most that a lineup of this plan can fill.
	seats int
}

// slot is one team of a plan.
type slot struct {
	team, least, most int
	// An optional team may stay empty.
	optional bool
	// twin says that the team could change places with the one before it.
	twin bool
	// Of the later teams, needed counts the players that they must have, expected those that they are likely to, and room their seats.
	needed, expected, room int
}

// anchorTeams yields a team of each class that has room for the anchor. A game has no anchor, and gets AnyTeam.
func (s *Searcher) anchorTeams() iter.Seq[int] {
	return func(yield func(int) bool) {
		if s.Anchor == nil {
			yield(model.AnyTeam)
			return
		}
		// The class that is tried first wins ties, so it must not always be the same.
		teams := s.judge.Teams
		first := int(model.Hash(0).With(s.Anchor.Place.Order) % model.Hash(len(teams)))
		for n := range teams {
			team := (first + n) % len(teams)
			if teams[team].Class == team && teams[team].Size >= s.anchor.size && !yield(team) {
				return
			}
		}
	}
}

// eachPlan sets each plan that could beat the best lineup, and yields with the anchor seated.
//
// Where teams may be short, a plan takes so many seats off every team, and lets each fall short of
// that by the size gap. Full teams come first, then the even teams that would just seat everybody.
func (s *Searcher) eachPlan() iter.Seq[int] {
	return func(yield func(int) bool) {
		for team := range s.anchorTeams() {
			even := 0
			for s.mayBeShort() && even+1 < s.judge.LargestTeam && s.seatsShortBy(even+1) >= s.supply {
				even++
			}
			try := func(shortBy int) bool { return !s.startPlan(team, shortBy, s.sizes.Gap) || yield(shortBy) }
			if !try(0) {
				return
			}
			for shortBy := max(1, even); s.worthShortening(shortBy); shortBy++ {
				if !try(shortBy) {
					return
				}
			}
			for shortBy := even - 1; shortBy > 0; shortBy-- {
				if !try(shortBy) {
					return
				}
			}
		}
	}
}

func (s *Searcher) mayBeShort() bool { return s.sizes.Players < s.judge.Seats }

// worthShortening reports whether a plan is a new one, and has seats enough to matter.
func (s *Searcher) worthShortening(shortBy int) bool {
	if !s.mayBeShort() {
		return false
	}
	seats := s.seatsShortBy(shortBy)
	return seats < s.seatsShortBy(shortBy-1) && seats >= s.sizes.Players && (!s.Found || seats >= s.best.rank.seats)
}

func (s *Searcher) seatsShortBy(shortBy int) (seats int) {
	for team := range s.judge.Teams {
		seats += s.mostFor(team, shortBy)
	}
	return seats
}

// mostFor is a team's seats in a plan. The only team of its size has no other to stay even with.
func (s *Searcher) mostFor(team, shortBy int) int {
	t := &s.judge.Teams[team]
	if !t.HasPeer {
		return t.Size
	}
	return max(t.Size-shortBy, s.sizes.Playing[team], 1)
}

// startPlan sets a plan and seats the anchor. It reports whether the plan could give the best lineup.
func (s *Searcher) startPlan(anchorTeam, shortBy, gap int) bool {
	s.unseatAll()
	s.listSlots(anchorTeam, shortBy, gap)
	s.sumSlots()
	first := &s.plan.slots[0]
	if s.Found && s.plan.seats < s.best.rank.seats || s.lineup.Filled+s.unseated < first.needed {
		return false
	}
	return s.Anchor == nil || (s.anchor.size <= first.most || s.Anchor.NoFill) && s.seat(&s.anchor, anchorTeam, s.horizon())
}

func (s *Searcher) listSlots(anchorTeam, shortBy, gap int) {
	slots, teams := s.plan.slots[:0], s.judge.Teams
	add := func(team int) {
		sl := slot{team: team, least: s.sizes.Playing[team], most: s.mostFor(team, shortBy)}
		sl.optional = team != anchorTeam && s.sizes.Least[team] < s.sizes.Playing[team]
		if teams[team].HasPeer {
			sl.least = max(sl.least, sl.most-gap)
		}
		if n := len(slots); s.Anchor != nil && n > 1 {
			sl.twin = teams[slots[n-1].team].Class == teams[team].Class
		}
		slots = append(slots, sl)
	}
	if anchorTeam != model.AnyTeam {
		add(anchorTeam)
	}
	for team := range teams {
		if team != anchorTeam {
			add(team)
		}
	}
	if s.Game != nil { // the smaller team is filled first
		slices.SortStableFunc(slots, func(a, b slot) int { return s.lineup.Sides[a.team].Filled - s.lineup.Sides[b.team].Filled })
	}
	s.plan.slots = slots
	s.lineup.Steps += len(slots) / itemsPerStep
}

// sumSlots works out, for each slot, what the later ones take.
func (s *Searcher) sumSlots() {
	slots := s.plan.slots
	// Optional teams are expected to play for as long as they are needed, and can be filled.
	playing, least, most := 0, 0, 0
	for i := range slots {
		if sl := &slots[i]; !sl.optional || most < s.supply && least+sl.least <= s.supply {
			playing, least, most = i+1, least+sl.least, most+sl.most
		}
	}
	needed, expected, room := 0, 0, 0
	for i := len(slots) - 1; i >= 0; i-- {
		sl := &slots[i]
		sl.needed, sl.expected, sl.room = needed, expected, room
		filled := s.lineup.Sides[sl.team].Filled
		lacking := max(0, sl.least-filled)
		room += max(0, sl.most-filled)
		if !sl.optional {
			needed += lacking
		}
		if i < playing {
			expected += lacking
		}
	}
	s.plan.seats = min(s.lineup.Filled+room, s.supply)
}
