package webhook

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/muster/muster/internal/sleep"
)

const (
	// ackWait is how soon the next leader gets the events that a dead one was sending.
	ackWait = 5 * time.Second
	// pullWait bounds how long a request that a NATS restart or election has lost goes unnoticed.
	pullWait     = 2 * time.Second
	outagePause  = 250 * time.Millisecond
	backlogEvery = time.Second
	// shortestAbsence is how long a consumer outlives its webhook at least.
	shortestAbsence = time.Hour
)

// run feeds the endpoint from its consumer, through any outage of NATS.
func (e *endpoint) run(ctx context.Context) {
	defer e.http.CloseIdleConnections()
	defer e.health.forgetBacklog()
	var senders sync.WaitGroup
	defer senders.Wait()

	busy := make(chan struct{}, e.Concurrency)
	for {
		err := e.consume(ctx, busy, func(msg jetstream.Msg) {
			senders.Go(func() {
				e.handle(ctx, msg)
				<-busy
			})
		})
		if !sleep.For(ctx, outagePause) {
			return
		}
		e.health.warn("cannot read the stream of events; trying again", err)
	}
}

// consume hands on events until a fault. It puts a token in busy for each, and never pulls more than busy has room for,
// so no event waits in this process while its acknowledgement falls due.
func (e *endpoint) consume(ctx context.Context, busy chan struct{}, send func(jetstream.Msg)) error {
	consumer, err := e.ensureConsumer(ctx)
	if err != nil {
		return err
	}
	defer spawn(func(ctx context.Context) { e.watchBacklog(ctx, consumer) })()
	for {
		select {
		case <-ctx.Done():
			return ctx.Err()
		case busy <- struct{}{}: // only to wait for room
			<-busy
		}
		if err := pull(ctx, consumer, busy, send); err != nil {
			return err
		}
	}
}

func pull(ctx context.Context, consumer jetstream.Consumer, busy chan struct{}, send func(jetstream.Msg)) error {
	ctx, cancel := context.WithTimeout(ctx, pullWait)
	defer cancel()
	batch, err := consumer.Fetch(cap(busy)-len(busy), jetstream.FetchContext(ctx))
	if err != nil {
		return err
	}
	for msg := range batch.Messages() {
		busy <- struct{}{}
		send(msg)
	}
	return batch.Error()
}

// ensureConsumer makes the consumer, or gives the one there its filter. A new one starts from when the
// webhook was configured: older matches would be given game servers that nobody joins.
func (e *endpoint) ensureConsumer(ctx context.Context) (jetstream.Consumer, error) {
	ctx, cancel := context.WithTimeout(ctx, pullWait)
	defer cancel()
	options := e.dispatcher.options
	stream := options.Prefix.EventStream()
	wanted := jetstream.ConsumerConfig{
		Durable: consumerName(options.Shard, e.name), FilterSubjects: e.subjects(),
		DeliverPolicy: jetstream.DeliverByStartTimePolicy, OptStartTime: &e.since,
		AckWait: ackWait, MaxAckPending: -1,
		// NATS deletes the consumer of a webhook that has left the config, once its backlog has expired anyway.
		InactiveThreshold: max(e.retention, shortestAbsence),
	}
	consumer, err := options.JetStream.Consumer(ctx, stream, wanted.Durable)
	if errors.Is(err, jetstream.ErrConsumerNotFound) {
		return options.JetStream.CreateConsumer(ctx, stream, wanted)
	} else if err != nil {
		return nil, err
	}
	have := consumer.CachedInfo().Config
	if slices.Equal(have.FilterSubjects, wanted.FilterSubjects) && have.InactiveThreshold == wanted.InactiveThreshold {
		return consumer, nil
	}
	have.FilterSubjects, have.InactiveThreshold = wanted.FilterSubjects, wanted.InactiveThreshold
	return options.JetStream.UpdateConsumer(ctx, stream, have)
}

func (e *endpoint) subjects() []string {
	queues := e.Queues
	if len(queues) == 0 {
		queues = []string{"*"}
	}
	var subjects []string
	for _, name := range e.Events {
		for _, queue := range queues {
			subjects = append(subjects, e.dispatcher.options.Prefix.Event(name, queue))
		}
	}
	slices.Sort(subjects)
	return slices.Compact(subjects)
}

// watchBacklog keeps the last figure while NATS gives none.
func (e *endpoint) watchBacklog(ctx context.Context, consumer jetstream.Consumer) {
	for alive := true; alive; alive = sleep.For(ctx, backlogEvery) {
		asking, cancel := context.WithTimeout(ctx, pullWait)
		if info, err := consumer.Info(asking); err == nil {
			e.health.setBacklog(info.NumPending + uint64(info.NumAckPending))
		}
		cancel()
	}
}
