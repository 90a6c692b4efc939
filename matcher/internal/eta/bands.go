package eta

import (
	"math"
	"time"

	"github.com/muster/muster/matcher/internal/model"
	"github.com/muster/muster/matcher/internal/pool"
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
	bias [quantiles]Bias
	// usual is the mean of recent joins' forecasts, each as a part of the band's plain
	// wait. As a part, it stays true when the traffic changes. high is their high figures over them.
	usual, high Mean
	// wait is the usual wait at the last join that got a forecast. It may be reused before waitUntil.
	wait, waitUntil time.Duration
}

// A forecast costs more than the rest of a join, so in a flood most joins take their band's instead.
const (
	// manyForecasts is how many joins between two ticks get their own, and
	// fewForecasts how many do where waits are too short for it to matter.
	manyForecasts, fewForecasts = 256, 16
	// forecastEvery keeps the bands current through the rest of the flood.
	forecastEvery = 2048
)

// Usual counts a join, and returns [Estimator.Guess] if that will do. It always will if there is no time for a forecast.
func (s *Estimator) Usual(e *model.Entry, noTime bool, now time.Duration) (f Forecast, ok bool) {
	s.joins++
	switch {
	case s.paused:
		return s.Hopeless(e, now), true
	case s.joins%forecastEvery == 0 || s.joins <= fewForecasts && !noTime:
		return f, false
	}
	if len(s.bands) == 0 {
		return s.Hopeless(e, now), noTime || s.joins > manyForecasts
	}
	b := s.bandOf(e.Rating)
	if noTime && now >= b.waitUntil { // once for all of this tick's joins
		b.wait, b.waitUntil = s.plausible(s.bandWait(e.Rating, now)), now+s.tick()
	}
	wait, current := s.usualWait(e, b, now)
	if noTime || current && (wait <= 2*s.tick() || s.joins > manyForecasts) {
		return s.guess(e, b, wait, now), true
	}
	return f, false
}

// Guess is a forecast that takes no search: the usual wait of a ticket's band and kind.
func (s *Estimator) Guess(e *model.Entry, now time.Duration) Forecast {
	if len(s.bands) == 0 {
		return s.Hopeless(e, now)
	}
	b := s.bandOf(e.Rating)
	wait, _ := s.usualWait(e, b, now)
	return s.guess(e, b, wait, now)
}

func (s *Estimator) bandOf(rating float64) *band { return &s.bands[s.scale.Index(rating)] }

// usualWait returns what tickets of a band and kind have lately been told, if any have.
func (s *Estimator) usualWait(e *model.Entry, b *band, now time.Duration) (wait time.Duration, current bool) {
	if e.Party == nil {
		return b.wait, now < b.waitUntil
	}
	k := s.kinds[e.Kind()]
	if k == nil || !k.usual.Known() {
		return b.wait, false
	}
	return s.plausible(b.wait.Seconds() * k.usual.Value()), now < b.waitUntil
}

func (s *Estimator) guess(e *model.Entry, b *band, wait, now time.Duration) Forecast {
	if now >= b.waitUntil {
		wait = s.plausible(s.bandWait(e.Rating, now))
	}
	// One who has outstayed the usual wait can expect about as long again.
	wait = max(wait, now-e.Place.Since-wait)
	high, left := time.Duration(float64(wait)*b.high.Value()), s.timeLeft(e, now)
	return Forecast{min(wait, left), min(high, left)}
}

func (s *Estimator) noteInBand(e *model.Entry, f *forecast, now time.Duration) {
	b, wait := s.bandOf(e.Rating), max(f.ETA, s.tick())
	b.wait, b.waitUntil = wait, now+time.Second
	b.high.Add(float64(max(f.High, wait)) / float64(wait))
	if plain := s.plainWait(e.Rating, now); !math.IsInf(plain, 1) {
		b.usual.Add(wait.Seconds() / plain)
		b.wait = s.plausible(plain * b.usual.Value())
	}
	if e.Party != nil {
		s.kindOf(e).usual.Add(float64(wait) / float64(b.wait))
	}
}

