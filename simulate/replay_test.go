package simulate

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/muster/muster/codec"
	"github.com/muster/muster/service/config"
)

const testQueues = `
queues:
  duel: {teams: [1, 1], rating_gap: 100, max_wait: 20s}
  pair: {teams: [2], roles: [tank, healer], rating_gap: .inf, accept_within: 10s, ticket_ttl: 5s, tick: 250ms}
`

func parse(tb testing.TB, yaml string) *config.Config {
	tb.Helper()
	cfg, err := config.Parse([]byte(yaml))
	if err != nil {
		tb.Fatal(err)
	}
	return cfg
}

func line(atMS int64, queue, op, body string) string {
	return fmt.Sprintf(`{"at_ms":%d,"queue":%q,"op":%q%s}`, atMS, queue, op, strings.TrimSuffix(","+body, ",")) + "\n"
}

// join gives the ticket and its player the same id.
func join(atMS int64, queue, id string, rating float64) string {
	return line(atMS, queue, "join", fmt.Sprintf(`"ticket":%q,"players":[{"id":%[1]q,"rating":%g}]`, id, rating))
}

func replay(t *testing.T, trace string) (string, error) {
	t.Helper()
	var events strings.Builder
	_, err := Replay(t.Context(), parse(t, testQueues), "trace.jsonl", strings.NewReader(trace), &events)
	return events.String(), err
}

// wantEvents compares each event's time, name and error code. It passes over eta.updated.
func wantEvents(t *testing.T, trace string, want ...string) {
	t.Helper()
	events, err := replay(t, trace)
	if err != nil {
		t.Fatal(err)
	}
	var got []string
	for text := range strings.Lines(events) {
		var event struct {
			Event codec.EventName `json:"event"`
			AtMS  int64           `json:"at_ms"`
			Error codec.Error     `json:"error"`
		}
		if err := codec.Unmarshal([]byte(text), &event); err != nil {
			t.Fatal(err)
		}
		if event.Event != codec.ETAUpdated {
			got = append(got, strings.TrimSpace(fmt.Sprintf("%d %s %s", event.AtMS, event.Event, string(event.Error.Code))))
		}
	}
	if !slices.Equal(got, want) {
		t.Errorf("got  %q\nwant %q", got, want)
	}
}

func wantError(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("got error %v, want %q", err, want)
	}
}

func TestRequestsComeBeforeTheirTickAndTheRunOutlastsThem(t *testing.T) {
	wantEvents(t, join(0, "duel", "a", 1500)+join(200, "duel", "b", 1500)+join(201, "duel", "c", 1500),
		"0 ticket.queued", "200 ticket.queued", "200 match.formed", "201 ticket.queued", "20300 ticket.expired")
}

func TestEveryOpHasAnOutcome(t *testing.T) {
	trace := join(0, "pair", "a", 1) + join(0, "pair", "b", 1) +
		line(300, "pair", "decline", `"ticket":"b","player":"b"`) +
		line(301, "pair", "batch", `"requests":[{"join":{"ticket":"c","players":[{"id":"c"}]}}]`) +
		line(600, "pair", "accept", `"ticket":"a","player":"a"`) +
		line(601, "pair", "accept", `"ticket":"c","as_player":"c"`) +
		line(602, "pair", "swap", `"ticket":"a","players":["a","c"]`) +
		line(603, "pair", "assign", `"ticket":"a","connection":"game-7"`) +
		line(604, "pair", "requeue", `"ticket":"a","force":true`) +
		line(605, "pair", "leave", `"player":"a"`) +
		line(606, "pair", "remove", `"player":"c"`) +
		line(607, "pair", "status", `"ticket":"a"`) +
		line(608, "pair", "eta", `"rating":1`) +
		line(609, "pair", "stats", ``) +
		line(610, "pair", "backfill", `"game":"g","teams":[{"players":[{"id":"z","role":"tank"}]}]`) +
		line(611, "pair", "inspect", ``)
	wantEvents(t, trace,
		"0 ticket.queued", "0 ticket.queued", "0 match.proposed",
		"300 match.dissolved", "300 ticket.left", "300 ticket.answered", "301 ticket.queued", "500 match.proposed",
		"600 match.proposed", "600 ticket.answered", "601 match.formed", "601 ticket.answered",
		"602 match.updated", "602 ticket.answered", "603 match.assigned", "603 ticket.answered",
		"604 match.dissolved", "604 ticket.answered", "605 ticket.left", "606 ticket.left", "606 ticket.answered",
		"607 ticket.answered", "608 ticket.answered", "609 ticket.answered", "610 backfill.updated", "610 ticket.answered",
		"611 ticket.rejected invalid")
}

