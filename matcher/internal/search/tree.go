package search

import (
	"cmp"
	"math"
	"slices"
	"time"

	"github.com/muster/muster/matcher/internal/model"
)

// tree goes through every way to fill one team after another, and leaves a branch as soon as the
// judge refuses it or its cost is sure to be too high. Early rounds may pass over only one or two
// of the likeliest candidates, so that a search which is cut short has seen the likeliest lineups.
type tree struct {
	// options is a stack of lists of candidates.
	options   []*candidate
	mostSkips int
	// stopped says that the steps have run out.
	stopped bool
	// allowances and worths hold the most that each number of further players can bring, and growth the most that one's allowance grows by.
	allowances, worths sums
	growth             float64
	// oldestFrom holds when the oldest candidate from each rank on joined.
	oldestFrom []time.Duration
	// resumeAt is the path to the branch at which the last round goes on. stoppedAt is where it has stopped.
	resumeAt, stoppedAt []branch
}

// branch is one choice on a path: a candidate, by rank, for a slot of the plan.
type branch struct{ slot, rank int }

// skipRounds are how many candidates each early round may pass over.
var skipRounds = []int{1, 2}

// searchTree reports whether it has been through every lineup.
func (s *Searcher) searchTree() bool {
	if s.exhausted() {
		return false
	}
	s.boundAllowances()
	t := &s.tree
	t.resumeAt, t.stopped = t.resumeAt[:0], false
	for _, t.mostSkips = range skipRounds {
		if s.choosesSets() {
			s.walkSets()
		} else {
			s.walkPlans()
		}
		if t.stopped {
			return false
		}
	}
	_, finished := s.lastRound(0)
	return finished
}

func (s *Searcher) walkPlans() {
	for range s.eachPlan() {
		s.walkTree()
		if s.tree.stopped {
			return
		}
	}
}

// lastRound passes over any number of candidates, and lets the teams have any sizes. It starts
// with the anchor in the nth team that it could be in, and returns the one at which it stopped.
func (s *Searcher) lastRound(nth int) (stoppedAt int, finished bool) {
	t := &s.tree
	t.mostSkips, t.stopped = math.MaxInt, false
	s.lineup.RolesMayChange = s.judge.RolesMatter() && !s.Found
	defer func() { s.lineup.RolesMayChange = false }()
	if s.choosesSets() {
		s.walkSets()
		return 0, !t.stopped
	}
	for team := range s.anchorTeams() {
		if stoppedAt >= nth && s.startPlan(team, 0, model.MaxPlayers) {
			s.walkTree()
		}
		if t.stopped {
			return stoppedAt, false
		}
		if stoppedAt >= nth {
			t.resumeAt = t.resumeAt[:0]
		}
		stoppedAt++
	}
	return stoppedAt, true
}

// boundAllowances adds up the candidates' allowances, largest first, and finds the oldest of them.
func (s *Searcher) boundAllowances() {
	t := &s.tree
	t.allowances = s.largestSums(t.allowances, func(c *candidate) float64 { return c.allowance })
	t.worths = s.largestSums(t.worths, func(c *candidate) float64 { return c.worth })
	t.growth = s.anchor.growth
	for _, c := range s.order {
		t.growth = max(t.growth, c.growth)
	}
	t.oldestFrom = model.Zeroed(t.oldestFrom, len(s.order))
	oldest := model.Never
	for rank, c := range slices.Backward(s.order) {
		oldest = min(oldest, c.entry.Place.Joined)
		t.oldestFrom[rank] = oldest
	}
	s.lineup.Steps += len(s.order)
}

// sums holds the most that 0, 1, 2 and more players can add up to.
type sums []float64

func (s *Searcher) largestSums(most sums, of func(*candidate) float64) sums {
	most = append(most[:0], 0)
	for _, c := range s.order {
		for range c.size {
			most = append(most, of(c))
		}
	}
	slices.Sort(most[1:])
	slices.Reverse(most[1:])
	for i := 1; i < len(most); i++ {
		most[i] += most[i-1]
	}
	return most
}

// mostMean is the highest mean that a lineup can have, given the sum over the players whom it has.
func (s *Searcher) mostMean(further sums, sum float64, players int) float64 {
	switch open := s.plan.seats - players; {
	case open <= 0:
		return sum / float64(players)
	case s.mayBeShort() || s.anyNoFill:
		return max(sum/float64(players), further[min(1, len(further)-1)])
	default:
		return (sum + further[min(open, len(further)-1)]) / float64(s.plan.seats)
	}
}

