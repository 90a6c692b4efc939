package state

import (
	"slices"

	"github.com/muster/muster/codec"
	"github.com/muster/muster/matcher"
	"github.com/muster/muster/service/config"
	"github.com/muster/muster/service/internal/store"
)

// This file accounts for each millisecond of a ticket's wait. A matcher knows what blocked a ticket since it
// entered. The rest is carried by the queue's runtime, and the sum is stored whenever the ticket changes state.

// The causes of waiting that no matcher sees.
const (
	causeDelayed    = "delayed"
	causeReadyCheck = "ready_check"
	causeInMatch    = "in_match"
	causeFailover   = "failover"
)

const (
	// A queued ticket's account is stored again once the unstored part is minUnsavedMS, and a tenth of its wait.
	// That part is what a crash puts down to causeFailover.
	minUnsavedMS, unsavedShare = 5000, 10
	// maxSaveRound bounds the tickets of a queue that are looked at for this each second.
	maxSaveRound = 500
)

// spend adds time to a cause, in place.
func spend(w codec.WaitedOn, cause string, ms int64) codec.WaitedOn {
	for i := range w {
		if w[i].Code == cause {
			w[i].MS += ms
			return w
		}
	}
	if ms == 0 {
		return w
	}
	return append(w, codec.Spent{Code: cause, MS: ms})
}

func total(w codec.WaitedOn) (ms int64) {
	for _, spent := range w {
		ms += spent.MS
	}
	return ms
}

// balance makes an account add up to a wait, in place. The difference goes to a cause. If that
// leaves a cause with less than nothing, the earliest others make up for it.
func balance(w codec.WaitedOn, waitMS int64, cause string) codec.WaitedOn {
	if waitMS <= 0 {
		return nil
	}
	w = spend(w, cause, waitMS-total(w))
	for i := len(w) - 1; i >= 0; i-- {
		w[i].MS = min(max(w[i].MS, 0), waitMS)
		waitMS -= w[i].MS
	}
	return slices.DeleteFunc(w, func(spent codec.Spent) bool { return spent.MS <= 0 })
}

// extended is a ticket's stored account, with the time since then put down to a cause.
func (l *Leader) extended(t *store.Ticket, cause string) codec.WaitedOn {
	return balance(slices.Clone(t.WaitedOn), l.now-t.JoinedAt, cause)
}

// waitedOn is the account so far of a ticket that waits, or whose match is being dissolved.
func (l *Leader) waitedOn(t *store.Ticket) codec.WaitedOn {
	switch t.State {
	case codec.Proposed:
		return l.extended(t, causeReadyCheck)
	case codec.Matched:
		return l.extended(t, causeInMatch)
	}
	q := l.firstQueue(t)
	for other := range l.queuesOf(t) {
		if q.state == config.Paused && other.state != config.Paused { // a pause here has not held it up
			q = other
		}
	}
	return l.waitedIn(q, t, q.matcher.WaitedOn(t.ID, l.clock()))
}

// waitedIn completes the account that a queue's matcher gives of a queued ticket.
func (l *Leader) waitedIn(q *queueRuntime, t *store.Ticket, blocked []matcher.Spent) codec.WaitedOn {
	carried := q.carried[t]
	w := append(make(codec.WaitedOn, 0, len(carried)+len(blocked)), carried...)
	for _, spent := range blocked {
		w = spend(w, spent.Code, spent.Time.Milliseconds())
	}
	if t.Since > l.now { // its whole delay is carried, and some is still to come
		return balance(w, l.now-t.JoinedAt, causeDelayed)
	}
	return balance(w, l.now-t.JoinedAt, matcher.NeedsTick)
}

// dropCarried is for a ticket that is no longer queued.
func (l *Leader) dropCarried(t *store.Ticket) {
	for q := range l.queuesOf(t) {
		delete(q.carried, t)
	}
}

func (l *Leader) saveWait(t *store.Ticket, w codec.WaitedOn) {
	if !slices.Equal(w, t.WaitedOn) {
		l.commit(&store.Waited{Ticket: t, WaitedOn: w})
	}
}

// saveSomeWaits keeps small what a crash would lose of the accounts.
func (l *Leader) saveSomeWaits(q *queueRuntime) {
	if l.refusing != nil { // the store may be short of room
		return
	}
	for range min(len(q.Live), maxSaveRound) {
		q.saveCursor = (q.saveCursor + 1) % len(q.Live)
		t := q.Live[q.saveCursor]
		wait := l.now - t.JoinedAt
		if t.State == codec.Queued && wait-total(t.WaitedOn) >= max(minUnsavedMS, wait/unsavedShare) {
			l.saveWait(t, l.waitedOn(t))
		}
	}
}

// SaveWaits stores what every queued ticket's wait has been spent on, for a leader that is about to hand over.
func (l *Leader) SaveWaits(now int64) {
	l.advance(now)
	if l.refusing != nil {
		return
	}
	for _, q := range l.served {
		for _, t := range q.Live {
			if t.State == codec.Queued {
				l.saveWait(t, l.waitedOn(t))
			}
		}
	}
}
