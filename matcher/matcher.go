package matcher

import (
	"slices"
	"time"
)

// Matcher is one queue's waiting tickets. It is not safe for concurrent use,
// and the times given to it must not run backwards.
type Matcher struct {
	rules *ruleset
	// tickets and players find a waiting ticket by its id, and by any of its players' ids.
	tickets, players index
	// vouched holds tickets that may not be in the indexes yet. Most are matched before anyone asks for them.
	vouched []*entry
	// everyone holds all the waiting tickets.
	everyone ladder
	lanes    map[laneKey]*lane
	shelves  shelves
	twins    twins
	// waiters counts all the tickets, and awkward the awkward ones.
	waiters, awkward int
	// newcomers joined since the last tick, and may have left again. All others are in both timetables.
	newcomers []*entry
	// irregular says that the newcomers may be out of order, or that one may expire before it has waited MaxWait.
	irregular        bool
	turns, deadlines timetable
	// back is the latest place given out.
	back Place

	// arrivals counts every ticket ever added.
	arrivals uint64
	usual    usual
	games    games

	spares spares
	pass   pass
	search search
	eta    estimator
}

// New returns an empty queue. It keeps the slices and maps in rules, which must not change afterwards.
func New(rules Rules) (*Matcher, error) {
	compiled, err := compile(rules)
	if err != nil {
		return nil, err
	}
	m := &Matcher{
		rules:   compiled,
		tickets: newIndex(func(e *entry, id string) bool { return e.id == id }),
		players: newIndex((*entry).has),
		back:    Place{Joined: -never},
		games:   games{byID: map[string]*game{}},
		pass:    pass{credit: exhaustiveSteps},
	}
	m.emptyLine()
	return m, nil
}

// emptyLine undoes add for every ticket.
func (m *Matcher) emptyLine() {
	m.everyone, m.lanes, m.newcomers, m.waiters, m.awkward = ladder{}, map[laneKey]*lane{}, nil, 0, 0
	m.shelves, m.twins = newShelves(m.rules), twins{}
	m.turns, m.deadlines = timetable{kind: turnTable}, timetable{kind: deadlineTable}
}

// shrink gives back the memory that an empty queue needed for a rush.
func (m *Matcher) shrink() {
	if max(len(m.players.hashes), cap(m.newcomers)) > 4*mostSpare {
		m.vouched = nil
		m.tickets, m.players = newIndex(m.tickets.holds), newIndex(m.players.holds)
		m.emptyLine()
		m.pass = pass{number: m.pass.number, credit: m.pass.credit}
	}
}

// Len counts the waiting tickets.
func (m *Matcher) Len() int { return m.waiters }

// Join puts a ticket at the back of the line and returns its expected wait.
// It refuses, with a [*FieldError], what [Matcher.Check] refuses, a ticket id
// that already waits and a player who already waits, unless the ticket is vouched for.
//
// The caller may reuse t.Players and each player's Roles. The matcher keeps the strings,
// t.Attributes, t.Avoid and each player's LatencyMS, which must not change afterwards.
func (m *Matcher) Join(t Ticket, now time.Duration) (eta time.Duration, err error) {
	return m.JoinAt(t, Place{Joined: now, Order: m.back.Order + 1, Since: now}, now)
}

// JoinAt is [Matcher.Join] with a given place, for a ticket that returns or is recovered.
func (m *Matcher) JoinAt(t Ticket, p Place, now time.Duration) (eta time.Duration, err error) {
	if err := m.rules.check(&t); err != nil {
		return 0, err
	}
	e := m.spares.take(len(t.Players))
	m.rules.fill(e, &t, p)
	if err := m.enter(e, t.Vouched); err != nil {
		return 0, err
	}
	m.usual.add(e)
	return m.etaJoined(e, now), nil
}

