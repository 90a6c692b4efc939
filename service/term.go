package service

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/muster/muster/codec"
	"github.com/muster/muster/service/config"
	"github.com/muster/muster/service/internal/journal"
	"github.com/muster/muster/service/internal/outbox"
	"github.com/muster/muster/service/state"
)

const (
	// roundBytes is how much is taken before the loop looks at the clock and the committer again: some 50 joins.
	roundBytes = 32 << 10
	// maxOpenBytes bounds the replies that wait for the journal.
	maxOpenBytes = 32 << 20
	// handoverPatience bounds each wait of a leader that is stopping.
	handoverPatience = time.Second
)

var errOverloaded = errors.New("too many requests wait for the journal (max_pending); try again later")

// term is one leader's time in charge. One goroutine owns it: it applies requests and ticks to
// the open batch while the committer stores the one before.
type term struct {
	*intake
	id        string
	shard     *state.Shard
	leader    *state.Leader
	rules     *config.Config
	outbox    *outbox.Outbox
	compactor compactor
	// now is the shard's time for this round of the loop.
	now int64
	ticking
	deadlines
	// decoded holds the requests of this round.
	decoded []request
	// encoded is reused from one event to the next.
	encoded []byte

	// spare is nil while the committer has it; inFlight counts its requests.
	open, spare        *batch
	inFlight           int
	commits, committed chan *batch

	upkeep
}

// lead runs a term until ctx ends or an append fails.
func (s *Service) lead(ctx context.Context, won *takeover) error {
	// The helpers outlive ctx, to finish the handover.
	helperCtx, stopHelpers := context.WithCancel(context.WithoutCancel(ctx))
	var helpers sync.WaitGroup
	t := s.newTerm(won)
	t.compactor.trim = func(sequence uint64) { helpers.Go(func() { t.trimJournal(helperCtx, sequence) }) }
	helpers.Go(func() { t.runBarriers(helperCtx) })
	helpers.Go(func() { t.outbox.Run(helperCtx) })
	helpers.Go(func() { s.guardStore(helperCtx, s.verified, won.resign) })
	helpers.Go(func() {
		for b := range t.commits {
			t.commit(helperCtx, b)
			t.committed <- b
		}
	})

	err := t.serve(ctx)
	t.dropConfigInForce()
	t.close()
	if t.spare != nil && t.spare.err != nil && !errors.Is(err, journal.ErrFenced) { // if fenced, the new leader answers
		t.refuseUncommitted(err)
	}
	_ = won.pings.Unsubscribe() // fails only on a closed connection, which has no subscriptions
	close(t.commits)
	stopHelpers()
	helpers.Wait()
	if err == nil {
		err = s.nc.FlushTimeout(handoverPatience)
	}
	return err
}

func (s *Service) newTerm(won *takeover) *term {
	replica := won.replica
	t := &term{
		intake: s.openIntake(), id: won.term, shard: replica.Shard, now: s.clock.ms(),
		deadlines: deadlines{sendBarriers: make(chan struct{}, 1), heardMS: s.clock.ms()},
		outbox:    s.newOutbox(replica),
		compactor: s.newCompactor(replica),
		open:      &batch{outgoing: s.newOutgoing()}, spare: &batch{outgoing: s.newOutgoing()},
		commits: make(chan *batch, 1), committed: make(chan *batch, 1),
	}
	for _, entry := range replica.Unpublished {
		t.lastEvents = entry.Sequence
	}
	replica.Unpublished = nil
	return t
}

func (t *term) serve(ctx context.Context) error {
	if len(t.changed) > 0 {
		<-t.changed
	}
	if err := t.takeConfig(); err != nil {
		return err
	}
	rules, claims := t.served()
	if err := t.listen(rules, claims); err != nil {
		return err
	}
	t.rules, t.leader = rules, t.shard.Lead(rules, t.id, t.now, t)
	if t.options.PlayerTokens != nil {
		t.leader.SeparateIDs()
	}
	if !t.clock.isInjected {
		t.leader.FireTimersUntil(t.now)
	}
	if err := t.storeConfig(); err != nil {
		return err
	}
	// The round trip also shows that the server has the subscriptions.
	if err := t.commitNow(); err != nil {
		return err
	}
	t.doUpkeep()

	alarm := time.NewTimer(0)
	defer alarm.Stop()
	for alarmAt := int64(0); ; {
		var first *nats.Msg
		var err error
		select {
		case <-t.tickGoesOn():
		case first = <-t.requests:
		case b := <-t.committed:
			err = t.finishCommit(b)
		case <-alarm.C:
			alarmAt = 0
		case <-t.changed:
			err = t.takeChanges()
		case <-ctx.Done():
			return t.handOver()
		}
		if err == nil && len(t.changed) > 0 { // a request sent after a reload must meet the new rules
			<-t.changed
			err = t.takeChanges()
		}
		if err != nil {
			return err
		}
		t.round(first)
		if next := t.wakeAt(); next != alarmAt {
			alarmAt = next
			alarm.Reset(time.Duration(next-t.clock.ms()) * time.Millisecond)
		}
	}
}

