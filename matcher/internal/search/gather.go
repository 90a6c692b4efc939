package search

import (
	"cmp"
	"math"
	"slices"
	"time"

	"github.com/muster/muster/matcher/internal/model"
	"github.com/muster/muster/matcher/internal/pool"
)

const (
	// A walk along an index passes at most scanLimit tickets each way, and scanFactor more for each player wanted.
	scanLimit, scanFactor = 256, 8
	itemsPerStep          = 4
)

// gathering is the tickets that a search chooses among.
type gathering struct {
	// candidates are in order of rating, and order holds them likeliest first. Neither has the anchor.
	candidates []candidate
	order      []*candidate
	anchor     candidate
	// supply counts the seats that they all could fill, and unseated those that the unseated ones could.
	supply, unseated int
	// more says that tickets in range were left out.
	more bool
	// recalled says that the candidates come from a list, and so are in no order of rating.
	recalled bool
	// anyNoFill says that a lineup may be full with fewer players than seats.
	anyNoFill bool

	sources []*pool.Index
	// dimension is that of the sources, or -1 if they hold every ticket.
	dimension int
	// oldest is when the oldest ticket nearby joined, and reach how far from the centre a candidate may be.
	oldest time.Duration
	reach  float64
	shortage
	readAhead
}

// candidate is a ticket as one search sees it.
type candidate struct {
	entry *model.Entry
	// seats is its size, or a whole team if it takes one to itself.
	size, seats int
	// offset is its rating less the centre.
	offset float64
	// allowance is each of its players', and growth what that gains in a second.
	allowance, growth float64
	// worth is how much each of its players counts in the choice among lineups that are due.
	worth float64
	// opensIn is the time until it could meet the anchor.
	opensIn time.Duration
	// key orders the candidates, and rank is its place in that order.
	key  float64
	rank int
	// The greedy builder passes over it in the attempts up to refusedUntil.
	refusedUntil int
	seated       bool
}

// quota says how far to walk each way: until there are enough players and enough tickets.
type quota struct{ players, tickets int }

// gather finds the candidates.
func (s *Searcher) gather() {
	s.startGathering()
	// Half as many again as the seats, each way, leaves a choice of roles and party sizes.
	open := s.judge.Seats - s.lineup.Filled
	wanted := quota{s.Breadth * (open + open/2), s.Breadth * (SmallPool - 1)}
	if s.unprobed { // a hasty search builds only one lineup, and needs less choice
		wanted.tickets = min(wanted.tickets, open)
	}
	s.sources, s.dimension = append(s.sources[:0], &s.pool.All), -1
	if s.Anchor != nil {
		s.sources, s.dimension = s.pool.Partitions(s.Anchor, s.sources[:0])
	}
	s.findOldest(wanted.players)
	if s.Anchor != nil && !s.judge.Add(s.Anchor, model.AnyTeam, s.Within) {
		s.anchorBlocked, s.hopeless = s.judge.Blocker, true
		return
	}
	s.measureReach()
	for _, x := range s.sources {
		s.more = s.walk(x, wanted, true) || s.more
	}
	walks := len(s.sources)
	if s.more && !s.unprobed {
		walks += s.gatherScarce()
	}
	if walks > 1 {
		s.dropRepeats()
	}
	s.judge.RemoveAll(s.lineup.Roster)
	s.countSupply()
}

func (s *Searcher) startGathering() {
	s.judge.RemoveAll(s.lineup.Roster)
	s.candidates, s.seated, s.more, s.recalled, s.supply = s.candidates[:0], s.seated[:0], false, false, 0
	s.resetShortage(len(s.judge.Rules), len(s.judge.Demands))
	if s.Anchor != nil {
		s.unit = s.policy.Unit(s.centre, s.Anchor.Wait(s.Now))
		s.describe(s.Anchor, &s.anchor)
	} else {
		s.unit = s.policy.Unit(s.centre, s.Now-s.Game.Opened)
	}
}

func (s *Searcher) countSupply() {
	s.supply, s.anyNoFill = s.lineup.Filled, false
	count := func(c *candidate) { s.supply, s.anyNoFill = s.supply+c.seats, s.anyNoFill || c.seats > c.size }
	if s.Anchor != nil {
		count(&s.anchor)
	}
	for i := range s.candidates {
		count(&s.candidates[i])
	}
}

// around returns the positions from which to walk an index down and up.
func (s *Searcher) around(x *pool.Index) (below, above pool.Position) {
	if s.Anchor != nil {
		return x.Around(s.Anchor)
	}
	above = x.Seek(s.centre)
	return x.Below(above), above
}

// findOldest looks for the oldest of the nearest tickets, whose wait may widen the limits of a lineup.
func (s *Searcher) findOldest(tickets int) {
	s.oldest = model.Never
	for _, x := range s.sources {
		below, above := s.around(x)
		for n := max(tickets, SmallPool); n > 0 && (x.Holds(below) || x.Holds(above)); n-- {
			if x.Holds(below) {
				s.oldest, below = min(s.oldest, x.At(below).Joined), x.Below(below)
			}
			if x.Holds(above) {
				s.oldest, above = min(s.oldest, x.At(above).Joined), x.Above(above)
			}
		}
	}
	s.lineup.OldestToCome = s.oldest
}

// longestWait is the most at which the curves of a lineup may be read now.
func (s *Searcher) longestWait() time.Duration {
	own := s.Now
	if s.Anchor != nil {
		own -= s.Anchor.Place.Joined
	} else {
		own -= s.Game.Opened
	}
	if s.lineup.ByNewest {
		return max(0, own)
	}
	return max(0, own, s.Now-s.oldest)
}