func (m *Matcher) enter(e *entry, vouched bool) error {
	if vouched {
		m.add(e)
		m.vouched = append(m.vouched, e)
		return nil
	}
	m.claimVouched()
	// The ticket goes in line while the slots of its ids are on their way from memory.
	hashes := m.warmIDs(e)
	m.add(e)
	err := m.claimIDs(e, hashes)
	if err != nil {
		m.takeOut(e)
	}
	return err
}

// add puts a ticket in line.
func (m *Matcher) add(e *entry) {
	latest := e.place.Joined >= m.back.Joined && e.place.Order > m.back.Order
	m.back.Joined, m.back.Order = max(m.back.Joined, e.place.Joined), max(m.back.Order, e.place.Order)
	m.everyone.insert(e, latest)
	m.shelves.count(e, 1)
	if m.rules.facets > 0 {
		m.joinLanes(e, latest)
	}
	if m.twins.byLikeness != nil {
		m.joinTwins(e, latest)
	}
	m.waiters, m.awkward = m.waiters+1, m.awkward+oneIf(e.awkward)
	m.arrivals++
	if len(m.newcomers) > 2*m.Len() {
		// Joins and leaves without a tick must not pile up.
		m.newcomers = slices.DeleteFunc(m.newcomers, func(e *entry) bool { return e.gone })
	}
	m.newcomers, m.irregular = append(m.newcomers, e), m.irregular || !latest || e.place.Since < e.place.Joined
}

// Leave takes a ticket out and reports whether it was waiting.
func (m *Matcher) Leave(ticket string) bool {
	e := m.waiting(ticket)
	if e == nil {
		return false
	}
	m.remove(e)
	m.etaLeft(e)
	return true
}

func (m *Matcher) remove(e *entry) {
	m.releaseIDs(e)
	m.takeOut(e)
}

// takeOut undoes add. The tickets' ids stay claimed.
func (m *Matcher) takeOut(tickets ...*entry) {
	m.everyone.remove(tickets...)
	m.waiters -= len(tickets)
	for _, e := range tickets {
		if e.gone = true; e.party != nil {
			m.leaveLanes(e)
			m.awkward -= oneIf(e.awkward)
		}
		if m.twins.byLikeness != nil {
			m.leaveTwins(e)
		}
		m.shelves.remove(e)
		m.turns.remove(e)
		m.deadlines.remove(e)
	}
}

// SetRules changes the rules. Tickets keep their places, except those that the
// new rules could never seat, whose ids it returns. After an error nothing has changed.
func (m *Matcher) SetRules(rules Rules, now time.Duration) (dropped []string, err error) {
	compiled, err := compile(rules)
	if err != nil {
		return nil, err
	}
	if compiled.filesAs(m.rules) {
		// Every turn falls due, oldest first.
		m.bookNewcomers()
		m.turns.follow(&m.deadlines, -m.rules.MaxWait)
		m.deadlines.follow(&m.turns, compiled.MaxWait)
		m.rules, m.twins = compiled, twins{}
	} else {
		m.rules = compiled
		dropped = m.refile()
	}
	m.resurveyGames()
	m.etaRulesChanged(now)
	return dropped, nil
}

// refile puts every ticket in line anew, except those that the rules could never seat, whose ids it returns.
func (m *Matcher) refile() (dropped []string) {
	m.claimVouched()
	waiting := make([]*entry, 0, m.Len())
	for r := range m.everyone.up(position{}) {
		waiting = append(waiting, r.entry)
	}
	slices.SortFunc(waiting, byAge)
	m.emptyLine()
	m.newcomers = waiting[:0]
	m.turns.bookings, m.deadlines.bookings = make([]booking, 0, len(waiting)), make([]booking, 0, len(waiting))
	for _, e := range waiting {
		t := e.ticket()
		if m.rules.check(&t) != nil {
			dropped = append(dropped, e.id)
			m.releaseIDs(e)
			continue
		}
		m.rules.fill(e, &t, e.place)
		e.claimed = true
		m.add(e)
		m.usual.add(e)
	}
	m.bookNewcomers()
	return dropped
}
