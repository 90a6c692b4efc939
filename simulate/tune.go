package simulate

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"runtime"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/muster/muster/matcher"
	"github.com/muster/muster/service/config"
)

const (
	// A shape's search stops within aimedMiss of the wanted wait; a curve counts within allowedMiss.
	aimedMiss, allowedMiss = 0.015, 0.05
	maxTrialsPerShape      = 10
	usualTrialsPerShape    = 4
	// timeoutMargin keeps a curve from winning by letting the players who are hard to match time out.
	timeoutMargin = 0.001
	// No curve is recommended where more than this share time out, even if no curve would do better.
	mostTimedOut = 0.1
)

// tradeOffWidths scale the chosen curve, to show what a longer or shorter wait would buy.
var tradeOffWidths = []float64{16, 4, 2, 1.0 / 2, 1.0 / 4}

// Goal is a wanted wait.
type Goal struct {
	Wait time.Duration
	// P95 applies Wait to the 95th percentile instead of the mean.
	P95 bool
}

func (g Goal) measure() measure {
	if g.P95 {
		return p95WaitMeasure
	}
	return meanWaitMeasure
}

func (g Goal) String() string {
	if g.P95 {
		return "a p95 wait of " + formatDuration(g.Wait)
	}
	return "a mean wait of " + formatDuration(g.Wait)
}

// Search says what to tune.
type Search struct {
	// Load is called for each trial. Trials run side by side, and cannot share a script.
	Load   func() (*config.Config, error)
	Queue  string
	Source Source
	Goal   Goal
	// Progress, if set, is told now and then about what share of the search is done.
	Progress func(done float64)
}

// Trial is a rating_gap and what it gave.
type Trial struct {
	RatingGap matcher.Curve
	Figures
}

// Tuning is the result of a search.
type Tuning struct {
	Goal Goal
	// RatingGap is the curve that meets the goal with the closest matches.
	RatingGap matcher.Curve
	// Current is the config as it stands; Tuned is the same with RatingGap and without a target_wait.
	Current, Tuned *Report
	// Target is the config with the goal as its target_wait, if the goal is a mean. Its rating_gap is only Tuned's last limit.
	Target *Report
	// TradeOff holds RatingGap and some wider and narrower curves of its shape, shortest wait first.
	TradeOff []Trial
}

// Tune searches for the queue's rating_gap, and keeps its other rules. It fails if no curve comes within
// 5% of the wanted wait, or if all that do leave players to expire or be forced whom a wider one would match.
func Tune(ctx context.Context, search Search) (*Tuning, error) {
	t := &tuner{Search: search}
	if err := t.survey(ctx); err != nil {
		return nil, err
	}
	best, err := t.search(ctx)
	if err != nil {
		return nil, err
	}
	tradeOff, err := inParallel(ctx, tradeOffWidths, func(ctx context.Context, factor float64) (Trial, error) {
		tried, err := t.try(ctx, best.shape, best.width*factor)
		if err != nil {
			return Trial{}, err
		}
		return tried.trial(), nil
	})
	if err != nil {
		return nil, err
	}
	tradeOff = slices.DeleteFunc(append(tradeOff, best.trial()), func(trial Trial) bool { return trial.Matched == 0 })
	wait := t.Goal.measure().value
	slices.SortStableFunc(tradeOff, func(a, b Trial) int { return cmp.Compare(wait(a.Figures), wait(b.Figures)) })
	t.current.Name, best.report.Name = "current", "tuned"
	tuning := &Tuning{Goal: t.Goal, RatingGap: best.report.rules.RatingGap, Current: t.current, Tuned: best.report, TradeOff: tradeOff}
	if t.Goal.P95 {
		return tuning, nil
	}
	tuning.Target, err = t.run(ctx, matcher.Curve{{Limit: lastPoint(tuning.RatingGap).Limit}}, t.Goal.Wait)
	if err != nil {
		return nil, err
	}
	tuning.Target.Name = "target_wait"
	return tuning, nil
}

// search keeps the config's own last limit, unless that is what loses players.
func (t *tuner) search(ctx context.Context) (candidate, error) {
	shapes := shapesFor(t.Goal, t.current.rules)
	t.expectedTrials = len(shapes)*usualTrialsPerShape + len(tradeOffWidths)
	fits, err := t.fitAll(ctx, shapes)
	if err != nil {
		return candidate{}, err
	}
	best, err := t.choose(fits)
	if err == nil || shapes[0].ceiling >= t.span {
		return best, err
	}
	const roundedUp = 1.05
	for i := range shapes {
		shapes[i].ceiling = significant(roundedUp*t.span, 2)
		shapes[i].end = max(shapes[i].end, roundWait(latestEnd*t.current.rules.MaxWait.Seconds()))
	}
	t.expectedTrials += len(shapes) * usualTrialsPerShape
	fits, err = t.fitAll(ctx, shapes)
	if err != nil {
		return candidate{}, err
	}
	return t.choose(fits)
}

type tuner struct {
	Search
	current *Report
	// span is the traffic's highest rating minus its lowest.
	span float64
	// unavoidable is the share of players who time out even with no limit on ratings.
	unavoidable float64

	progress               sync.Mutex
	trials, expectedTrials int
}

// candidate is a shape at one width, tried.
type candidate struct {
	shape  shape
	width  float64
	report *Report
	// ratio is the wait that it gave over the wanted one.
	ratio float64
}

func (c candidate) miss() float64 { return math.Abs(c.ratio - 1) }

// cost is nearly constant along a shape, which lets candidates that miss by a little be compared.
func (c candidate) cost() float64 { return c.report.Overall.Deviation * c.ratio }

