package matcher

import (
	"slices"
	"strconv"
	"time"

	"github.com/muster/muster/matcher/internal/eta"
	"github.com/muster/muster/matcher/internal/model"
	"github.com/muster/muster/matcher/internal/search"
)

// This file answers questions about tickets. Each runs the search that a turn would, and forms no match.

const (
	// A question's search has less patience than a turn's, and a forecast's less again.
	askingPatience, forecastPatience = 6000, 0
	// A question lets the script take askingScriptSteps, and nothing if one call takes that many.
	askingScriptSteps = 3000
)

func (m *Matcher) startAsking() {
	meter := &m.judge.Meter
	meter.Allow(askingScriptSteps)
	if meter.LastCall >= askingScriptSteps {
		meter.Allow(0)
	}
}

func (m *Matcher) stepsAsked() int { return m.judge.Lineup.Steps + m.judge.Meter.Spent }

// WaitingOn says why a waiting ticket is not matched yet.
func (m *Matcher) WaitingOn(ticket string, now time.Duration) (Obstacle, bool) {
	e := m.pool.Ticket(ticket)
	if e == nil {
		return Obstacle{}, false
	}
	if m.budget.questions < 0 && e.Cause != noTurnYet {
		return m.causes.known[e.Cause].Obstacle, true
	}
	m.startAsking()
	cause := m.presentCause(e, now)
	m.budget.questions -= m.stepsAsked()
	if m.judge.Meter.Interrupted && !hasLegalMatch(cause) && e.Cause != noTurnYet { // the script is too slow to ask again
		return m.causes.known[e.Cause].Obstacle, true
	}
	return cause.Explain(), true
}

func (m *Matcher) presentCause(e *model.Entry, now time.Duration) search.Cause {
	if m.wouldFill(e, now) {
		return search.Ready
	}
	request := search.Request{Now: now, Anchor: e, NoHold: true, Within: max(0, m.deadline(e)-now), Patience: askingPatience}
	if !m.searcher.Find(request).Found {
		return m.searcher.Cause()
	}
	request.NoHold, request.Within = false, 0
	m.searcher.Find(request)
	if cause := m.searcher.Cause(); hasLegalMatch(cause) {
		return cause
	}
	return search.Held
}

func hasLegalMatch(cause search.Cause) bool {
	return cause.Code == NeedsTick || cause.Code == NeedsCrowd || cause.Code == NeedsCloserMatch
}

// prospect finds out when those who wait could make a match with a ticket.
func (m *Matcher) prospect(e *model.Entry, now time.Duration) eta.Prospect {
	m.startAsking()
	p := eta.Prospect{ForcedIn: model.Never}
	if m.wouldFill(e, now) {
		return p
	}
	request := search.Request{Now: now, Anchor: e, Within: max(0, m.deadline(e)-now), Patience: forecastPatience}
	if m.Len() <= search.SmallPool { // to miss a match here would contradict WaitingOn
		request.Patience = askingPatience
	}
	result := m.searcher.Find(request)
	p.LegalIn, p.DueIn, p.Short = result.LegalIn, result.DueIn, result.Short
	if p.DueIn > 0 && m.Len() <= search.SmallPool && m.judge.NextStep(0) < model.Never {
		shorter := request
		shorter.Shorter = true
		result = m.searcher.Find(shorter)
		p.LegalIn, p.DueIn = min(p.LegalIn, result.LegalIn), min(p.DueIn, result.DueIn)
	}
	p.DueIn = min(p.DueIn, max(p.LegalIn, m.policy.HoldsUntil(e)-now))
	// With more players than a match holds, a forced one may leave the ticket out.
	if c := &m.judge.Config; c.OnTimeout == Start && p.DueIn > 0 && m.pool.All.Players <= m.judge.Seats {
		request.Forced, request.Within = true, 0
		if m.searcher.Find(request).Found {
			p.ForcedIn = max(0, m.searcher.FirstDeadline()-now)
		}
	}
	m.startAsking()
	return p
}

