package state

import (
	"iter"
	"math"

	"github.com/muster/muster/codec"
	"github.com/muster/muster/service/internal/stored"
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
	seats             []seat
}

type seat struct {
	ticket *ticket
	player int
	role   string
}

func (s seat) occupant() *codec.Player { return &s.ticket.players[s.player] }

func (m *match) seats() iter.Seq[seat] {
	return func(yield func(seat) bool) {
		for _, team := range m.teams {
			for _, s := range team.seats {
				if !yield(s) {
					return
				}
			}
		}
	}
}

func (m *match) size() (players int) {
	for _, team := range m.teams {
		players += len(team.seats)
	}
	return players
}

// tickets lists each of the match's tickets once.
func (m *match) tickets() iter.Seq[*ticket] {
	return func(yield func(*ticket) bool) {
		for s := range m.seats() {
			if s.player == 0 && !yield(s.ticket) {
				return
			}
		}
	}
}

// seatOf returns the indexes of a player's team and seat, or -1 for both.
func (m *match) seatOf(player string) (team, seat int) {
	for i := range m.teams {
		for j, s := range m.teams[i].seats {
			if s.occupant().ID == player {
				return i, j
			}
		}
	}
	return -1, -1
}

func (m *match) ticketOf(player string) *ticket {
	if team, seat := m.seatOf(player); team >= 0 {
		return m.teams[team].seats[seat].ticket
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
	var count, sum, squares float64
	for s := range m.seats() {
		count++
		sum += valueOf(s.occupant().Rating)
	}
	for s := range m.seats() {
		distance := valueOf(s.occupant().Rating) - sum/count
		squares += distance * distance
	}
	low, high := math.Inf(1), math.Inf(-1)
	for _, team := range m.teams {
		if len(team.seats) > 0 {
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

func (t *terms) code(c *stored.Coder, s *Shard) {
	stored.List(c, &t.teams, func(c *stored.Coder, team *team) {
		stored.Float(c, &team.rating)
		stored.Float(c, &team.winChance)
		stored.List(c, &team.seats, func(c *stored.Coder, seat *seat) {
			s.codeTicket(c, &seat.ticket)
			stored.Number(c, &seat.player)
			stored.Text(c, &seat.role)
		})
	})
	stored.Text(c, &t.region)
	codeAttributes(c, &t.attributes)
	stored.Bool(c, &t.forced)
	stored.Text(c, &t.game)
	stored.Text(c, &t.connection)
	stored.Number(c, &t.deadline)
	stored.Texts(c, &t.accepted)
	stored.Texts(c, &t.swaps)
}

// proposed seats queued tickets in a new match. Without a ready check, formed follows at once.
type proposed match

func (*proposed) kind() kind { return kindProposed }

func (r *proposed) code(c *stored.Coder, s *Shard) {
	stored.Text(c, &r.id)
	s.codeQueue(c, &r.queue)
	stored.Number(c, &r.at)
	r.terms.code(c, s)
}

func (r *proposed) apply(s *Shard) {
	m := (*match)(r)
	m.state = codec.StateProposed
	m.queue.proposals[m.id] = m
	s.directory.table.insert(s.directory.matchCell(m))
	for t := range m.tickets() {
		s.change(t, func() { t.state, t.match = codec.Proposed, m })
	}
}

// formed makes a proposed match final.
type formed struct {
	match *match
	at    int64
}

func (*formed) kind() kind { return kindFormed }

func (r *formed) code(c *stored.Coder, s *Shard) {
	s.codeMatch(c, &r.match)
	stored.Number(c, &r.at)
}

func (r *formed) apply(s *Shard) {
	m, q := r.match, r.match.queue
	m.state, m.at, m.deadline, m.accepted = codec.StateFormed, r.at, 0, nil
	delete(q.proposals, m.id)
	for t := range m.tickets() {
		s.change(t, func() { t.state, t.endedAt = codec.Matched, r.at })
		q.totals.matched++
		q.totals.waitedMS += float64(r.at - t.joinedAt)
	}
	if m.game == "" {
		deviation, teamGap := m.spread()
		q.totals.matches++
		q.totals.deviation += deviation
		q.totals.teamGap += teamGap
	}
	s.retain(q, m, r.at)
}

// revised gives a match new terms with the same players.
type revised struct {
	match *match
	terms terms
}

func (*revised) kind() kind { return kindRevised }

func (r *revised) code(c *stored.Coder, s *Shard) {
	s.codeMatch(c, &r.match)
	r.terms.code(c, s)
}

func (r *revised) apply(*Shard) { r.match.terms = r.terms }

// dissolvedMatch is what is kept of a match after it is dissolved. It never changes.
type dissolvedMatch struct {
	id    string
	queue *queue
	at    int64
	game  string

	reason                              string
	declined, silent, requeued, dropped codec.PlayerIDs
}

func (*dissolvedMatch) kind() kind { return kindSavedDissolved }

func (d *dissolvedMatch) code(c *stored.Coder, s *Shard) {
	stored.Text(c, &d.id)
	s.codeQueue(c, &d.queue)
	stored.Number(c, &d.at)
	stored.Text(c, &d.game)
	stored.Text(c, &d.reason)
	for _, players := range d.lists() {
		stored.Texts(c, players)
	}
}

// lists hold each of the match's players once.
func (d *dissolvedMatch) lists() []*codec.PlayerIDs {
	return []*codec.PlayerIDs{&d.declined, &d.silent, &d.requeued, &d.dropped}
}

func (d *dissolvedMatch) apply(s *Shard) {
	s.dissolved[d.id] = d
	s.retained++
	s.retain(d.queue, d, d.at)
}

// dissolved ends a match. An ended or a returned record for each of its tickets follows.
type dissolved struct {
	match   *match
	remains dissolvedMatch
}

func (*dissolved) kind() kind { return kindDissolved }

func (r *dissolved) code(c *stored.Coder, s *Shard) {
	s.codeMatch(c, &r.match)
	r.remains.code(c, s)
}

func (r *dissolved) apply(s *Shard) {
	m := r.match
	s.directory.table.remove(s.directory.matchCell(m))
	m.state, m.terms = codec.StateDissolved, terms{}
	delete(m.queue.proposals, m.id)
	r.remains.apply(s)
}
