package matcher_test

import (
	"math"
	"slices"
	"time"

	"github.com/muster/muster/matcher"
)

// lineup is a match that the model is asked about.
type lineup struct {
	*model
	// seats starts with the game's roster, if this is a fill.
	seats  []seat
	game   *runningGame
	forced bool
	// halfWait reads the four gaps at half the wait. A lineup that passes even so is overdue.
	halfWait bool
	// unfinished lets open seats count towards the min of a count rule.
	unfinished bool
}

// seat is a ticket's place in a lineup.
type seat struct {
	*waiter
	team  int
	roles []string
	// inGame is set for a party of the roster. The rules do not judge those among themselves.
	inGame bool
}

// A clause is one thing that a legal lineup keeps, with the code of a ticket that waits on it.
type clause struct {
	code  string
	holds func(*lineup) bool
}

// The clauses on who meets, those on who plays in which team, and those that also read roles.
var (
	setClauses = []clause{
		{"players", (*lineup).ratingsAreClose}, {"tier", (*lineup).tiersAreClose},
		{"attribute", (*lineup).sharesValues}, {"region", (*lineup).hasRegion},
	}
	teamClauses = []clause{
		{"teams", (*lineup).sizesFit}, {"side", (*lineup).teamsSuitPlayers}, {"requirement", (*lineup).keepsTerms},
		{"teams", (*lineup).partiesAreClose}, {"rule", (*lineup).keepsDeclared}, {"script", (*lineup).scriptAllows},
	}
	roleClauses = []clause{{"role", (*lineup).rolesFit}, {"teams", (*lineup).teamsAreClose}}
	allClauses  = slices.Concat(setClauses, teamClauses, roleClauses)
)

func (l *lineup) keeps(clauses []clause) bool {
	return !slices.ContainsFunc(clauses, func(c clause) bool { return !c.holds(l) })
}

// wait is that at which curves and steps are read. A game counts as a ticket that joined when it was first offered.
func (l *lineup) wait() time.Duration {
	shortest, longest := time.Duration(math.MaxInt64), time.Duration(0)
	if l.game != nil {
		shortest, longest = l.now-l.game.opened, l.now-l.game.opened
	}
	for _, s := range l.newcomers() {
		shortest, longest = min(shortest, l.waitOf(s.waiter)), max(longest, l.waitOf(s.waiter))
	}
	if l.rules.WidenBy == matcher.Newest {
		return shortest
	}
	return longest
}

func (l *lineup) newcomers() []seat { return l.seats[len(l.roster()):] }

func (l *lineup) roster() []seat {
	if l.game == nil {
		return nil
	}
	return l.game.roster
}

// byTeam returns the seats of each team that has any.
func byTeam(seats []seat) (teams [][]seat) {
	rest := slices.Clone(seats)
	slices.SortStableFunc(rest, func(a, b seat) int { return a.team - b.team })
	for len(rest) > 0 {
		n := 1
		for n < len(rest) && rest[n].team == rest[0].team {
			n++
		}
		teams, rest = append(teams, rest[:n]), rest[n:]
	}
	return teams
}

func gained(seats []seat) bool { return !seats[len(seats)-1].inGame }

func playersIn(seats []seat) (players int) {
	for _, s := range seats {
		players += len(s.people)
	}
	return players
}

// filled counts a team's closed seats among some. A no-fill ticket closes them all.
func (m *model) filled(seats []seat, team int) (filled int) {
	for _, s := range seats {
		if s.team == team && s.NoFill {
			return m.teams[team].Size
		} else if s.team == team {
			filled += len(s.people)
		}
	}
	return min(filled, m.teams[team].Size)
}

func (l *lineup) openSeats(team int) int { return l.teams[team].Size - l.filled(l.seats, team) }

func (l *lineup) allOpenSeats() (open int) {
	for team := range l.teams {
		open += l.openSeats(team)
	}
	return open
}

func stepAt(steps matcher.Steps, wait time.Duration, initial int) int {
	for _, step := range slices.Backward(steps) {
		if wait >= step.Wait {
			return int(min(step.Limit, matcher.MaxPlayers))
		}
	}
	return initial
}

func (l *lineup) teamsHaveRoom() bool {
	for _, s := range l.newcomers() {
		players := 0
		for _, other := range l.seats {
			if other.team != s.team {
				continue
			}
			players += len(other.people)
			if (s.NoFill || other.NoFill) && other.waiter != s.waiter || players > l.teams[s.team].Size {
				return false
			}
		}
	}
	return true
}

// sizeGap is the most minus the fewest players, among the playing teams of one size.
func (l *lineup) sizeGap(seats []seat, size int, plays func(team, filled int) bool) int {
	fewest, most := size, 0
	for team := range l.teams {
		if filled := l.filled(seats, team); l.teams[team].Size == size && plays(team, filled) {
			fewest, most = min(fewest, filled), max(most, filled)
		}
	}
	return max(0, most-fewest)
}

