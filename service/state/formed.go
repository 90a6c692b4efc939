package state

import (
	"cmp"
	"slices"

	"github.com/muster/muster/codec"
	"github.com/muster/muster/matcher"
)

// maxRememberedSwaps bounds the swap ids that a match keeps to absorb retries.
const maxRememberedSwaps = 32

// formedMatch finds a formed match by its id or by one of its tickets.
func (l *Leader) formedMatch(id, ticket string) (*match, *codec.Error) {
	m := l.shard.match(id)
	if t := l.shard.ticket(ticket); t != nil {
		m = t.match
	}
	var err *codec.Error
	switch d := l.shard.dissolved[id]; {
	case d != nil:
		err = codec.Errorf(codec.Conflict, "match %s was dissolved: %q", id, d.reason)
	case m == nil && ticket != "":
		return nil, codec.Errorf(codec.NotFound, "ticket %s is in no match", ticket)
	case m == nil:
		return nil, noMatch(id)
	case m.state == codec.StateProposed:
		id, err = m.id, codec.Errorf(codec.Conflict, "match %s has not formed: its ready check is still open", m.id)
	default:
		return m, nil
	}
	err.Match = id
	return nil, err
}

func (l *Leader) assign(body *codec.Assign) (*codec.Match, *codec.Error) {
	m, err := l.formedMatch(body.Match, body.Ticket)
	switch {
	case err != nil:
		return nil, err
	case m.connection == "":
		next := m.terms
		next.connection = body.Connection
		l.commit(&revised{m, next})
		l.announce(codec.MatchAssigned, m)
	case m.connection != body.Connection:
		return nil, m.assigned("the first address wins")
	}
	return m.view(""), nil
}

func (m *match) assigned(advice string) *codec.Error {
	err := codec.Errorf(codec.Conflict, "match %s is already assigned to %q; %s", m.id, m.connection, advice)
	err.Match, err.Queue, err.Connection = m.id, m.queue.name, m.connection
	return err
}

func (l *Leader) requeue(body *codec.Requeue) (*codec.Match, *codec.Error) {
	if d := l.shard.dissolved[body.Match]; d != nil {
		return new(d.view()), nil
	}
	m, err := l.formedMatch(body.Match, body.Ticket)
	if err != nil {
		return nil, err
	}
	if m.inPlay() && !body.Force {
		return nil, m.assigned("to dissolve it anyway, send force: true")
	}
	for _, player := range body.Without {
		if m.ticketOf(player) == nil {
			return nil, codec.Errorf(codec.Invalid, "without: player %q is not in match %s", player, m.id)
		}
	}
	why := dissolvedMatch{reason: cmp.Or(body.Reason, codec.ReasonRequeued)}
	l.dissolve(m, why, int64(body.DelayMS), func(t *ticket) fate {
		switch {
		case slices.ContainsFunc(body.Without, t.has):
			return fate{codec.Left, codec.ReasonDropped}
		case t.superseded():
			return fate{codec.Left, codec.ReasonQueuedAgain}
		}
		return waitAgain
	})
	return new(l.shard.dissolved[m.id].view()), nil
}

// inPlay reports whether a match's players may be in their game. A fill has its
// game's connection from the start, so for one it takes an assign or a roster to say so.
func (m *match) inPlay() bool {
	g := m.queue.games[m.game]
	if g == nil || m.connection != g.connection {
		return m.connection != ""
	}
	for t := range m.tickets() {
		if slices.ContainsFunc(t.playerIDs(), g.shows) {
			return true
		}
	}
	return false
}

func (l *Leader) swap(body *codec.Swap) (*codec.Match, *codec.Error) {
	m, err := l.formedMatch(body.Match, body.Ticket)
	if err != nil {
		return nil, err
	}
	if !slices.Contains(m.swaps, body.ID) {
		next := m.terms
		if next.teams, err = l.swapped(m, body.Players[0], body.Players[1]); err != nil {
			return nil, err
		}
		if body.ID != "" {
			next.swaps = slices.Concat(m.swaps[max(0, len(m.swaps)+1-maxRememberedSwaps):], []string{body.ID})
		}
		l.commit(&revised{m, next})
		l.announce(codec.MatchUpdated, m)
	}
	return m.view(""), nil
}

// swapped returns a match's teams with two players' roles exchanged, rated afresh.
func (l *Leader) swapped(m *match, a, b string) ([]team, *codec.Error) {
	side, i := m.seatOf(a)
	otherSide, j := m.seatOf(b)
	switch {
	case side < 0 || side != otherSide:
		return nil, codec.Errorf(codec.Invalid, "players: %q and %q are not teammates in match %s", a, b, m.id)
	case m.teams[side].roles == nil:
		return nil, codec.Errorf(codec.Invalid, "match %s has no roles to swap", m.id)
	case m.game != "":
		return nil, codec.Errorf(codec.Invalid, "match %s fills a running game; send the new roles in its roster", m.id)
	case m.queue.duty == nil:
		return nil, l.unknownQueue(m.queue.name)
	}
	teams := slices.Clone(m.teams)
	roles := slices.Clone(teams[side].roles)
	roles[i], roles[j] = roles[j], roles[i]
	teams[side].roles = roles

	members, wished := make([][]matcher.Member, len(teams)), new([]string)
	for t := range teams {
		for s := teams[t].seats(); s.next(); {
			members[t] = append(members[t], matcher.Member{Player: s.forMatcher(wished), Role: s.role, Ticket: s.ticket.id()})
		}
	}
	rated, err := m.queue.duty.matcher.Rate(members)
	if err != nil {
		return nil, codec.Errorf(codec.Conflict, "the queue's present rules cannot rate match %s: %.200q", m.id, err)
	}
	for t := range teams {
		teams[t].rating, teams[t].winChance = rated[t].Rating, rated[t].WinChance
	}
	return teams, nil
}
