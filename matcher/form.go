package matcher

import (
	"slices"

	"github.com/muster/muster/matcher/internal/model"
)

// Outcome is what a tick, or a slice of one, decided. Its tickets no longer wait.
type Outcome struct {
	// Matches holds fills of running games first, then new matches.
	Matches []Match
	// Expired holds the ids of tickets that ran out of time, and ExpiredOn what their waits were spent on.
	Expired   []string
	ExpiredOn [][]Spent
}

// results is an outcome, and the memory of its slices, which the next one uses again.
type results struct {
	Outcome
	teams   []Team
	seats   []Seat
	spent   []Spent
	tickets []*model.Entry
}

func (r *results) reset() {
	r.Outcome = Outcome{model.Emptied(r.Matches), model.Emptied(r.Expired), model.Emptied(r.ExpiredOn)}
	r.teams, r.seats, r.spent = model.Emptied(r.teams), model.Emptied(r.seats), r.spent[:0]
}

// form turns the lineup that the search found into a match, or into a fill of a game, and takes its
// tickets out of the queue. It reports false if the judge does not confirm it.
func (m *Matcher) form(g *game) bool {
	l, r := &m.judge.Lineup, &m.results
	m.judge.Meter.Allow(scriptSteps)
	l.Steps = 0
	confirmed := m.searcher.Confirm()
	m.tick.spent += l.Steps + m.judge.Meter.Spent + ticketSteps*len(l.Picks)
	if !confirmed {
		return false
	}
	for _, pick := range l.Picks[l.Roster:] {
		m.estimator.Matched(pick.Entry, m.tick.now)
		r.tickets = append(r.tickets, pick.Entry)
	}
	first := len(r.teams)
	r.teams = append(r.teams, make([]Team, len(l.Sides))...)
	r.Matches = append(r.Matches, Match{Teams: slices.Clip(r.teams[first:])})
	match := &r.Matches[len(r.Matches)-1]
	m.judge.Describe(match)
	for team := range match.Teams {
		match.Teams[team].Seats = m.seatsOf(team)
	}
	if g != nil {
		m.judge.AddToGame()
		g.open, g.breadth = openSeats(l), 1
	}
	m.remove(r.tickets...)
	r.tickets = model.Emptied(r.tickets)
	return true
}

// seatsOf lists the seats of a team's newcomers.
func (m *Matcher) seatsOf(team int) []Seat {
	l, r := &m.judge.Lineup, &m.results
	first := len(r.seats)
	for i := l.Roster; i <= l.Sides[team].Last; i++ {
		pick := &l.Picks[i]
		if pick.Team != team {
			continue
		}
		e, waitedOn := pick.Entry, m.closeAccount(pick.Entry)
		for player := range e.Size() {
			r.seats = append(r.seats, Seat{})
			seat := &r.seats[len(r.seats)-1]
			seat.Ticket, seat.Player, seat.Tag, seat.Rating, seat.WaitedOn = e.ID, player, e.Tag, e.PlayerRating(player), waitedOn
			if m.judge.HasRoles() {
				seat.Role = m.judge.RoleName(l.Roles[pick.First+player])
			}
		}
	}
	return slices.Clip(r.seats[first:])
}

// closeAccount returns what the wait of a ticket that is ending was spent on, and lets the policy learn from it.
func (m *Matcher) closeAccount(e *model.Entry) []Spent {
	r, now := &m.results, m.tick.now
	first := len(r.spent)
	r.spent = m.causes.appendSpent(r.spent, e, now)
	waitedOn := slices.Clip(r.spent[first:])
	if !e.Elsewhere { // the target is steered by those who have no other queue
		m.policy.Target.Ended(e, now-e.Place.Since, timeBlocked(waitedOn))
	}
	return waitedOn
}

func (m *Matcher) expire(e *model.Entry) {
	r := &m.results
	r.Expired, r.ExpiredOn = append(r.Expired, e.ID), append(r.ExpiredOn, m.closeAccount(e))
	m.tick.spent += 2 * ticketSteps
	m.estimator.Expired(e)
	m.remove(e)
}
