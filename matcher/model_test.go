package matcher_test

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"time"

	"github.com/muster/muster/matcher"
)

// This file is a naive model of the rules. It shares no code with the matcher but Curve.At.

const tolerance = 1e-6

type waiter struct {
	matcher.Ticket
	place matcher.Place
}

func (w *waiter) before(other *waiter) bool {
	return cmp.Or(cmp.Compare(w.place.Joined, other.place.Joined), cmp.Compare(w.place.Order, other.place.Order)) < 0
}

type model struct {
	rules   matcher.Rules
	now     time.Duration
	waiting map[string]*waiter
}

func (m *model) line() []*waiter {
	return slices.SortedFunc(maps.Values(m.waiting), func(a, b *waiter) int { return cmp.Compare(a.ID, b.ID) })
}

func (m *model) rating(players []matcher.Player) float64 {
	var ratings []float64
	for _, p := range players {
		ratings = append(ratings, p.Rating)
	}
	if m.rules.PartyRating == matcher.Max {
		return slices.Max(ratings)
	}
	return sum(ratings) / float64(len(ratings))
}

func sum(values []float64) (total float64) {
	for _, v := range values {
		total += v
	}
	return total
}

func width(values []float64) float64 {
	if len(values) == 0 {
		return 0
	}
	return slices.Max(values) - slices.Min(values)
}

func (m *model) teamRating(team []matcher.Member) float64 {
	var total, weight float64
	for _, member := range team {
		w := 1.0
		if m.rules.RoleWeights != nil {
			w = m.rules.RoleWeights[member.Role]
		}
		total, weight = total+w*member.Rating, weight+w
	}
	return total / weight
}

// curveWait is the wait at which the four curves are read for tickets that joined at these times.
func (m *model) curveWait(joined []time.Duration) time.Duration {
	if m.rules.WidenBy == matcher.Newest {
		return m.now - slices.Max(joined)
	}
	return m.now - slices.Min(joined)
}

func joinTimes(tickets []*waiter) (joined []time.Duration) {
	for _, t := range tickets {
		joined = append(joined, t.place.Joined)
	}
	return joined
}

// gaps measures rating, team, tier and party gap.
func (m *model) gaps(teams [][]matcher.Member) (gaps [4]float64) {
	var ratings, teamRatings, largest []float64
	parties := map[string][]matcher.Player{}
	for _, team := range teams {
		most := 0
		for _, member := range team {
			key := cmp.Or(member.Ticket, member.ID)
			parties[key] = append(parties[key], member.Player)
			most = max(most, len(parties[key]))
		}
		if len(team) > 0 {
			teamRatings, largest = append(teamRatings, m.teamRating(team)), append(largest, float64(most))
		}
	}
	for key, players := range parties {
		ratings = append(ratings, m.rating(players))
		for otherKey, others := range parties {
			for _, p := range players {
				for _, q := range others {
					if key != otherKey {
						gaps[2] = max(gaps[2], float64(p.Tier-q.Tier))
					}
				}
			}
		}
	}
	gaps[0], gaps[1], gaps[3] = width(ratings), width(teamRatings), width(largest)
	return gaps
}

func (m *model) limits(wait time.Duration) [4]float64 {
	r := m.rules
	return [4]float64{r.RatingGap.At(wait), r.TeamGap.At(wait), r.TierGap.At(wait), r.PartyGap.At(wait)}
}

func within(gaps, limits [4]float64, slack float64) bool {
	for i := range gaps {
		if gaps[i] > limits[i]+slack {
			return false
		}
	}
	return true
}

// whimsy is a script that refuses about one candidate in five, by the sum of its ratings.
func whimsy(groups ...[]matcher.Member) bool {
	total := 0
	for _, member := range slices.Concat(groups...) {
		total += int(member.Rating)
	}
	return total%5 != 0
}

func (m *model) whimsicalScript() ownRules {
	return ownRules{
		allows: func(a, b *matcher.Group, relation matcher.Relation) (bool, error) {
			if relation == matcher.AsTeam {
				return whimsy(a.Members), nil
			}
			return whimsy(a.Members, b.Members), nil
		},
		score: func(team *matcher.Group) (float64, error) { return m.teamRating(team.Members), nil },
	}
}

