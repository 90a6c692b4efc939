package matcher

import (
	"slices"
	"time"

	"github.com/muster/muster/matcher/internal/model"
	"github.com/muster/muster/matcher/internal/search"
)

// In its turn a ticket looks for the best lineup that holds it. A lineup is legal once the rules allow it, and
// due once it is also good enough for its players' waits, or has been held for as long as it may be (overdue).
//
//  1. If one is due, it forms. If it is overdue, and so was due whatever its cost,
//     a few older tickets nearby take their turns first.
//  2. If none is, the ticket notes why, and sleeps until the first will be.
//  3. If the search ran out of steps, it goes on for as long as the budget allows (budget.go).
//
// Nobody need be woken when a ticket joins: every new lineup holds the newcomer, whose own turn
// finds it. But a search of a large pool can miss one, so sleeping tickets look again now and then.

// turn is one that has begun.
type turn struct {
	// Either ticket takes the turn, or game does.
	ticket *model.Entry
	game   *game
	kind   turnKind
	// olderHaveChosen says that older tickets have had their chance.
	olderHaveChosen bool
	// resumeSteps, while it is above 0, is how long a search that ran out of steps may go on. resumed is how long it has.
	resumeSteps, resumed int
	// interruptions counts the times that the script has used up a slice.
	interruptions int
}

type turnKind uint8

const (
	// An owed turn, a ticket's first or last, is always taken. A timed one is taken while the tick has steps to spare.
	owedTurn turnKind = iota
	timedTurn
	// In a forced turn a ticket whose time is up starts a match with whoever is there. In a fill turn a running game looks for newcomers.
	forcedTurn
	fillTurn
)

// startTurn begins the next ticket's turn, and reports whether there was one.
func (m *Matcher) startTurn() bool {
	t := &m.tick
	e, kind := next(t.timedOut, &t.timedOutDone), owedTurn
	if e == nil && (m.budget.timedTurns > 0 || m.Len() <= search.SmallPool) {
		e, kind = m.pool.Turns.Pop(t.now), timedTurn
	}
	if e == nil {
		e, kind = next(t.newcomers, &t.newcomersDone), owedTurn
	}
	if e != nil {
		t.turns = append(t.turns, turn{ticket: e, kind: kind})
	}
	return e != nil
}

// continueTurn runs one search of the latest turn, and ends the turn if there is no more to do.
func (m *Matcher) continueTurn() {
	t := &m.tick
	n := len(t.turns) - 1
	if !m.playTurn(&t.turns[n]) {
		t.turns[n], t.turns = turn{}, t.turns[:n]
	}
}

// playTurn runs a turn's next search. It reports true if the turn needs another: to go on with
// this one, after older tickets have chosen, or because a match has formed and the turn may find more.
func (m *Matcher) playTurn(turn *turn) bool {
	if turn.game != nil && turn.game.open == 0 || turn.ticket != nil && turn.ticket.Gone || m.Len() == 0 {
		return false
	}
	result, steps := m.search(turn)
	if m.judge.Meter.Interrupted && !result.Found && turn.interruptions < m.judge.Seats*m.judge.Seats+mostInterruptions {
		turn.interruptions++
		m.charge(turn, steps)
		return true
	}
	if result.Found && m.letOlderChoose(turn) {
		return true
	}
	if result.Found && m.form(turn.game) {
		// A search that paid off costs the budget nothing. The ticket may have lost its seat to an earlier one, and then looks again.
		m.budget.resuming += turn.resumed
		turn.resumeSteps, turn.resumed = 0, 0
		return true
	}
	m.charge(turn, steps)
	switch {
	case turn.kind == fillTurn:
		m.restGame(turn.game, result)
	case turn.kind != forcedTurn && turn.resumeSteps == 0:
		m.sleep(turn.ticket, result)
		turn.resumeSteps = m.stepsToResume(turn, result)
	}
	return result.Unfinished && turn.resumeSteps > turn.resumed
}

// mostInterruptions, beside one for each pair of seats, ends a turn whose script is too slow to get anywhere.
const mostInterruptions = 64

// search runs a turn's search, and also returns its steps with the script's real work.
func (m *Matcher) search(turn *turn) (result search.Result, steps int) {
	t, e := &m.tick, turn.ticket
	request := search.Request{Now: t.now, Anchor: e, Effort: t.effort, Patience: patienceFor(t.effort)}
	if m.isHasty(turn) {
		request.Hasty, request.Patience = true, 0
	}
	switch turn.kind {
	case fillTurn:
		request.Game, request.Within, request.Breadth = turn.game.running, longestGameRest, turn.game.breadth
	case forcedTurn:
		request.Forced = true
	default:
		e.LastTurn, request.Within = t.number, m.lookAhead(e)
		if !request.Hasty {
			e.Price = m.policy.Price(e)
		}
	}
	m.judge.Meter.Allow(scriptSteps)
	if turn.resumeSteps > 0 {
		request.Within = 0
		result = m.searcher.Resume(request)
	} else {
		result = m.searcher.Find(request)
	}
	steps = ticketSteps + result.Steps + m.judge.Meter.Spent
	t.spent += steps
	return result, steps
}

