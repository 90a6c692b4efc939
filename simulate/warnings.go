package simulate

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/muster/muster/matcher"
	"github.com/muster/muster/matcher/script"
)

// notableLoss is the share of players, lost or forced into a match, from which a report warns and tune objects.
const notableLoss = 0.01

// Faults counts what went wrong, and keeps the first cause.
type Faults struct {
	Count int    `json:"count"`
	First string `json:"first,omitzero"`
}

func (f *Faults) add(cause string) {
	if f.Count == 0 {
		f.First = cause
	}
	f.Count++
}

// warn adds a line about the faults, if there are any.
func (f Faults) warn(lines []string, subject string) []string {
	if f.Count == 0 {
		return lines
	}
	return append(lines, fmt.Sprintf("%s: %s. The first: %s", subject, formatCount(f.Count), plain(f.First)))
}

func scriptErrors(rules matcher.Rules) Faults {
	if lua, ok := rules.Script.(*script.Script); ok {
		if count, first := lua.Failures(); first != nil {
			return Faults{int(count), first.Error()}
		}
	}
	return Faults{}
}

func (r *Report) warnings() []string {
	const fewUnfinished, nearTarget = 0.02, 1.25
	lines, f := []string{}, r.Overall
	note := func(share, tolerated float64, text string) {
		if share > tolerated {
			lines = append(lines, formatShare(share)+" of the players "+text)
		}
	}
	note(f.Expired, notableLoss, "expire without a match. The waits and deviations leave them out, so they look better than they are.")
	note(f.Left, notableLoss, "give up before they are matched. The waits leave them out.")
	note(f.Forced, notableLoss, "reach no match in time and are forced into one, past the limits on rating.")
	lines = r.RefusedJoins.warn(lines, "Joins refused")
	lines = r.ScriptErrors.warn(lines, "Script errors")
	note(f.Unfinished, fewUnfinished, "still wait when the traffic ends, so the waits read too short. Use longer traffic.")
	if target := r.rules.TargetWait; target > 0 && f.WaitMean > nearTarget*target.Seconds() {
		lines = append(lines, fmt.Sprintf("The mean wait of %s misses the target_wait of %s.", formatSeconds(f.WaitMean), formatDuration(target)))
	}
	return lines
}

// warningsOf puts each report's name before its warnings.
func warningsOf(reports ...*Report) (lines []string) {
	for _, r := range reports {
		for _, warning := range r.Warnings {
			lines = append(lines, strings.TrimPrefix(r.Name+": "+warning, ": "))
		}
	}
	return lines
}

// plain escapes the control characters in text that came from a trace or a script.
func plain(text string) string {
	if strings.ContainsFunc(text, func(r rune) bool { return !strconv.IsGraphic(r) }) {
		return strconv.QuoteToGraphic(text)
	}
	return text
}
