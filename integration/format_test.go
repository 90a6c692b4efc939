package integration

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/muster/muster/codec"
	"github.com/muster/muster/integration/internal/rig"
	"github.com/muster/muster/service"
	"github.com/muster/muster/service/config"
)

var writeFixture = flag.Bool("write-fixture", false, "store a journal of the present format in testdata; never replace a released one")

const fixtureConfig = `
queues:
  duel:  {teams: [1, 1], rating_gap: 100, max_wait: 60s}
  pair:  {teams: [2], roles: [tank, healer], rating_gap: .inf, latency_ms: 50, shared: [map]}
  ready: {teams: [1, 1], rating_gap: .inf, accept_within: 1h}
  room:  {teams: [3], rating_gap: .inf, max_wait: 1h}
  brief: {teams: [9, 9], rating_gap: .inf, max_wait: 1s}
  shut:  {teams: [9], rating_gap: .inf, max_wait: 1h}
  sides:
    teams: [{name: red, size: 2, min_size: 1}, {name: blue, size: 2, min_size: 1}]
    rating_gap: 10
    rating_from: skill
    rules: [{same: side, within: team}]
    max_wait: 1h
`

// fixture is a trimmed journal, and what the release that wrote it said of its contents.
type fixture struct {
	NowMS         int64
	FirstSequence uint64
	Messages      []storedMessage
	Answers       []answer
}

type storedMessage struct {
	Format string
	Data   []byte
}

type answer struct{ Route, Body, Want string }

func TestEveryStoredFormatOpensWhole(t *testing.T) {
	t.Parallel()
	if *writeFixture {
		recordFixture(t).save(t)
	}
	paths := must(filepath.Glob("testdata/format-*.json.gz"))
	if len(paths) == 0 {
		t.Fatal("there is no fixture")
	}
	for _, path := range paths {
		readFixture(t, path).open(t)
	}
}

// Format 2 has no copy of the config, so a process whose own is clearly another must not lead.
func TestFormatTwoIsLeftAloneByTheWrongConfig(t *testing.T) {
	t.Parallel()
	l := readFixture(t, "testdata/format-2.json.gz").restore(t)
	js := must(jetstream.New(l.nc))
	must(js.CreateStream(t.Context(), jetstream.StreamConfig{Name: "MM_REGISTRY", Subjects: []string{"mm.registry.claims"}, MaxMsgs: 1}))
	must(js.PublishMsg(t.Context(), &nats.Msg{
		Subject: "mm.registry.claims", Header: nats.Header{"Muster-Claims": {"1"}}, Data: []byte(`{"duel":"main","pair":"main","ready":"main","room":"main"}`),
	}))
	before := streamInfo(t, l.nc, "MM_JOURNAL_main").State.LastSeq

	lacking, stricter, builtin := l.options(fixtureConfig), l.options(strings.Replace(fixtureConfig, "[map]", "[mode]", 1)), l.options(fixtureConfig)
	delete(lacking.Config.Queues, "pair")
	builtin.Config.Queues["royale"] = config.Builtin().Queues["royale"]
	for want, options := range map[string]service.Options{
		"in the queue pair, which this config lacks": lacking, "queue pair could never seat": stricter, "no config was given": builtin,
	} {
		_, err := service.Start(t.Context(), l.nc, options)
		mustContain(t, fmt.Sprint(err), want, "--config")
	}
	if after := streamInfo(t, l.nc, "MM_JOURNAL_main").State.LastSeq; after != before {
		t.Errorf("the journal went from %d messages to %d", before, after)
	}
}

func readFixture(t *testing.T, path string) (f fixture) {
	t.Helper()
	rig.Check(t, json.NewDecoder(must(gzip.NewReader(bytes.NewReader(must(os.ReadFile(path)))))).Decode(&f))
	return f
}

