package matcher_test

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/muster/muster/matcher"
)

// lineupOf reads a match's seats, and checks that they are those of whole tickets that wait.
func (m *model) lineupOf(match matcher.Match) (*lineup, error) {
	l := &lineup{model: m, forced: match.Forced, game: m.games[match.Game]}
	if len(match.Teams) != len(m.teams) || match.Game != "" && l.game == nil {
		return nil, errors.New("it has the wrong number of teams, or fills a game that is not on offer")
	}
	l.seats = slices.Clone(l.roster())
	for team := range match.Teams {
		for seats := match.Teams[team].Seats; len(seats) > 0; {
			w := m.waiting[seats[0].Ticket]
			if w == nil || slices.ContainsFunc(l.seats, func(s seat) bool { return s.waiter == w }) {
				return nil, fmt.Errorf("%s does not wait, or is seated twice", seats[0].Ticket)
			}
			s := seat{waiter: w, team: team}
			for i := range w.people {
				if i >= len(seats) || seats[i].Ticket != w.ID || seats[i].Player != i || seats[i].Rating != w.people[i].Rating {
					return nil, fmt.Errorf("%s is not whole, or has the wrong ratings", w.ID)
				}
				if err := m.checkWaitedOn(w, seats[i].WaitedOn); err != nil {
					return nil, err
				}
				s.roles = append(s.roles, seats[i].Role)
			}
			l.seats, seats = append(l.seats, s), seats[len(w.people):]
		}
	}
	if len(l.newcomers()) == 0 {
		return nil, errors.New("it seats nobody")
	}
	return l, nil
}

func (m *model) checkWaitedOn(w *waiter, waitedOn []matcher.Spent) error {
	left := max(0, m.now-w.entered)
	for i, spent := range waitedOn {
		if spent.Code == "" || spent.Time < 0 || slices.ContainsFunc(waitedOn[:i], func(s matcher.Spent) bool { return s.Code == spent.Code }) {
			return fmt.Errorf("%s waited on %v", w.ID, waitedOn)
		}
		left -= spent.Time
	}
	if left != 0 {
		return fmt.Errorf("%s waited on %v, which leaves out %v", w.ID, waitedOn, left)
	}
	return nil
}

// checkMatch returns a match's lineup, or the promise that it breaks.
func (m *model) checkMatch(match matcher.Match) (*lineup, error) {
	l, err := m.lineupOf(match)
	if err != nil {
		return nil, err
	}
	for i, c := range allClauses {
		if !c.holds(l) {
			return nil, fmt.Errorf("it breaks clause %d (%s):%v", i, c.code, l)
		}
	}
	timedOut := slices.ContainsFunc(l.seats, func(s seat) bool { return m.now >= m.deadline(s.waiter) })
	switch {
	case l.forced && (m.rules.OnTimeout != matcher.Start || !timedOut || l.game != nil):
		return nil, errors.New("it had no cause to be forced")
	case m.rules.LatencyMS != nil && l.totalPing(match.Region) != l.bestPing(), l.game != nil && match.Region != l.game.Region:
		return nil, fmt.Errorf("%q is not its best region:%v", match.Region, l)
	}
	return l, errors.Join(l.checkValues(l.seats, false, match.Attributes), l.checkTeams(match.Teams), l.checkAutofill())
}

// checkValues checks the common values that a match or a team lists.
func (l *lineup) checkValues(group []seat, withinTeam bool, got map[string][]string) error {
	want := map[string][]string{}
	for _, r := range l.declared() {
		if r.Same == "" || r.WithinTeam != withinTeam || len(group) == 0 {
			continue
		}
		if values := l.common(group, r); len(values) > 0 {
			want[r.Same] = values
		}
	}
	if !maps.EqualFunc(got, want, slices.Equal) {
		return fmt.Errorf("it lists the values %v, want %v", got, want)
	}
	return nil
}

func (l *lineup) checkTeams(teams []matcher.Team) error {
	for i, team := range teams {
		seats := slices.DeleteFunc(slices.Clone(l.seats), func(s seat) bool { return s.team != i })
		if team.Name != l.teams[i].Name || team.OpenSeats != l.openSeats(i) {
			return fmt.Errorf("team %d should be %q with %d open seats", i, l.teams[i].Name, l.openSeats(i))
		}
		if len(seats) > 0 && math.Abs(team.Rating-l.teamRating(seats)) > tolerance {
			return fmt.Errorf("team %d is rated %v, want %v", i, team.Rating, l.teamRating(seats))
		}
		if err := l.checkValues(seats, true, team.Attributes); err != nil {
			return err
		}
	}
	return nil
}

// checkAutofill checks that small teams have as few players as can be in roles that they did not ask for.
func (l *lineup) checkAutofill() error {
	const smallTeam = 6
	if l.rules.RoleWeights != nil || l.rules.Script != nil { // other roles might break a rule
		return nil
	}
	unasked := func(seats []seat) (players int) {
		for _, s := range seats {
			for i, role := range s.roles {
				if asked := s.people[i].Roles; role != "" && asked != nil && !slices.Contains(asked, role) {
					players++
				}
			}
		}
		return players
	}
	for _, team := range byTeam(l.newcomers()) {
		given := unasked(team)
		if given == 0 || playersIn(team) > smallTeam {
			continue
		}
		trial := &lineup{model: l.model, game: l.game, seats: slices.Clone(l.roster())}
		for _, s := range team {
			trial.seats = append(trial.seats, seat{waiter: s.waiter, team: s.team})
		}
		if !trial.eachSeating(func() bool { return unasked(trial.newcomers()) >= given }) {
			return fmt.Errorf("team %d needs less autofill:%v", team[0].team, l)
		}
	}
	return nil
}

// likeness is all that a ticket says, but for its ids and ratings.
func likeness(w *waiter) string {
	text := fmt.Sprint(w.Avoid, w.NoFill, w.Require)
	for _, p := range w.people {
		attributes := maps.Clone(p.Attributes)
		maps.DeleteFunc(attributes, func(name string, _ []string) bool { return name == "id" || name == "rating" || name == "skill" })
		text += fmt.Sprint(p.Roles, p.LatencyMS, attributes)
	}
	return text
}

// overtaken returns a waiting ticket that should have had the seat of a later one in a match just formed.
func (l *lineup) overtaken() *waiter {
	// Where teams of several players are balanced, only an equal rating is sure of the seat.
	balances := len(l.teams) > 1 && l.model.seats() > len(l.teams)
	low, high := math.Inf(1), math.Inf(-1)
	for _, s := range l.seats {
		low, high = min(low, s.rating), max(high, s.rating)
	}
	for _, w := range l.waiting {
		for i, s := range l.seats {
			fits := w.rating == s.rating || !balances && low < w.rating && w.rating < high
			if !fits || !w.before(s.waiter) || len(w.people) != len(s.people) || l.forced && l.now >= l.deadline(s.waiter) || likeness(w) != likeness(s.waiter) {
				continue
			}
			exchanged := l.clone()
			exchanged.seats[i].waiter = w
			if exchanged.keeps(allClauses) {
				return w
			}
		}
	}
	return nil
}