// isHasty reports whether a turn is one of a flood of first and last turns.
func (m *Matcher) isHasty(turn *turn) bool {
	return m.tick.effort == leastEffort && turn.kind == owedTurn
}

// charge takes the steps of a search that found nothing from the budget that allowed it.
func (m *Matcher) charge(turn *turn, steps int) {
	switch b := &m.budget; {
	case turn.kind == fillTurn:
		b.games -= steps
	case turn.resumeSteps > 0:
		b.resuming, turn.resumed = b.resuming-steps, turn.resumed+steps
	case turn.kind == timedTurn:
		b.timedTurns -= steps
	}
}

// letOlderChoose starts the turns of older tickets that should choose first, and reports whether there are any.
func (m *Matcher) letOlderChoose(current *turn) bool {
	t := &m.tick
	if current.olderHaveChosen || current.kind > timedTurn || m.budget.timedTurns <= 0 {
		return false
	}
	current.olderHaveChosen = true
	older := m.searcher.OlderRivals(nil, func(e *model.Entry) bool { return e.LastTurn == t.number })
	for _, e := range slices.Backward(older) {
		t.turns = append(t.turns, turn{ticket: e, kind: timedTurn, olderHaveChosen: true})
	}
	return len(older) > 0
}

// stepsToResume is how long a search that ran out of steps may go on in this turn.
// Timed turns leave half of the budget to newcomers, any of whom may be the missing player.
func (m *Matcher) stepsToResume(turn *turn, result search.Result) int {
	switch saved := m.budget.resuming; {
	case !result.Unfinished || saved <= 0:
		return 0
	case m.isHasty(turn) && m.deadline(turn.ticket) > m.tick.now: // its next turn is soon enough
		return 0
	case result.Small:
		return saved / 2
	case turn.kind == owedTurn && (m.judge.ByTeam || m.judge.HasScript() || m.deadline(turn.ticket) <= m.tick.now):
		return saved / 4
	case saved > mostResuming/2 && m.isStraggler(turn.ticket):
		return 1 // the least there is, which allows one more search
	}
	return 0
}

// isStraggler reports whether a ticket has waited far longer than most.
func (m *Matcher) isStraggler(e *model.Entry) bool {
	const timesUsual = 4
	usual, _ := m.policy.Target.RecentWait(0)
	return m.tick.now-e.Place.Since >= timesUsual*usual
}

// A sleeping ticket looks again when its wait has grown by one of these parts.
const (
	// napShare is for a search that saw all it needed to.
	napShare = 2
	// restlessShare is for one that lacked players, ran out of steps, or asked a script, whose answers change with the wait.
	restlessShare = 12
)

// lookAhead is how far ahead a ticket's search looks, and so the longest that the ticket then sleeps.
func (m *Matcher) lookAhead(e *model.Entry) time.Duration {
	return max(e.Wait(m.tick.now)/napShare, m.judge.Config.TargetWait, time.Second)
}

// sleep notes why a ticket found no match, and sets its timers.
func (m *Matcher) sleep(e *model.Entry, result search.Result) {
	now, wait := m.tick.now, e.Wait(m.tick.now)
	m.causes.set(e, m.searcher.Cause(), now)
	in := result.DueIn
	if !result.Exact {
		in = min(in, m.lookAhead(e), m.judge.NextStep(wait)-wait, m.policy.HoldsUntil(e)-now)
		m.pool.IndexSupply(e)
	}
	if result.Short {
		in = min(in, max(wait/restlessShare, time.Second/2))
	} else if m.judge.HasScript() || result.Unfinished && m.isStraggler(e) {
		in = min(in, wait/restlessShare)
	}
	m.pool.Deadlines.Set(e, m.deadline(e))
	if now+in < m.deadline(e) {
		m.pool.Turns.Set(e, now+max(in, 1))
	} else {
		m.pool.Turns.Remove(e)
	}
}

// wake makes the turns of sleeping tickets due. It is for the neighbours of some that have gone:
// a run of neighbours now closes the gap, and any such run holds one of them.
func (m *Matcher) wake(tickets []*model.Entry) {
	for _, e := range tickets {
		if m.pool.Deadlines.When(e) != model.Never {
			m.pool.Turns.Set(e, min(m.now, m.pool.Turns.When(e)))
		}
	}
}
