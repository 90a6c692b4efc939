package matcher

import (
	"math"
	"time"

	"github.com/muster/muster/matcher/internal/eta"
)

const (
	// maxOpenForecasts bounds the forecasts that are followed up at a time.
	maxOpenForecasts = 1024
	// verdictStep is how far off, as a logarithm, a wait is taken to have been: about twofold.
	verdictStep = 0.7
)

// forecast is a ticket's expected remaining wait, and what it was based on.
type forecast struct {
	entry *entry
	// kind is that of the ticket's profile, or nil if none such has come lately.
	kind *eta.Kind
	outlook
	// wait is in seconds. It may reach past the ticket's deadline.
	wait float64
	// correction is what was added to the logarithm of the rough wait.
	correction float64
	// instructive is false when the wait did not come from the model, which then has nothing to learn.
	instructive bool
	due         time.Duration
}

func (m *Matcher) forecast(e *entry, now time.Duration) forecast {
	f := forecast{entry: e, kind: m.eta.mix.profiles.Kind(m.profileOf(e)), wait: math.Inf(1)}
	if m.eta.paused {
		return f
	}
	f.outlook = m.outlook(e, now)
	f.correction = m.eta.model.Correction(&f.signs) + m.bias(&f)
	tick := m.tick().Seconds()
	learned := (f.rough+tick)*math.Exp(f.correction) - tick/2
	f.wait = min(max(learned, f.least), f.most)
	f.instructive = len(m.eta.bands) > 0 && f.wait == learned && f.rough < m.rules.MaxWait.Seconds()*2
	return f
}

// bias is the correction for a ticket's party size, profile and band.
func (m *Matcher) bias(f *forecast) float64 {
	s, e := &m.eta, f.entry
	sum := s.sizes[min(e.size(), len(s.sizes))-1].Value
	if f.kind != nil {
		sum += f.kind.Bias.Value
	}
	if len(s.bands) > 0 {
		sum += s.bands[s.scale.Index(e.rating)].bias.Value
	}
	return sum
}

// track follows a forecast up, if there is room.
func (m *Matcher) track(f *forecast, due time.Duration) {
	s := &m.eta
	if f.instructive && len(s.open) < maxOpenForecasts {
		f.due, s.nextDue = due, min(s.nextDue, due-m.tick()/2)
		s.open = append(s.open, *f)
		f.entry.eta.open = uint16(len(s.open))
	}
}

// untrack closes e's open forecast.
func (m *Matcher) untrack(e *entry) {
	s := &m.eta
	last := len(s.open) - 1
	s.open[e.eta.open-1] = s.open[last]
	s.open[last].entry.eta.open = e.eta.open
	s.open[last].entry, s.open, e.eta.open = nil, s.open[:last], 0
}

// settle learns from e's open forecast and closes it.
func (m *Matcher) settle(e *entry, verdict eta.Verdict) {
	s := &m.eta
	f := &s.open[e.eta.open-1]
	// The tickets of one match share their luck, so each says less than it seems to.
	noise := math.Sqrt(float64(m.rules.seats))
	target, bias := f.correction+float64(verdict)*verdictStep, m.bias(f)
	s.model.Learn(&f.signs, target-bias, noise)
	surprise := target - bias - s.model.Correction(&f.signs)
	s.sizes[min(e.size(), len(s.sizes))-1].Learn(surprise, 1/noise)
	if f.kind != nil {
		f.kind.Bias.Learn(surprise, 1/noise)
	}
	for i, weight := range s.scale.Neighbours(s.scale.Index(e.rating)) {
		s.bands[i].bias.Learn(surprise, weight/noise)
	}
	m.untrack(e)
}

// settleOutlived learns from the tickets that still wait although their forecast is due.
func (m *Matcher) settleOutlived(now time.Duration) {
	s := &m.eta
	s.nextDue = never
	renewed := false
	for i := len(s.open) - 1; i >= 0; i-- {
		e, due := s.open[i].entry, s.open[i].due-m.tick()/2
		if due > now {
			s.nextDue = min(s.nextDue, due)
			continue
		}
		m.settle(e, eta.Later)
		// One new forecast a tick teaches the model about tickets that have waited.
		if !renewed && len(s.open) < maxOpenForecasts/2 {
			renewed = true
			f := m.forecast(e, now)
			m.track(&f, now+m.remaining(e, f.wait, now))
		}
	}
}

// etaMatched is told of the tickets of one match or fill, which no longer wait.
func (m *Matcher) etaMatched(tickets []*entry, now time.Duration) {
	for _, e := range tickets {
		switch {
		case e.eta.open == 0:
		case now < m.eta.open[e.eta.open-1].due-m.tick()/2:
			m.settle(e, eta.Sooner)
		default:
			m.settle(e, eta.OnTime)
		}
	}
}

// etaLeft is told of a ticket that was taken out, which says nothing of how long it would have waited.
func (m *Matcher) etaLeft(e *entry) {
	if e.eta.open > 0 {
		m.untrack(e)
	}
}

// etaExpired is told of a ticket whose time ran out.
func (m *Matcher) etaExpired(e *entry) {
	if e.eta.open > 0 {
		m.settle(e, eta.Later)
	}
}

// etaRulesChanged ends SetRules, which may have dropped tickets and changed parties' ratings.
func (m *Matcher) etaRulesChanged(time.Duration) {
	m.abandonForecasts()
	m.eta.model.Doubt()
	m.eta.mix.keepFor(m.rules)
	// The next tick tells whether the queue is still paused.
	m.eta.paused = false
}

func (m *Matcher) abandonForecasts() {
	for i := range m.eta.open {
		m.eta.open[i].entry.eta.open = 0
	}
	m.eta.open = emptied(m.eta.open)
}