// scriptAllows asks about every pair of teammates, team and pair of teams.
func (m *model) scriptAllows(teams [][]matcher.Member) bool {
	if m.rules.Script == nil {
		return true
	}
	allPairs := func(groups [][]matcher.Member) bool {
		for i, group := range groups {
			if slices.ContainsFunc(groups[:i], func(other []matcher.Member) bool { return !whimsy(group, other) }) {
				return false
			}
		}
		return true
	}
	return allPairs(teams) && !slices.ContainsFunc(teams, func(team []matcher.Member) bool {
		parties := map[string][]matcher.Member{}
		for _, member := range team {
			parties[member.Ticket] = append(parties[member.Ticket], member)
		}
		return !whimsy(team) || !allPairs(slices.Collect(maps.Values(parties)))
	})
}

// totalLatency is +Inf if the region is closed to any of the tickets.
func (m *model) totalLatency(tickets []*waiter, region string) (sum float64) {
	for _, t := range tickets {
		for _, p := range t.Players {
			ms, ok := p.LatencyMS[region]
			if !ok || ms > m.rules.LatencyMS.At(m.now-t.place.Joined)+tolerance {
				return math.Inf(1)
			}
			sum += ms
		}
	}
	return sum
}

func (m *model) bestLatency(tickets []*waiter) float64 {
	best := math.Inf(1)
	for region := range tickets[0].Players[0].LatencyMS {
		best = min(best, m.totalLatency(tickets, region))
	}
	return best
}

func common(values []string, name string, tickets []*waiter) []string {
	values = slices.Sorted(slices.Values(values))
	for _, t := range tickets {
		values = slices.DeleteFunc(values, func(v string) bool { return !slices.Contains(t.Attributes[name], v) })
	}
	return slices.Compact(values)
}

// mayMeet checks the rules that hold whatever the teams.
func (m *model) mayMeet(tickets []*waiter) bool {
	for _, name := range m.rules.Shared {
		if len(common(tickets[0].Attributes[name], name, tickets)) == 0 {
			return false
		}
	}
	for _, t := range tickets {
		for _, other := range tickets {
			if other != t && slices.ContainsFunc(other.Players, func(p matcher.Player) bool { return slices.Contains(t.Avoid, p.ID) }) {
				return false
			}
		}
	}
	return m.rules.LatencyMS == nil || !math.IsInf(m.bestLatency(tickets), 1)
}

// seated turns a match's seats into members, and checks that parties are whole and roles asked for.
func (m *model) seated(match matcher.Match) (teams [][]matcher.Member, tickets []*waiter, err error) {
	for _, team := range match.Teams {
		var members []matcher.Member
		for seats := team.Seats; len(seats) > 0; {
			w := m.waiting[seats[0].Ticket]
			if w == nil || slices.Contains(tickets, w) {
				return nil, nil, fmt.Errorf("%s does not wait, or is seated twice", seats[0].Ticket)
			}
			for i, p := range w.Players {
				if i >= len(seats) || seats[i].Ticket != w.ID || seats[i].Player != i {
					return nil, nil, fmt.Errorf("%s is not whole", w.ID)
				}
				if m.rules.Roles != nil && p.Roles != nil && !slices.Contains(p.Roles, seats[i].Role) {
					return nil, nil, fmt.Errorf("%s did not ask for %q", p.ID, seats[i].Role)
				}
				members = append(members, matcher.Member{Player: p, Role: seats[i].Role, Ticket: w.ID})
			}
			tickets, seats = append(tickets, w), seats[len(w.Players):]
		}
		teams = append(teams, members)
	}
	if len(tickets) == 0 || !m.mayMeet(tickets) {
		return nil, nil, fmt.Errorf("its %d tickets may not meet", len(tickets))
	}
	return teams, tickets, nil
}

func countOf(role string, team []matcher.Member) (count int) {
	for _, member := range team {
		if member.Role == role {
			count++
		}
	}
	return count
}

func (m *model) seatsFor(role string) (seats int) {
	for _, name := range m.rules.Roles {
		if name == role {
			seats++
		}
	}
	return seats
}

