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
}

var modelRules = []string{
	"teams: [2, 2], rating_gap: {0s: 1, 2s: 9}, max_wait: 6s, retain: 5s",
	"teams: [2, 2], rating_gap: .inf, max_wait: 6s, retain: 5s, accept_within: 3s, ticket_ttl: 4s",
	"teams: [2, 2], roles: [x, y], rating_gap: 5, max_wait: 3s, on_timeout: start, min_players: 2, retain: 8s",
	"teams: [1, 1], rating_gap: 9, max_wait: 6s, retain: 5s, accept_within: 2s",
	"teams: [2, 2], rating_gap: 3, max_wait: 2s, retain: 5s, state: paused",
}

func TestRandomOperationsKeepEveryPromise(t *testing.T) {
	seen := map[codec.EventName]int{}
	for seed := range uint64(60) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			m := &model{
				table: newTable(t, modelRules[seed%4]), random: rand.New(rand.NewPCG(seed, 0)), standby: newColdShard(), seen: seen,
				states: map[string]codec.State{}, seats: map[string][]string{}, tickets: map[string][]string{}, revisions: map[string]int{},
			}
			for range 1000 {
				m.step()
				m.follow()
				m.replicate()
				checkShard(t, m.leader.shard)
			}
			m.pass(200_000)
			m.now += 2 * orphanRetain.Milliseconds()
			m.leader.Tick(m.now)
			checkEmpty(t, m.leader)
		})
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
	if t := m.leader.shard.latestOf(m.player()); t != nil && m.random.IntN(8) > 0 {
		return t.id()
	}
	return fmt.Sprint("t", m.random.IntN(5000))
}

// someMatch returns a match and two of its players, most of the time.
func (m *model) someMatch() (id, a, b string) {
	if len(m.seats) == 0 {
		return "none", "p0", "p1"
	}
	id = pick(m, slices.Sorted(maps.Keys(m.seats))...)
	if t := m.leader.shard.latestOf(m.player()); t != nil && t.match != nil {
		id = t.match.id
	}
	if a, b = pick(m, m.seats[id]...), pick(m, m.seats[id]...); a == b {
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
		m.leader.Settle(m.random.IntN(3))
	case n < 66:
		m.post("accept", `{"match":%q,"player":%q}`, match, a)
	case n < 68:
		m.post("decline", `{"match":%q,"player":%q}`, match, a)
	case n < 72:
		m.post(pick(m, "leave", "remove", "leave."+a), `{"ticket":%q}`, m.ticket())
	case n < 75:
		m.post("remove", "%s", pick(m, fmt.Sprintf(`{"match":%q}`, match), fmt.Sprintf(`{"player":%q}`, a)))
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
		m.standby = newColdShard()
		m.mustApply(m.standby, m.journal)
		m.copying = nil
	case n < 99:
		m.reload(pick(m, modelRules...))
		m.config.MaxRetained = pick(m, 6, 1000)
	default:
		m.config = m.parse(modelRules[0])
		delete(m.config.Queues, pick(m, "q", "other", "other"))
		m.leader.Configure(m.config, m.now)
	}
}

func (m *model) postJoin() {
	var players []string
	for _, id := range slices.Compact([]string{m.player(), m.player()}[:pick(m, 1, 1, 2)]) {
		extras := pick(m, "", "", `,"tier":-3,"data":"é"`, `,"latency_ms":{"eu":9,"us":80}`)
		players = append(players, fmt.Sprintf(`{"id":%q,"rating":%d%s}`, id, m.random.IntN(9), extras))
	}
	id, replaces := fmt.Sprint("t", m.random.IntN(5000)), pick(m, "", "", "", m.ticket())
	if replaces == id {
		replaces = ""
	}
	m.post(pick(m, "q", "q", "q", "q", "other")+"/join", `{"ticket":%q,"players":[%s],"again":%v,"notify":%v,"replaces":%q%s}`,
		id, strings.Join(players, ","), pick(m, true, true, false), pick(m, true, false), replaces,
		pick(m, "", "", `,"avoid":["stranger"],"attributes":{"map":["dunes"]}`))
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
		if m.seen[name]++; name.Stored() {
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
		switch t := m.leader.shard.ticket(id); {
		case t != nil:
			m.equal("ticket "+id, t.state, state)
		case state == codec.Queued || state == codec.Proposed:
			m.Fatalf("ticket %s was lost while %s", id, state)
		default:
			delete(m.states, id)
		}
	}
	m.equal("tickets known", m.leader.shard.directory.holders.len(), len(m.states))
}

