package outbox

import (
	"context"
	"strconv"
	"strings"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
)

// journalHeader names the shard whose journal holds an event and, after a dot, any generation of that journal.
const journalHeader = "Muster-Journal"

func (o Options) journalName() string {
	if o.Generation == 0 {
		return o.Shard
	}
	return o.Shard + "." + strconv.FormatUint(o.Generation, 10)
}

// ID is an event's Nats-Msg-Id: the term and the sequence of its entry, and its index there.
func ID(term string, sequence uint64, index int) string {
	return term + "-" + strconv.FormatUint(sequence, 10) + "-" + strconv.Itoa(index)
}

// Origin is where in which journal a stored event came from.
type Origin struct {
	// Shard is empty for an event that was stored along with format 2.
	Shard                string
	Generation, Sequence uint64
	Index                int
}

// OriginOf reads a stored event's headers. It returns false for a message that no outbox sent.
func OriginOf(header nats.Header) (origin Origin, isEvent bool) {
	id := strings.Split(header.Get(jetstream.MsgIDHeader), "-")
	if len(id) != 3 {
		return origin, false
	}
	sequence, sequenceErr := strconv.ParseUint(id[1], 10, 64)
	index, indexErr := strconv.Atoi(id[2])
	shard, generation, _ := strings.Cut(header.Get(journalHeader), ".")
	origin = Origin{Shard: shard, Sequence: sequence, Index: index}
	origin.Generation, _ = strconv.ParseUint(generation, 10, 64) // the first is left out
	return origin, sequenceErr == nil && indexErr == nil
}

// Read visits the events that a stream has stored since a time, in order, up to its present end.
func Read(ctx context.Context, stream jetstream.Stream, since time.Time, headersOnly bool, visit func(jetstream.Msg)) error {
	const patience = 5 * time.Second
	settings := jetstream.ConsumerConfig{
		DeliverPolicy: jetstream.DeliverByStartTimePolicy, OptStartTime: &since,
		AckPolicy: jetstream.AckNonePolicy, HeadersOnly: headersOnly, MemoryStorage: true, Replicas: 1,
	}
	consumer, err := stream.CreateConsumer(ctx, settings) // NATS removes it once it is idle
	if err != nil {
		return err
	}
	for read, total := uint64(0), consumer.CachedInfo().NumPending; read < total; {
		batch, err := consumer.Fetch(int(min(total-read, DefaultMaxBatch)), jetstream.FetchMaxWait(patience))
		if err != nil {
			return err
		}
		before := read
		for msg := range batch.Messages() {
			read++
			if about, err := msg.Metadata(); err != nil || about.Sequence.Consumer != read {
				return nats.ErrDisconnected // one was lost on its way
			}
			visit(msg)
		}
		if err := batch.Error(); err != nil {
			return err
		}
		if read == before { // the rest has expired meanwhile, or cannot be read
			_, err := consumer.Info(ctx)
			return err
		}
	}
	return nil
}