// restore puts the journal on a new server.
func (f fixture) restore(t *testing.T) *lab {
	t.Helper()
	l := newLab(t, codec.JSON)
	js := must(jetstream.New(l.nc))
	must(js.CreateStream(t.Context(), jetstream.StreamConfig{
		Name: "MM_JOURNAL_main", Subjects: []string{"mm.journal.main"}, FirstSeq: f.FirstSequence, AllowDirect: true,
	}))
	for _, m := range f.Messages {
		must(js.PublishMsg(t.Context(), &nats.Msg{Subject: "mm.journal.main", Header: nats.Header{"Muster-Format": {m.Format}}, Data: m.Data}))
	}
	l.nowMS.Store(f.NowMS)
	return l
}

func (f fixture) open(t *testing.T) {
	t.Helper()
	l := f.restore(t)
	events := l.subscribe("mm.match.>")
	l.serve(l.server.URL(), l.options(fixtureConfig))
	formed := l.hear(events, `{"event": "match.formed", "teams": [{"players": [{}]}, {"players": [{}]}]}`)
	for _, ticket := range []string{"new-held", "new-freed"} {
		l.ask("duel.status", `{"ticket": "`+ticket+`"}`, named(formed, `{"match": {"match": "M"}}`))
	}
	l.hear(events, `{"event": "match.assigned"}`)
	for _, a := range f.Answers {
		l.ask(a.Route, a.Body, a.Want)
	}

	// The wishes of a waiting ticket, and a retained one's hold on its player, show only in what they do.
	l.ask("pair.join", `{"players": [{"id": "foe", "roles": ["healer"], "latency_ms": {"eu": 1}}], "attributes": {"map": "dunes"}}`, queued)
	l.ask("pair.join", `{"players": [{"id": "pal", "roles": ["healer"], "latency_ms": {"eu": 1}}], "attributes": {"map": "dunes"}}`, queued)
	l.advance(time.Second)
	l.ask("pair.status", `{"player": "pal"}`, `{"match": {"region": "eu", "teams": [{"players": [{"id": "picky", "role": "tank", "tier": 3, "data": "é"}, {}]}]}}`)
	l.ask("duel.join", solo("old-held", 0), `{"state": "matched"}`)
	l.ask("duel.join", `{"players": [{"id": "old-held", "rating": 0}]}`, refused("already_matched"))
}

func (f fixture) save(t *testing.T) {
	t.Helper()
	var file bytes.Buffer
	packer := gzip.NewWriter(&file)
	rig.Check(t, json.NewEncoder(packer).Encode(f))
	rig.Check(t, packer.Close())
	rig.Check(t, os.WriteFile("testdata/format-"+f.Messages[0].Format+".json.gz", file.Bytes(), 0o600))
}

// recordFixture makes every kind of thing twice: once before a snapshot, and once after it while no event can be stored.
func recordFixture(t *testing.T) (f fixture) {
	t.Helper()
	l := newLab(t, codec.JSON)
	leader, js := l.serve(l.server.URL(), l.options(fixtureConfig)), must(jetstream.New(l.nc))
	l.ask("pair.join", `{"players": [{"id": "picky", "tier": 3, "roles": ["tank"], "latency_ms": {"eu": 9}, "data": "é"}],
		"attributes": {"map": ["dunes"]}, "avoid": ["foe"], "notify": true}`, queued)
	questions := l.populate("old-")
	journal := must(js.Stream(t.Context(), "MM_JOURNAL_main"))
	ballast := `{"game": "ballast", "teams": [{"players": [{"id": "x"}, {"id": "y"}, {"id": "z"}]}], "avoid": [` +
		strings.Repeat(`"`+strings.Repeat("x", 100)+`", `, 500) + `"x"]}`
	for must(journal.Info(t.Context())).State.FirstSeq == 1 {
		l.ask("room.backfill", ballast, `{"state": "open"}`)
	}

	events := must(js.Stream(t.Context(), "MM_EVENTS")).CachedInfo().Config
	events.MaxMsgSize = 1
	must(js.UpdateStream(t.Context(), events))
	questions = append(questions, l.populate("new-")...)
	for _, q := range questions {
		q.Want = string(must(json.Marshal(lasting(l.ask(q.Route, q.Body, `{}`)))))
		f.Answers = append(f.Answers, q)
	}
	f.NowMS = l.nowMS.Load()
	f.copyJournal(t, leader, journal)
	return f
}

