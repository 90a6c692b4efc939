package main

import (
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/alecthomas/kong"

	"github.com/muster/muster/service/config"
	"github.com/muster/muster/simulate"
)

// recipeTrial is how to try one recipe, and what its report must show.
type recipeTrial struct {
	flags string
	holds func(*simulate.Report) bool
}

func row(rows []simulate.Row, label string) simulate.Figures {
	for _, row := range rows {
		if row.Label == label {
			return row.Figures
		}
	}
	return simulate.Figures{}
}

func waitsLonger(rows []simulate.Row, slow, quick string) bool {
	return row(rows, quick).Matched > 0 && row(rows, slow).WaitMean > row(rows, quick).WaitMean
}

var recipeTrials = map[string]recipeTrial{
	"skirmish": {"--rate 0.15 --duration 40m --attribute platform=pc,console --attribute maps=dunes,metro --require-same platform=0.3", func(r *simulate.Report) bool {
		return r.ShortMatches > 0 && r.ForcedMatches == 0 && waitsLonger(r.ByTerms, "requires platform", "none")
	}},
	"ranked": {"--rate 0.5 --duration 5m --roles mid=6,top=3,bot=3,jungle=2,support=0.5 --role-choices 1", func(r *simulate.Report) bool {
		return r.WaitedOn["role"] > 0.3 && r.Overall.FirstChoice < 1 && waitsLonger(r.ByRole, "mid", "support")
	}},
	"trios": {"--rate 2 --duration 4m --parties 3,1,1 --no-fill 0.2 --attribute language=en:4,pt", func(r *simulate.Report) bool {
		return row(r.ByTerms, "no-fill").Matched == 1 && len(r.ByAttribute["language"]) == 2
	}},
	"horror": {"--rate 0.5 --duration 10m --parties 4,1 --attribute side=killer:1,survivor:2", func(r *simulate.Report) bool {
		return waitsLonger(r.ByAttribute["side"], "killer", "survivor")
	}},
	"chess": {"--rate 0.5 --duration 10m --attribute clock=3+2,5+0 --own-range 30", func(r *simulate.Report) bool {
		return waitsLonger(r.ByTerms, "requires rating", "none") && r.WaitedOn["requirement"] > 0
	}},
	"battleground": {"--rate 1 --duration 5m --parties 4,1,1,0,2", func(r *simulate.Report) bool {
		return len(r.ByAttribute["faction"]) == 2 && row(r.ByAttribute["class"], "healer").Matched > 0.5
	}},
	"singles": {"--rate 0.3 --duration 30m --also doubles", func(r *simulate.Report) bool {
		return r.Overall.MatchedElsewhere > 0 && r.Overall.Deviation > 0 && waitsLonger(r.ByTerms, "none", "several queues")
	}},
}

func TestSimulateTriesEveryRecipe(t *testing.T) {
	t.Parallel()
	page, err := os.ReadFile("../../docs/recipes.md")
	if err != nil {
		t.Fatal(err)
	}
	recipes := regexp.MustCompile("(?s)```yaml\r?\n(queues:\\s+(\\w+):.*?)```").FindAllSubmatch(page, -1)
	if len(recipes) != len(recipeTrials) {
		t.Errorf("%d recipes and %d trials", len(recipes), len(recipeTrials))
	}
	for _, recipe := range recipes {
		queue := string(recipe[2])
		t.Run(queue, func(t *testing.T) {
			cfg, err := config.Parse(recipe[1])
			if err != nil {
				t.Fatal(err)
			}
			const players = " --rating-mean 1500 --rating-deviation 150 -q "
			if r := simulateFlags(t, cfg, "--rate 2 --duration 1m"+players+queue); r.RefusedJoins.Count > 0 || r.Overall.Matched < 0.8 {
				t.Errorf("with made-up attributes: %s", textOf(r))
			}
			trial := recipeTrials[queue]
			if r := simulateFlags(t, cfg, trial.flags+players+queue); r.RefusedJoins.Count > 0 || r.Overall.Matched < 0.7 || !trial.holds(r) {
				t.Errorf("with %s: %s", trial.flags, textOf(r))
			}
		})
	}
}

func simulateFlags(t *testing.T, cfg *config.Config, args string) *simulate.Report {
	t.Helper()
	var flags trafficFlags
	if _, err := kong.Must(&flags).Parse(strings.Fields(args)); err != nil {
		t.Fatal(err)
	}
	queue, source, err := flags.source(false, cfg)
	if err != nil {
		t.Fatal(err)
	}
	report, err := simulate.Run(t.Context(), simulate.Experiment{Config: cfg, Queue: queue, Source: source})
	if err != nil {
		t.Fatal(err)
	}
	return report
}

func textOf(report *simulate.Report) string {
	var text strings.Builder
	_ = simulate.WriteText(&text, report) // a Builder cannot fail
	return text.String()
}