// plainWait is the seconds that a match at a rating would take if nobody were there yet and every arrival would do.
func (s *Estimator) plainWait(rating float64, now time.Duration) float64 {
	v := &s.survey
	if s.traffic.Arrivals() < evidence {
		return math.Inf(1)
	}
	v.newcomer = model.Entry{Rating: rating, Players: 1, Place: model.Place{Joined: now, Since: now}}
	v.newcomer.Price = s.policy.Price(&v.newcomer)
	v.asks, v.team, v.known = false, model.AnyTeam, 0
	s.judge.Start(now, false)
	s.listNeeds(&v.newcomer, now)
	s.countArrivals(&v.newcomer, now)
	wait, _ := s.timeToGather(&v.newcomer, 0, now)
	return wait + s.tick().Seconds()
}

// bandWait is the seconds that a ticket of a rating usually waits.
func (s *Estimator) bandWait(rating float64, now time.Duration) float64 {
	if s.paused || len(s.bands) == 0 {
		return math.Inf(1)
	}
	return max(s.plainWait(rating, now)*s.bandOf(rating).usual.Value(), s.silence(now).Seconds())
}

// silence is the time since the last arrival, if that is a drought, or else 0.
func (s *Estimator) silence(now time.Duration) time.Duration {
	if silence := s.traffic.Silence(now); silence > droughtAfter*s.traffic.UsualGap() {
		return silence
	}
	return 0
}

// plausible puts a wait in seconds between a tick and the longest wait.
func (s *Estimator) plausible(seconds float64) time.Duration {
	most := s.judge.Config.MaxWait
	if !(seconds < most.Seconds()) {
		return most
	}
	return min(max(fromSeconds(seconds), s.tick()), most)
}

// Refit keeps the bands in step with the ratings that arrive. New bands inherit from the old.
func (s *Estimator) Refit() {
	scale := s.scale.Fit(s.traffic.Ratings.Sorted())
	if scale == s.scale || s.traffic.Arrivals() == 0 {
		return
	}
	bands := make([]band, scale.Len())
	for i := 0; i < len(bands) && len(s.bands) > 0; i++ {
		bands[i] = s.bands[s.scale.Index(scale.Middle(i))]
		bands[i].waitUntil = -model.Never
	}
	s.scale, s.bands = scale, bands
}

// Bands returns the expected wait by rating, lowest first, with no gap between
// bands and every waiting ticket in one. It is empty until a ticket has joined.
func (s *Estimator) Bands(now time.Duration) []Band {
	scale, all := s.scale, &s.pool.All
	if scale.Len() == 0 && all.Players > 0 { // only tickets from before a restart wait
		low, high := all.Bounds()
		scale = scale.Fit([]float64{low, high})
	}
	if scale.Len() == 0 {
		return nil
	}
	bands, logs := make([]Band, scale.Len()), make([]float64, scale.Len())
	for i := range bands {
		wait := s.judge.Config.MaxWait
		if s.traffic.Silence(now) < wait {
			wait = s.plausible(s.bandWait(scale.Middle(i), now))
		}
		logs[i] = math.Log(wait.Seconds())
	}
	for i := range bands {
		smoothed := 0.0
		for neighbour, weight := range scale.Neighbours(i) {
			smoothed += weight * logs[neighbour]
		}
		bands[i] = Band{From: scale.Bound(i), To: scale.Bound(i + 1), ETA: s.twoDigits(math.Exp(smoothed))}
	}
	if all.Players > 0 {
		bands[0].From, bands[len(bands)-1].To = scale.Cover(all.Bounds())
		countWaiting(all, bands)
	}
	return bands
}

// twoDigits rounds a wait, so that a band does not change with every join.
func (s *Estimator) twoDigits(seconds float64) time.Duration {
	wait, unit, most := fromSeconds(seconds), time.Millisecond, s.judge.Config.MaxWait
	for wait/unit >= 100 {
		unit *= 10
	}
	if most-wait < unit {
		return most
	}
	return wait.Round(unit)
}

func countWaiting(all *pool.Index, bands []Band) {
	var from pool.Position
	for i := range bands {
		to := all.Seek(bands[i].To)
		bands[i].Waiting, from = all.Between(from, to), to
	}
}