// firstForecast is that of a ticket which has just joined.
func (m *Matcher) firstForecast(e *model.Entry, now time.Duration) Forecast {
	if usual, ok := m.estimator.Usual(e, m.budget.forecasts < 0, now); ok {
		return usual
	}
	m.followTraffic(now)
	e.Price = m.policy.Price(e)
	f := m.estimator.Track(e, m.prospect(e, now), now)
	m.budget.forecasts -= m.stepsAsked()
	return f
}

// forecastAgain teaches the estimator about tickets that have waited, with one of them a tick.
func (m *Matcher) forecastAgain(now time.Duration) {
	if e := m.estimator.Outlived(); e != nil {
		m.estimator.Track(e, m.prospect(e, now), now)
	}
}

func (m *Matcher) forecast(e *model.Entry, now time.Duration) Forecast {
	if m.estimator.Paused() {
		return m.estimator.Hopeless(e, now)
	}
	if m.budget.questions < 0 {
		return m.estimator.Guess(e, now)
	}
	f := m.estimator.Forecast(e, m.prospect(e, now), now)
	m.budget.questions -= m.stepsAsked()
	return f
}

// Forecast returns a waiting ticket's expected remaining wait.
func (m *Matcher) Forecast(ticket string, now time.Duration) (Forecast, bool) {
	e := m.pool.Ticket(ticket)
	if e == nil {
		return Forecast{}, false
	}
	return m.forecast(e, now), true
}

// ETA is the median of [Matcher.Forecast].
func (m *Matcher) ETA(ticket string, now time.Duration) (time.Duration, bool) {
	f, ok := m.Forecast(ticket, now)
	return f.ETA, ok
}

// ForecastFor returns the wait that a ticket could expect if it joined now. It needs no ids.
// One that [Matcher.Check] would refuse gets MaxWait, unless it holds nothing but one
// player's rating. That stands for a player of the commonest kind, who takes any role.
func (m *Matcher) ForecastFor(t Ticket, now time.Duration) Forecast {
	t.ID, t.Players = "anyone", slices.Clone(t.Players)
	for i := range t.Players {
		if t.Players[i].ID == "" {
			t.Players[i].ID = "\x00" + strconv.Itoa(i) // no request can name such a player
		}
	}
	place := Place{Joined: now - t.HeadStart, Order: m.lastOrder + 1, Since: now}
	e, err := m.judge.Admit(&t, place)
	if err != nil && onlyRating(&t) {
		m.makeCommon(&t)
		e, err = m.judge.Admit(&t, place)
	}
	if err != nil {
		return Forecast{ETA: m.judge.Config.MaxWait, High: m.judge.Config.MaxWait}
	}
	e.Price = m.policy.Price(e)
	return m.forecast(e, now)
}

// Estimate is the median of [Matcher.ForecastFor].
func (m *Matcher) Estimate(t Ticket, now time.Duration) time.Duration {
	return m.ForecastFor(t, now).ETA
}

func onlyRating(t *Ticket) bool {
	if len(t.Players) != 1 {
		return false
	}
	p := &t.Players[0]
	return len(p.Roles)+len(p.LatencyMS)+len(p.Attributes)+len(t.Attributes)+len(t.Avoid)+len(t.Require) == 0
}

// makeCommon gives a bare player the tier, pings and attributes of a recent one.
func (m *Matcher) makeCommon(t *Ticket) {
	p := &t.Players[0]
	if like := m.traffic.Commonest(p.Rating); like != nil {
		other := like.Ticket()
		t.Attributes, p.Attributes, p.LatencyMS = other.Attributes, other.Players[0].Attributes, other.Players[0].LatencyMS
		p.Tier, p.NoTier = other.Players[0].Tier, other.Players[0].NoTier
	}
	if !p.NoRating {
		*p = m.judge.WithRating(*p, p.Rating)
	}
}

// Bands returns the expected wait by rating, lowest first, with no gap between
// bands and every waiting ticket in one. It is empty until a ticket has joined.
func (m *Matcher) Bands(now time.Duration) []Band { return m.estimator.Bands(now) }
