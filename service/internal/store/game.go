package store

import (
	"cmp"
	"slices"

	"github.com/muster/muster/codec"
	"github.com/muster/muster/service/internal/coder"
)

// Game is a backfill request, and the record that sets it. It never changes: a new one takes its place.
// A closed game is retained, so that a late roster cannot open it or forget its reserved seats.
type Game struct {
	ID    string
	Queue *Queue
	Order uint64
	State codec.GameState
	// Deadline is when an open request expires, or when a closed one was last set.
	Deadline int64

	Revision   int64
	Teams      [][]Member
	Region     string
	Attributes codec.Attributes
	Avoid      []string
	Connection string
	ReserveMS  int64
	Reserved   []Reservation
}

// Member is a player in a running game, or on the way to it.
type Member struct {
	codec.RosterPlayer
	// JoinedAt is when their ticket's wait began, or else when a roster first showed them. Format 2 does not have it.
	JoinedAt *int64
}

// Reservation keeps a seat for a newcomer until a roster shows them.
type Reservation struct {
	Fill   string
	Team   int
	Player Member
	// The fill's common Attributes and the newcomer's Avoid list bind later newcomers.
	Attributes codec.Attributes
	Avoid      []string
	// Since is when the fill formed. The seat cannot time out before that.
	Since int64
}

// Open reports whether the game still takes newcomers.
func (g *Game) Open() bool { return g.State == codec.GameOpen }

// OpenGames lists a queue's open backfill requests, earliest first.
func (q *Queue) OpenGames() []*Game {
	games := make([]*Game, 0, q.Gauges.OpenGames)
	for _, g := range q.Games {
		if g.Open() {
			games = append(games, g)
		}
	}
	slices.SortFunc(games, func(a, b *Game) int { return cmp.Compare(a.Order, b.Order) })
	return games
}

func (g *Game) code(c *coder.Coder, s *Shard) {
	coder.Text(c, &g.ID)
	s.codeQueue(c, &g.Queue)
	coder.Number(c, &g.Order)
	coder.Text(c, &g.State)
	coder.Number(c, &g.Deadline)
	coder.Number(c, &g.Revision)
	coder.List(c, &g.Teams, func(c *coder.Coder, team *[]Member) {
		coder.List(c, team, codeMember)
		c.NoFields()
	})
	coder.Text(c, &g.Region)
	codeAttributes(c, &g.Attributes)
	coder.Texts(c, &g.Avoid)
	coder.Text(c, &g.Connection)
	coder.Number(c, &g.ReserveMS)
	coder.List(c, &g.Reserved, codeReservation)
	c.NoFields()
}

func codeReservation(c *coder.Coder, r *Reservation) {
	coder.Text(c, &r.Fill)
	coder.Number(c, &r.Team)
	codeMember(c, &r.Player)
	codeAttributes(c, &r.Attributes)
	coder.Texts(c, &r.Avoid)
	coder.Number(c, &r.Since)
	c.NoFields()
}

func codeMember(c *coder.Coder, p *Member) {
	coder.Text(c, &p.ID)
	coder.Optional(c, &p.Rating, coder.Float)
	coder.Optional(c, &p.Tier, coder.Number[codec.Whole])
	coder.Text(c, &p.Role)
	coder.Text(c, &p.Ticket)
	f := c.Fields()
	if f.Has(1, len(p.Attributes) > 0) {
		codeAttributes(c, &p.Attributes)
	}
	if f.Has(2, len(p.Require) > 0) {
		coder.List(c, &p.Require, codeRequirement)
	}
	if f.Has(3, p.Fill != nil) {
		coder.Bool(c, coder.Target(c, &p.Fill))
	}
	if f.Has(4, p.JoinedAt != nil) {
		coder.Number(c, coder.Target(c, &p.JoinedAt))
	}
	f.End()
}

func (g *Game) fits(*Shard) bool {
	return slices.Contains([]codec.GameState{codec.GameOpen, codec.GameCancelled, codec.GameExpired}, g.State) &&
		!slices.ContainsFunc(g.Reserved, func(r Reservation) bool { return r.Team < 0 })
}

func (g *Game) apply(s *Shard) {
	if older := g.Queue.Games[g.ID]; older != nil {
		s.tallyGame(older, -1)
	}
	g.Queue.Games[g.ID] = g
	s.lastOrder = max(s.lastOrder, g.Order)
	s.tallyGame(g, +1)
	if !g.Open() {
		s.retain(g.Queue, g, g.Deadline)
	}
}

func (s *Shard) tallyGame(g *Game, sign int) {
	if g.Open() {
		s.usage.OpenGames += sign
		g.Queue.Gauges.OpenGames += sign
	} else {
		s.usage.Retained += sign
	}
}
