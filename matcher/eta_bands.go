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
	// latest is the last forecast at a join, and may be reused before latestUntil.
	latest, latestUntil time.Duration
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
			bands[i] = s.bands[s.scale.Index(scale.Middle(i))]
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
	probe := &entry{place: Place{Joined: now, Since: now}}
	for i := range bands {
		probe.rating = scale.Middle(i)
		logs[i] = math.Log(m.plausible(m.forecast(probe, now).wait).Seconds())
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
