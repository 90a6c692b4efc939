package state

import (
	"slices"

	"github.com/muster/muster/codec"
	"github.com/muster/muster/service/internal/stored"
)

// ticket is one player or party, from its join until it is forgotten.
// Its slices are replaced and never changed, so that a copy is a true picture.
type ticket struct {
	id      string
	queue   *queue
	players []codec.Player
	wishes  *wishes
	place   uint64
	// joinedAt starts the wait. since starts the time that max_wait limits, and lies ahead during a requeue's delay.
	joinedAt, since int64

	state   codec.State
	reason  string
	endedAt int64
	match   *match
	// holds has an entry for each player, or is nil while all are held.
	holds []hold

	// promisedMS is the whole wait that the join's ETA gave. Only that join's leader knows it.
	promisedMS int64
	slot       int32 // in queue.live
	epoch      uint32
	handle     handle
}

// wishes are what most tickets do not have.
type wishes struct {
	attributes codec.Attributes
	avoid      []string
	notify     bool
}

// hold says what a ticket still means for one of its players.
type hold uint8

const (
	holdKept       hold = iota
	holdReleased        // by a remove
	holdSuperseded      // by a newer ticket
)

func (t *ticket) live() bool { return t.state == codec.Queued || t.state == codec.Proposed }

func (t *ticket) notifies() bool { return t.wishes != nil && t.wishes.notify }

func (t *ticket) indexOf(player string) int {
	for i := range t.players {
		if t.players[i].ID == player {
			return i
		}
	}
	return -1
}

func (t *ticket) has(player string) bool { return t.indexOf(player) >= 0 }

func (t *ticket) playerIDs() codec.PlayerIDs {
	ids := make(codec.PlayerIDs, len(t.players))
	for i := range t.players {
		ids[i] = t.players[i].ID
	}
	return ids
}

func (t *ticket) hold(player int) hold {
	if t.holds == nil {
		return holdKept
	}
	return t.holds[player]
}

func (t *ticket) heldPlayers() int {
	held := len(t.players)
	for _, h := range t.holds {
		if h != holdKept {
			held--
		}
	}
	return held
}

// bulk is about the memory that a ticket takes beyond what a plain one does.
func (t *ticket) bulk() int {
	const playerBytes, textBytes = 200, 32
	bytes := max(len(t.players)-1, 0) * playerBytes
	add := func(texts ...string) {
		for _, text := range texts {
			bytes += textBytes + len(text)
		}
	}
	for i := range t.players {
		p := &t.players[i]
		bytes += len(p.Data) + len(p.LatencyMS)*(textBytes+codec.MaxNameBytes)
		add(p.Roles...)
	}
	if t.wishes != nil {
		add(t.wishes.avoid...)
		for name, values := range t.wishes.attributes {
			add(name)
			add(values...)
		}
	}
	return bytes
}

// tally adds the ticket to every gauge and list that its state belongs in or, with a sign of -1, takes it out.
func (s *Shard) tally(t *ticket, sign int) {
	q := t.queue
	switch t.state {
	case codec.Queued:
		q.gauges.waiting += sign
	case codec.Proposed:
		q.gauges.proposed += sign
	case codec.Matched:
		t.match.addHeld(sign * t.heldPlayers())
		fallthrough
	default:
		s.retained += sign
		return
	}
	s.live += sign
	s.liveBulk += sign * t.bulk()
	q.gauges.livePlayers += sign * len(t.players)
	if t.notifies() {
		q.gauges.notifying += sign
	}
	if sign > 0 {
		t.slot = int32(len(q.live))
		q.live = append(q.live, t)
		return
	}
	last := len(q.live) - 1
	q.live[last].slot = t.slot
	q.live[t.slot], q.live[last] = q.live[last], nil
	q.live = q.live[:last]
}

// change is the only way that a known ticket is altered.
func (s *Shard) change(t *ticket, alter func()) {
	s.preserve(t)
	s.tally(t, -1)
	alter()
	s.tally(t, +1)
}

func (s *Shard) setHold(t *ticket, player int, h hold) {
	s.change(t, func() {
		holds := make([]hold, len(t.players))
		copy(holds, t.holds)
		holds[player] = h
		t.holds = holds
	})
}

// joined starts a ticket.
type joined ticket