// checkTeams checks teams to which newcomers were added.
func (m *model) checkTeams(match matcher.Match, teams, newcomers [][]matcher.Member) error {
	for i, team := range teams {
		if len(newcomers[i]) > 0 && len(team) > m.rules.Teams[i] {
			return fmt.Errorf("team %d is over-full", i)
		}
		for _, member := range newcomers[i] {
			if m.rules.Roles != nil && countOf(member.Role, team) > m.seatsFor(member.Role) {
				return fmt.Errorf("team %d has too many as %q", i, member.Role)
			}
		}
		if len(team) > 0 && math.Abs(match.Teams[i].Rating-m.teamRating(team)) > tolerance {
			return fmt.Errorf("team %d is rated %v, want %v", i, match.Teams[i].Rating, m.teamRating(team))
		}
	}
	return nil
}

// checkMatch returns the promise that a new match breaks.
func (m *model) checkMatch(match matcher.Match) error {
	teams, tickets, err := m.seated(match)
	if err != nil {
		return err
	}
	players, seats := len(slices.Concat(teams...)), 0
	for _, size := range m.rules.Teams {
		seats += size
	}
	timedOut := slices.ContainsFunc(tickets, func(w *waiter) bool { return m.now >= w.place.Since+m.rules.MaxWait })
	switch gaps, limits := m.gaps(teams), m.limits(m.curveWait(joinTimes(tickets))); {
	case match.Forced && (m.rules.OnTimeout != matcher.Start || players < m.rules.MinPlayers || !timedOut):
		return fmt.Errorf("it is forced with %d players, timed out %v", players, timedOut)
	case !match.Forced && (players != seats || !within(gaps, limits, tolerance) || !m.scriptAllows(teams)):
		return fmt.Errorf("it has %d players and gaps %v, limits %v", players, gaps, limits)
	case m.rules.LatencyMS != nil && m.totalLatency(tickets, match.Region) != m.bestLatency(tickets):
		return fmt.Errorf("%q is not its best region", match.Region)
	}
	for _, name := range m.rules.Shared {
		if want := common(tickets[0].Attributes[name], name, tickets); !slices.Equal(match.Attributes[name], want) {
			return fmt.Errorf("%s is %v, want %v", name, match.Attributes[name], want)
		}
	}
	return m.checkTeams(match, teams, teams)
}

type runningGame struct {
	matcher.Game
	opened time.Duration
}

// checkFill returns the promise that a fill breaks, and adds its newcomers to the game.
func (m *model) checkFill(match matcher.Match, g *runningGame) error {
	newcomers, tickets, err := m.seated(match)
	if err != nil {
		return err
	}
	roster := &waiter{Ticket: matcher.Ticket{Avoid: g.Avoid, Attributes: g.Attributes}}
	for _, member := range slices.Concat(g.Teams...) {
		roster.Players = append(roster.Players, matcher.Player{ID: member.ID, LatencyMS: map[string]float64{g.Region: 0}})
	}
	for _, t := range tickets {
		twice := slices.ContainsFunc(t.Players, func(p matcher.Player) bool {
			return slices.ContainsFunc(roster.Players, func(q matcher.Player) bool { return p.ID == q.ID })
		})
		if twice || !m.mayMeet([]*waiter{t, roster}) || m.rules.LatencyMS != nil && math.IsInf(m.totalLatency(tickets, g.Region), 1) {
			return fmt.Errorf("%s may not join", t.ID)
		}
	}
	limits := m.limits(m.curveWait(append(joinTimes(tickets), g.opened)))
	for i, had := range m.gaps(g.Teams) {
		limits[i] = max(limits[i], had)
	}
	g.Teams = slices.Clone(g.Teams)
	for i := range g.Teams {
		g.Teams[i] = slices.Concat(g.Teams[i], newcomers[i])
	}
	if gaps := m.gaps(g.Teams); !within(gaps, limits, tolerance) {
		return fmt.Errorf("the game's gaps become %v, limits %v", gaps, limits)
	}
	return m.checkTeams(match, g.Teams, newcomers)
}

