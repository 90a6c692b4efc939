package main

import (
	"bufio"
	"fmt"
	"log/slog"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"github.com/synadia-io/orbit.go/jetstreamext"

	"github.com/muster/muster/codec"
	"github.com/muster/muster/service/embedded"
)

// eventStore is a NATS server with an event stream that a test fills itself. The stream soon forgets
// which ids it has seen, as the service's does after a long outage.
type eventStore struct {
	testing.TB
	url    string
	js     jetstream.JetStream
	stream jetstream.Stream
}

func newEventStore(tb testing.TB) eventStore {
	tb.Helper()
	s := eventStore{TB: tb}
	server, err := embedded.Start(embedded.Options{Listen: anyPort, DataDir: tb.TempDir(), Logger: slog.New(slog.DiscardHandler)})
	s.check(err)
	tb.Cleanup(server.Close)
	nc, err := server.Connect()
	s.check(err)
	tb.Cleanup(nc.Close)
	s.url = server.URL()
	s.js, err = jetstream.New(nc, jetstream.WithDefaultTimeout(patience))
	s.check(err)
	s.stream, err = s.js.CreateStream(tb.Context(), jetstream.StreamConfig{
		Name: codec.DefaultPrefix.EventStream(), Subjects: []string{"mm.*.*.*"}, AllowAtomicPublish: true, Duplicates: 100 * time.Millisecond,
	})
	s.check(err)
	return s
}

func (s eventStore) check(err error) {
	if err != nil {
		s.Helper()
		s.Fatal(err)
	}
}

func (s eventStore) message(id string, format codec.Format, event codec.Event) *nats.Msg {
	data, err := format.Append(nil, event)
	s.check(err)
	return &nats.Msg{Subject: codec.DefaultPrefix.Event(event.Topic()), Header: nats.Header{jetstream.MsgIDHeader: {id}}, Data: data}
}

// add sends the message until it is stored, also if it is a repeat.
func (s eventStore) add(msg *nats.Msg) {
	for ; ; time.Sleep(20 * time.Millisecond) {
		ack, err := s.js.PublishMsg(s.Context(), msg)
		if s.check(err); !ack.Duplicate {
			return
		}
	}
}

var someWait = codec.WaitedOn{{Code: "region", MS: 60_000}, {Code: "role", MS: 179_990}, {Code: "next_tick", MS: 10}}

func pastDuel(name codec.EventName, at time.Time, id string, players ...string) *codec.MatchEvent {
	event := &codec.MatchEvent{Event: name, AtMS: at.UnixMilli(), Match: codec.Match{ID: id, Queue: "duel", State: codec.StateFormed}}
	for _, player := range players {
		seat := codec.Seat{ID: player, Ticket: "ticket-of-" + id, Rating: new(1512.5), WaitedMS: 240_000, WaitedOn: someWait}
		event.Teams = append(event.Teams, codec.Team{Rating: seat.Rating, WinChance: new(0.5), Players: []codec.Seat{seat}})
	}
	return event
}

func pastExpiry(at time.Time, ticket, player string) *codec.TicketEvent {
	return &codec.TicketEvent{
		Event: codec.TicketExpired, AtMS: at.UnixMilli(), Queue: "moba", Ticket: ticket, Players: []string{player}, Ratings: []*float64{new(900.0)},
		Reason: codec.ReasonMaxWait, WaitedMS: new(int64(240_000)), WaitedOn: someWait,
	}
}

func TestHistoryGivesEachWantedOutcomeOnce(t *testing.T) {
	s, store, now := newShell(t), newEventStore(t), time.Now()
	s.env = append(s.env, "NATS_URL="+store.url)
	s.ok("^No such match", "history")
	for i, event := range []codec.Event{
		pastDuel(codec.MatchFormed, now.Add(-48*time.Hour), "old", "ana", "bob"),
		pastDuel(codec.MatchProposed, now, "new", "anabel", "é\x1b[2J"),
		pastDuel(codec.MatchFormed, now, "new", "anabel", "é\x1b[2J"),
		pastExpiry(now, "t1", "ana"),
	} {
		store.add(store.message(strconv.Itoa(i), []codec.Format{codec.JSON, codec.MessagePack}[min(i%3, 1)], event))
	}
	store.add(store.message("3", codec.JSON, pastExpiry(now, "t1", "ana")))
	store.add(&nats.Msg{Subject: "mm.match.formed.duel", Data: []byte("a stray reply")})

	const old, recent, expiry = `\{.*"match":"old".*\n`, `\{"event":"match.formed".*"match":"new".*\n`, `\{.*"ticket":"t1".*\n`
	for flags, lines := range map[string]string{
		"": old + recent + expiry, "--since 24h": recent + expiry, "--since 1.5d": recent + expiry, "--since 3d": old + recent + expiry,
		"duel": old + recent, "--player ana": old + expiry,
		"--player é\x1b[2J": recent, "--event match.proposed": `\{"event":"match.proposed".*\n`,
	} {
		s.ok("^"+lines+"$", "history --json "+flags)
	}
	const why = ` waited 4m0s: 3m0s on a missing role, 1m0s on no region in common\n`
	s.ok(`^\d{4}-\d\d-\d\d .*match.formed.*\n    ana \(1512.5\)`+why+`.*ticket.expired.*reason max_wait\n    ana \(900\)`+why+`$`, "history --player ana")
	if text := s.ok("anabel", "history"); strings.Contains(text, "\x1b") {
		t.Errorf("a player's id can move the cursor: %q", text)
	}

	store.check(store.stream.Purge(t.Context(), jetstream.WithPurgeSequence(2)))
	s.ok("Events before .* are no longer kept", "history --since 72h")
	s.fails("no service has run here with --prefix other", "history --prefix other")
	s.fails("such as 90m, 24h or 7d", "history --since yesterday")
	s.fails("only match.* events", "history --event ticket.queued")
}