func (m *model) move(ticket string, to codec.State, from ...codec.State) {
	if !slices.Contains(from, m.states[ticket]) {
		m.Fatalf("ticket %s became %s from %q", ticket, to, m.states[ticket])
	}
	m.states[ticket] = to
}

func (m *model) followTicket(event *codec.TicketEvent) {
	switch event.Event {
	case codec.TicketQueued:
		m.move(event.Ticket, codec.Queued, "", codec.Queued)
	case codec.TicketLeft:
		if t := m.leader.shard.ticket(event.Ticket); t != nil && t.place == 0 && m.states[t.id()] != codec.Queued {
			delete(m.states, t.id()) // forgotten and then barred, in one step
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
		if !bytes.Equal(image(m.standby), image(m.leader.shard)) {
			m.Fatal("the standby differs from the leader")
		}
		m.copying, m.copied, m.since = m.leader.shard.Snapshot(), nil, nil
	}
	part, last := m.copying.Next(40)
	if m.copied = append(m.copied, part...); last {
		m.journal, m.copying, m.standby = slices.Concat(m.copied, m.since), nil, newColdShard()
		m.mustApply(m.standby, m.journal)
		checkShard(m.T, m.standby)
	}
}

func image(s *Shard) []byte {
	data, _ := s.Snapshot().Next(1 << 16)
	return data
}

func checkSum(t *testing.T, c codec.Counts) {
	t.Helper()
	if c.Joined+c.Requeued != c.Matched+c.Left+c.Expired+c.Waiting+c.Proposed {
		t.Fatalf("the counts do not add up: %+v", c)
	}
}

// checkShard counts everything again the slow way.
func checkShard(t *testing.T, s *Shard) {
	t.Helper()
	tickets, matches := s.everything()
	want, retained := map[*queue]*gauges{}, len(s.dissolved)
	for _, q := range s.queues {
		want[q] = &gauges{}
		checkSum(t, q.counts())
		for _, g := range q.games {
			if g.open() {
				want[q].openGames++
			} else {
				retained++
			}
		}
	}
	for _, tk := range tickets {
		if retained++; tk.live() {
			retained--
			checkLive(t, s, tk, want[tk.queue])
		}
		if inMatch := tk.state == codec.Proposed || tk.state == codec.Matched; inMatch != (tk.match != nil) || inMatch && (s.match(tk.match.id) != tk.match || matches[tk.match.id] != tk.match) {
			t.Fatalf("ticket %s is %s with match %+v", tk.id(), tk.state, tk.match)
		}
	}
	for _, m := range matches {
		held := 0
		for tk := range m.tickets() {
			if tk.match != m {
				t.Fatalf("ticket %s is in two matches", tk.id())
			}
			if m.state == codec.StateFormed {
				held += tk.heldPlayers()
			}
		}
		want[m.queue].heldPlayers += held
		want[m.queue].heldMatches += min(held, 1)
		if players := seated(*m.view("")); len(slices.Compact(slices.Clone(players))) != len(players) {
			t.Fatalf("match %s seats %v", m.id, players)
		}
	}
	for q, gauges := range want {
		if q.gauges != *gauges || s.retained != retained {
			t.Fatalf("queue %s has %+v and %d retained, want %+v and %d", q.name, q.gauges, s.retained, *gauges, retained)
		}
	}
}

func checkLive(t *testing.T, s *Shard, tk *ticket, g *gauges) {
	t.Helper()
	for _, player := range tk.playerIDs() {
		if s.latestOf(player) != tk {
			t.Fatalf("%s waits on ticket %s and on another", player, tk.id())
		}
	}
	if g.livePlayers += tk.size(); tk.state == codec.Queued {
		g.waiting++
	} else {
		g.proposed++
	}
	if tk.notifies() {
		g.notifying++
	}
}

func checkEmpty(t *testing.T, l *Leader) {
	t.Helper()
	s := l.shard
	sizes := []int{
		s.Size(), s.liveBulk, s.shelf.frozenBytes, len(l.unnotified), s.shelf.slots.len(), s.directory.table.used, s.directory.holders.len(),
		len(s.dissolved), len(l.alive), len(l.told), l.timers.Len(),
	}
	for _, q := range s.queues {
		sizes = append(sizes, len(q.live), len(q.proposals), len(q.games), len(q.retained))
		if q.duty != nil {
			sizes = append(sizes, q.duty.matcher.Len(), len(q.duty.gameTimers))
		}
	}
	if slices.Max(sizes) != 0 || slices.Min(sizes) != 0 {
		t.Fatalf("not every index is empty: %v", sizes)
	}
}
