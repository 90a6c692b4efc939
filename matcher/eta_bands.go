package matcher

import (
	"math"
	"time"

	"github.com/muster/muster/matcher/internal/eta"
)

// Band is the expected wait of a solo player in a range of ratings, which holds From but not To.
type Band struct {
	From, To float64
	ETA      time.Duration
	// Waiting counts tickets.
	Waiting int
}

// band is what the estimator keeps for a range of ratings.
type band struct {
	bias eta.Bias
	// usual is the mean of recent joins' forecasts, each as a part of its
	// plain wait. As a part, it stays true when the traffic changes.
	usual eta.Mean
	// wait is the usual wait at the last join that got a forecast. It may be reused before waitUntil.
	wait, waitUntil time.Duration
}

func (m *Matcher) noteInBand(f *forecast, now time.Duration) {
	b, wait := &m.eta.bands[m.eta.scale.Index(f.entry.rating)], m.plausible(f.wait)
	b.wait, b.waitUntil = wait, now+time.Second
	if f.instructive {
		b.usual.Add(wait.Seconds() / f.plain)
		b.wait = m.plausible(f.plain * b.usual.Value())
	}
	if f.kind != nil {
		f.kind.Usual.Add(wait.Seconds() / b.wait.Seconds())
	}
}

// bandForecast is half the forecast for a probe in the band, which sees who waits
// now, and half what is usual there, which keeps it from swinging with each match.
func (m *Matcher) bandForecast(probe *entry, now time.Duration) time.Duration {
	f := m.forecast(probe, now)
	if f.instructive {
		if b := &m.eta.bands[m.eta.scale.Index(probe.rating)]; b.usual.Known() {
			return m.plausible(max(f.least, math.Sqrt(m.plausible(f.wait).Seconds()*f.plain*b.usual.Value())))
		}
	}
	return m.plausible(f.wait)
}

// refit keeps the bands in step with the ratings that arrive. New bands inherit from the old.
func (m *Matcher) refit(now time.Duration) {
	s := &m.eta
	if !s.traffic.Resort(now) {
		return
	}
	scale := s.scale.Fit(s.traffic.Ratings())
	if scale == s.scale {
		return
	}
	bands := make([]band, scale.Len())
	if len(s.bands) > 0 {
		for i := range bands {
			old := &s.bands[s.scale.Index(scale.Middle(i))]
			bands[i] = band{bias: old.bias, usual: old.usual}
		}
	}
	s.scale, s.bands = scale, bands
}

// Bands returns the expected wait by rating, lowest first, with no gap between
// bands and every waiting ticket in one. It is empty until a ticket has joined.
func (m *Matcher) Bands(now time.Duration) []Band {
	scale, l := m.eta.scale, &m.everyone
	if scale.Len() == 0 && m.Len() > 0 {
		// Only tickets from before a restart wait.
		scale = scale.Fit([]float64{l.at(position{}).rating, l.tops[len(l.tops)-1]})
	}
	if scale.Len() == 0 {
		return nil
	}
	bands, logs := make([]Band, scale.Len()), make([]float64, scale.Len())
	probe := m.probe(&Ticket{Players: []Player{{}}}, now)
	idle := m.Len() == 0 && m.eta.traffic.Silence(now) >= m.rules.MaxWait
	for i := range bands {
		wait := m.rules.MaxWait
		if !idle {
			probe.rating = scale.Middle(i)
			wait = m.bandForecast(probe, now)
		}
		logs[i] = math.Log(wait.Seconds())
	}
	for i := range bands {
		smoothed := 0.0
		for neighbour, weight := range scale.Neighbours(i) {
			smoothed += weight * logs[neighbour]
		}
		bands[i] = Band{From: scale.Bound(i), To: scale.Bound(i + 1), ETA: m.roundWait(math.Exp(smoothed))}
	}
	if m.Len() > 0 {
		bands[0].From, bands[len(bands)-1].To = scale.Cover(l.at(position{}).rating, l.tops[len(l.tops)-1])
		m.countWaiting(bands)
	}
	return bands
}

// roundWait keeps two digits, so that a band does not change with every join.
func (m *Matcher) roundWait(seconds float64) time.Duration {
	wait, unit := fromSeconds(seconds), time.Millisecond
	for wait/unit >= 100 {
		unit *= 10
	}
	if m.rules.MaxWait-wait < unit {
		return m.rules.MaxWait
	}
	return wait.Round(unit)
}

func (m *Matcher) countWaiting(bands []Band) {
	var from position
	for i := range bands {
		to := m.everyone.seek(bands[i].To)
		bands[i].Waiting = to.index - from.index
		for _, block := range m.everyone.blocks[from.block:to.block] {
			bands[i].Waiting += len(block)
		}
		from = to
	}
}
