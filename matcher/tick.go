package matcher

import (
	"slices"
	"time"

	"github.com/muster/muster/matcher/internal/model"
)

// A tick goes through these phases. Each does its work in small steps, so that the tick can stop between any two.
const (
	// Tickets whose time is up are set aside. Those who have surely given up expire.
	findingTimedOut = iota + 1
	// Running games get newcomers, oldest game first.
	filling
	// Tickets take turns: those whose time is up, those whose timers are due, and the newcomers.
	takingTurns
	// Those whose time is up force matches, if the rules say so.
	forcing
	// The rest of them expire.
	expiring
	// A paused queue has only this phase, in which tickets whose time is up expire.
	paused
)

// outageGrace is how far past its deadline a ticket may still be matched. Beyond it the player has surely given up.
const outageGrace = 30 * time.Second

// tick is the state of the tick that is under way.
type tick struct {
	// phase is 0 between ticks.
	phase  int
	number uint32
	now    time.Duration

	newcomers, timedOut []*model.Entry
	// These count the tickets of each list that the phase has dealt with.
	newcomersDone, timedOutDone int
	// turns is a stack of those that have begun.
	turns []turn

	// effort is how long each turn may improve on the first match that it finds.
	effort int
	// spent counts the steps of the present slice.
	spent int
}

// Tick fills running games, forms matches, and ends the tickets whose time is up.
// The outcome's slices are valid until the next Tick, Continue or Expire.
func (m *Matcher) Tick(now time.Duration) Outcome {
	m.StartTick(now)
	return m.finishTick()
}

func (m *Matcher) finishTick() Outcome {
	m.results.reset()
	for m.Ticking() {
		m.runSlice()
	}
	return m.results.Outcome
}

// StartTick begins a tick that [Matcher.Continue] carries out. If one is under way it goes on, at the new time.
func (m *Matcher) StartTick(now time.Duration) {
	m.now = max(m.now, now)
	t := &m.tick
	overruns := m.Ticking() && t.phase != paused
	m.budget.renew(len(m.newcomers.tickets), overruns)
	if overruns {
		return
	}
	if m.pool.Oversized() {
		m.useRules(m.judge, newPool(m.judge))
		m.newcomers, *t = newcomers{}, tick{number: t.number}
	}
	m.followTraffic(now)
	m.judge.ForgetAnswers()
	t.phase, t.number, t.now = findingTimedOut, t.number+1, now
	m.takeNewcomers()
}

// Ticking reports whether a tick has been started and has work left.
func (m *Matcher) Ticking() bool { return m.tick.phase != 0 }

// Continue does about a millisecond of the tick, and returns what that decided. Any other call may come
// between two of them. The outcome's slices are valid until the next Tick, Continue or Expire.
func (m *Matcher) Continue() Outcome {
	m.results.reset()
	m.runSlice()
	return m.results.Outcome
}

func (m *Matcher) runSlice() {
	t := &m.tick
	for t.spent = 0; t.spent < sliceSteps && m.Ticking(); {
		if len(t.turns) > 0 {
			m.continueTurn()
			continue
		}
		// Within a turn time stands still, so that the script's answers stay good.
		t.now = m.now
		if !m.stepPhase() {
			m.endPhase()
		}
	}
}

// stepPhase does one piece of the phase's work, and reports whether there was any.
func (m *Matcher) stepPhase() bool {
	t := &m.tick
	t.spent++
	switch t.phase {
	case findingTimedOut, paused:
		return m.findTimedOut()
	case filling:
		return m.startFill()
	case takingTurns:
		return m.startTurn()
	}
	e := next(t.timedOut, &t.timedOutDone)
	switch {
	case e == nil:
	case t.phase == expiring:
		m.expire(e)
	case m.judge.Config.OnTimeout == Start:
		t.turns = append(t.turns, turn{ticket: e, kind: forcedTurn})
	}
	return e != nil
}

func (m *Matcher) endPhase() {
	t := &m.tick
	t.newcomersDone, t.timedOutDone = 0, 0
	switch t.phase {
	case findingTimedOut:
		t.phase, t.effort = filling, shareOfEffort(len(m.games.line))
		m.games.startRound()
	case filling:
		t.phase, t.effort = takingTurns, shareOfEffort(len(t.newcomers)+len(t.timedOut))
	case takingTurns:
		t.phase, t.effort, t.newcomers = forcing, shareOfEffort(len(t.timedOut)), model.Emptied(t.newcomers)
	case forcing:
		t.phase = expiring
	case expiring:
		t.phase, t.timedOut = 0, model.Emptied(t.timedOut)
		m.estimator.Ticked(t.now, false)
		m.forecastAgain(t.now)
	case paused:
		t.phase = 0
	}
}

// next returns the next of some tickets that still waits, or nil.
func next(tickets []*model.Entry, done *int) *model.Entry {
	for *done < len(tickets) {
		e := tickets[*done]
		*done++
		if !e.Gone {
			return e
		}
	}
	return nil
}

// takeNewcomers gives the tick those who have joined, oldest first. Later ones wait for the next tick.
func (m *Matcher) takeNewcomers() {
	t, n := &m.tick, &m.newcomers
	if n.unsorted {
		slices.SortFunc(n.tickets, model.ByAge)
	}
	t.newcomers, n.tickets, t.newcomersDone = n.tickets, t.newcomers, 0
	if n.earliest+m.judge.Config.MaxWait > t.now { // none can be out of time, so none needs a timer yet
		t.newcomersDone = len(t.newcomers)
	}
}

// findTimedOut starts a newcomer's deadline timer, or sets aside a ticket whose time is up.
func (m *Matcher) findTimedOut() bool {
	t := &m.tick
	t.spent += ticketSteps
	if e := next(t.newcomers, &t.newcomersDone); e != nil {
		m.pool.Deadlines.Set(e, m.deadline(e))
		return true
	}
	e := m.pool.Deadlines.Pop(t.now)
	switch {
	case e == nil:
	case t.phase == paused || t.now-m.deadline(e) > outageGrace:
		m.expire(e)
	default:
		t.timedOut = append(t.timedOut, e)
	}
	return e != nil
}

// Expire is the tick of a paused queue: it forms no match, and returns the tickets
// whose time is up. The slice is valid until the next Tick, Continue or Expire.
func (m *Matcher) Expire(now time.Duration) []string {
	m.StartPausedTick(now)
	return m.finishTick().Expired
}

// StartPausedTick begins an [Matcher.Expire] that [Matcher.Continue] carries out. It ends any tick that is under way.
func (m *Matcher) StartPausedTick(now time.Duration) {
	m.abandonTick()
	m.now, m.tick.phase = max(m.now, now), paused
	m.budget.renew(0, false)
	m.followTraffic(now)
	m.estimator.Ticked(now, true)
}

// abandonTick ends a tick that is under way. Every ticket that is owed a turn gets timers instead, newcomers too.
func (m *Matcher) abandonTick() {
	t := &m.tick
	owed := slices.Concat(t.timedOut, t.newcomers, m.newcomers.tickets)
	for _, turn := range t.turns {
		if turn.ticket != nil {
			owed = append(owed, turn.ticket)
		}
	}
	for _, e := range owed {
		if !e.Gone {
			m.pool.Turns.Set(e, e.Place.Joined)
			m.pool.Deadlines.Set(e, m.deadline(e))
		}
	}
	t.timedOut, t.newcomers, t.turns = model.Emptied(t.timedOut), model.Emptied(t.newcomers), model.Emptied(t.turns)
	t.phase, t.timedOutDone, m.newcomers.tickets = 0, 0, model.Emptied(m.newcomers.tickets)
}
