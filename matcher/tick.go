package matcher

import (
	"math"
	"slices"
	"time"
)

const (
	// outageGrace is how far past its deadline a ticket may still be matched.
	// Beyond it the player has surely given up.
	outageGrace = 30 * time.Second
	// tickBudget is how many steps a tick may spend on turns that find no match.
	// A step takes some tens of nanoseconds.
	tickBudget = 100_000
	// turnSteps is the cost of a turn that sees nobody.
	turnSteps = 10
	// roundSize is how many booked turns are put in order of age at a time, or more if more tickets have joined.
	roundSize = 1024
	// A flood is a tick with so many turns that each gets the least effort.
	floodTurns = tickEffort / leastEffort
	// With this many newcomers for each sleeping ticket, waking all costs less than finding out whom to wake.
	newcomersPerSleeper = 4
)

// pass is the state of one tick. Its slices are reused by the next.
type pass struct {
	now    time.Duration
	number uint32
	budget int
	// credit, while above 0, allows exhaustive searches. It carries over from tick to tick.
	credit int
	// trust allows full searches where drafts fail.
	trust int
	// effort is how long each turn may improve on the first match that it finds.
	effort   int
	underway bool
	// sleepers says that tickets from earlier ticks wait.
	sleepers bool

	round    []booking
	timedOut []*entry
	elders   []*entry
	// seated holds the tickets matched so far whose ids are claimed.
	seated []*entry

	fetcher
	outcome Outcome
	teams   []Team
	seats   []Seat
}

// Tick fills running games, forms matches, and ends the tickets whose time is up.
// The outcome's slices are valid until the next Tick or Expire.
func (m *Matcher) Tick(now time.Duration) Outcome {
	p := m.begin(now)
	if m.Len() > 0 {
		p.underway, p.sleepers = true, len(m.turns.bookings) > 0
		m.findTimedOut()
		m.fillGames()
		m.takeTurns()
		m.endTimedOut()
		m.settleIDs()
		p.underway = false
	} else {
		m.shrink()
	}
	m.etaTicked(now, false)
	return p.outcome
}

// Expire is the tick of a paused queue: it forms no match, and returns the
// tickets whose time is up. The slice is valid until the next Tick or Expire.
func (m *Matcher) Expire(now time.Duration) []string {
	p := m.begin(now)
	m.claimVouched()
	m.bookNewcomers()
	for due, ok := m.deadlines.pop(now); ok; due, ok = m.deadlines.pop(now) {
		m.expire(due.entry)
	}
	m.etaTicked(now, true)
	return p.outcome.Expired
}

func (m *Matcher) begin(now time.Duration) *pass {
	p := &m.pass
	p.now, p.budget, p.credit = now, tickBudget, min(p.credit+tickBudget, exhaustiveSteps)
	p.number, p.trust = p.number+1, firstTrust
	m.spares.review()
	p.outcome = Outcome{Matches: emptied(p.outcome.Matches), Expired: emptied(p.outcome.Expired)}
	p.teams, p.seats = emptied(p.teams), emptied(p.seats)
	return p
}

// emptied readies a slice for reuse without keeping alive what it pointed to.
func emptied[T any](s []T) []T {
	clear(s)
	return s[:0]
}

func (m *Matcher) deadline(e *entry) time.Duration { return e.place.Since + m.rules.MaxWait }

// bookNewcomers makes the newcomers' first turns due, oldest first, but subject to the budget.
func (m *Matcher) bookNewcomers() {
	for _, e := range m.newcomers {
		if !e.gone {
			m.book(e, e.place.Joined)
		}
	}
	m.newcomers, m.irregular = emptied(m.newcomers), false
}

func (m *Matcher) book(e *entry, turn time.Duration) {
	m.turns.set(e, turn)
	if e.slots[deadlineTable] == 0 {
		m.deadlines.set(e, m.deadline(e))
		m.shelves.addByRole(e, math.MaxUint64)
	}
}

// findTimedOut lists the tickets for which this tick is the last.
func (m *Matcher) findTimedOut() {
	p := &m.pass
	for due, ok := m.deadlines.pop(p.now); ok; due, ok = m.deadlines.pop(p.now) {
		p.timedOut = append(p.timedOut, due.entry)
	}
	for _, e := range m.newcomers {
		if !m.irregular && e.wait(p.now) < m.rules.MaxWait {
			break
		}
		if !e.gone && m.deadline(e) <= p.now {
			p.timedOut = append(p.timedOut, e)
		}
	}
	slices.SortFunc(p.timedOut, byAge)
	for _, e := range p.timedOut {
		if p.now-m.deadline(e) > outageGrace {
			m.expire(e)
		}
	}
}

// takeTurns lets tickets look for a match, oldest first. A ticket always gets its
// first turn and its last. Booked turns are taken while the budget lasts, and
// the rest keep their bookings, which puts them first in the next tick.
func (m *Matcher) takeTurns() {
	p := &m.pass
	pressing := append(m.newcomers, p.timedOut...) //nolint:gocritic // stored back below
	if m.irregular || len(p.timedOut) > 0 {
		slices.SortFunc(pressing, byAge)
	}
	m.newcomers = pressing
	if len(pressing) >= max(floodTurns, newcomersPerSleeper*len(m.turns.bookings)) {
		m.turns.bringForward(p.now)
		p.sleepers = false
	}
	for m.drawRound(); len(pressing)+len(p.round) > 0; m.drawRound() {
		p.effort = shareOfEffort(len(pressing) + len(p.round))
		for _, due := range p.round {
			for ; len(pressing) > 0 && byAge(pressing[0], due.entry) <= 0; pressing = pressing[1:] {
				m.takeNotedTurn(pressing[0])
			}
			m.takeBookedTurn(due)
		}
		for ; len(pressing) > 0; pressing = pressing[1:] {
			m.takeNotedTurn(pressing[0])
		}
	}
	m.newcomers, m.irregular = emptied(m.newcomers), false
}