func (s *Searcher) measureReach() {
	s.reach = s.judge.Reach(s.longestWait()+s.Within, s.centre)
	s.judge.SizesAt(s.longestWait(), &s.sizes)
}

// walk takes candidates from an index, and reports whether it left out any in reach.
// If it counts, it notes which rules keep the others from the anchor.
func (s *Searcher) walk(x *pool.Index, wanted quota, counts bool) (more bool) {
	below, above := s.around(x)
	first := len(s.candidates)
	more = s.walkSide(x, below, false, wanted, counts)
	slices.Reverse(s.candidates[first:])
	return s.walkSide(x, above, true, wanted, counts) || more
}

func (s *Searcher) walkSide(x *pool.Index, p pool.Position, up bool, wanted quota, counts bool) (more bool) {
	var now, later quota
	for scanned := 0; x.Holds(p) && math.Abs(x.At(p).Rating-s.centre) <= s.reach; scanned++ {
		if now.meets(wanted) || scanned > s.Breadth*scanLimit+scanFactor*wanted.players {
			return true
		}
		if scanned%ticketsAhead == 0 {
			s.touch(x, p, up)
		}
		e := x.At(p).Entry
		var opensIn time.Duration
		if !s.unprobed {
			opensIn = s.probe(e, counts)
		}
		switch {
		case opensIn == 0:
			now.add(e)
			s.addCandidate(e, 0)
		case opensIn <= s.Within && !later.meets(wanted):
			later.add(e)
			s.addCandidate(e, opensIn)
		}
		p = x.Next(p, up)
	}
	return false
}

func (q *quota) add(e *model.Entry) { q.players, q.tickets = q.players+e.Size(), q.tickets+1 }
func (q *quota) meets(wanted quota) bool {
	return q.players >= wanted.players && q.tickets >= wanted.tickets
}

// probe returns the time until a ticket could join the anchor or the game.
func (s *Searcher) probe(e *model.Entry, counts bool) time.Duration {
	seated := s.judge.Add(e, s.onlyOpenTeam(), s.Within)
	opensIn, blocker := model.Never, s.judge.Blocker
	if seated {
		o := s.judge.Opening()
		opensIn, blocker = o.In(s.lineup.LongestWait()), o.Blocker
		s.judge.Remove()
	}
	if counts {
		s.countPassed(e, blocker)
	}
	return opensIn
}

// onlyOpenTeam returns the one team of a game that has open seats, or else [model.AnyTeam].
func (s *Searcher) onlyOpenTeam() int {
	only := model.AnyTeam
	for team := 0; s.Game != nil && team < len(s.lineup.Sides); team++ {
		if s.lineup.Sides[team].Free() == 0 {
			continue
		}
		if only != model.AnyTeam {
			return model.AnyTeam
		}
		only = team
	}
	return only
}

func (s *Searcher) addCandidate(e *model.Entry, opensIn time.Duration) {
	s.candidates = append(s.candidates, candidate{})
	c := &s.candidates[len(s.candidates)-1]
	s.describe(e, c)
	c.opensIn = opensIn
}

func (s *Searcher) describe(e *model.Entry, c *candidate) {
	*c = candidate{entry: e, size: e.Size(), seats: e.Size(), offset: e.Rating - s.centre, allowance: 1, worth: 1}
	if e.NoFill {
		c.seats = s.judge.LargestTeam
	}
	if s.Anchor != nil && !s.Forced { // else the nearest are the best, however long they have waited
		c.allowance, c.growth = s.allowanceOf(e)
		c.worth = s.policy.Worth(e, e.Wait(s.Now))
	}
}

// allowanceOf returns a ticket's allowance now, and what that gains in a second.
func (s *Searcher) allowanceOf(e *model.Entry) (allowance, growth float64) {
	wait := e.Wait(s.Now)
	s.mostPrice = max(s.mostPrice, e.Price)
	return s.policy.Allowance(e, wait), s.policy.Growth(e, wait)
}

// gatherScarce adds the nearest tickets of what a crowd may hide: those who supply a demand
// that is not met, and those of each size if the sizes at hand do not add up. After a failure
// it takes some of every kind. It returns the number of walks.
func (s *Searcher) gatherScarce() (walks int) {
	failed := s.Breadth > 1
	for demand := range s.judge.Demands {
		have, need := s.demandMet(demand, s.Within)
		if x := s.pool.Supplying(demand); x.Players > 0 && (have < need || failed) {
			s.walk(x, quota{tickets: s.Breadth * max(need, len(s.judge.Teams))}, false)
			walks++
		}
	}
	if !failed && s.sizesAddUp() {
		return walks
	}
	for size := 1; size <= s.judge.LargestTeam; size++ {
		if x := s.pool.OfSize(size); x.Players > 0 && x.Players < s.pool.All.Players/2 {
			s.walk(x, quota{players: s.judge.Seats}, false)
			walks++
		}
	}
	return walks
}

// dropRepeats puts the candidates of several walks in order, each once.
func (s *Searcher) dropRepeats() {
	slices.SortFunc(s.candidates, func(a, b candidate) int {
		return cmp.Or(cmp.Compare(a.offset, b.offset), model.ByAge(a.entry, b.entry))
	})
	s.candidates = slices.CompactFunc(s.candidates, func(a, b candidate) bool { return a.entry == b.entry })
	s.lineup.Steps += len(s.candidates)
}
