package eta

import (
	"math"
	"time"

	"github.com/muster/muster/matcher/internal/model"
	"github.com/muster/muster/matcher/internal/pool"
	"github.com/muster/muster/matcher/internal/rule"
	"github.com/muster/muster/matcher/internal/traffic"
)

// Forecast is how long a ticket can expect to wait.
type Forecast struct {
	// ETA is a median. Nine in ten wait no longer than High. Neither reaches past the ticket's deadline.
	ETA, High time.Duration
}

// Prospect is the time until those who wait could make a match with a ticket. Each may be [model.Never].
type Prospect struct {
	// LegalIn is when the rules admit one, DueIn when it would be formed, and ForcedIn when a deadline would force one.
	LegalIn, DueIn, ForcedIn time.Duration
	// Short says that too few of some kind of player are in range.
	Short bool
}

// Estimator is what a queue remembers in order to forecast waits.
type Estimator struct {
	judge   *rule.Judge
	policy  *rule.Policy
	pool    *pool.Pool
	traffic *traffic.Traffic

	survey  survey
	learner learner
	scale   Scale
	// bands follows scale.
	bands []band
	kinds map[uint64]*kind
	// outlived is the ticket that [Estimator.Outlived] returns.
	outlived *model.Entry

	lastTick time.Duration
	paused   bool
	// joins counts those since the last tick.
	joins int
}

// SetRules starts the estimator, or goes on under other rules. What it has learned carries over, in doubt.
func (s *Estimator) SetRules(judge *rule.Judge, policy *rule.Policy, p *pool.Pool, t *traffic.Traffic) {
	s.judge, s.policy, s.pool, s.traffic = judge, policy, p, t
	s.survey.layGrid(s.tick(), judge.Config.MaxWait)
	s.learner.abandon()
	s.learner.doubt()
	// The next tick tells whether the queue is still paused.
	s.paused = false
}

// Ticked is told of the end of every tick, a paused queue's too.
func (s *Estimator) Ticked(now time.Duration, paused bool) {
	s.lastTick, s.paused, s.joins = now, paused, 0
	if paused {
		s.learner.abandon()
	} else {
		s.learnFromOutlived(now)
	}
}

// Paused reports whether the last tick formed no match by order.
func (s *Estimator) Paused() bool { return s.paused }

// Hopeless is the forecast of a ticket that will wait until its deadline.
func (s *Estimator) Hopeless(e *model.Entry, now time.Duration) Forecast {
	left := s.timeLeft(e, now)
	return Forecast{left, left}
}

// Forecast returns a ticket's remaining wait. Asking changes nothing.
func (s *Estimator) Forecast(e *model.Entry, p Prospect, now time.Duration) Forecast {
	f := s.forecast(e, p, now)
	return f.Forecast
}

// Track is Forecast for one that waits. The estimator learns from what becomes of it.
func (s *Estimator) Track(e *model.Entry, p Prospect, now time.Duration) Forecast {
	f := s.forecast(e, p, now)
	if f.instructive {
		s.learner.open(e, &f, now, s.tick())
	}
	if e.Place.Since == now && len(s.bands) > 0 {
		s.noteInBand(e, &f, now)
	}
	return f.Forecast
}

// forecast is a [Forecast] with what it was based on.
type forecast struct {
	Forecast
	signs Signs
	// corrections were added to the logarithms of the rough wait and of the median.
	corrections [quantiles]float64
	// instructive is false when the wait did not come from the model, which then has nothing to learn.
	instructive bool
}

func (s *Estimator) forecast(e *model.Entry, p Prospect, now time.Duration) (f forecast) {
	if p.DueIn == 0 {
		f.Forecast = s.rounded(e, 0, 0, now)
		return f
	}
	o := s.outlook(e, now)
	due, most := seconds(p.DueIn), seconds(p.ForcedIn)
	if math.IsInf(o.arrivals, 1) { // nothing says that anybody will come
		f.Forecast = s.rounded(e, min(due, most), min(due, most), now)
		return f
	}
	tick, rough := s.tick().Seconds(), min(due, o.rough())
	f.signs = o.signs(e, p, rough, tick)
	for q := range f.corrections {
		f.corrections[q] = s.learner.models[q].Correction(&f.signs) + s.bias(e, q)
	}
	learned := (rough+tick)*math.Exp(f.corrections[median]) - tick/2
	wait := min(max(learned, min(seconds(p.LegalIn), o.least)), most)
	high := min((wait+tick)*usualHigh*math.Exp(f.corrections[high]), most)
	f.Forecast, f.instructive = s.rounded(e, wait, high, now), len(s.bands) > 0 && rough < 2*s.judge.Config.MaxWait.Seconds()
	if wait != learned { // a lesson must start from the forecast that was given
		f.corrections[median] = math.Log((wait + tick/2) / (rough + tick))
	}
	return f
}

// usualHigh is the high figure over the median before anything is learned.
const usualHigh = 2.5

func (s *Estimator) rounded(e *model.Entry, wait, high float64, now time.Duration) Forecast {
	left := s.timeLeft(e, now)
	return Forecast{s.atTick(wait, left, now), s.atTick(max(wait, high), left, now)}
}

// atTick turns a wait in seconds into the time until the nearest tick, or else the time that is left.
func (s *Estimator) atTick(wait float64, left, now time.Duration) time.Duration {
	if !(wait < left.Seconds()) {
		return left
	}
	// A join at the very time of a tick that is still to come is in time for it.
	tick := s.tick()
	next := tick - (now-s.lastTick+tick-1)%tick - 1
	if now == s.lastTick {
		next = tick
	}
	further := max(0, math.Round((wait-next.Seconds())/tick.Seconds()))
	return min(left, max(time.Millisecond, next+time.Duration(further)*tick))
}

func (s *Estimator) timeLeft(e *model.Entry, now time.Duration) time.Duration {
	return max(0, e.Place.Since+s.judge.Config.MaxWait-now)
}

// tick is the time between ticks, also where the rules do not say.
func (s *Estimator) tick() time.Duration { return max(s.judge.Config.Tick, time.Millisecond) }

func seconds(d time.Duration) float64 {
	if d >= model.Never/2 {
		return math.Inf(1)
	}
	return d.Seconds()
}

func fromSeconds(seconds float64) time.Duration { return time.Duration(seconds * float64(time.Second)) }