func TestARefusedRequestIsAnEvent(t *testing.T) {
	trace := line(1, "duel", "join", `"players":[{"id":"a"}]`) + line(2, "duel", "join", `"colour":1`) + line(3, "duel", "dance", ``) +
		join(4, "chess", "a", 1) + line(5, "duel", "join", `"ticket":"`+strings.Repeat("x", codec.MaxBodyBytes)+`"`)
	wantEvents(t, trace, "1 ticket.rejected invalid", "2 ticket.rejected invalid", "3 ticket.rejected invalid",
		"4 ticket.rejected not_found", "5 ticket.rejected too_large")
	warnings, _ := Replay(t.Context(), parse(t, testQueues), "", strings.NewReader(trace), io.Discard)
	if len(warnings) != 1 || !strings.HasPrefix(warnings[0], "Requests rejected: 5. The first: players[0].rating") {
		t.Errorf("warnings %q", warnings)
	}
}

func TestALineThatIsNoRequestStopsTheRun(t *testing.T) {
	for bad, want := range map[string]string{
		`{"at_ms":9,"queue":"duel","op":"jo`:       "trace.jsonl:3: op: the JSON is cut off",
		`{"queue":"duel","op":"stats"}`:            "trace.jsonl:3: a line needs at_ms",
		`at_ms,queue,op`:                           "one JSON request on each line",
		`{"at_ms":-1,"queue":"duel","op":"stats"}`: "trace.jsonl:3: at_ms",
		line(4, "duel", "stats", ""):               "trace.jsonl:3: at_ms goes back from 5 to 4",
		strings.Repeat("x", maxLineBytes):          "trace.jsonl:3: the line is over the limit",
	} {
		events, err := replay(t, join(5, "duel", "a", 1)+"\n"+bad)
		if wantError(t, err, want); !strings.Contains(events, "ticket.queued") {
			t.Errorf("the events before the error are lost: %q", events)
		}
	}
}

func TestTheSameTraceGivesTheSameBytesHoweverItIsSaved(t *testing.T) {
	var clean string
	for i := range 200 {
		clean += join(int64(i*37), "duel", fmt.Sprint("p", i), float64(i*i%700))
	}
	want, err := replay(t, clean)
	if err != nil || strings.Count(want, "match.formed") < 90 {
		t.Fatalf("error %v, events %s", err, want)
	}
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)
	for i, saved := range []string{clean, "\ufeff" + strings.ReplaceAll(clean, "\n", "\r\n \r\n"), strings.TrimSpace(clean), utf16} {
		if got, err := replay(t, saved); got != want {
			t.Errorf("variant %d differs; error %v", i, err)
		}
	}
}

func TestAnIdleGapIsJumpedButNoDeadlineInIt(t *testing.T) {
	const later = 1_800_000_000_050
	trace := line(0, "duel", "backfill", `"game":"g","teams":[{"players":[]},{"players":[{"id":"z","rating":9000}]}],"expires_in_ms":300000`) +
		join(1, "duel", "a", 1) + join(later, "duel", "b", 1) + join(later, "duel", "c", 1)
	wantEvents(t, trace, "0 backfill.updated", "0 ticket.answered", "1 ticket.queued", "20100 ticket.expired", "300000 backfill.updated",
		"1800000000050 ticket.queued", "1800000000050 ticket.queued", "1800000000100 match.formed")
}

func TestReplayStopsWhenCancelledOrWhenItCannotWrite(t *testing.T) {
	trace := join(0, "duel", "a", 1)
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := Replay(ctx, parse(t, testQueues), "", strings.NewReader(trace), io.Discard); !errors.Is(err, context.Canceled) {
		t.Errorf("cancelled: %v", err)
	}
	reader, writer := io.Pipe()
	reader.Close()
	if _, err := Replay(t.Context(), parse(t, testQueues), "", strings.NewReader(trace), writer); !errors.Is(err, io.ErrClosedPipe) {
		t.Errorf("closed output: %v", err)
	}
}

func TestALongTraceIsPlayedInOrderUpToItsFault(t *testing.T) {
	var trace strings.Builder
	joins := 0
	for ; trace.Len() < 3*chunkBytes; joins++ {
		trace.WriteString(join(int64(joins), "duel", fmt.Sprint("p", joins), 1) + "\n")
	}
	events, err := replay(t, trace.String()+"oops\n"+join(int64(joins), "duel", "late", 1))
	wantError(t, err, fmt.Sprintf("trace.jsonl:%d: ", 2*joins+1))
	if got := strings.Count(events, `"ticket.queued"`); got != joins {
		t.Errorf("%d tickets were queued, want %d", got, joins)
	}
}
