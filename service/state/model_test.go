package state

import (
	"bytes"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/muster/muster/codec"
	"github.com/muster/muster/matcher"
)

// model is what a client could know from replies and events alone.
type model struct {
	*table
	random *rand.Rand
	states map[string]codec.State
	// seats and tickets hold each match's players and tickets.
	seats, tickets map[string][]string
	// revisions holds each game's revision, as its server would.
	revisions map[string]int

	standby *Shard
	// durable holds the events of this step that the standby must make too.
	durable []codec.Event
	// copying is a snapshot in progress, copied its parts so far, and since the records after its start.
	copying       *Snapshot
	copied, since []byte
	seen          map[codec.EventName]int
	causes        map[string]bool
}

var modelRules = []string{
	"teams: [2, 2], rating_gap: {0s: 1, 2s: 9}, max_wait: 6s, retain: 5s",
	"teams: [2, 2], rating_gap: .inf, max_wait: 6s, retain: 5s, accept_within: 3s, ticket_ttl: 4s",
	"teams: [2, 2], roles: [x, y], rating_gap: 5, max_wait: 3s, on_timeout: start, min_players: 2, retain: 8s",
	"teams: [1, 1], rating_gap: 9, max_wait: 6s, retain: 5s, accept_within: 2s",
	"teams: [{name: a, size: 2, min_size: {1s: 1}}, {name: b, size: 2, min_size: {1s: 1}}], size_gap: 1, rating_gap: 4, max_wait: 5s, retain: 5s, " +
		"rating_from: level, defaults: {level: 1, map: dunes}, rules: [{same: map, within: team}], target_wait: 1s, accept_within: 2s",
	"teams: [2, 2], rating_gap: 3, max_wait: 2s, retain: 5s, state: paused",
}

func newModel(t *testing.T, seed uint64) *model {
	t.Helper()
	return &model{
		table: newTable(t, modelRules[seed%5]), random: rand.New(rand.NewPCG(seed, 0)), standby: New(),
		states: map[string]codec.State{}, seats: map[string][]string{}, tickets: map[string][]string{}, revisions: map[string]int{},
		seen: map[codec.EventName]int{}, causes: map[string]bool{},
	}
}

func TestRandomOperationsKeepEveryPromise(t *testing.T) {
	t.Parallel()
	seen, causes, elsewhere := map[codec.EventName]int{}, map[string]bool{}, int64(0)
	for seed := range uint64(60) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			m := newModel(t, seed)
			m.seen, m.causes = seen, causes
			for range 1000 {
				m.step()
				m.follow()
				m.replicate()
				m.checkShard(m.leader.store)
				m.checkMatchers()
			}
			m.pass(200_000)
			m.now += 2 * orphanRetain.Milliseconds()
			m.leader.Tick(m.now)
			checkEmpty(t, m.leader)
			elsewhere += m.leader.store.Queue("q").Totals.MatchedElsewhere
		})
	}
	for _, cause := range []string{matcher.NeedsResume, causeDelayed, causeReadyCheck, causeInMatch, causeFailover} {
		if !causes[cause] {
			t.Errorf("nobody waited on %s", cause)
		}
	}
	if elsewhere == 0 {
		t.Error("no ticket was matched elsewhere")
	}
	for _, name := range codec.EventNames() {
		if seen[name] == 0 {
			t.Errorf("no run made a %s", name)
		}
	}
}

func pick[T any](m *model, choices ...T) T { return choices[m.random.IntN(len(choices))] }

func (m *model) player() string { return fmt.Sprint("p", m.random.IntN(14)) }

func (m *model) ticket() string {
	if t := m.leader.store.Latest(m.player()); t != nil && m.random.IntN(8) > 0 {
		return t.ID
	}
	return fmt.Sprint("t", m.random.IntN(5000))
}

// someMatch returns a match and two of its players, most of the time.
func (m *model) someMatch() (id, a, b string) {
	if len(m.seats) == 0 {
		return "none", "p0", "p1"
	}
	id = pick(m, slices.Sorted(maps.Keys(m.seats))...)
	if t := m.leader.store.Latest(m.player()); t != nil && t.Match != nil {
		id = t.Match.ID
	}
	a, b = pick(m, m.seats[id]...), pick(m, m.seats[id]...)
	if a == b {
		b = "stranger"
	}
	return id, a, b
}

func (m *model) post(subject, body string, args ...any) {
	m.leader.Post(m.request(subject, body, args...), m.now)
}

