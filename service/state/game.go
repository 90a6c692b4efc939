package state

import (
	"github.com/muster/muster/codec"
	"github.com/muster/muster/service/internal/coder"
)

// game is a backfill request, and the record that sets it. It never changes: a new one takes its place.
// A closed game is retained, so that a late roster cannot open it or forget its reserved seats.
type game struct {
	id    string
	queue *queue
	place uint64
	state codec.GameState
	// deadline is when an open request expires, or when a closed one was last set.
	deadline int64

	revision   int64
	teams      []codec.RosterTeam
	region     string
	attributes codec.Attributes
	avoid      []string
	connection string
	reserveMS  int64
	reserved   []reservation
}

// reservation keeps a seat for a newcomer until a roster shows them.
type reservation struct {
	fill   string
	team   int
	player codec.RosterPlayer
	// wishes are the fill's common attributes and the newcomer's avoid list, which bind later newcomers.
	wishes wishes
	// since is when the fill formed. The seat cannot time out before that.
	since int64
}

// wishes bind a ticket's match.
type wishes struct {
	attributes codec.Attributes
	avoid      []string
}

func (*game) kind() kind { return kindGame }

func (g *game) code(c *coder.Coder, s *Shard) {
	coder.Text(c, &g.id)
	s.codeQueue(c, &g.queue)
	coder.Number(c, &g.place)
	coder.Text(c, &g.state)
	coder.Number(c, &g.deadline)
	coder.Number(c, &g.revision)
	coder.List(c, &g.teams, func(c *coder.Coder, team *codec.RosterTeam) {
		coder.List(c, &team.Players, codeRosterPlayer)
	})
	coder.Text(c, &g.region)
	codeAttributes(c, &g.attributes)
	coder.Texts(c, &g.avoid)
	coder.Text(c, &g.connection)
	coder.Number(c, &g.reserveMS)
	coder.List(c, &g.reserved, func(c *coder.Coder, r *reservation) {
		coder.Text(c, &r.fill)
		coder.Number(c, &r.team)
		codeRosterPlayer(c, &r.player)
		codeAttributes(c, &r.wishes.attributes)
		coder.Texts(c, &r.wishes.avoid)
		coder.Number(c, &r.since)
	})
}

func codeRosterPlayer(c *coder.Coder, p *codec.RosterPlayer) {
	coder.Text(c, &p.ID)
	coder.Optional(c, &p.Rating, coder.Float)
	coder.Optional(c, &p.Tier, coder.Number[codec.Whole])
	coder.Text(c, &p.Role)
	coder.Text(c, &p.Ticket)
}

func (g *game) apply(s *Shard) {
	if older := g.queue.games[g.id]; older != nil {
		s.tallyGame(older, -1)
	}
	g.queue.games[g.id] = g
	s.lastPlace = max(s.lastPlace, g.place)
	s.tallyGame(g, +1)
	if !g.open() {
		s.retain(g.queue, g, g.deadline)
	}
}

func (g *game) open() bool { return g.state == codec.GameOpen }

func (s *Shard) tallyGame(g *game, sign int) {
	if g.open() {
		s.openGames += sign
		g.queue.gauges.openGames += sign
	} else {
		s.retained += sign
	}
}
