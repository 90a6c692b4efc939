package simulate

import (
	"log/slog"
	"strings"
	"testing"

	"github.com/muster/muster/codec"
	"github.com/muster/muster/service"
	"github.com/muster/muster/service/client"
	"github.com/muster/muster/service/embedded"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func TestARecordingOfARealServicePlaysAgain(t *testing.T) {
	ctx, quiet := t.Context(), slog.New(slog.DiscardHandler)
	server := must(embedded.Start(embedded.Options{Listen: "127.0.0.1:0", DataDir: t.TempDir(), Logger: quiet}))
	defer server.Close()
	nc := must(server.Connect())
	defer nc.Close()
	var recording strings.Builder
	muster := must(service.Start(ctx, nc, service.Options{Config: parse(t, testQueues), Logger: quiet, Record: &recording}))
	backend := must(client.New(nc, client.Options{}))
	defer backend.Close()

	enter := func(id string, rating float64) string {
		return must(backend.Join(ctx, "duel", codec.Join{Players: []codec.Player{{ID: id, Rating: &rating}}})).Ticket
	}
	enter("ana", 1500)
	enter("cy", 9000)
	match := must(backend.Wait(ctx, "duel", enter("bob", 1520)))
	must(backend.Assign(ctx, "duel", codec.Assign{Match: match.ID, Connection: "game-7"}))
	must(backend.Leave(ctx, "duel", codec.Leave{Player: "cy"}))
	if err := muster.Stop(); err != nil {
		t.Fatal(err)
	}

	events, err := replay(t, recording.String())
	if err != nil || !strings.Contains(events, "match.assigned") || !strings.Contains(events, "ticket.left") || strings.Contains(events, "rejected") {
		t.Errorf("error %v; the trace\n%s\ngave\n%s", err, &recording, events)
	}
	if f := run(t, parse(t, testQueues), "duel", readTrace(t, recording.String())).Overall; f.Players != 3 || f.Left != 1.0/3 || f.Deviation != 10 {
		t.Errorf("figures %+v", f)
	}
}