// round does what is due, takes the requests that wait, and starts a commit if it can.
func (t *term) round(first *nats.Msg) {
	waiting := len(t.requests) // counted first, so that no request is taken at a time before it arrived
	t.now = t.clock.ms()
	if t.now >= t.upkeepAt() || time.Since(t.lastUpkeep) >= upkeepInterval {
		t.doUpkeep()
	}
	t.watchDeadlines()
	t.tick(first != nil || waiting+len(t.committed) > 0)
	t.takeSome(first, waiting)
	if t.spare != nil && t.commitIsDue() {
		t.probe = false
		t.startCommit()
	}
}

func (t *term) takeChanges() error {
	rules, claims := t.served()
	t.rules = rules
	t.leader.Configure(rules, t.clock.ms())
	return cmp.Or(t.storeConfig(), t.listen(rules, claims))
}

// takeSome takes a message, if there is one, and a round of those that wait.
func (t *term) takeSome(first *nats.Msg, waiting int) {
	if first != nil {
		t.decode(first)
	}
	for room := int64(roundBytes); room > 0 && waiting > 0; waiting-- {
		room -= t.decode(<-t.requests)
	}
	t.takeDecoded()
}

// decode adds a message to the round, and returns the room that it had in the queue.
func (t *term) decode(msg *nats.Msg) (size int64) {
	if msg == deadlineBarrier {
		t.inTransit = false
	} else if r, isOurs := t.read(msg); isOurs {
		t.decoded = append(t.decoded, r)
	}
	return t.release(msg)
}

func (t *term) takeDecoded() {
	for i := range t.decoded {
		t.leader.Expect(t.decoded[i].Body)
	}
	t.leader.ReadAhead()
	queued := len(t.requests)
	for i := range t.decoded {
		t.take(&t.decoded[i], queued+len(t.decoded)-1-i)
	}
	clear(t.decoded)
	t.decoded = t.decoded[:0]
	t.decoder.Reuse()
}

// take carries out one request, which has others behind it. Its outcome waits in the open batch.
func (t *term) take(r *request, behind int) {
	if !t.admit(r, behind) {
		return
	}
	b, refusal := t.open, r.refusal
	if refusal == nil {
		b.trace = t.recorder.append(b.trace, t.leader, r.Request, t.now)
	}
	var reply codec.Reply
	switch {
	case r.reply != "":
		if refusal == nil {
			reply, refusal = t.leader.Handle(r.Request, t.now)
		}
		b.outgoing.addReply(r.caller, reply, refusal)
		b.callers = append(b.callers, r.caller)
	case refusal == nil:
		t.leader.Post(r.Request, t.now) // Event counts any refusal
	default:
		b.outgoing.addEvent(state.Rejection(r.Request, refusal, t.now))
	}
	t.metrics.count(t.claims, r.Request, reply, refusal)
}

// admit sheds load. Past max_pending joins are refused at once; all else, which lets players out, has as much room again.
func (t *term) admit(r *request, behind int) bool {
	pending, limit := t.inFlight+t.open.requests+behind, t.rules.MaxPending
	_, isJoin := r.Body.(*codec.Join)
	switch {
	case t.backlogBytes > 2*maxBacklogBytes:
		t.refuse(r, busyBecause(t.joinRefusal), t.now)
		return false
	case pending >= limit && isJoin, t.inFlight+t.open.requests >= 2*limit, len(t.open.outgoing.bodies) > maxOpenBytes:
		t.refuse(r, t.overloaded(errOverloaded), t.now)
		return false
	}
	if pending >= limit {
		t.leader.RefuseNew(errOverloaded)
	} else {
		t.leader.RefuseNew(t.joinRefusal)
	}
	t.open.requests++
	if batch, isBatch := r.Body.(*codec.Batch); isBatch && r.refusal == nil {
		t.open.requests += len(batch.Requests) - 1
	}
	return true
}

// handOver answers what has been received and gets the events out, so that the next leader has nothing to repeat.
func (t *term) handOver() error {
	t.unsubscribe()
	if err := t.sendBarrier(context.Background(), t.nc, handoverBarrier); err != nil {
		return err
	}
	t.now = t.clock.ms()
	for msg := <-t.requests; msg != handoverBarrier; msg = <-t.requests {
		t.takeSome(msg, 0)
	}
	t.leader.SaveWaits(t.now)
	if err := t.commitNow(); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(context.Background(), handoverPatience)
	defer cancel()
	_ = t.shareWatermark(ctx) // the entries of the last second may have no other witness; without it they are still stored
	if err := t.outbox.Await(ctx, t.lastEvents); err != nil {
		return err
	}
	return t.commitNow()
}

// Event implements [state.Output].
func (t *term) Event(event codec.Event) {
	name, queue := event.Topic()
	b := t.open
	if !name.Stored() {
		if rejected, ok := event.(*codec.TicketEvent); ok && rejected.Error != nil {
			t.metrics.countRefusal(labelsOf(t.claims, queue, rejected.Op), rejected.Error)
		}
		b.outgoing.addEvent(event)
		return
	}
	t.encoded = t.encode(t.encoded[:0], t.options.Events, event)
	b.events = append(b.events, outbox.Event{Name: name, Queue: queue, Body: slices.Clone(t.encoded)})
}

// Notify implements [state.Output].
func (t *term) Notify(player string, ticket *codec.TicketState) {
	t.open.outgoing.addNotice(player, ticket)
}

// Matched implements [state.Output].
func (t *term) Matched(quality state.Quality) { t.metrics.matched(quality) }
