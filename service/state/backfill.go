package state

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/muster/muster/codec"
	"github.com/muster/muster/matcher"
)

const defaultReserveMS = 60_000

func (l *Leader) backfill(q *queue, body *codec.Backfill) (*codec.Game, *codec.Error) {
	if q.duty == nil {
		return nil, l.unknownQueue(q.name)
	}
	known, revision := q.games[body.Game], int64(body.Revision)
	next := game{id: body.Game, queue: q}
	if known != nil {
		next = *known
	}
	var err *codec.Error
	switch stale, cancelled := revision < next.revision, next.state == codec.GameCancelled; {
	case body.Cancel && (revision == 0 || !stale) && (!cancelled || revision > next.revision):
		next.revision = max(next.revision, revision)
		l.closeGame(next, codec.GameCancelled, codec.ReasonCancelled)
	case body.Cancel, stale, cancelled && revision == next.revision:
		// A late or repeated request changes nothing.
	case known != nil && revision == next.revision && !sameRoster(known.teams, body.Teams):
		err = codec.Errorf(codec.Conflict, "revision: %d of game %s had another roster; raise it with each change", revision, body.Game)
	default:
		err = l.takeRoster(next, body)
	}
	if err != nil {
		return nil, err
	}
	return new(q.games[body.Game].view()), nil
}

func sameRoster(a, b []codec.RosterTeam) bool {
	return slices.EqualFunc(a, b, func(a, b codec.RosterTeam) bool {
		return len(a.Players) == len(b.Players) &&
			!slices.ContainsFunc(a.Players, func(p codec.RosterPlayer) bool { return !onTeam(b, p.ID) })
	})
}

func onTeam(team codec.RosterTeam, player string) bool {
	return slices.ContainsFunc(team.Players, func(p codec.RosterPlayer) bool { return p.ID == player })
}

func (l *Leader) takeRoster(g game, body *codec.Backfill) *codec.Error {
	d := g.queue.duty
	news := !g.open() || int64(body.Revision) != g.revision
	if !g.open() {
		if err := l.checkRoom(); err != nil {
			return err
		}
		g.place, g.state = l.shard.lastPlace+1, codec.GameOpen
	}
	g.revision, g.teams, g.connection = int64(body.Revision), body.Teams, body.Connection
	g.region, g.attributes, g.avoid = body.Region, body.Attributes, body.Avoid
	g.deadline = l.now + cmp.Or(int64(body.ExpiresInMS), d.Rules.MaxWait.Milliseconds())
	g.reserveMS = cmp.Or(int64(body.ReserveMS), defaultReserveMS)
	g.dropReservations(func(r reservation) bool { return g.shows(r.player.ID) })
	if err := l.offerGame(&g); err != nil {
		return err
	}
	l.commit(&g)
	l.watchGame(&g)
	if news {
		l.announceGame(&g, codec.ReasonRoster)
	}
	if g.overfull() {
		l.dissolveProposedFills(&g)
	}
	return nil
}

// offerGame shows the matcher a game's roster and reserved seats.
func (l *Leader) offerGame(g *game) *codec.Error {
	d := g.queue.duty
	offer := matcher.Game{ID: g.id, Teams: make([][]matcher.Member, len(g.teams)), Region: g.region, Attributes: g.attributes, Avoid: g.avoid}
	for i, team := range g.teams {
		for j, p := range team.Players {
			if field := d.needs.lacking(p.Rating != nil, p.Tier != nil); field != "" {
				return missing(fmt.Sprintf("teams[%d].players[%d].%s", i, j, field))
			}
			offer.Teams[i] = append(offer.Teams[i], rosterMember(p))
		}
	}
	for _, r := range g.reserved {
		if r.team < len(offer.Teams) {
			offer.Teams[r.team] = append(offer.Teams[r.team], rosterMember(r.player))
			offer.Avoid = append(slices.Clip(offer.Avoid), r.wishes.avoid...)
			offer.Attributes = narrowed(offer.Attributes, r.wishes.attributes)
		}
	}
	if _, err := d.matcher.SetGame(offer, l.clock()); err != nil {
		return invalid(err)
	}
	return nil
}

func rosterMember(p codec.RosterPlayer) matcher.Member {
	player := matcher.Player{ID: p.ID, Rating: valueOf(p.Rating), Tier: int(valueOf(p.Tier))}
	return matcher.Member{Player: player, Role: p.Role, Ticket: p.Ticket}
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

// offerGames shows the matcher every open game of a queue whose rules are new.
func (l *Leader) offerGames(q *queue) {
	for _, g := range q.openGames() {
		l.reoffer(g)
	}
}

// reoffer closes an open game that the present rules cannot fill.
func (l *Leader) reoffer(g *game) {
	if l.offerGame(g) != nil {
		l.closeGame(*g, codec.GameExpired, codec.ReasonConfigChanged)
		return
	}
	l.watchGame(g)
}

// setGame commits a change to a game's reserved seats.
func (l *Leader) setGame(g game) {
	if !g.open() {
		g.deadline = l.now
	}
	if l.commit(&g); g.open() && g.queue.duty != nil {
		l.reoffer(&g)
	}
}

func (l *Leader) closeGame(g game, state codec.GameState, reason string) {
	if d := g.queue.duty; d != nil {
		d.matcher.CloseGame(g.id)
	}
	g.state = state
	l.setGame(g)
	l.announceGame(&g, reason)
	l.dissolveProposedFills(&g)
}

func (l *Leader) announceGame(g *game, reason string) {
	l.out.Event(&codec.BackfillEvent{Event: codec.BackfillUpdated, AtMS: l.now, Reason: reason, Game: g.view()})
}

// openSeats counts, for each team, the seats that are neither taken nor reserved. Too many players make it negative.
func (g *game) openSeats() []int {
	if !g.open() || g.queue.duty == nil {
		return nil
	}
	open := slices.Clone(g.queue.duty.Rules.Teams)
	for i := range min(len(open), len(g.teams)) {
		open[i] -= len(g.teams[i].Players)
	}
	for _, r := range g.reserved {
		if r.team < len(open) {
			open[r.team]--
		}
	}
	return open
}

func (g *game) overfull() bool {
	return slices.ContainsFunc(g.openSeats(), func(open int) bool { return open < 0 })
}
