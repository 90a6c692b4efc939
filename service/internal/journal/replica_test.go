package journal

import (
	"crypto/rand"
	"errors"
	"slices"
	"testing"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/muster/muster/codec"
	"github.com/muster/muster/service/config"
	"github.com/muster/muster/service/embedded"
	"github.com/muster/muster/service/state"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func newJournal(t *testing.T) (*nats.Conn, *Journal) {
	t.Helper()
	server := must(embedded.Start(embedded.Options{Listen: "127.0.0.1:0", DataDir: t.TempDir()}))
	t.Cleanup(server.Close)
	nc := must(server.Connect())
	t.Cleanup(nc.Close)
	j := New(must(jetstream.New(nc)), "mm", "main")
	must(j.js.CreateStream(t.Context(), j.StreamConfig()))
	return nc, j
}

type silence struct{}

func (silence) Event(codec.Event)                 {}
func (silence) Notify(string, *codec.TicketState) {}
func (silence) Matched(state.Quality)             {}

// announcing returns records that stand for one event, and that any shard can apply.
func announcing() []byte {
	leader := state.New().Lead(config.Builtin(), "t", 0, silence{})
	leader.Post(codec.Request{Queue: "duel", Body: &codec.Leave{Ticket: rand.Text()}}, 0)
	return leader.TakeRecords(nil)
}

// loseOnce relays direct gets from the API prefix "lossy", but drops the first answer that carries a sequence.
func loseOnce(nc *nats.Conn, sequence string) {
	must(nc.Subscribe("lossy.DIRECT.GET.*", func(request *nats.Msg) {
		_ = nc.PublishRequest("$JS.API"+request.Subject[len("lossy"):], "relay."+request.Reply, request.Data)
	}))
	must(nc.Subscribe("relay.>", func(answer *nats.Msg) {
		if answer.Header.Get(jetstream.SequenceHeader) == sequence {
			sequence = "none"
			return
		}
		_ = nc.PublishMsg(&nats.Msg{Subject: answer.Subject[len("relay."):], Header: answer.Header, Data: answer.Data})
	}))
}

func TestAMessageLostOnItsWayIsReadAgain(t *testing.T) {
	for _, lost := range []string{"1", "2", "3"} {
		nc, written := newJournal(t)
		for range 3 {
			must(written.Append(t.Context(), &Entry{Term: "t", Records: announcing()}, time.Minute))
		}

		loseOnce(nc, lost)
		replica := New(must(jetstream.NewWithAPIPrefix(nc, "lossy")), "mm", "main").NewReplica()
		err := replica.CatchUp(t.Context())
		var read []uint64
		for _, entry := range replica.Unpublished {
			read = append(read, entry.Sequence)
		}
		if err != nil || !slices.Equal(read, []uint64{1, 2, 3}) {
			t.Errorf("with message %s lost: read %v, %v", lost, read, err)
		}
	}
}

func TestAReplicaStartsOverOnAJournalThatWasMadeAnew(t *testing.T) {
	_, j := newJournal(t)
	write := func(term string, entries int) {
		writer := New(j.js, "mm", "main")
		for range entries {
			must(writer.Append(t.Context(), &Entry{Term: term, Records: announcing()}, time.Minute))
		}
	}
	write("old", 2)
	replica := j.NewReplica()
	if err := errors.Join(replica.CatchUp(t.Context()), j.js.DeleteStream(t.Context(), j.name)); err != nil {
		t.Fatal(err)
	}
	must(j.js.CreateStream(t.Context(), j.StreamConfig()))
	write("new", 3)
	if err := replica.CatchUp(t.Context()); err != nil || len(replica.Unpublished) != 3 || replica.Unpublished[0].Term != "new" {
		t.Errorf("the replica holds %+v: %v", replica.Unpublished, err)
	}
}
