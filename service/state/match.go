package state

import (
	"iter"
	"math"

	"github.com/muster/muster/codec"
	"github.com/muster/muster/service/internal/coder"
)

// match is a proposed or formed match. Its slices are replaced and never changed, since views share them.
type match struct {
	id    string
	queue *queue
	state codec.MatchState
	// at is when the match was proposed, and then when it formed.
	at int64
	terms

	// held counts the players not yet released.
	held int
}

// terms are what can be revised while a match stands.
type terms struct {
	teams      []team
	region     string
	attributes codec.Attributes
	forced     bool
	game       string
	connection string
	deadline   int64
	accepted   []string
	// swaps holds the ids of the latest swaps, to absorb their retries.
	swaps []string
}

type team struct {
	rating, winChance float64
	tickets           []*ticket
	// roles has one for each player of the tickets, or is nil in a queue without roles.
	roles []string
}

// seat steps through a team's players.
type seat struct {
	member
	team *team
	// number counts the team's seats, and tickets those that have been started.
	number, tickets int
	ticket          *ticket
	role            string
}

// seats starts before the first seat.
func (t *team) seats() seat { return seat{team: t, number: -1} }

func (s *seat) next() bool {
	for !s.member.next() {
		if s.tickets == len(s.team.tickets) {
			return false
		}
		s.ticket = s.team.tickets[s.tickets]
		s.member, s.tickets = s.ticket.members(), s.tickets+1
	}
	if s.number++; s.team.roles != nil {
		s.role = s.team.roles[s.number]
	}
	return true
}

func (m *match) tickets() iter.Seq[*ticket] {
	return func(yield func(*ticket) bool) {
		for i := range m.teams {
			for _, t := range m.teams[i].tickets {
				if !yield(t) {
					return
				}
			}
		}
	}
}

func (m *match) size() (players int) {
	for t := range m.tickets() {
		players += t.size()
	}
	return players
}

// seatOf returns the indexes of a player's team and seat, or -1 for both.
func (m *match) seatOf(player string) (team, seat int) {
	for i := range m.teams {
		for s := m.teams[i].seats(); s.next(); {
			if s.id == player {
				return i, s.number
			}
		}
	}
	return -1, -1
}

func (m *match) ticketOf(player string) *ticket {
	for t := range m.tickets() {
		if t.has(player) {
			return t
		}
	}
	return nil
}

func (m *match) addHeld(players int) {
	gauges := &m.queue.gauges
	gauges.heldPlayers += players
	gauges.heldMatches += min(m.held+players, 1) - min(m.held, 1)
	m.held += players
}

// spread returns the standard deviation of the players' ratings, and the highest minus the lowest team rating.
func (m *match) spread() (deviation, teamGap float64) {
	const usualSeats = 32
	ratings, sum, squares := make([]float64, 0, usualSeats), 0.0, 0.0
	for t := range m.tickets() {
		for p := t.members(); p.next(); {
			ratings, sum = append(ratings, p.rating), sum+p.rating
		}
	}
	count := float64(len(ratings))
	for _, rating := range ratings {
		distance := rating - sum/count
		squares += distance * distance
	}
	low, high := math.Inf(1), math.Inf(-1)
	for i := range m.teams {
		if team := &m.teams[i]; len(team.tickets) > 0 {
			low, high = min(low, team.rating), max(high, team.rating)
		}
	}
	return math.Sqrt(squares / count), high - low
}

func valueOf[T any](optional *T) (value T) {
	if optional != nil {
		value = *optional
	}
	return value
}

func codeAttributes(c *coder.Coder, a *codec.Attributes) { coder.Map(c, a, coder.Texts[[]string]) }

func (t *terms) code(c *coder.Coder, codeTicket func(*coder.Coder, **ticket)) {
	coder.List(c, &t.teams, func(c *coder.Coder, team *team) {
		coder.Float(c, &team.rating)
		coder.Float(c, &team.winChance)
		coder.List(c, &team.tickets, codeTicket)
		coder.Texts(c, &team.roles)
	})
	coder.Text(c, &t.region)
	codeAttributes(c, &t.attributes)
	coder.Bool(c, &t.forced)
	coder.Text(c, &t.game)
	coder.Text(c, &t.connection)
	coder.Number(c, &t.deadline)
	coder.Texts(c, &t.accepted)
	coder.Texts(c, &t.swaps)
}

// proposed seats queued tickets in a new match. Without a ready check, formed follows at once.
type proposed match

func (*proposed) kind() kind { return kindProposed }

func (r *proposed) code(c *coder.Coder, s *Shard) { (*match)(r).codeWith(c, s, s.codeTicket) }

func (m *match) codeWith(c *coder.Coder, s *Shard, codeTicket func(*coder.Coder, **ticket)) {
	coder.Text(c, &m.id)
	s.codeQueue(c, &m.queue)
	coder.Number(c, &m.at)
	m.code(c, codeTicket)
}

func (r *proposed) apply(s *Shard) {
	m := (*match)(r)
	m.state = codec.StateProposed
	if m.deadline != 0 {
		m.queue.proposals[m.id] = m
	}
	s.directory.table.insert(s.directory.matchCell(m))
	for t := range m.tickets() {
		s.move(t, codec.Proposed, m, nil)
	}
}

// formed makes a proposed match final.
type formed struct {
	match *match
	at    int64
	// deviation and teamGap are what apply finds.
	deviation, teamGap float64
}

func (*formed) kind() kind { return kindFormed }

func (r *formed) code(c *coder.Coder, s *Shard) {
	s.codeMatch(c, &r.match)
	coder.Number(c, &r.at)
}

func (r *formed) apply(s *Shard) {
	m, q := r.match, r.match.queue
	m.state, m.at, m.deadline, m.accepted = codec.StateFormed, r.at, 0, nil
	delete(q.proposals, m.id)
	for t := range m.tickets() {
		s.move(t, codec.Matched, m, nil)
		q.totals.matched++
		q.totals.waitedMS += float64(r.at - t.joinedAt)
	}
	if m.game == "" {
		r.deviation, r.teamGap = m.spread()
		q.totals.matches++
		q.totals.deviation += r.deviation
		q.totals.teamGap += r.teamGap
	}
	s.retain(q, m, r.at)
}

// revised gives a match new terms with the same players.
type revised struct {
	match *match
	terms terms
}

func (*revised) kind() kind { return kindRevised }

func (r *revised) code(c *coder.Coder, s *Shard) {
	s.codeMatch(c, &r.match)
	r.terms.code(c, s.codeTicket)
}

func (r *revised) apply(*Shard) { r.match.terms = r.terms }

// announced changes nothing. It stands for an event that shows a match as it is at that point.
type announced struct {
	match *match
	name  codec.EventName
	at    int64
}

var announcedNames = []codec.EventName{codec.MatchFormed, codec.MatchProposed, codec.MatchFilled, codec.MatchUpdated, codec.MatchAssigned}

func (*announced) kind() kind { return kindAnnounced }

func (r *announced) code(c *coder.Coder, s *Shard) {
	s.codeMatch(c, &r.match)
	coder.Choice(c, &r.name, announcedNames)
	coder.Number(c, &r.at)
}

func (*announced) apply(*Shard) {}

func (r *announced) event(c *canvas) codec.Event {
	return keep(&c.events, codec.MatchEvent{Event: r.name, AtMS: r.at, Match: c.match(r.match, "")})
}
