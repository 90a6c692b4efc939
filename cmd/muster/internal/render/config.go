package render

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/muster/muster/matcher"
	"github.com/muster/muster/service/config"
)

// Queues sums up a config in a line for each queue, so that its writer sees how it was understood.
func Queues(cfg *config.Config) string {
	var rows []string
	for _, name := range slices.Sorted(maps.Keys(cfg.Queues)) {
		rows = append(rows, "  "+name+"\t"+queueFacts(cfg.Queues[name]).String())
	}
	return Safe(table(rows))
}

func queueFacts(queue config.Queue) phrases {
	r := queue.Rules
	var teams []string
	for _, size := range r.Teams {
		teams = append(teams, fmt.Sprint(size))
	}
	for _, shape := range r.Shapes {
		teams = append(teams, describeShape(shape))
	}
	facts := phrases{strings.Join(teams, " vs ")}
	facts.add(len(r.Roles) > 0, "roles [%s]", words(r.Roles))
	facts.add(r.AutofillAfter > 0, "autofill after %s", r.AutofillAfter)
	facts.add(r.RatingFrom != "", "rating from %s", word(r.RatingFrom))
	facts.add(len(r.Shared)+len(r.Declared) > 0, "%s", count(len(r.Shared)+len(r.Declared), "rule"))
	facts.add(r.Script != nil, "a script")
	facts.add(r.TargetWait > 0, "target wait %s", r.TargetWait)
	facts.add(true, "max wait %s", r.MaxWait)
	facts.add(queue.AcceptWithin > 0, "ready check %s", queue.AcceptWithin)
	facts.add(queue.State != config.Open, "%s", queue.State)
	return facts
}

func describeShape(shape matcher.Shape) string {
	text := span(shape.MinSize, shape.Size)
	if shape.Count > 1 {
		text = span(shape.MinCount, shape.Count) + " teams of " + text
	}
	if shape.Name != "" {
		text += " (" + word(shape.Name) + ")"
	}
	return text
}

// span gives the range of a size or a count over all waits.
func span(steps matcher.Steps, most int) string {
	least := most
	for _, step := range steps {
		least = min(least, int(step.Limit))
	}
	if least == most {
		return fmt.Sprint(most)
	}
	return fmt.Sprintf("%d to %d", least, most)
}
