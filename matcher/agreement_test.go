package matcher_test

import (
	"slices"
	"testing"
	"time"

	"github.com/muster/muster/matcher"
)

// These tests hold what a ticket is told to what the tick then does, and both to brute force.
// Every join of every world holds Check to the model; see [world.joinAt].

// answer is what a ticket was told just before a tick.
type answer struct {
	matcher.Obstacle
	matcher.Forecast
}

func (a answer) hasLegalMatch() bool {
	return slices.Contains([]string{matcher.NeedsTick, matcher.NeedsCloserMatch, matcher.NeedsCrowd}, a.Code)
}

// askEveryone checks that a ticket is told of a rule only if it has no legal match, and only of one that is in its way.
// A lack of players or of fair teams may be given for any such ticket.
func (w *world) askEveryone() map[string]answer {
	answers := map[string]answer{}
	for _, t := range w.line() {
		var a answer
		a.Obstacle, _ = w.queue.WaitingOn(t.ID, w.now)
		a.Forecast, _ = w.queue.Forecast(t.ID, w.now)
		answers[t.ID] = a
		w.counts[a.Code]++
		match, filling := lineup{model: &w.model}.find(t), w.anyFill(t)
		switch {
		case a.hasLegalMatch() && match == nil && filling == nil:
			w.fail("%s is told %+v, but has no legal match", t.ID, a)
		case !a.hasLegalMatch() && match != nil:
			w.fail("%s is told %+v in spite of%v", t.ID, a, match)
		case !a.hasLegalMatch() && !w.standsInTheWay(t, a.Code):
			w.fail("%s is told %+v, which refuses none of its lineups", t.ID, a)
		}
	}
	return answers
}

// standsInTheWay reports whether a clause with this code refuses a ticket in some company, if there is company enough to tell.
func (w *world) standsInTheWay(t *waiter, code string) bool {
	if code == matcher.NeedsPlayers || code == matcher.NeedsTeams { // company may be just what it lacks
		return true
	}
	l, clauses := &lineup{model: &w.model}, slices.Concat(setClauses, teamClauses, []clause{{matcher.NeedsRole, (*lineup).canFillRoles}})
	clauses = slices.DeleteFunc(clauses, func(c clause) bool { return c.code != code })
	for _, other := range w.waiting { // even one for whose party there is no room
		pair := &lineup{model: &w.model, seats: []seat{{waiter: t}, {waiter: other}}}
		if other != t && !pair.keeps(clauses) {
			return true
		}
	}
	anyTeams := false
	refused := !l.eachSet(t, func() bool {
		return l.eachSplit(func() bool {
			anyTeams = anyTeams || l.sizesFit() && l.ratingsAreClose()
			return l.keeps(clauses)
		})
	})
	return refused || !anyTeams
}

func TestWhatATicketIsToldAgreesWithTheTick(t *testing.T) {
	counts := map[string]int{}
	play := func(t *testing.T, seed uint64) {
		t.Helper()
		w := newWorld(t, seed, smallShapes, counts)
		for range 30 {
			w.now += w.step
			w.stir(7)
			w.tickAfterAsking()
		}
	}
	eachSeed(t, 200, play)
	play(t, 1752) // the script's allowance ends just after a legal match is found
	wantPlenty(t, counts, full, short, fill, matcher.NeedsTick, matcher.NeedsCloserMatch, matcher.NeedsPlayers, matcher.NeedsRule, matcher.NeedsSide,
		matcher.NeedsRequirement, matcher.NeedsRole, matcher.NeedsRegion, matcher.NeedsAttribute, matcher.NeedsScript, matcher.NeedsTeams,
		matcher.NeedsTier, matcher.NeedsCrowd)
	if counts[misjudged] > counts[foreseen]/20 {
		t.Errorf("next_tick was wrong about %d ticks, and right about %d", counts[misjudged], counts[foreseen])
	}
}

// A ticket's answer weighs a legal match as its own turn would. But the match may form in another's turn, and
// allowances follow the traffic from tick to tick. So next_tick and closer_match can be mixed up, unless the match is overdue.
const foreseen, misjudged = "hold foreseen", "hold misjudged"

// tickAfterAsking compares answers with the tick's first match, since that one takes players whom later ones were counting on.
func (w *world) tickAfterAsking() {
	answers, formed, expected := w.askEveryone(), false, false
	w.onMatch = func(l *lineup) {
		if formed || l.forced {
			return
		}
		formed = true
		overdue := *l
		overdue.halfWait = true
		sure := l.game != nil || !w.holdsOverdue() && overdue.keeps(allClauses)
		for _, s := range l.newcomers() {
			if a := answers[s.ID]; !a.hasLegalMatch() || sure && (a.Code != matcher.NeedsTick || a.ETA > w.step) {
				w.fail("%s was told %+v, and then got (fill %v)%v", s.ID, a, l.game != nil, l)
			}
		}
	}
	w.tickNow()
	for _, a := range answers {
		expected = expected || a.Code == matcher.NeedsTick
	}
	if formed != expected {
		w.counts[misjudged]++
	} else if formed {
		w.counts[foreseen]++
	}
}

// Recovered tickets are no sign that more will come, so an ETA can only count on those who wait.
func TestWithoutArrivalsNoETAIsShorterThanTheRulesAllow(t *testing.T) {
	counts := map[string]int{}
	eachSeed(t, 300, func(t *testing.T, seed uint64) {
		t.Helper()
		w := newWorld(t, seed, smallShapes, counts)
		w.now = time.Minute
		w.tickNow()
		w.sometimes(4, w.setGame)
		for range 7 {
			ticket, joined := w.randomTicket(), w.now-time.Duration(1+w.random.IntN(8))*w.step
			estimate := w.queue.ForecastFor(ticket, w.now)
			if w.queue.Check(ticket) == nil {
				w.wantTrueEstimate(ticket, estimate.ETA)
			} else if len(ticket.Players) > 1 && estimate.ETA != w.rules.MaxWait {
				w.fail("a refused ticket has the estimate %v", estimate)
			}
			w.joinAt(ticket, matcher.Place{Joined: joined, Since: joined})
		}
		for _, t := range w.line() {
			eta, _ := w.queue.ETA(t.ID, w.now)
			w.wantTrueETA(t, eta)
		}
	})
	wantPlenty(t, counts, "ETA now", "ETA later", "ETA never")
}

func (w *world) wantTrueEstimate(ticket matcher.Ticket, estimate time.Duration) {
	t := &waiter{Ticket: ticket, place: matcher.Place{Joined: w.now - ticket.HeadStart, Since: w.now, Order: w.issued}}
	w.read(t)
	w.waiting[t.ID] = t
	w.wantTrueETA(t, estimate)
	delete(w.waiting, t.ID)
}

// wantTrueETA wants a match to be possible by the time given.
func (w *world) wantTrueETA(t *waiter, eta time.Duration) {
	switch {
	case eta == w.deadline(t)-w.now:
		w.counts["ETA never"]++
		return
	case w.script().AllowsMatch: // it is asked only about matches that are legal already, so an ETA cannot foresee it
		return
	case eta <= w.step:
		w.counts["ETA now"]++
	default:
		w.counts["ETA later"]++
	}
	defer func(now time.Duration) { w.now = now }(w.now)
	w.now += eta + w.step/2 // an ETA is rounded to the nearest tick
	if w.anyLineup(t) == nil && w.anyFill(t) == nil {
		w.fail("%s was given the ETA %v, and has no match by then", t.ID, eta)
	}
}