func (l *lineup) sizesFit() bool {
	wait := l.wait()
	minSize := func(team int) int { return stepAt(l.teams[team].MinSize, wait, l.teams[team].Size) }
	plays := func(team, filled int) bool { return filled > 0 || l.game != nil || !l.forced && minSize(team) == 0 }
	team, allPlaying := 0, 0
	for i := range l.shapes {
		shape, playing, limit := &l.shapes[i], 0, stepAt(l.rules.SizeGap, wait, 0)
		ordinary := !l.forced && l.game == nil
		for range shape.Count {
			if filled := l.filled(l.seats, team); plays(team, filled) {
				playing++
				if ordinary && filled < minSize(team) {
					return false
				}
			}
			team++
		}
		if !ordinary {
			limit = max(limit, 1, l.sizeGap(l.roster(), shape.Size, plays))
		}
		if ordinary && playing < stepAt(shape.MinCount, wait, shape.Count) || l.sizeGap(l.seats, shape.Size, plays) > limit {
			return false
		}
		allPlaying += playing
	}
	if least := l.rules.MinPlayers; l.forced && (playersIn(l.seats) < least || allPlaying < min(2, len(l.teams), least)) {
		return false
	}
	return l.teamsHaveRoom()
}

func (l *lineup) teamsSuitPlayers() bool {
	return !slices.ContainsFunc(l.newcomers(), func(s seat) bool {
		return slices.ContainsFunc(l.teams[s.team].Require, func(c matcher.Condition) bool { return !s.allMeet(&c) })
	})
}

// within reports whether a gap is within a limit. A running game may stay as uneven as it is.
func (l *lineup) within(limit float64, gap func([]seat) float64) bool {
	now := gap(l.seats)
	return now <= limit+tolerance || l.game != nil && now <= gap(l.game.roster)
}

// isClose is within for one of the four gaps.
func (l *lineup) isClose(curve matcher.Curve, gap func([]seat) float64) bool {
	switch {
	case curve == nil || l.forced:
		return true
	case l.halfWait: // one that is on the very limit may fall due a moment later
		return l.within(curve.At(l.wait()/2-time.Millisecond), gap)
	}
	return l.within(curve.At(l.wait()), gap)
}

func widthOf[T any](items []T, measure func(T) float64) float64 {
	low, high := math.Inf(1), math.Inf(-1)
	for _, item := range items {
		x := measure(item)
		low, high = min(low, x), max(high, x)
	}
	return max(0, high-low)
}

func (l *lineup) ratingsAreClose() bool {
	return l.isClose(l.rules.RatingGap, func(seats []seat) float64 { return widthOf(seats, func(s seat) float64 { return s.rating }) })
}

func (l *lineup) tiersAreClose() bool {
	return l.isClose(l.rules.TierGap, func(seats []seat) (gap float64) {
		for i, a := range seats {
			for _, b := range seats[:i] {
				for p := range a.people {
					for q := range b.people {
						gap = max(gap, math.Abs(float64(a.people[p].Tier-b.people[q].Tier)))
					}
				}
			}
		}
		return gap
	})
}

func (l *lineup) partiesAreClose() bool {
	largest := func(team []seat) float64 {
		return float64(len(slices.MaxFunc(team, func(a, b seat) int { return len(a.people) - len(b.people) }).people))
	}
	return l.isClose(l.rules.PartyGap, func(seats []seat) float64 { return widthOf(byTeam(seats), largest) })
}

func (l *lineup) teamsAreClose() bool {
	return l.isClose(l.rules.TeamGap, func(seats []seat) float64 { return widthOf(byTeam(seats), l.teamRating) })
}

func (m *model) teamRating(team []seat) float64 {
	var total, weight float64
	for _, s := range team {
		for i := range s.people {
			w := 1.0
			if m.rules.RoleWeights != nil && m.teams[s.team].Roles != nil {
				w = m.rules.RoleWeights[s.roles[i]]
			}
			total, weight = total+w*s.people[i].Rating, weight+w
		}
	}
	return total / weight
}

// totalPing is +Inf if the region is closed to any newcomer.
func (l *lineup) totalPing(region string) (total float64) {
	for _, s := range l.newcomers() {
		for i := range s.people {
			ms, ok := s.people[i].LatencyMS[region]
			if !ok || ms > l.rules.LatencyMS.At(l.waitOf(s.waiter))+tolerance {
				return math.Inf(1)
			}
			total += ms
		}
	}
	return total
}

func (l *lineup) bestPing() float64 {
	if l.game != nil {
		return l.totalPing(l.game.Region)
	}
	best := math.Inf(1)
	for region := range l.seats[0].people[0].LatencyMS {
		best = min(best, l.totalPing(region))
	}
	return best
}

func (l *lineup) hasRegion() bool { return l.rules.LatencyMS == nil || !math.IsInf(l.bestPing(), 1) }

func (l *lineup) keepsTerms() bool {
	for i, a := range l.seats {
		if !a.inGame && l.game != nil && a.hasAnyOf(l.game.Avoid) {
			return false
		}
		for _, b := range l.seats[:i] {
			if !a.inGame && (!l.accepts(a, b) || !l.accepts(b, a)) {
				return false
			}
		}
	}
	return true
}

// accepts reports whether one ticket's terms allow another where it sits. Nobody accepts themself.
func (l *lineup) accepts(owner, other seat) bool {
	for i := range owner.Require {
		term := &owner.Require[i]
		lapsed := term.Until > 0 && l.waitOf(owner.waiter) >= term.Until
		applies := term.Of == matcher.OfEveryone || (term.Of == matcher.OfTeammates) == (owner.team == other.team)
		if applies && !lapsed && !other.allMeet(&term.Condition) {
			return false
		}
	}
	for i := 0; other.inGame && i < len(owner.Players); i++ {
		if other.hasAnyOf([]string{owner.Players[i].ID}) {
			return false
		}
	}
	return !other.hasAnyOf(owner.Avoid)
}