// likeness is all that the rules read of a ticket, but for its rating.
func (m *model) likeness(w *waiter) string {
	text := fmt.Sprint(len(w.Players), w.Avoid)
	for _, name := range m.rules.Shared {
		text += fmt.Sprint(slices.Sorted(slices.Values(w.Attributes[name])))
	}
	for _, p := range w.Players {
		if m.rules.TierGap != nil {
			text += fmt.Sprint(" ", p.Tier)
		}
		if m.rules.Roles != nil {
			text += fmt.Sprint(p.Roles)
		}
		if m.rules.LatencyMS != nil {
			text += fmt.Sprint(p.LatencyMS)
		}
	}
	return text
}

// balancesTeams reports whether the gap between teams of several players may keep a ticket from a later one's seat.
func (m *model) balancesTeams() bool { return len(m.rules.Teams) > 1 && slices.Max(m.rules.Teams) > 1 }

// overtaken returns a waiting ticket that should have had the seat of one in a match just formed.
func (m *model) overtaken(seated []*waiter, forced bool) *waiter {
	var ratings []float64
	for _, s := range seated {
		ratings = append(ratings, m.rating(s.Players))
	}
	for _, w := range m.waiting {
		r := m.rating(w.Players)
		for i, s := range seated {
			if forced && m.now >= s.place.Since+m.rules.MaxWait {
				continue
			}
			if w.before(s) && (r == ratings[i] || !m.balancesTeams() && slices.Min(ratings) < r && r < slices.Max(ratings)) && m.likeness(w) == m.likeness(s) &&
				m.mayMeet(slices.Concat(seated[:i], seated[i+1:], []*waiter{w})) {
				return w
			}
		}
	}
	return nil
}

// bruteForce returns a match whose gaps fit the limits read at the wait that scale gives, if there is one.
func (m *model) bruteForce(scale func(tickets []*waiter, wait time.Duration) time.Duration) (found [][]matcher.Member) {
	seats := 0
	for _, size := range m.rules.Teams {
		seats += size
	}
	var choose func(chosen, rest []*waiter, players int)
	choose = func(chosen, rest []*waiter, players int) {
		if players == seats && m.mayMeet(chosen) {
			found = m.bruteSplit(chosen, m.limits(scale(chosen, m.curveWait(joinTimes(chosen)))))
		}
		for i := 0; i < len(rest) && players < seats && found == nil; i++ {
			choose(append(chosen, rest[i]), rest[i+1:], players+len(rest[i].Players))
		}
	}
	choose(nil, m.line(), 0)
	return found
}

// bruteSplit tries every team and role for every player.
func (m *model) bruteSplit(tickets []*waiter, limits [4]float64) [][]matcher.Member {
	var everyone []matcher.Member
	for _, t := range tickets {
		for _, p := range t.Players {
			everyone = append(everyone, matcher.Member{Player: p, Ticket: t.ID})
		}
	}
	if !within(m.gaps([][]matcher.Member{everyone}), limits, 0) {
		return nil
	}
	roles := slices.Compact(slices.Sorted(slices.Values(m.rules.Roles)))
	if roles == nil {
		roles = []string{""}
	}
	teams := make([][]matcher.Member, len(m.rules.Teams))
	var seat func(n, lastTeam int) bool
	seat = func(n, lastTeam int) bool {
		if n == len(everyone) {
			return within(m.gaps(teams), limits, 0) && m.scriptAllows(teams)
		}
		member := everyone[n]
		for team, size := range m.rules.Teams {
			if len(teams[team]) == size || n > 0 && everyone[n-1].Ticket == member.Ticket && team != lastTeam {
				continue
			}
			for _, member.Role = range roles {
				if member.Role != "" && (countOf(member.Role, teams[team]) == m.seatsFor(member.Role) || member.Roles != nil && !slices.Contains(member.Roles, member.Role)) {
					continue
				}
				if teams[team] = append(teams[team], member); seat(n+1, team) {
					return true
				}
				teams[team] = teams[team][:len(teams[team])-1]
			}
		}
		return false
	}
	if !seat(0, 0) {
		return nil
	}
	return teams
}
