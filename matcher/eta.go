package matcher

import "time"

// Band is the expected wait of a range of ratings.
type Band struct {
	From, To float64
	ETA      time.Duration
	// Waiting counts tickets.
	Waiting int
}

// estimator is what the queue remembers in order to predict waits. Its zero value is ready.
type estimator struct {
	recent time.Duration
	known  bool
}

// etaNote is the estimator's part of each waiting ticket.
type etaNote struct{}

// etaJoined is told of a ticket that now waits, and returns its remaining wait.
// It is an arrival only if it joined at now.
func (m *Matcher) etaJoined(e *entry, now time.Duration) time.Duration { return m.remaining(e, now) }

// etaLeft is told of a ticket that was taken out.
func (m *Matcher) etaLeft(*entry) {}

// etaExpired is told of a ticket whose time ran out.
func (m *Matcher) etaExpired(*entry, time.Duration) {}

// etaMatched is told of the tickets of one match or fill, which no longer wait.
func (m *Matcher) etaMatched(tickets []*entry, _ bool, now time.Duration) {
	const memory = 16
	for _, e := range tickets {
		m.eta.recent += (e.wait(now) - m.eta.recent) / memory
	}
	m.eta.known = true
}

// etaTicked ends every Tick and Expire.
func (m *Matcher) etaTicked(time.Duration) {}

// etaRulesChanged ends SetRules, which may have dropped tickets and changed parties' ratings.
func (m *Matcher) etaRulesChanged(time.Duration) {}

func (m *Matcher) remaining(e *entry, now time.Duration) time.Duration {
	return max(0, min(m.Estimate(Ticket{}, now), m.deadline(e)-now))
}

// ETA returns a waiting ticket's expected remaining wait.
func (m *Matcher) ETA(ticket string, now time.Duration) (time.Duration, bool) {
	e := m.waiting(ticket)
	if e == nil {
		return 0, false
	}
	return m.remaining(e, now), true
}

// Estimate returns the wait that a ticket could expect if it joined now.
func (m *Matcher) Estimate(Ticket, time.Duration) time.Duration {
	if !m.eta.known {
		return m.rules.MaxWait
	}
	return m.eta.recent
}

// Bands returns the expected wait by rating.
func (m *Matcher) Bands(now time.Duration) []Band {
	l := &m.everyone
	if len(l.blocks) == 0 {
		return nil
	}
	return []Band{{From: l.at(position{}).rating, To: l.tops[len(l.tops)-1], ETA: m.Estimate(Ticket{}, now), Waiting: m.Len()}}
}