func (f *fixture) copyJournal(t *testing.T, leader *service.Service, journal jetstream.Stream) {
	t.Helper()
	rig.Check(t, leader.Stop())
	state := must(journal.Info(t.Context())).State
	f.FirstSequence = state.FirstSeq
	for sequence := state.FirstSeq; sequence <= state.LastSeq; sequence++ {
		msg := must(journal.GetMsg(t.Context(), sequence))
		f.Messages = append(f.Messages, storedMessage{msg.Header.Get("Muster-Format"), msg.Data})
	}
}

// lasting drops what a new leader works out afresh, and wording.
func lasting(reply object) object {
	for _, field := range []string{"eta_ms", "eta_high_ms", "waiting_on", "ranges", "deadline_ms", "message", "recent_wait_ms"} {
		delete(reply, field)
	}
	for _, value := range reply {
		if inner, isObject := value.(object); isObject {
			lasting(inner)
		}
	}
	return reply
}

// populate makes a ticket in each state, a dissolved match, a proposal and a backfill, and returns the requests that show them.
func (l *lab) populate(era string) (questions []answer) {
	name := strings.NewReplacer("@", era)
	do := func(route, body string) object { return l.ask(route, name.Replace(body), `{"error": null}`) }
	join := func(queue string, rating int, ids ...string) {
		for _, id := range ids {
			do(queue+".join", solo(id, rating))
			questions = append(questions,
				answer{Route: "duel.status", Body: name.Replace(`{"ticket": "` + id + `"}`)},
				answer{Route: "duel.status", Body: name.Replace(`{"player": "` + id + `"}`)})
		}
		l.advance(time.Second)
	}
	join("duel", 9000, "@expired")
	l.advance(time.Minute)
	join("duel", 0, "@held", "@freed")
	do("duel.assign", `{"ticket": "@held", "connection": "host"}`)
	do("duel.remove", `{"player": "@freed"}`)
	join("duel", 1000, "@requeued", "@dropped")
	dissolved := do("duel.requeue", `{"ticket": "@requeued", "without": ["@dropped"], "reason": "no show"}`)
	join("duel", 2000, "@left")
	do("duel.leave", `{"ticket": "@left"}`)
	join("ready", 0, "@accepted", "@undecided")
	do("ready.accept", `{"ticket": "@accepted", "player": "@accepted"}`)
	const roster = `{"game": "@game", "revision": %d, "connection": "host", "reserve_ms": 3600000, "teams": [{"players": [{"id": "@x"}, {"id": "@y"}]}]}`
	do("room.backfill", fmt.Sprintf(roster, 2))
	join("room", 0, "@newcomer")
	do("shut.set_state", `{"state": "paused", "reason": "@patch"}`)
	for id, terms := range map[string]string{
		"@orc":  `"attributes": {"skill": 5, "side": "orc"}}], "also": ["shut"], "head_start_ms": 7`,
		"@elf":  `"attributes": {"skill": 6, "side": "elf"}}]`,
		"@wary": `"attributes": {"skill": 9000, "side": "elf"}}], "also": ["brief", "shut"], "fill": false, "require": [{"attribute": "skill", "max": 1.5, "of": "opponents"}]`,
	} {
		do("sides.join", `{"ticket": "`+id+`", "players": [{"id": "`+id+`", `+terms+`}`)
		questions = append(questions, answer{Route: "duel.status", Body: name.Replace(`{"ticket": "` + id + `"}`)})
	}
	l.advance(5 * time.Second)
	l.ask("sides.status", name.Replace(`{"ticket": "@orc"}`), `{"state": "matched"}`)
	questions = append(questions,
		answer{Route: "duel.status", Body: named(dissolved, `{"match": "M"}`)},
		answer{Route: "room.backfill", Body: name.Replace(fmt.Sprintf(roster, 1))}) // stale, so it only shows the game
	for _, queue := range []string{"duel", "pair", "ready", "room", "brief", "shut", "sides"} {
		questions = append(questions, answer{Route: queue + ".stats"})
	}
	return questions
}
