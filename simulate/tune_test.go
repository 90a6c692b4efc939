package simulate

import (
	"math"
	"strings"
	"testing"
	"time"

	"github.com/muster/muster/service/config"
)

const roomsOfFour = "    teams: [4]\n    tick: 1s\n    max_wait: 120s\n"

func tune(t *testing.T, goal Goal, traffic Traffic) (*Tuning, error) {
	t.Helper()
	load := func() (*config.Config, error) {
		return config.Parse([]byte("queues:\n  q:\n    rating_gap: {0s: 60, 60s: 300}\n" + roomsOfFour))
	}
	return Tune(t.Context(), Search{Load: load, Queue: "q", Source: traffic, Goal: goal})
}

func thinTraffic(duration time.Duration) Traffic {
	traffic := lasting(duration, DefaultTraffic())
	traffic.Rate = 4
	return traffic
}

func TestATunedConfigMeetsItsGoalOnOtherTraffic(t *testing.T) {
	for _, goal := range []Goal{{Wait: 6 * time.Second}, {Wait: 20 * time.Second, P95: true}} {
		traffic := thinTraffic(10 * time.Minute)
		tuning, err := tune(t, goal, traffic)
		if err != nil {
			t.Fatal(err)
		}
		traffic.Seed++
		other := run(t, parse(t, tuning.Config()+roomsOfFour), "q", traffic).Overall
		if wait := goal.measure().value(other); math.Abs(wait/goal.Wait.Seconds()-1) > 0.1 || other.Deviation > tuning.Current.Overall.Deviation/2 {
			t.Errorf("%s: %sgives %+v", goal, tuning.Config(), other)
		}
		if quick, slow := tuning.TradeOff[0], tuning.TradeOff[len(tuning.TradeOff)-1]; quick.WaitMean >= slow.WaitMean || quick.Deviation <= slow.Deviation {
			t.Errorf("%s: no trade-off in %+v", goal, tuning.TradeOff)
		}

		var text, page strings.Builder
		if err := tuning.WriteText(&text); err != nil || !strings.HasSuffix(text.String(), tuning.Config()) {
			t.Errorf("error %v, text\n%s", err, &text)
		}
		if err := tuning.WriteHTML(&page); err != nil || !strings.Contains(page.String(), formatCurve(tuning.RatingGap)) {
			t.Errorf("the page lacks the curve; error %v", err)
		}
	}
}

func TestTuneSaysWhyAGoalCannotBeMet(t *testing.T) {
	traffic := thinTraffic(30 * time.Second)
	_, err := tune(t, Goal{Wait: 100 * time.Millisecond}, traffic)
	wantError(t, err, "players arrive too slowly")
	_, err = tune(t, Goal{Wait: 2 * time.Minute}, traffic)
	wantError(t, err, "below the queue's max_wait of 2m")
	traffic.Ratings = Normal{Mean: 1500}
	_, err = tune(t, Goal{Wait: time.Second}, traffic)
	wantError(t, err, "no two ratings that differ")
	traffic.Parties = []float64{0, 0, 0, 0, 1}
	_, err = tune(t, Goal{Wait: time.Second}, traffic)
	wantError(t, err, "refuses every join")
}

func TestEveryShapeIsALegalCurveAtEveryWidth(t *testing.T) {
	for _, gap := range []string{"100", "0", ".inf", "{0s: 20, 85s: 300}", "{0s: 20, 1h: .inf}"} {
		rules := parse(t, "queues: {q: {teams: [2], rating_gap: "+gap+"}}").Queues["q"].Rules
		for _, wait := range []time.Duration{time.Millisecond, 10 * time.Second, 179 * time.Second} {
			for _, s := range append(shapesFor(Goal{Wait: wait}, rules), shapesFor(Goal{Wait: wait, P95: true}, rules)...) {
				for width := 1e-4; width < 1e5; width *= 7 {
					curve := formatCurve(s.curve(width))
					if _, err := config.Parse([]byte("queues: {q: {teams: [2], rating_gap: " + curve + "}}")); err != nil {
						t.Fatalf("%s from %s: %v", curve, gap, err)
					}
				}
			}
		}
	}
}