func (*joined) kind() kind { return kindJoined }

func (r *joined) code(c *stored.Coder, s *Shard) {
	stored.Text(c, &r.id)
	s.codeQueue(c, &r.queue)
	stored.List(c, &r.players, codePlayer)
	stored.Optional(c, &r.wishes, codeWishes)
	stored.Number(c, &r.place)
	stored.Number(c, &r.joinedAt)
	stored.Number(c, &r.since)
}

func codePlayer(c *stored.Coder, p *codec.Player) {
	stored.Text(c, &p.ID)
	stored.Optional(c, &p.Rating, stored.Float)
	stored.Optional(c, &p.Tier, stored.Number[codec.Whole])
	stored.Texts(c, &p.Roles)
	stored.Map(c, &p.LatencyMS, stored.Float)
	stored.Text(c, &p.Data)
}

func codeWishes(c *stored.Coder, w *wishes) {
	codeAttributes(c, &w.attributes)
	stored.Texts(c, &w.avoid)
	stored.Bool(c, &w.notify)
}

// storedStates gives each state a number, which saves a string for each ticket that is read.
var storedStates = []codec.State{codec.Queued, codec.Proposed, codec.Matched, codec.Left, codec.Expired}

func codeState(c *stored.Coder, state *codec.State) { stored.Choice(c, state, storedStates) }

func codeAttributes(c *stored.Coder, a *codec.Attributes) { stored.Map(c, a, stored.Texts[[]string]) }

func (r *joined) apply(s *Shard) {
	t := (*ticket)(r)
	t.state = codec.Queued
	t.queue.totals.joined++
	for i := range t.players {
		player := t.players[i].ID
		if older := s.latestOf(player); older != nil {
			s.directory.table.remove(s.directory.cell(playerIDs, player, older))
			s.setHold(older, older.indexOf(player), holdSuperseded)
		}
	}
	s.index(t)
	s.tally(t, +1)
}

// ended makes a ticket left or expired.
type ended struct {
	ticket *ticket
	state  codec.State
	reason string
	at     int64
}

func (*ended) kind() kind { return kindEnded }

func (r *ended) code(c *stored.Coder, s *Shard) {
	s.codeTicket(c, &r.ticket)
	codeState(c, &r.state)
	stored.Text(c, &r.reason)
	stored.Number(c, &r.at)
}

func (r *ended) apply(s *Shard) {
	t := r.ticket
	switch {
	case !t.live(): // dropped from a formed match, so already counted as matched
	case r.state == codec.Left:
		t.queue.totals.left++
	default:
		t.queue.totals.expired++
	}
	s.change(t, func() {
		t.state, t.reason, t.endedAt, t.match = r.state, r.reason, r.at, nil
		t.strip()
	})
	s.retain(t.queue, t, r.at)
}

// strip drops what only a match would need.
func (t *ticket) strip() {
	if t.bulk() == 0 {
		return
	}
	players := make([]codec.Player, len(t.players))
	for i := range players {
		players[i].ID = t.players[i].ID
	}
	t.players, t.wishes = players, &wishes{notify: t.notifies()}
}

// returned puts a dissolved match's ticket back in its old place.
type returned struct {
	ticket *ticket
	since  int64
}

func (*returned) kind() kind { return kindReturned }

func (r *returned) code(c *stored.Coder, s *Shard) {
	s.codeTicket(c, &r.ticket)
	stored.Number(c, &r.since)
}

func (r *returned) apply(s *Shard) {
	t := r.ticket
	if t.state == codec.Matched {
		t.queue.totals.requeued++
	}
	s.change(t, func() {
		t.state, t.since, t.endedAt, t.match, t.holds, t.promisedMS = codec.Queued, r.since, 0, nil, nil, 0
	})
}

func (t *ticket) superseded() bool { return slices.Contains(t.holds, holdSuperseded) }

// released lets a matched player queue again.
type released struct {
	ticket *ticket
	player int
}

func (*released) kind() kind { return kindReleased }

func (r *released) code(c *stored.Coder, s *Shard) {
	s.codeTicket(c, &r.ticket)
	stored.Number(c, &r.player)
}

func (r *released) apply(s *Shard) { s.setHold(r.ticket, r.player, holdReleased) }