func (m *model) step() {
	match, a, b := m.someMatch()
	switch n := m.random.IntN(100); {
	case n < 30:
		m.postJoin()
	case n < 40:
		m.pass(m.random.Int64N(700))
	case n < 44: // a tick that later steps run into
		m.now += m.random.Int64N(700)
		m.leader.StartTick(m.now)
		for range m.random.IntN(3) {
			m.leader.ContinueTick()
		}
	case n < 66:
		m.post("accept", `{"match":%q,"player":%q}`, match, a)
	case n < 68:
		m.post("decline", `{"match":%q,"player":%q}`, match, a)
	case n < 72:
		m.post(pick(m, "leave", "remove", "leave."+a), `{"ticket":%q}`, m.ticket())
	case n < 75:
		m.post("remove", "%s", pick(m, fmt.Sprintf(`{"match":%q}`, match), fmt.Sprintf(`{"player":%q}`, a)))
	case n < 76:
		m.post("set_state", `{"state":%q}`, pick(m, "open", "open", "open", "paused", "draining"))
	case n < 80:
		m.post(pick(m, "status", "eta"), `{"ticket":%q}`, m.ticket())
	case n < 82:
		m.post("assign", `{"match":%q,"connection":%q}`, match, pick(m, "here", "there"))
	case n < 85:
		m.post("swap", `{"match":%q,"players":[%q,%q],"id":%q}`, match, a, b, pick(m, "s1", "s2"))
	case n < 90:
		m.post("requeue", `{"match":%q,"without":%s,"delay_ms":%d,"force":%v}`, match, pick(m, "[]", `["`+a+`"]`), pick(m, 0, 900), pick(m, true, false))
	case n < 96:
		m.postRoster()
	case n < 98:
		m.now += pick[int64](m, 0, 1000, 40_000)
		m.restart()
		m.standby = New()
		m.mustApply(m.standby, m.journal)
		m.copying = nil
	case n < 99:
		m.reload(pick(m, modelRules...))
		m.config.MaxRetained = pick(m, 6, 1000)
	default:
		m.config = m.parse(modelRules[0])
		delete(m.config.Queues, pick(m, "q", "other", "other", "third"))
		m.leader.Configure(m.config, m.now)
	}
}

func (m *model) postJoin() {
	var players []string
	for _, id := range slices.Compact([]string{m.player(), m.player()}[:pick(m, 1, 1, 2)]) {
		extras := pick(m, "", "", `,"tier":-3,"data":"é"`, `,"latency_ms":{"eu":9,"us":80}`, `,"attributes":{"level":3}`)
		players = append(players, fmt.Sprintf(`{"id":%q,"rating":%d%s}`, id, m.random.IntN(9), extras))
	}
	id, replaces := fmt.Sprint("t", m.random.IntN(5000)), pick(m, "", "", "", m.ticket())
	if replaces == id {
		replaces = ""
	}
	m.post(pick(m, "q", "q", "q", "q", "other")+"/join", `{"ticket":%q,"players":[%s],"again":%v,"notify":%v,"replaces":%q,"also":%s%s}`,
		id, strings.Join(players, ","), pick(m, true, true, false), pick(m, true, false), replaces,
		pick(m, `[]`, `[]`, `[]`, `["third"]`, `["third"]`, `["q","other","third"]`),
		pick(m, "", "", "", `,"avoid":["stranger"],"attributes":{"map":["dunes"]}`, `,"fill":false`, `,"head_start_ms":1500`,
			`,"require":[{"attribute":"level","max":2,"until_ms":1000}]`))
}

// postRoster states a game that holds only its own players, so each fill adds to the reserved seats.
func (m *model) postRoster() {
	game := pick(m, "g1", "g2")
	m.revisions[game] += m.random.IntN(2)
	m.post("backfill", `{"game":%q,"revision":%d,"cancel":%v,"expires_in_ms":4000,"reserve_ms":2500,"teams":[
		{"players":[{"id":"host","rating":4,"role":%q}]},{"players":[]}]}`,
		game, max(0, m.revisions[game]-m.random.IntN(2)), m.random.IntN(6) == 0, pick(m, "", "x"))
}

