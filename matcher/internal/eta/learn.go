package eta

import (
	"math"
	"time"

	"github.com/muster/muster/matcher/internal/model"
)

// The two figures of a forecast.
const (
	median = iota
	high
	quantiles
)

// A forecast is judged only by whether the ticket was matched in time. Moving it up by much if not,
// and down by little if so, leads to a high quantile; equal moves lead to the median, which has
// the least absolute error. Neither needs a ticket to finish waiting.
var (
	// heldShare is the part of the tickets that each figure should hold for. Those who are
	// told the next tick are nearly always right, and bring the high one up to nine in ten.
	heldShare = [quantiles]float64{median: 0.5, high: 0.88}
	// verdictStep is the distance, as a logarithm, between the two verdicts.
	verdictStep = [quantiles]float64{median: 1.4, high: 2.8}
)

const (
	// heldElsewhere takes the place of the high share for a ticket that is told the least of its queues' figures.
	heldElsewhere = 0.94
	// mostLessons bounds the forecasts that are followed up at a time, and mostKinds the kinds of ticket that are told apart.
	mostLessons, mostKinds = 1024, 4096
)

// learner follows forecasts up.
type learner struct {
	models  [quantiles]Model
	lessons []lesson
	// index finds a ticket's lesson. None is due before nextDue.
	index   map[*model.Entry]int
	nextDue time.Duration
}

// lesson is a forecast that awaits its verdicts.
type lesson struct {
	entry       *model.Entry
	signs       Signs
	corrections [quantiles]float64
	// due holds the time for which each figure was given, or Never once it has been judged.
	due [quantiles]time.Duration
}

// kind is what is known of tickets that the rules treat alike.
type kind struct {
	bias [quantiles]Bias
	// usual compares their forecasts with those of their bands.
	usual Mean
}

func (s *Estimator) kindOf(e *model.Entry) *kind {
	k := s.kinds[e.Kind()]
	if k == nil {
		if s.kinds == nil || len(s.kinds) >= mostKinds {
			s.kinds = map[uint64]*kind{}
		}
		k = &kind{}
		s.kinds[e.Kind()] = k
	}
	return k
}

// bias is the correction for a ticket's kind and band.
func (s *Estimator) bias(e *model.Entry, q int) (sum float64) {
	if k := s.kinds[e.Kind()]; k != nil {
		sum += k.bias[q].Value
	}
	if len(s.bands) > 0 {
		sum += s.bandOf(e.Rating).bias[q].Value
	}
	return sum
}

// open follows a forecast up, if there is room.
func (l *learner) open(e *model.Entry, f *forecast, now, tick time.Duration) {
	if len(l.lessons) == mostLessons || e.InForecasts {
		return
	}
	if l.index == nil {
		l.index = map[*model.Entry]int{}
	}
	l.index[e], e.InForecasts = len(l.lessons), true
	l.lessons = append(l.lessons, lesson{e, f.signs, f.corrections, [quantiles]time.Duration{now + f.ETA, now + f.High}})
	l.nextDue = min(l.nextDue, now+f.ETA-tick/2)
}

func (l *learner) close(e *model.Entry) {
	i, last := l.index[e], len(l.lessons)-1
	l.lessons[i] = l.lessons[last]
	l.index[l.lessons[i].entry] = i
	l.lessons[last].entry, l.lessons, e.InForecasts = nil, l.lessons[:last], false
	delete(l.index, e)
}

func (l *learner) abandon() {
	for len(l.lessons) > 0 {
		l.close(l.lessons[0].entry)
	}
}

func (l *learner) doubt() {
	for q := range l.models {
		l.models[q].Doubt()
	}
}

// learn takes one verdict. late is 1 if the ticket outlived the figure, and 0 if it did not.
func (s *Estimator) learn(lesson *lesson, q int, late float64) {
	e, m, held := lesson.entry, &s.learner.models[q], heldShare[q]
	if q == high && e.Elsewhere {
		held = heldElsewhere
	}
	// The tickets of one match share their luck, so each says less than it seems to.
	noise := math.Sqrt(float64(s.judge.Seats))
	target := lesson.corrections[q] + (late-(1-held))*verdictStep[q] - s.bias(e, q)
	m.Learn(&lesson.signs, target, noise)
	surprise := target - m.Correction(&lesson.signs)
	s.kindOf(e).bias[q].Learn(surprise, 1/noise)
	for i, weight := range s.scale.Neighbours(s.scale.Index(e.Rating)) {
		s.bands[i].bias[q].Learn(surprise, weight/noise)
	}
	lesson.due[q] = model.Never
}

// learnFromOutlived learns from the tickets that still wait although a figure of theirs is due.
func (s *Estimator) learnFromOutlived(now time.Duration) {
	l := &s.learner
	if now < l.nextDue {
		return
	}
	l.nextDue = model.Never
	for i := len(l.lessons) - 1; i >= 0; i-- {
		lesson := &l.lessons[i]
		for q, due := range lesson.due {
			if due-s.tick()/2 <= now {
				s.learn(lesson, q, 1)
			}
			l.nextDue = min(l.nextDue, lesson.due[q]-s.tick()/2)
		}
		if lesson.due[high] == model.Never {
			s.outlived = lesson.entry
			l.close(lesson.entry)
		}
	}
}

// Outlived returns a ticket that has lately outlived its forecast and still waits, or nil.
// Tracking it again teaches the model about tickets that have waited.
func (s *Estimator) Outlived() *model.Entry {
	e := s.outlived
	s.outlived = nil
	if e == nil || e.Gone {
		return nil
	}
	return e
}

// Matched is told of a ticket that has a match, here or in another queue.
func (s *Estimator) Matched(e *model.Entry, now time.Duration) {
	if !e.InForecasts {
		return
	}
	lesson := &s.learner.lessons[s.learner.index[e]]
	for q, due := range lesson.due {
		switch {
		case due == model.Never:
		case q == median && now >= due-s.tick()/2:
			s.learn(lesson, q, heldShare[median]) // on time
		default:
			s.learn(lesson, q, 0)
		}
	}
	s.learner.close(e)
}

// Expired is told of a ticket whose time ran out. It would have waited longer than any figure.
func (s *Estimator) Expired(e *model.Entry) {
	if !e.InForecasts {
		return
	}
	if lesson := &s.learner.lessons[s.learner.index[e]]; lesson.due[median] != model.Never {
		s.learn(lesson, median, 1)
	}
	s.learner.close(e)
}

// Left is told of a ticket that was taken out, which says nothing of how long it would have waited.
func (s *Estimator) Left(e *model.Entry) {
	if e.InForecasts {
		s.learner.close(e)
	}
}
