package state

import (
	"cmp"
	"slices"

	"github.com/muster/muster/codec"
	"github.com/muster/muster/matcher"
	"github.com/muster/muster/service/internal/store"
)

const defaultReserveMS = 60_000

func (l *Leader) backfill(q *store.Queue, body *codec.Backfill) (*codec.Game, *codec.Error) {
	if l.runtimes[q] == nil {
		return nil, l.unknownQueue(q.Name)
	}
	known, revision := q.Games[body.Game], int64(body.Revision)
	next := store.Game{ID: body.Game, Queue: q}
	if known != nil {
		next = *known
	}
	var err *codec.Error
	switch stale, cancelled := revision < next.Revision, next.State == codec.GameCancelled; {
	case body.Cancel && (revision == 0 || !stale) && (!cancelled || revision > next.Revision):
		next.Revision = max(next.Revision, revision)
		l.closeGame(next, codec.GameCancelled, codec.ReasonCancelled)
	case body.Cancel, stale, cancelled && revision == next.Revision:
		// A late or repeated request changes nothing.
	case known != nil && revision == next.Revision && !sameRoster(known.Teams, body.Teams):
		err = codec.Errorf(codec.Conflict, "revision: %d of game %s had another roster; raise it with each change", revision, body.Game)
	default:
		err = l.takeRoster(next, body)
	}
	if err != nil {
		return nil, err
	}
	return new(l.gameView(q.Games[body.Game])), nil
}

func (l *Leader) takeRoster(g store.Game, body *codec.Backfill) *codec.Error {
	news := !g.Open() || int64(body.Revision) != g.Revision
	if !g.Open() {
		if err := l.checkRoom(); err != nil {
			return err
		}
		g.Order, g.State = l.store.NextOrder(), codec.GameOpen
	}
	g.Teams = l.members(&g, body)
	g.Revision, g.Connection = int64(body.Revision), body.Connection
	g.Region, g.Attributes, g.Avoid = body.Region, body.Attributes, slices.Clone(body.Avoid)
	g.Deadline = l.now + cmp.Or(int64(body.ExpiresInMS), l.runtimes[g.Queue].config.Rules.MaxWait.Milliseconds())
	g.ReserveMS = cmp.Or(int64(body.ReserveMS), defaultReserveMS)
	dropReservations(&g, func(r store.Reservation) bool { return shows(&g, r.Player.ID) })
	if err := l.offerGame(&g); err != nil {
		return invalid(err)
	}
	l.commit(&g)
	l.watchGame(&g)
	if news {
		l.announceGame(&g, codec.ReasonRoster)
	}
	if slices.ContainsFunc(l.openSeats(&g), func(open int) bool { return open < 0 }) {
		l.dissolveProposedFills(&g)
	}
	return nil
}

// offerGame shows the matcher a game's roster and reserved seats.
func (l *Leader) offerGame(g *store.Game) error {
	offer := matcher.Game{ID: g.ID, Teams: make([][]matcher.Member, len(g.Teams)), Region: g.Region, Attributes: g.Attributes, Avoid: g.Avoid}
	for i, team := range g.Teams {
		for j := range team {
			offer.Teams[i] = append(offer.Teams[i], l.matcherMember(&team[j]))
		}
	}
	for _, r := range g.Reserved {
		if r.Team < len(offer.Teams) {
			offer.Teams[r.Team] = append(offer.Teams[r.Team], l.matcherMember(&r.Player))
			offer.Avoid = append(slices.Clip(offer.Avoid), r.Avoid...)
			offer.Attributes = narrowed(offer.Attributes, r.Attributes)
		}
	}
	_, err := l.runtimes[g.Queue].matcher.SetGame(offer, l.clock())
	return err
}

// narrowed keeps the game's values that a fill also takes. A game that has since moved to other values keeps those.
func narrowed(game, fill codec.Attributes) codec.Attributes {
	common := make(codec.Attributes, len(game))
	for name, values := range game {
		common[name] = slices.DeleteFunc(slices.Clone(values), func(v string) bool { return !slices.Contains(fill[name], v) })
		if len(common[name]) == 0 {
			common[name] = values
		}
	}
	return common
}

// reoffer closes an open game that the present rules cannot fill.
func (l *Leader) reoffer(g *store.Game) {
	if l.offerGame(g) != nil {
		l.closeGame(*g, codec.GameExpired, codec.ReasonConfigChanged)
		return
	}
	l.watchGame(g)
}

// setGame commits a change to a game's state or its reserved seats.
func (l *Leader) setGame(g store.Game) {
	if !g.Open() {
		g.Deadline = l.now
	}
	l.commit(&g)
	if g.Open() && l.runtimes[g.Queue] != nil {
		l.reoffer(&g)
	}
}

func (l *Leader) closeGame(g store.Game, state codec.GameState, reason string) {
	if q := l.runtimes[g.Queue]; q != nil {
		q.matcher.CloseGame(g.ID)
	}
	g.State = state
	l.setGame(g)
	l.announceGame(&g, reason)
	l.dissolveProposedFills(&g)
}

func (l *Leader) announceGame(g *store.Game, reason string) {
	l.out.Event(&codec.BackfillEvent{Event: codec.BackfillUpdated, AtMS: l.now, Reason: reason, Game: l.gameView(g)})
}

// openSeats counts, for each team, the seats that are neither taken nor reserved. Too many players make it negative.
func (l *Leader) openSeats(g *store.Game) []int {
	q := l.runtimes[g.Queue]
	if !g.Open() || q == nil {
		return nil
	}
	open := make([]int, len(q.layout))
	for i, team := range q.layout {
		open[i] = team.Size
		if i < len(g.Teams) {
			open[i] -= len(g.Teams[i])
		}
	}
	for _, r := range g.Reserved {
		if r.Team < len(open) {
			open[r.Team]--
		}
	}
	return open
}