// follow moves each ticket as the new events say, refuses a move that its state does not allow, and compares with the shard.
func (m *model) follow() {
	for _, event := range m.events {
		name, _ := event.Topic()
		m.seen[name]++
		if name.Stored() {
			m.durable = append(m.durable, event)
		}
		switch event := event.(type) {
		case *codec.TicketEvent:
			m.followTicket(event)
		case *codec.MatchEvent:
			m.followMatch(event)
		}
	}
	m.events = nil
	for id, state := range m.states {
		switch t := m.leader.store.Ticket(id); {
		case t != nil:
			m.equal("ticket "+id, t.State, state)
		case state == codec.Queued || state == codec.Proposed:
			m.Fatalf("ticket %s was lost while %s", id, state)
		default:
			delete(m.states, id)
		}
	}
}

func (m *model) move(ticket string, to codec.State, from ...codec.State) {
	if !slices.Contains(from, m.states[ticket]) {
		m.Fatalf("ticket %s became %s from %q", ticket, to, m.states[ticket])
	}
	m.states[ticket] = to
}

// checkWait holds an account to the wait that it explains.
func (m *model) checkWait(ticket string, waitedMS int64, w codec.WaitedOn) {
	for i, spent := range w {
		m.causes[spent.Code] = true
		if spent.MS <= 0 || w.MS(spent.Code) != w[i].MS {
			m.Fatalf("ticket %s waited on %v", ticket, w)
		}
	}
	m.equal("the account of ticket "+ticket, total(w), waitedMS)
}

func (m *model) followTicket(event *codec.TicketEvent) {
	if event.WaitedMS != nil {
		m.checkWait(event.Ticket, *event.WaitedMS, event.WaitedOn)
	}
	if s := event.Status; s != nil && event.Op == codec.OpStatus {
		m.checkWait(s.Ticket, s.WaitedMS, s.WaitedOn)
	}
	switch event.Event {
	case codec.TicketQueued:
		m.move(event.Ticket, codec.Queued, "", codec.Queued)
	case codec.TicketLeft:
		if t := m.leader.store.Ticket(event.Ticket); t != nil && t.Order == 0 && m.states[t.ID] != codec.Queued {
			delete(m.states, t.ID) // forgotten and then barred, in one step
		}
		m.move(event.Ticket, codec.Left, "", codec.Queued)
	case codec.TicketExpired:
		m.move(event.Ticket, codec.Expired, codec.Queued)
	}
}

func (m *model) followMatch(event *codec.MatchEvent) {
	_, known := m.seats[event.ID]
	from := codec.Queued
	if known {
		from = codec.Proposed
	}
	if event.Event == codec.MatchDissolved {
		// Each goes back to the queue, unless its own event follows.
		for _, ticket := range m.tickets[event.ID] {
			m.move(ticket, codec.Queued, codec.Proposed, codec.Matched)
		}
		return
	}
	var tickets []string
	for _, team := range event.Teams {
		for _, seat := range team.Players {
			tickets = append(tickets, seat.Ticket)
			m.checkWait(seat.Ticket, seat.WaitedMS, seat.WaitedOn)
		}
	}
	tickets = slices.Compact(tickets)
	for _, ticket := range tickets {
		switch event.Event {
		case codec.MatchProposed:
			m.move(ticket, codec.Proposed, from)
		case codec.MatchFormed, codec.MatchFilled:
			m.move(ticket, codec.Matched, from)
		}
	}
	m.seats[event.ID] = seated(event.Match)
	m.tickets[event.ID] = tickets
}

func (m *model) mustApply(shard *Shard, records []byte) []codec.Event {
	events, err := shard.Apply(Version, records)
	if err != nil {
		m.Fatal(err)
	}
	shard.store.Archive(2)
	return events
}

// replicate feeds a standby, and writes snapshots a little at a time. A finished one replaces the journal.
func (m *model) replicate() {
	records := m.leader.TakeRecords(nil)
	m.journal, m.since = append(m.journal, records...), append(m.since, records...)
	if remade := m.mustApply(m.standby, records); !bytes.Equal(m.encode(remade), m.encode(m.durable)) {
		m.Fatalf("the standby made %s of the leader's %s", m.encode(remade), m.encode(m.durable))
	}
	m.durable = nil
	if m.copying == nil {
		if !slices.Equal(image(m.standby.store), image(m.leader.store)) {
			m.Fatal("the standby differs from the leader")
		}
		m.copying, m.copied, m.since = m.leader.store.Snapshot(), nil, nil
	}
	part, last := m.copying.Next(40)
	m.copied = append(m.copied, part...)
	if last {
		m.journal, m.copying, m.standby = slices.Concat(m.copied, m.since), nil, New()
		m.mustApply(m.standby, m.journal)
		m.checkShard(m.standby.store)
	}
}
