package state

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/muster/muster/codec"
	"github.com/muster/muster/matcher"
	"github.com/muster/muster/service/config"
	"github.com/muster/muster/service/internal/store"
)

// queueRuntime is what a leader needs to serve a queue. All of it can be built again from the state and the config.
type queueRuntime struct {
	*store.Queue
	config  config.Queue
	layout  []matcher.Shape
	matcher *matcher.Matcher
	// state changes only through [Leader.setState].
	state config.State

	// ticking is set while it is in the leader's list of that name.
	ticking           bool
	nextTick, nextETA int64
	bands             []codec.Band
	// notifyCursor and saveCursor are where in Live the next rounds of ETA notices and of saved waits start.
	notifyCursor, saveCursor int
	// gameTimers holds the time of each open game's earliest timer.
	gameTimers map[string]int64
	// carried holds the account of a queued ticket's wait from before it entered the matcher. Most tickets have none.
	carried map[*store.Ticket]codec.WaitedOn
}

func (q *queueRuntime) seats() (seats int) {
	for _, team := range q.layout {
		seats += team.Size
	}
	return seats
}

// Configure puts a valid config in force. Tickets keep their places, but lose those
// in a queue that could never seat them, or that the config does not have.
func (l *Leader) Configure(cfg *config.Config, now int64) {
	l.advance(now)
	l.config, l.served = cfg, nil
	for name := range cfg.Queues {
		l.store.EnsureQueue(name)
	}
	l.queues = l.store.Queues()

	// Every queue gets its rules before any match is dissolved, since that sends tickets back to all their queues.
	var newTTL []*store.Queue
	for _, q := range l.queues {
		rules, served := cfg.Queues[q.Name]
		if old := l.runtimes[q]; rules.TicketTTL != valueOf(old).config.TicketTTL {
			newTTL = append(newTTL, q)
		}
		if served {
			l.endOutdatedOverride(q, rules)
		}
		switch {
		case !served:
			delete(l.runtimes, q)
		case l.runtimes[q] == nil:
			l.serve(q, rules)
		default:
			l.changeRules(l.runtimes[q], rules)
		}
	}
	for _, q := range l.queues {
		if l.runtimes[q] == nil {
			l.abandon(q)
			continue
		}
		l.served = append(l.served, l.runtimes[q])
		for _, g := range q.OpenGames() {
			l.reoffer(g)
		}
	}
	for _, q := range newTTL {
		for _, t := range inOrder(q) {
			l.keepAlive(t)
		}
	}
	slices.SortStableFunc(l.served, func(a, b *queueRuntime) int { return cmp.Compare(b.seats(), a.seats()) })
	l.ticking = slices.DeleteFunc(l.ticking, func(q *queueRuntime) bool { return l.runtimes[q.Queue] == nil })
	l.planTick()
}

func (l *Leader) serve(stored *store.Queue, rules config.Queue) {
	m, err := matcher.New(rules.Rules)
	mustBeValid(stored, err)
	q := &queueRuntime{
		Queue: stored, config: rules, layout: rules.Rules.Layout(), matcher: m,
		gameTimers: map[string]int64{}, carried: map[*store.Ticket]codec.WaitedOn{},
	}
	q.nextTick, l.runtimes[stored] = q.tickAfter(l.now-1), q
	l.setState(q, q.wantedState())
	for _, t := range inOrder(stored) {
		if t.State == codec.Queued {
			l.reenter(q, t, causeFailover)
		}
	}
}

func (l *Leader) changeRules(q *queueRuntime, rules config.Queue) {
	dropped, err := q.matcher.SetRules(rules.Rules, l.clock())
	mustBeValid(q.Queue, err)
	q.config, q.layout = rules, rules.Rules.Layout()
	q.nextTick = min(q.nextTick, q.tickAfter(l.now))
	for _, id := range dropped {
		l.evict(q.Queue, l.store.Ticket(id))
	}
	l.setState(q, q.wantedState())
}

// setState opens, pauses or drains a queue.
func (l *Leader) setState(q *queueRuntime, state config.State) {
	q.state = state
	q.matcher.SetPaused(state == config.Paused, l.clock())
}

func mustBeValid(q *store.Queue, err error) {
	if err != nil {
		panic(fmt.Sprintf("state: the config of queue %s was not checked: %v", q.Name, err))
	}
}

// abandon empties a queue that has no rules. What is retained still answers.
func (l *Leader) abandon(q *store.Queue) {
	for _, m := range q.ReadyChecks() {
		l.dissolve(m, store.DissolvedMatch{Reason: codec.ReasonConfigChanged}, 0, func(t *store.Ticket) fate {
			if l.firstQueue(t) != nil {
				return waitAgain
			}
			return fate{codec.Expired, codec.ReasonConfigChanged}
		})
	}
	for _, t := range inOrder(q) {
		l.evict(q, t)
	}
	for _, g := range q.OpenGames() {
		l.closeGame(*g, codec.GameExpired, codec.ReasonConfigChanged)
	}
}

// inOrder lists a queue's live tickets, earliest first.
func inOrder(q *store.Queue) []*store.Ticket {
	tickets := slices.Clone(q.Live)
	slices.SortFunc(tickets, byOrder)
	return tickets
}

func byOrder(a, b *store.Ticket) int { return cmp.Compare(a.Order, b.Order) }
