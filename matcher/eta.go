package matcher

import (
	"math"
	"slices"
	"time"

	"github.com/muster/muster/matcher/internal/eta"
)

// A wait is forecast in two steps. An outlook (eta_outlook.go) reckons it roughly
// from the rules, the traffic and who waits nearby. What the queue has learned
// from its earlier forecasts (eta_learn.go) then corrects that.

// A forecast costs more than the rest of a join, so in a flood most joins take their band's instead.
const (
	// manyStudies is how many joins between two ticks get their own, and
	// fewStudies how many do where waits are too short for it to matter.
	manyStudies, fewStudies = 256, 16
	// studyEvery keeps the bands current through the rest of the flood.
	studyEvery = 512
)

// estimator is what the queue remembers in order to predict waits. Its zero value is ready.
type estimator struct {
	traffic eta.Traffic
	mix     mix
	scale   eta.Scale
	// bands follows scale.
	bands []band
	model eta.Model
	sizes [8]eta.Bias

	// open holds the forecasts that await their verdict. None is due before nextDue.
	open    []forecast
	nextDue time.Duration

	lastTick time.Duration
	paused   bool
	// joins counts those since the last tick.
	joins int

	survey survey
}

// etaNote is the estimator's part of each waiting ticket.
type etaNote struct {
	// open is the index of the ticket's open forecast, plus one; 0 means none.
	open uint16
}

// ETA returns a waiting ticket's expected remaining wait: a median, and never past its deadline.
func (m *Matcher) ETA(ticket string, now time.Duration) (time.Duration, bool) {
	e := m.waiting(ticket)
	if e == nil {
		return 0, false
	}
	f := m.forecast(e, now)
	return m.remaining(e, f.wait, now), true
}

// Estimate returns the wait that a ticket could expect if it joined now.
// The ticket may hold nothing but one player's rating. One whose players could never be seated gets MaxWait.
func (m *Matcher) Estimate(t Ticket, now time.Duration) time.Duration {
	faulty := slices.ContainsFunc(t.Players, func(p Player) bool {
		p.ID = "anyone"
		_, cause := m.rules.playerFault(&p)
		return cause != ""
	})
	if faulty || len(t.Players) == 0 || len(t.Players) > m.rules.largestTeam {
		return m.rules.MaxWait
	}
	e := m.probe(&t, now)
	f := m.forecast(e, now)
	return m.remaining(e, f.wait, now)
}

// etaJoined is told of a ticket that now waits, and returns its remaining wait.
// It is an arrival only if it joined at now.
func (m *Matcher) etaJoined(e *entry, now time.Duration) time.Duration {
	s := &m.eta
	if e.place.Joined == now {
		s.traffic.Add(e.rating, e.size(), now)
	}
	s.joins++
	if s.joins > fewStudies && s.joins%studyEvery != 0 {
		if wait, ok := m.bandWait(e, now); ok {
			return max(0, min(wait, m.deadline(e)-now))
		}
	}
	m.refit(now)
	if e.place.Joined == now {
		m.addToMix(e)
	}
	f := m.forecast(e, now)
	wait := m.remaining(e, f.wait, now)
	m.track(&f, now+wait)
	if len(s.bands) > 0 {
		m.noteInBand(&f, now)
	}
	return wait
}

// bandWait returns the usual wait in e's band, if that will do in place of a forecast.
func (m *Matcher) bandWait(e *entry, now time.Duration) (wait time.Duration, ok bool) {
	s := &m.eta
	if len(s.bands) == 0 {
		return m.rules.MaxWait, true
	}
	b := &s.bands[s.scale.Index(e.rating)]
	wait = b.wait
	if e.party != nil {
		kind := s.mix.profiles.Kind(m.profileOf(e))
		if kind == nil {
			return 0, false
		}
		wait = m.plausible(wait.Seconds() * kind.Usual.Value())
	}
	return wait, now < b.waitUntil && (wait <= 2*m.tick() || s.joins > manyStudies)
}

// etaTicked ends every Tick and Expire.
func (m *Matcher) etaTicked(now time.Duration, paused bool) {
	s := &m.eta
	s.lastTick, s.paused, s.joins = now, paused, 0
	m.refit(now)
	if paused {
		m.abandonForecasts()
	} else if len(s.open) > 0 && now >= s.nextDue {
		m.settleOutlived(now)
	}
}

// remaining turns a forecast in seconds into the time until the nearest tick, or else e's deadline.
func (m *Matcher) remaining(e *entry, seconds float64, now time.Duration) time.Duration {
	tick, left := m.tick(), max(0, m.deadline(e)-now)
	if seconds >= left.Seconds() {
		return left
	}
	// A join at the very time of a tick that is still to come is in time for it.
	next := tick - (now-m.eta.lastTick+tick-1)%tick - 1
	if now == m.eta.lastTick {
		next = tick
	}
	further := max(0, math.Round((seconds-next.Seconds())/tick.Seconds()))
	return min(left, max(time.Millisecond, next+time.Duration(further)*tick))
}

// plausible puts a forecast in seconds between a tick and MaxWait.
func (m *Matcher) plausible(seconds float64) time.Duration {
	if seconds >= m.rules.MaxWait.Seconds() {
		return m.rules.MaxWait
	}
	return min(max(fromSeconds(seconds), m.tick()), m.rules.MaxWait)
}

// tick is the time between ticks, also where the rules do not say.
func (m *Matcher) tick() time.Duration { return max(m.rules.Tick, time.Millisecond) }