func TestOnlyAShapeThatCannotWinIsDropped(t *testing.T) {
	tried := func(ratio, deviation, expired float64) candidate {
		return candidate{ratio: ratio, report: &Report{Overall: Figures{Deviation: deviation, Expired: expired}}}
	}
	for name, c := range map[string]struct {
		shape, rival candidate
		dropped      bool
	}{
		"costs clearly more":        {tried(0.8, 3, 0), tried(1, 2, 0), true},
		"costs about the same":      {tried(0.8, 2.6, 0), tried(1, 2, 0), false},
		"would be widened":          {tried(1.2, 3, 0), tried(1, 2, 0), false},
		"the rival misses the goal": {tried(0.8, 3, 0), tried(0.9, 2, 0), false},
		"the rival loses players":   {tried(0.8, 3, 0), tried(1, 2, 0.01), false},
	} {
		if got := c.shape.cannotBeat(c.rival); got != c.dropped {
			t.Errorf("%s: dropped is %v", name, got)
		}
	}
}

func tuneConfig(t *testing.T, rules string, goal Goal, traffic Traffic) (*Tuning, error) {
	t.Helper()
	load := func() (*config.Config, error) { return config.Parse([]byte("queues: {q: {tick: 1s, " + rules + "}}")) }
	return Tune(t.Context(), Search{Load: load, Queue: "q", Source: traffic, Goal: goal})
}

func TestTuneDoesNotBuyItsWaitWithTimeouts(t *testing.T) {
	t.Parallel()
	traffic := thinTraffic(time.Minute)
	for _, onTimeout := range []string{"on_timeout: cancel", "on_timeout: start, min_players: 2"} {
		tuning, err := tuneConfig(t, "teams: [4], rating_gap: 2, max_wait: 30s, "+onTimeout, Goal{Wait: 8 * time.Second}, traffic)
		if err != nil {
			t.Fatal(err)
		}
		if before, after := tuning.Current.Overall.timedOut(), tuning.Tuned.Overall.timedOut(); before < 0.3 || after > notableLoss {
			t.Errorf("%s: %v timed out before, and %v under %s", onTimeout, before, after, tuning.Config())
		}
	}
	traffic.Rate = 0.3
	_, err := tuneConfig(t, "teams: [25], rating_gap: 50, max_wait: 30s, on_timeout: start, min_players: 2", Goal{Wait: 15 * time.Second}, traffic)
	wantError(t, err, "even with no limit on ratings, 100% of the players are forced into a match")
}

func TestACurveThatLosesPlayersIsNeverChosen(t *testing.T) {
	tried := func(f Figures) candidate {
		f.Matched = 1 - f.Expired
		return candidate{ratio: 1, report: &Report{Overall: f}}
	}
	expiring, forcing, fair := tried(Figures{Deviation: 1, Expired: 0.41}), tried(Figures{Deviation: 2, Forced: 0.9}), tried(Figures{Deviation: 9})
	search := &tuner{Search: Search{Goal: Goal{Wait: time.Second}}}
	if best, err := search.choose([]candidate{expiring, forcing, fair}); err != nil || best != fair {
		t.Errorf("chose %+v, error %v", best.report, err)
	}
	_, err := search.choose([]candidate{expiring, forcing})
	wantError(t, err, "without a loss: at best 41% of the players expire")
}

func TestTuneTakesShapesAndSetsATargetWaitAside(t *testing.T) {
	t.Parallel()
	const rules = "teams: [{count: 2, size: 2, min_size: {1m: 1}}], target_wait: 2s"
	tuning, err := tuneConfig(t, rules, Goal{Wait: 8 * time.Second}, thinTraffic(3*time.Minute))
	if err != nil {
		t.Fatal(err)
	}
	now, tuned, target := tuning.Current.Overall.WaitMean, tuning.Tuned.Overall.WaitMean, tuning.Target.Overall.WaitMean
	if now > 4 || math.Abs(tuned-8) > 0.4 || math.Abs(target-8) > 3 || !strings.Contains(tuning.Config(), "take out target_wait") {
		t.Errorf("waits of %v now, %v with the target, and %v with\n%s", now, target, tuned, tuning.Config())
	}
}