func (c candidate) timedOut() float64 { return c.report.Overall.timedOut() }

func (c candidate) trial() Trial { return Trial{c.report.rules.RatingGap, c.report.Overall} }

// survey runs the config as it stands, and checks that there is something to tune.
func (t *tuner) survey(ctx context.Context) error {
	cfg, err := t.Load()
	if err != nil {
		return err
	}
	if queue, ok := cfg.Queues[t.Queue]; ok && (t.Goal.Wait <= 0 || t.Goal.Wait >= queue.Rules.MaxWait) {
		return fmt.Errorf("the wanted wait must be above 0 and below the queue's max_wait of %s", formatDuration(queue.Rules.MaxWait))
	}
	t.current, err = Run(ctx, Experiment{Config: cfg, Queue: t.Queue, Source: t.Source})
	if err != nil {
		return err
	}
	if refused := t.current.RefusedJoins; t.current.Overall.Refused == 1 {
		return fmt.Errorf("the queue refuses every join: %s", plain(refused.First))
	}
	lowest, highest := math.Inf(1), math.Inf(-1)
	for _, v := range t.current.results {
		lowest, highest = min(lowest, v.rating), max(highest, v.rating)
	}
	t.span = highest - lowest
	if !(t.span > 0) {
		return errors.New("the traffic has no two ratings that differ, so rating_gap has no effect on it")
	}
	open, err := t.run(ctx, matcher.Curve{{Limit: math.Inf(1)}}, 0)
	if err != nil {
		return err
	}
	t.unavoidable = open.Overall.timedOut()
	if t.unavoidable > mostTimedOut {
		return fmt.Errorf("even with no limit on ratings, %s: the traffic is too thin for max_wait, or another rule holds them; muster simulate shows what they wait on", describeTimeouts(open.Overall))
	}
	return nil
}

func describeTimeouts(f Figures) string {
	if f.Forced > f.Expired {
		return formatShare(f.Forced) + " of the players are forced into a match"
	}
	return formatShare(f.Expired) + " of the players expire"
}

// run tries the config with another rating_gap and target_wait.
func (t *tuner) run(ctx context.Context, ratingGap matcher.Curve, targetWait time.Duration) (*Report, error) {
	loaded, err := t.Load()
	if err != nil {
		return nil, err
	}
	queue, cfg := loaded.Queues[t.Queue], *loaded
	queue.Rules.RatingGap, queue.Rules.TargetWait = ratingGap, targetWait
	cfg.Queues = maps.Clone(cfg.Queues)
	cfg.Queues[t.Queue] = queue
	return Run(ctx, Experiment{Config: &cfg, Queue: t.Queue, Source: t.Source})
}

func (t *tuner) try(ctx context.Context, s shape, width float64) (candidate, error) {
	report, err := t.run(ctx, s.curve(width), 0)
	if err != nil {
		return candidate{}, err
	}
	if t.Progress != nil {
		t.progress.Lock()
		defer t.progress.Unlock()
		t.trials++
		t.Progress(float64(t.trials) / float64(max(t.expectedTrials, t.trials+len(tradeOffWidths))))
	}
	return candidate{s, width, report, t.ratio(report)}, nil
}

func (t *tuner) ratio(r *Report) float64 {
	if r.Overall.Matched == 0 {
		return r.rules.MaxWait.Seconds() / t.Goal.Wait.Seconds()
	}
	return t.Goal.measure().value(r.Overall) / t.Goal.Wait.Seconds()
}

// choose takes the closest matches among the candidates that meet the goal and lose no more players than they must.
func (t *tuner) choose(fits []candidate) (candidate, error) {
	fits = slices.DeleteFunc(fits, func(c candidate) bool { return c.report.Overall.Matched == 0 })
	if len(fits) == 0 {
		return candidate{}, errors.New("no rating_gap matches anybody: the traffic is too thin, or the queue's other rules forbid it")
	}
	nearest := slices.MinFunc(fits, func(a, b candidate) int { return cmp.Compare(a.miss(), b.miss()) })
	fits = slices.DeleteFunc(fits, func(c candidate) bool { return c.miss() > allowedMiss })
	if len(fits) == 0 {
		cause := "players arrive too slowly for a shorter one, or the queue's other rules hold them"
		if nearest.ratio < 1 {
			cause = "the closest matches form sooner than that"
		}
		return candidate{}, fmt.Errorf("no rating_gap gives %s: the nearest gives %s, as %s", t.Goal, t.Goal.measure().show(nearest.report.Overall), cause)
	}
	safest := slices.MinFunc(fits, func(a, b candidate) int { return cmp.Compare(a.timedOut(), b.timedOut()) })
	if safest.timedOut() > t.unavoidable+notableLoss {
		return candidate{}, fmt.Errorf("no rating_gap gives %s without a loss: at best %s; ask for a shorter wait, or raise max_wait", t.Goal, describeTimeouts(safest.report.Overall))
	}
	fits = slices.DeleteFunc(fits, func(c candidate) bool { return c.timedOut() > safest.timedOut()+timeoutMargin })
	return slices.MinFunc(fits, func(a, b candidate) int { return cmp.Compare(a.cost(), b.cost()) }), nil
}

func inParallel[In, Out any](ctx context.Context, inputs []In, work func(context.Context, In) (Out, error)) ([]Out, error) {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(runtime.GOMAXPROCS(0))
	outputs := make([]Out, len(inputs))
	for i, input := range inputs {
		group.Go(func() (err error) {
			outputs[i], err = work(ctx, input)
			return err
		})
	}
	return outputs, group.Wait()
}