func (s *Searcher) walkTree() {
	s.tree.options = s.tree.options[:0]
	if s.LegalIn == 0 || !s.judge.ByTeam || s.teamsCanFill() {
		s.openSlot(0, 0)
	}
}

// teamsCanFill looks ahead: each team that must play needs enough candidates who could join it.
func (s *Searcher) teamsCanFill() bool {
	for i := range s.plan.slots {
		if sl := &s.plan.slots[i]; !sl.optional && !sl.twin {
			_, seats := s.fitting(s.order, sl.team)
			s.tree.options = s.tree.options[:0]
			if s.lineup.Sides[sl.team].Filled+seats < sl.least {
				return false
			}
		}
	}
	return true
}

// fitting lists those of some candidates whom the judge would let join a team, and counts their seats.
func (s *Searcher) fitting(options []*candidate, team int) (fit []*candidate, seats int) {
	t := &s.tree
	first := len(t.options)
	for _, c := range options {
		// Out of steps, the rest are given the benefit of the doubt.
		if !s.outOfPatience() {
			if !s.seat(c, team, s.horizon()) {
				continue
			}
			s.unseat()
		}
		t.options, seats = append(t.options, c), seats+c.seats
	}
	return t.options[first:], seats
}

// openSlot goes on to the nth team of the plan, or weighs the lineup if there is none.
func (s *Searcher) openSlot(n, skips int) {
	t, slots := &s.tree, s.plan.slots
	if n == len(slots) {
		t.resumeAt = t.resumeAt[:0]
		if s.lineup.AsOneTeam {
			s.split()
		} else {
			s.considerSeatings()
		}
		return
	}
	// Teams that could change places come in the order of their first tickets, so that no lineup is seen twice.
	from := 0
	if slots[n].twin {
		from = s.leaderOf(slots[n-1].team) + 1
	}
	first, seats := len(t.options), 0
	for _, c := range s.order {
		if !c.seated && c.rank >= from && c.opensIn <= s.horizon() {
			t.options, seats = append(t.options, c), seats+c.seats
		}
	}
	s.lineup.Steps += len(s.order) / (2 * itemsPerStep)
	s.extend(n, t.options[first:], seats, skips)
	t.options = t.options[:first]
}

// leaderOf returns the rank of a team's first ticket, or one past all ranks if it is empty.
func (s *Searcher) leaderOf(team int) int {
	for i, c := range s.seated {
		if s.lineup.Picks[i].Team == team {
			return c.rank
		}
	}
	return len(s.candidates)
}

// extend tries each of the options, which could fill so many seats, as the next ticket of a slot's team.
// It reports whether the team was ever finished.
func (s *Searcher) extend(n int, options []*candidate, seats, skips int) (finished bool) {
	t, sl := &s.tree, &s.plan.slots[n]
	l, filled, filtered := s.lineup, s.lineup.FilledIn(sl.team), false
	for len(options) > 0 && filled < sl.most && filled+seats >= sl.least {
		c := options[0]
		options, seats = options[1:], seats-c.seats
		if l.AsOneTeam { // only later candidates can still lend the lineup their wait
			l.OldestToCome = t.oldestFrom[c.rank]
		}
		if c.size > sl.most-filled || t.isBehind(len(s.seated), branch{n, c.rank}) {
			continue
		}
		if s.exhausted() {
			s.stop(branch{n, c.rank})
			return finished
		}
		if !s.hopeful(c, sl) || !s.seat(c, sl.team, s.horizon()) {
			t.resumeAt = t.resumeAt[:0]
			continue
		}
		mark := len(t.options)
		done := s.extend(n, options, seats, skips)
		s.unseat()
		t.options, t.resumeAt = t.options[:mark], t.resumeAt[:0]
		switch {
		case t.stopped || done && skips == t.mostSkips:
			return finished || done
		case done:
			finished, skips = true, skips+1
		case !filtered && s.LegalIn > 0 && s.judge.ByTeam:
			// After a dead end, find out at once how many of the rest could join at all.
			options, seats = s.fitting(options, sl.team)
			filtered = true
		}
	}
	return s.closeSlot(n, skips) || finished
}