// drawRound takes the next due turns off the timetable, and puts them in order of age.
func (m *Matcher) drawRound() {
	p := &m.pass
	for p.round = emptied(p.round); len(p.round) < max(roundSize, len(m.newcomers)) && m.hasBudget(); {
		due, ok := m.turns.pop(p.now)
		if !ok {
			break
		}
		p.round = append(p.round, due)
	}
	slices.SortFunc(p.round, func(a, b booking) int { return byAge(a.entry, b.entry) })
}

func (m *Matcher) takeBookedTurn(due booking) {
	switch e := due.entry; {
	case !m.awaitsTurn(e):
	case !m.hasBudget():
		m.book(e, due.at)
	case e.hasNewRegion(m.pass.now):
		m.takeNotedTurn(e)
	default:
		m.takeTurn(e)
	}
}

// takeNotedTurn is the turn of a ticket whose neighbours should know of it:
// one that is new, new to a region, or about to expire.
func (m *Matcher) takeNotedTurn(e *entry) {
	if m.awaitsTurn(e) {
		m.wakeNeighbours(e)
		m.takeTurn(e)
	}
}

func (m *Matcher) awaitsTurn(e *entry) bool { return !e.gone && e.turn != m.pass.number }

// hasBudget reports whether the tick may take more booked turns. A small queue is always searched in full.
func (m *Matcher) hasBudget() bool { return m.pass.budget > 0 || m.Len() <= smallPool }

// wakeNeighbours tells the sleeping tickets near e, for whom e may be the missing
// player. Those that are older and have e in range take their turns before it.
func (m *Matcher) wakeNeighbours(e *entry) {
	p := &m.pass
	if !p.sleepers {
		return
	}
	s := m.around(e, p.now, mostEffort)
	s.eachVenue(e.lanes(), s.wait, s.least, func() { m.wakeVenue(s) })
	slices.SortFunc(p.elders, byAge)
	for _, elder := range p.elders {
		// One that is new to a region has its own neighbours to wake, later in this tick.
		if m.awaitsTurn(elder) && m.hasBudget() && !elder.hasNewRegion(p.now) {
			m.takeTurn(elder)
		}
	}
	p.elders = emptied(p.elders)
}

func (m *Matcher) wakeVenue(s *search) {
	p, e := &m.pass, s.anchor
	near := reach{distance: m.rules.RatingGap.At(never), players: m.rules.seats - 1}
	near.distance += s.slack(near.distance)
	if !m.rules.byRatingAlone || m.awkward > 0 || m.rules.WidenBy == Newest {
		near.tickets = smallPool - 1
	}
	if s.hopeless(near.distance) {
		return
	}
	middle, more := s.walk(s.ladder, near, s.filter())
	asleep := func(r rung) bool { return r.entry.slots[turnTable] != 0 && r.entry != e && m.awaitsTurn(r.entry) }
	if !slices.ContainsFunc(s.near, asleep) {
		return
	}
	// No match that holds e is narrower than its closest run.
	_, closest := s.closestRun(middle)
	if more && math.IsInf(closest.rating, 1) {
		closest.rating = 0
	}
	for _, r := range s.near {
		if !asleep(r) {
			continue
		}
		other, gap := r.entry, greater(closest.rating, math.Abs(r.rating-e.rating))
		inRange := max(p.now, other.place.Joined+m.rules.RatingGap.reaches(gap-s.slack(gap)))
		if inRange < m.turns.booked(other) {
			m.turns.set(other, inRange)
		}
		if inRange == p.now && byAge(other, e) < 0 {
			p.elders = append(p.elders, other)
		}
	}
}

// takeTurn forms the best match around e that is ready, or books e's next turn.
func (m *Matcher) takeTurn(e *entry) {
	p := &m.pass
	e.turn = p.number
	// A match may give e's seat to an earlier ticket, and e then looks again.
	for !e.gone {
		s := m.around(e, p.now, p.effort)
		if s.drafting = m.rules.drafts && p.effort == leastEffort; s.findMatch() {
			m.form(s)
			continue
		}
		p.budget -= turnSteps + s.steps
		opening := e.nextOpening(p.now)
		if e.party != nil {
			e.party.nextOpening, e.party.spent = opening, !s.partial
		}
		m.book(e, max(min(s.retry, opening), p.now+1))
		if m.awkward > 0 {
			m.shelves.addBySize(e)
		}
		return
	}
}

// force forms a match of the tickets nearest to e, if there are enough.
func (m *Matcher) force(e *entry) {
	for !e.gone {
		s := m.around(e, m.pass.now, shareOfEffort(len(m.pass.timedOut)))
		s.forced, s.holds, s.least = true, false, m.rules.MinPlayers
		if !s.findMatch() {
			return
		}
		m.form(s)
	}
}

func (m *Matcher) endTimedOut() {
	p := &m.pass
	for _, e := range p.timedOut {
		if m.rules.OnTimeout == Start {
			m.force(e)
		}
	}
	for _, e := range p.timedOut {
		if !e.gone {
			m.expire(e)
		}
	}
	p.timedOut = emptied(p.timedOut)
}

func (m *Matcher) expire(e *entry) {
	m.pass.outcome.Expired = append(m.pass.outcome.Expired, e.id)
	m.remove(e)
	m.etaExpired(e)
}
