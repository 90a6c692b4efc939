package state

import (
	"slices"
	"time"

	"github.com/muster/muster/codec"
	"github.com/muster/muster/matcher"
	"github.com/muster/muster/service/config"
)

func (l *Leader) join(q *queue, body *codec.Join, actor string) (*codec.TicketState, *codec.Error) {
	if known := l.shard.ticket(body.Ticket); known != nil {
		return l.retryJoin(known, body, actor)
	}
	replaced := l.visibleTicket(body.Replaces, actor)
	if replaced != nil && !replaced.live() {
		replaced = nil
	}
	if err := l.admit(q, body, replaced); err != nil {
		return nil, err
	}

	t := l.newTicket(q, *body)
	if replaced != nil {
		if err := q.duty.matcher.Check(l.forMatcher(t.card)); err != nil {
			return nil, invalid(err)
		}
		if replaced.queue == q {
			t.place, t.joinedAt, t.since = replaced.place, replaced.joinedAt, min(replaced.resumedSince(l.now), l.now)
		}
		l.withdraw(replaced, codec.Left, codec.ReasonReplaced, "")
	}
	t.handle = l.shard.directory.holders.next() // the matcher needs it before the commit gives it out
	eta, err := l.offer(t)
	if err != nil {
		return nil, invalid(err)
	}
	t.promisedMS = l.now - t.joinedAt + eta.Milliseconds()
	l.commit((*joined)(t))
	l.keepAlive(t)
	l.notify(t)
	return l.queuedView(t, eta), nil
}

// Expect is a hint that requests are about to be handled. Given many, it makes their look-ups faster.
func (l *Leader) Expect(bodies []codec.Body) {
	d := &l.shard.directory
	expect := func(join *codec.Join) {
		d.expect(ticketIDs, join.Ticket)
		for i := range join.Players {
			d.expect(playerIDs, join.Players[i].ID)
		}
	}
	for _, body := range bodies {
		switch body := body.(type) {
		case *codec.Join:
			expect(body)
		case *codec.Batch:
			for _, item := range body.Requests {
				if item.Join != nil {
					expect(item.Join)
				}
			}
		}
	}
	joins := len(d.expected) / 2 // at most, as each has two ids or more
	d.fetch()
	for _, h := range d.holders.soonest(joins) {
		d.fetched += uint32(d.holders.at(h).frozenIn)
	}
}

func invalid(err error) *codec.Error { return codec.Errorf(codec.Invalid, "%s", err) }

func (l *Leader) retryJoin(known *ticket, body *codec.Join, actor string) (*codec.TicketState, *codec.Error) {
	same := known.size() == len(body.Players) &&
		!slices.ContainsFunc(body.Players, func(p codec.Player) bool { return !known.has(p.ID) })
	if barred := known.size() == 0; !same && !barred {
		return nil, codec.Errorf(codec.Invalid, "ticket: %q belongs to other players; give each ticket its own id", known.id())
	}
	l.keepAlive(known)
	return l.ticketView(known, actor), nil
}

// admit checks all that could refuse a new ticket, apart from the matcher's own rules.
func (l *Leader) admit(q *queue, body *codec.Join, replaced *ticket) *codec.Error {
	switch {
	case q.duty == nil:
		return l.unknownQueue(q.name)
	case q.duty.State == config.Draining:
		return codec.Errorf(codec.Closed, "queue %s is draining and takes no new tickets", q.name)
	}
	if err := q.duty.needs.check(body.Players); err != nil {
		return err
	}
	for i := range body.Players {
		player := body.Players[i].ID
		switch held := l.shard.heldBy(player); {
		case held == nil || held == replaced:
		case held.live():
			return held.blame(codec.Errorf(codec.AlreadyQueued,
				"player %q already waits in queue %s on ticket %s; leave it, or name it in replaces", player, held.queue.name, held.id()))
		case held.state == codec.Matched && !body.Again:
			return held.blame(codec.Errorf(codec.AlreadyMatched,
				"player %q is in match %s; to play again, join with again: true or send remove first", player, held.match.id))
		}
	}
	if replaced == nil {
		return l.checkRoom()
	}
	return nil
}

// RefuseNew gives new tickets and backfills a busy with this cause, until it is called with none.
func (l *Leader) RefuseNew(cause error) { l.refusing = cause }

func (l *Leader) checkRoom() *codec.Error {
	if l.refusing != nil {
		return codec.Errorf(codec.Busy, "%v", l.refusing)
	}
	if l.shard.live+l.shard.openGames >= l.config.MaxWaiting {
		return codec.Errorf(codec.Busy, "the shard is at its limit of %d waiting (max_waiting); try again later", l.config.MaxWaiting)
	}
	if limit := byteLimit(l.config.MaxWaiting); l.shard.liveBulk >= limit {
		return codec.Errorf(codec.Busy, "the waiting tickets take the %d MiB that max_waiting allows; try again later", limit>>20)
	}
	return nil
}

// blame names the ticket as what stood in a request's way.
func (t *ticket) blame(err *codec.Error) *codec.Error {
	err.Ticket, err.Queue = t.id(), t.queue.name
	if t.match != nil {
		err.Match = t.match.id
	}
	return err
}

func (l *Leader) newTicket(q *queue, body codec.Join) *ticket {
	if body.Ticket == "" {
		body.Ticket = l.newTicketID()
	}
	return &ticket{card: newCard(&l.packing, &body), queue: q, place: l.shard.lastPlace + 1, joinedAt: l.now, since: l.now}
}

func (l *Leader) newTicketID() string {
	for {
		if id := l.newID("t"); l.shard.ticket(id) == nil {
			return id
		}
	}
}

// forMatcher's result is valid until its next call.
func (l *Leader) forMatcher(c card) matcher.Ticket {
	l.players, l.roles = l.players[:0], l.roles[:0]
	for p := c.members(); p.next(); {
		l.players = append(l.players, p.forMatcher(&l.roles))
	}
	w := c.wishes()
	return matcher.Ticket{ID: c.id(), Players: l.players, Attributes: w.attributes, Avoid: w.avoid}
}

// forMatcher keeps the player's roles at the end of a list.
func (p *member) forMatcher(roles *[]string) matcher.Player {
	player := matcher.Player{ID: p.id, Rating: p.rating, Tier: int(p.tier)}
	if lists, first := p.lists, len(*roles); p.has(withLists) {
		if *roles = lists.appendTexts(*roles); len(*roles) > first {
			player.Roles = slices.Clip((*roles)[first:])
		}
		player.LatencyMS = unpackMap(&lists, lists.float)
	}
	return player
}

func (l *Leader) offer(t *ticket) (eta time.Duration, err error) {
	place := matcher.Place{Joined: duration(t.joinedAt), Order: t.place, Since: duration(t.since)}
	offered := l.forMatcher(t.card)
	offered.Tag, offered.Vouched = uint32(t.handle), true
	return t.queue.duty.matcher.JoinAt(offered, place, l.clock())
}

// enter hands a ticket that was queued earlier to the matcher, once any delay is over.
func (l *Leader) enter(t *ticket) {
	d := t.queue.duty
	if since := t.since; d != nil && since > l.now {
		l.at(since, func() {
			if t.state == codec.Queued && t.since == since {
				l.enter(t)
			}
		})
		return
	}
	if d != nil && d.needs.metBy(t.card) {
		if _, err := l.offer(t); err == nil {
			return
		}
	}
	l.end(t, codec.Expired, codec.ReasonConfigChanged)
}
