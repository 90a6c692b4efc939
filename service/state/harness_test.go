package state

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/muster/muster/codec"
	"github.com/muster/muster/service/config"
)

// table is a leader on a virtual clock, with the journal and the events that it has made.
type table struct {
	*testing.T
	leader  *Leader
	config  *config.Config
	now     int64
	terms   int
	journal []byte
	events  []codec.Event
	notices map[string][]*codec.TicketState
	decoder codec.Decoder
}

// newTable serves a queue q with the given rules, a duel queue named other, and a queue of three named third.
func newTable(t *testing.T, rules string) *table {
	t.Helper()
	tb := &table{T: t, notices: map[string][]*codec.TicketState{}}
	tb.config = tb.parse(rules)
	tb.restart()
	return tb
}

func (tb *table) parse(rules string) *config.Config {
	tb.Helper()
	cfg, err := config.Parse([]byte("queues: {q: {" + rules + "}, other: {teams: [1, 1], rating_gap: .inf}, " +
		"third: {teams: [3], rating_gap: 4, max_wait: 4s, accept_within: 1s}}"))
	if err != nil {
		tb.Fatal(err)
	}
	return cfg
}

func (tb *table) reload(rules string) {
	tb.config = tb.parse(rules)
	tb.leader.Configure(tb.config, tb.now)
}

// restart puts a new leader on a shard built from the journal.
func (tb *table) restart() {
	tb.Helper()
	if tb.leader != nil {
		tb.journal = append(tb.journal, tb.leader.TakeRecords(nil)...)
	}
	shard := New()
	if _, err := shard.Apply(Version, tb.journal); err != nil {
		tb.Fatal(err)
	}
	tb.terms++
	tb.leader = shard.Lead(tb.config, fmt.Sprint(tb.terms), tb.now, tb)
	tb.leader.keepLoaded = 2 // so that tests meet archived tickets, as a busy shard does
}

func (tb *table) Event(event codec.Event) {
	name, _ := event.Topic()
	tb.events = append(tb.events, copyOf(tb, event, name.NewEvent()))
}

func (tb *table) Matched(Quality) {}

// copyOf keeps what is valid only for now, as a client would get it.
func copyOf[M any](tb *table, message, into M) M {
	if err := codec.Unmarshal(tb.encode(message), into); err != nil {
		tb.Fatal(err)
	}
	return into
}

func (tb *table) encode(message any) []byte {
	data, err := codec.JSON.Append(nil, message)
	if err != nil {
		tb.Fatal(err)
	}
	return data
}

func (tb *table) Notify(player string, state *codec.TicketState) {
	tb.notices[player] = append(tb.notices[player], copyOf(tb, state, new(codec.TicketState)))
}

func (tb *table) pass(ms int64) {
	tb.now += ms
	for next := tb.leader.NextTick(); next <= tb.now; next = tb.leader.NextTick() {
		tb.leader.Tick(next)
	}
}

// request reads "op" or "op.player" in queue q, or "queue/op". As in the service, it takes over the last request's memory.
func (tb *table) request(subject, body string, args ...any) codec.Request {
	tb.Helper()
	queue, op, named := strings.Cut(subject, "/")
	if !named {
		queue, op = "q", subject
	}
	tb.decoder.Reuse()
	request, err := tb.decoder.Request(codec.DefaultPrefix.Route("mm.queue."+queue+"."+op), fmt.Appendf(nil, body, args...))
	if err != nil {
		tb.Fatal(err)
	}
	return request
}

func (tb *table) do(subject, body string, args ...any) codec.Reply {
	tb.Helper()
	reply, err := tb.leader.Handle(tb.request(subject, body, args...), tb.now)
	if err != nil {
		tb.Fatalf("%s: %v", subject, err)
	}
	return copyOf(tb, reply, reflect.New(reflect.TypeOf(reply).Elem()).Interface().(codec.Reply))
}

func (tb *table) refused(code codec.Code, subject, body string, args ...any) codec.Error {
	tb.Helper()
	written := len(tb.leader.records.Data)
	reply, err := tb.leader.Handle(tb.request(subject, body, args...), tb.now)
	if err == nil || err.Code != code || len(tb.leader.records.Data) != written {
		tb.Fatalf("%s: got %+v, %v; want %s and no change", subject, reply, err, code)
	}
	return *err
}

// join queues one ticket for each name. "a+b" is a party, whose ticket is named after a.
func (tb *table) join(names ...string) {
	tb.Helper()
	for _, name := range names {
		tb.do("join", `{%s}`, party(name))
	}
}

func party(name string) string {
	ids := strings.Split(name, "+")
	return fmt.Sprintf(`"ticket":"t%s","players":[{"rating":1,"id":"%s"}]`, ids[0], strings.Join(ids, `"},{"rating":1,"id":"`))
}

func (tb *table) status(player string) *codec.TicketState {
	tb.Helper()
	return tb.do("status", `{"player":%q}`, player).(*codec.TicketState)
}

// expect checks the state, with any reason after a colon, of each player's ticket.
func (tb *table) expect(want string, players ...string) {
	tb.Helper()
	for _, player := range players {
		state := tb.status(player)
		if got := strings.TrimSuffix(string(state.State)+":"+state.Reason, ":"); got != want {
			tb.Fatalf("%s is %s, want %s", player, got, want)
		}
	}
}

func (tb *table) matchOf(player string) string {
	tb.Helper()
	match := tb.status(player).Match
	if match == nil {
		tb.Fatalf("%s is in no match", player)
	}
	return match.ID
}

func eventsNamed[E codec.Event](tb *table, name codec.EventName) (found []E) {
	for _, event := range tb.events {
		if got, _ := event.Topic(); got == name {
			found = append(found, event.(E))
		}
	}
	return found
}

func (tb *table) matches(name codec.EventName, count int) []*codec.MatchEvent {
	tb.Helper()
	found := eventsNamed[*codec.MatchEvent](tb, name)
	if len(found) != count {
		tb.Fatalf("%d %s events, want %d", len(found), name, count)
	}
	return found
}

func seated(m codec.Match) (players []string) {
	for _, team := range m.Teams {
		for _, seat := range team.Players {
			players = append(players, seat.ID)
		}
	}
	slices.Sort(players)
	return players
}

func (tb *table) equal(what string, got, want any) {
	tb.Helper()
	if fmt.Sprint(got) != fmt.Sprint(want) {
		tb.Fatalf("%s: got %v, want %v", what, got, want)
	}
}
