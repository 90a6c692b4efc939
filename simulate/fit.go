package simulate

import (
	"context"
	"math"
	"slices"
)

// fit is the search for the width at which a shape gives the wanted wait, or comes nearest. The wait falls about
// as a power of the width, so it follows secants between logarithms, and halves the bracket where one leads outside.
type fit struct {
	shape   shape
	nearest candidate
	trials  int
	// at is the next width to try, between low and high. All are logarithms, as is excess of a candidate's ratio.
	at, low, high      float64
	lastAt, lastExcess float64
}

func (t *tuner) newFit(s shape) *fit {
	const (
		narrowest, widest = 1e-6, 100 // spans
		deviationsInGap   = 4
	)
	low, high := math.Log(t.span*narrowest), math.Log(t.span*widest)
	guess := deviationsInGap * t.current.Overall.Deviation * t.ratio(t.current)
	return &fit{shape: s, at: max(low+1, min(high-1, math.Log(guess))), low: low, high: high}
}

// fitAll gives each shape one trial a round, so that those which fall behind can be dropped whatever the order of the trials.
func (t *tuner) fitAll(ctx context.Context, shapes []shape) ([]candidate, error) {
	var fits []*fit
	for _, s := range shapes {
		fits = append(fits, t.newFit(s))
	}
	nearest := make([]candidate, len(fits))
	for open := slices.Clone(fits); len(open) > 0; {
		tried, err := inParallel(ctx, open, func(ctx context.Context, f *fit) (candidate, error) { return t.try(ctx, f.shape, math.Exp(f.at)) })
		if err != nil {
			return nil, err
		}
		for i, f := range open {
			f.learn(tried[i])
		}
		for i, f := range fits {
			nearest[i] = f.nearest
		}
		open = slices.DeleteFunc(open, func(f *fit) bool { return f.done() || slices.ContainsFunc(nearest, f.nearest.cannotBeat) })
	}
	return nearest, nil
}

func (f *fit) learn(tried candidate) {
	const usualSlope, flattest = -0.6, -0.05
	excess, slope := math.Log(tried.ratio), usualSlope
	if f.trials == 0 || tried.miss() < f.nearest.miss() {
		f.nearest = tried
	}
	if excess > 0 {
		f.low = f.at
	} else {
		f.high = f.at
	}
	f.trials++
	if f.trials > 1 {
		slope = min(flattest, (excess-f.lastExcess)/(f.at-f.lastAt))
	}
	f.lastAt, f.lastExcess = f.at, excess
	f.at -= excess / slope
	if !(f.at > f.low && f.at < f.high) {
		f.at = (f.low + f.high) / 2
	}
}

// done takes a shape that is slow to close in to have levelled off, so that more trials gain nothing.
func (f *fit) done() bool {
	miss := f.nearest.miss()
	return miss <= aimedMiss || f.trials >= usualTrialsPerShape && miss <= allowedMiss || f.trials == maxTrialsPerShape
}

// cannotBeat reports that a curve which is still too wide costs clearly more than a rival that meets the goal.
// To narrow it would only raise its cost and its timeouts.
func (c candidate) cannotBeat(rival candidate) bool {
	const clearly = 1.1
	return c.ratio < 1 && rival.miss() <= allowedMiss && c.cost() > clearly*rival.cost() &&
		rival.timedOut() <= c.timedOut()+timeoutMargin
}