func TestHistoryShowsThatAMatchWasRequeued(t *testing.T) {
	s := newShell(t)
	s.serve("")
	s.ok("queued", "join duel ana --rating 1500 --ticket t-ana")
	s.ok("formed", "join duel bob --rating 1500 --wait")
	s.ok("dissolved", "requeue duel --ticket t-ana --without bob --reason no_show")
	for deadline := time.Now().Add(patience); !strings.Contains(s.ok("", "history --player ana"), "match.dissolved"); time.Sleep(50 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("the history has ana playing a match that was requeued")
		}
	}
	s.ok(`(?s)match.formed.*match.dissolved.*no_show`, "history --player ana")
}

// BenchmarkHistory runs the command on a store of duels, with an expiry after every ninth.
func BenchmarkHistory(b *testing.B) {
	for _, events := range []int{100_000, 1_000_000} {
		b.Run(fmt.Sprint("events=", events), func(b *testing.B) {
			store := newEventStore(b)
			store.fill(events)
			b.Run("json", func(b *testing.B) { store.timeHistory(b, events, "--json") })
			b.Run("player", func(b *testing.B) { store.timeHistory(b, 1, "--json", "--player", "home-500") })
		})
	}
}

func (s eventStore) fill(events int) {
	const batchSize = 1000
	var batch []*nats.Msg
	for i := range events {
		id := strconv.Itoa(i)
		var event codec.Event = pastDuel(codec.MatchFormed, time.Now(), "match-"+id, "home-"+id, "away-"+id)
		if i%10 == 9 {
			event = pastExpiry(time.Now(), "ticket-"+id, "home-"+id)
		}
		if batch = append(batch, s.message(id, codec.MessagePack, event)); len(batch) == batchSize {
			_, err := jetstreamext.PublishMsgBatch(s.Context(), s.js, batch)
			s.check(err)
			batch = nil
		}
	}
}

func (s eventStore) timeHistory(b *testing.B, wantLines int, flags ...string) {
	b.Helper()
	self, err := os.Executable()
	s.check(err)
	peakMB := 0.0
	for b.Loop() {
		command := exec.CommandContext(b.Context(), self, append([]string{"history", "--server", s.url}, flags...)...)
		command.Env = append(os.Environ(), asMuster+"=1")
		output, err := command.StdoutPipe()
		s.check(err)
		s.check(command.Start())
		lines := 0
		for scanner := bufio.NewScanner(output); scanner.Scan(); lines++ {
			if lines%10_000 == 0 {
				peakMB = max(peakMB, peakResidentMB(command.Process.Pid))
			}
		}
		if err := command.Wait(); err != nil || lines != wantLines {
			b.Fatalf("%d lines, want %d; error %v", lines, wantLines, err)
		}
	}
	if wantLines > 1 {
		b.ReportMetric(peakMB, "peak-MB")
	}
}

// peakResidentMB is zero where there is no /proc. The rusage of a child would count its parent's memory too.
func peakResidentMB(pid int) (mb float64) {
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	_, peak, _ := strings.Cut(string(status), "VmHWM:")
	_, _ = fmt.Sscan(peak, &mb)
	return mb / 1024
}

func TestHistoryExplainsAWaitAfterARestart(t *testing.T) {
	s := newShell(t)
	s.write("muster.yaml", "queues: {duo: {teams: [2], roles: [tank, healer], rating_gap: 100, latency_ms: 50, tick: 10ms}}")
	withoutServer := s.env
	service := s.serve("--config muster.yaml")
	// waitsOn returns once ana has spent 100 ms or more on the cause.
	waitsOn := func(code string) {
		spent := regexp.MustCompile(`"waited_on":\{[^}]*"` + code + `":\d{3}`)
		for deadline := time.Now().Add(patience); !spent.MatchString(s.ok("queued", "status duo ana --json")); time.Sleep(50 * time.Millisecond) {
			if time.Now().After(deadline) {
				t.Fatalf("ana never waited on %s: %s", code, s.ok("", "status duo ana --json"))
			}
		}
	}
	const inEurope, inAmerica = " --rating 1500 --latency eu=20,us=150", " --rating 1500 --latency eu=150,us=20"
	s.ok("queued", "join duo ana --roles tank"+inEurope)
	s.ok("queued", "join duo bob --roles tank"+inEurope)
	waitsOn("role")
	s.ok("queued", "join duo cy --roles healer"+inAmerica)
	s.ok("left", "leave duo bob")
	waitsOn("region")
	s.ok("formed", "join duo di --roles healer --wait"+inEurope)
	service.signal(syscall.SIGTERM)
	s.check(service.wait())

	s.env = withoutServer
	s.serve("--config muster.yaml")
	if text := s.ok(`ana \(1500\) waited .* on a missing role`, "history --player ana"); !strings.Contains(text, "on no region in common") {
		t.Errorf("the region is missing from %s", text)
	}
	var match codec.MatchEvent
	s.check(codec.Unmarshal([]byte(s.ok("", "history --json --player ana")), &match))
	seats := match.Teams[0].Players
	ana := seats[slices.IndexFunc(seats, func(seat codec.Seat) bool { return seat.ID == "ana" })]
	spent, total := map[string]int64{}, int64(0)
	for _, cause := range ana.WaitedOn {
		spent[cause.Code], total = cause.MS, total+cause.MS
	}
	if spent["role"] < 100 || spent["region"] < 100 || total != ana.WaitedMS {
		t.Errorf("ana waited %d ms on %v", ana.WaitedMS, ana.WaitedOn)
	}
}
