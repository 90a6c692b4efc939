package state

import (
	"cmp"
	"slices"

	"github.com/muster/muster/codec"
	"github.com/muster/muster/matcher"
	"github.com/muster/muster/service/internal/store"
)

// maxRememberedSwaps bounds the swap ids that a match keeps to absorb retries.
const maxRememberedSwaps = 32

// formedMatch finds a formed match by its id or by one of its tickets.
func (l *Leader) formedMatch(id, ticket string) (*store.Match, *codec.Error) {
	m := l.store.Match(id)
	if t := l.store.Ticket(ticket); t != nil {
		m = t.Match
	}
	var err *codec.Error
	switch d := l.store.DissolvedMatch(id); {
	case d != nil:
		err = codec.Errorf(codec.Conflict, "match %s was dissolved: %q", id, d.Reason)
	case m == nil && ticket != "":
		return nil, codec.Errorf(codec.NotFound, "ticket %s is in no match", ticket)
	case m == nil:
		return nil, noMatch(id)
	case m.State == codec.StateProposed:
		id, err = m.ID, codec.Errorf(codec.Conflict, "match %s has not formed: its ready check is still open", m.ID)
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
	case m.Connection == "":
		next := m.Details
		next.Connection = body.Connection
		l.commit(&store.Revised{Match: m, Details: next})
		l.announce(codec.MatchAssigned, m)
	case m.Connection != body.Connection:
		return nil, alreadyAssigned(m, "the first address wins")
	}
	return new(l.views.match(m, "")), nil
}

func alreadyAssigned(m *store.Match, advice string) *codec.Error {
	err := codec.Errorf(codec.Conflict, "match %s is already assigned to %q; %s", m.ID, m.Connection, advice)
	err.Match, err.Queue, err.Connection = m.ID, m.Queue.Name, m.Connection
	return err
}

func (l *Leader) requeue(body *codec.Requeue) (*codec.Match, *codec.Error) {
	if d := l.store.DissolvedMatch(body.Match); d != nil {
		return new(dissolvedView(d)), nil
	}
	m, err := l.formedMatch(body.Match, body.Ticket)
	if err != nil {
		return nil, err
	}
	if inPlay(m) && !body.Force {
		return nil, alreadyAssigned(m, "to dissolve it anyway, send force: true")
	}
	for _, player := range body.Without {
		if m.TicketOf(player) == nil {
			return nil, codec.Errorf(codec.Invalid, "without: player %q is not in match %s", player, m.ID)
		}
	}
	why := store.DissolvedMatch{Reason: cmp.Or(body.Reason, codec.ReasonRequeued)}
	l.dissolve(m, why, int64(body.DelayMS), func(t *store.Ticket) fate {
		switch {
		case slices.ContainsFunc(body.Without, t.Has):
			return fate{codec.Left, codec.ReasonDropped}
		case t.Superseded():
			return fate{codec.Left, codec.ReasonQueuedAgain}
		}
		return waitAgain
	})
	return new(dissolvedView(l.store.DissolvedMatch(m.ID))), nil
}

// inPlay reports whether a match's players may be in their game. A fill has its
// game's connection from the start, so for one it takes an assign or a roster to say so.
func inPlay(m *store.Match) bool {
	g := m.Queue.Games[m.Game]
	if g == nil || m.Connection != g.Connection {
		return m.Connection != ""
	}
	for t := range m.Tickets() {
		if slices.ContainsFunc(t.Players, func(p store.Player) bool { return shows(g, p.ID) }) {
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
	if !slices.Contains(m.Swaps, body.ID) {
		next := m.Details
		next.Teams, err = l.swapped(m, body.Players[0], body.Players[1])
		if err != nil {
			return nil, err
		}
		if body.ID != "" {
			next.Swaps = slices.Concat(m.Swaps[max(0, len(m.Swaps)+1-maxRememberedSwaps):], []string{body.ID})
		}
		l.commit(&store.Revised{Match: m, Details: next})
		l.announce(codec.MatchUpdated, m)
	}
	return new(l.views.match(m, "")), nil
}

// swapped returns a match's teams with two players' roles exchanged, rated afresh.
func (l *Leader) swapped(m *store.Match, a, b string) ([]store.Team, *codec.Error) {
	q := l.runtimes[m.Queue]
	side, i := m.SeatOf(a)
	otherSide, j := m.SeatOf(b)
	switch {
	case side < 0 || side != otherSide:
		return nil, codec.Errorf(codec.Invalid, "players: %q and %q are not teammates in match %s", a, b, m.ID)
	case m.Teams[side].Roles == nil:
		return nil, codec.Errorf(codec.Invalid, "match %s has no roles to swap", m.ID)
	case m.Game != "":
		return nil, codec.Errorf(codec.Invalid, "match %s fills a running game; send the new roles in its roster", m.ID)
	case q == nil:
		return nil, l.unknownQueue(m.Queue.Name)
	}
	teams := slices.Clone(m.Teams)
	roles := slices.Clone(teams[side].Roles)
	roles[i], roles[j] = roles[j], roles[i]
	teams[side].Roles = roles

	members := make([][]matcher.Member, len(teams))
	for t := range teams {
		var said codec.Join
		for _, s := range teams[t].Seats() {
			if s.Player == 0 {
				said = s.Ticket.Whole(nil)
			}
			player := matcherPlayer(&said.Players[s.Player])
			player.Attributes = overlaid(said.Attributes, player.Attributes)
			members[t] = append(members[t], matcher.Member{Player: player, Role: s.Role, Ticket: s.Ticket.ID, Wait: duration(m.At - s.Ticket.JoinedAt)})
		}
	}
	rated, err := q.matcher.Rate(members)
	if err != nil {
		return nil, codec.Errorf(codec.Conflict, "the queue's present rules cannot rate match %s: %.200q", m.ID, err)
	}
	for t := range teams {
		teams[t].Rating, teams[t].WinChance = rated[t].Rating, rated[t].WinChance
	}
	return teams, nil
}