// closeSlot leaves a team with the players that it has, if the plan allows that.
func (s *Searcher) closeSlot(n, skips int) bool {
	sl, l := &s.plan.slots[n], s.lineup
	if filled := l.FilledIn(sl.team); filled < sl.least && (filled > 0 || !sl.optional) {
		return false
	}
	if s.unseated >= sl.needed && (!s.Found || l.AsOneTeam || l.Filled+min(s.unseated, sl.room) >= s.best.rank.seats) {
		s.openSlot(n+1, skips)
	}
	return true
}

// hopeful reports whether a lineup with this candidate could be due sooner than any other, or beat the best.
func (s *Searcher) hopeful(c *candidate, sl *slot) bool {
	s.lineup.Steps++
	if s.splitter.active {
		return s.promises(&s.splitter.totals, s.knownTeamGap(c, sl))
	}
	var t totals
	t.set(&s.totals[len(s.totals)-1], c, c.size)
	return s.promises(&t, s.knownTeamGap(c, sl))
}

// promises is hopeful for a lineup that will have at least these totals and this gap between its teams.
func (s *Searcher) promises(t *totals, teamGap float64) bool {
	o, players := s.judge.Opening(), max(s.plan.seats, t.players)
	cost := s.policy.Spread(t.variance(players)) + s.unit*o.Penalty/float64(players) + s.policy.TeamGapCost(teamGap)
	if s.Found && s.best.rank.seats == s.judge.Seats && cost >= s.best.rank.score*s.mostMean(s.tree.worths, t.worth, t.players) {
		return false
	}
	allowance, growth := s.mostMean(s.tree.allowances, t.allowance, t.players), max(t.growth/float64(t.players), s.tree.growth)
	if !s.holds || s.mayBeShort() && !s.policy.HoldsShort() || cost <= allowance+growth*s.horizon().Seconds() {
		return true
	}
	if s.policy.OverdueIn(o.GapWait, s.lineup.LongestWait()) <= s.horizon() {
		return true
	}
	s.tooCostly++
	return false
}

// knownTeamGap is the gap between two teams if the candidate would leave no doubt of it, or else 0.
func (s *Searcher) knownTeamGap(c *candidate, sl *slot) float64 {
	l := s.lineup
	if len(l.Sides) != 2 || l.AsOneTeam || l.Sides[sl.team].Free() != c.size || !s.judge.RatesByMean() {
		return 0
	}
	own, other := &l.Sides[sl.team], &l.Sides[1-sl.team]
	sum := own.Sum + c.entry.Sum()
	switch {
	case s.splitter.active:
		return math.Abs(sum/float64(own.Size) - (s.splitter.sum-sum)/float64(other.Size))
	case other.Free() == 0:
		return math.Abs(sum/float64(own.Players+c.size) - other.Mean())
	}
	return 0
}

// considerSeatings weighs the finished lineup. First choices of role yield to other rules only when the match is overdue.
func (s *Searcher) considerSeatings() {
	l := s.lineup
	s.consider(s.horizon())
	if !l.RolesMayChange || s.Found || len(s.seated) == 0 {
		return
	}
	if o := s.judge.Opening(); o.In(l.Wait()) > 0 || s.holds && s.policy.OverdueIn(o.GapWait, l.Wait()) > 0 && !s.policy.Aims() {
		return
	}
	const mostSeatings = 4096
	tried := 0
	s.judge.EachSeating(func() bool {
		s.consider(s.horizon())
		tried++
		// The path does not say which seating is next, so only a result ends this early.
		return tried < mostSeatings && (!s.Found || !s.exhausted()) && !s.judge.Meter.Interrupted
	})
}

// isBehind reports whether a branch at a depth comes before the one at which the round is to go on.
func (t *tree) isBehind(depth int, b branch) bool {
	depth-- // the anchor is not on the path
	if depth < 0 || depth >= len(t.resumeAt) {
		return false
	}
	order := cmp.Or(b.slot-t.resumeAt[depth].slot, b.rank-t.resumeAt[depth].rank)
	if order > 0 {
		t.resumeAt = t.resumeAt[:0]
	}
	return order < 0
}

// stop ends the round, and notes the path to the branch that was to come next.
func (s *Searcher) stop(next branch) {
	t := &s.tree
	t.stopped, t.stoppedAt = true, t.stoppedAt[:0]
	for i := 1; i < len(s.seated); i++ {
		team := s.lineup.Picks[s.lineup.Roster+i].Team
		t.stoppedAt = append(t.stoppedAt, branch{slices.IndexFunc(s.plan.slots, func(sl slot) bool { return sl.team == team }), s.seated[i].rank})
	}
	t.stoppedAt = append(t.stoppedAt, next)
}
