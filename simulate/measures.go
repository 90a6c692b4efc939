package simulate

import (
	"slices"

	"github.com/muster/muster/matcher"
)

// measure is one of a [Figures]' values, and when it is worth showing.
type measure struct {
	name, meaning string
	value         func(Figures) float64
	format        func(float64) string
	// ofMatched says that it has no value where nobody was matched.
	ofMatched bool
	applies   func(*Report) bool
}

func (m measure) hasValue(f Figures) bool { return f.Players > 0 && (f.Matched > 0 || !m.ofMatched) }

func (m measure) show(f Figures) string {
	if !m.hasValue(f) {
		return "-"
	}
	return m.format(m.value(f))
}

func (m measure) when(applies func(*Report) bool) measure {
	m.applies = applies
	return m
}

// ofPlayers is a share of all who joined. It is shown where it is not zero.
func ofPlayers(name, meaning string, value func(Figures) float64) measure {
	return measure{name, meaning, value, formatShare, false, func(r *Report) bool { return value(r.Overall) > 0 }}
}

func ofMatched(name, meaning string, format func(float64) string, value func(Figures) float64) measure {
	return measure{name, meaning, value, format, true, always}
}

func always(*Report) bool      { return true }
func isRated(r *Report) bool   { return r.rated }
func hasRivals(r *Report) bool { return r.rated && len(r.rules.Layout()) > 1 }

func hasRoles(r *Report) bool {
	return slices.ContainsFunc(r.rules.Layout(), func(team matcher.Shape) bool { return len(team.Roles) > 0 })
}

var (
	lostMeasure       = ofPlayers("Players lost", "Share who got no match: they expired, gave up or were refused.", Figures.lost).when(always)
	expiredMeasure    = ofPlayers("Expired", "Share who reached max_wait without a match.", func(f Figures) float64 { return f.Expired }).when(always)
	leftMeasure       = ofPlayers("Left", "Share who gave up waiting.", func(f Figures) float64 { return f.Left })
	refusedMeasure    = ofPlayers("Refused", "Share whose join the queue did not take.", func(f Figures) float64 { return f.Refused })
	forcedMeasure     = ofPlayers("Forced", "Share in a match that was forced at max_wait, past the limits on rating.", func(f Figures) float64 { return f.Forced })
	unfinishedMeasure = ofPlayers("Unfinished", "Share who still waited when the traffic ended.", func(f Figures) float64 { return f.Unfinished })
	matchedMeasure    = ofPlayers("Matched", "Share who got a match. The waits and the figures on matches count only them.", func(f Figures) float64 { return f.Matched }).when(always)
	shortMeasure      = ofPlayers("Short", "Share in a match with open seats.", func(f Figures) float64 { return f.Short })
	elsewhereMeasure  = ofPlayers("Elsewhere", "Share matched by another of their ticket's queues.", func(f Figures) float64 { return f.MatchedElsewhere })

	playersMeasure = measure{
		name: "Players", meaning: "How many joined.", applies: always,
		value: func(f Figures) float64 { return float64(f.Players) }, format: func(n float64) string { return formatCount(int(n)) },
	}

	meanWaitMeasure   = ofMatched("Mean wait", "From join to match, on average.", formatSeconds, func(f Figures) float64 { return f.WaitMean })
	medianWaitMeasure = ofMatched("Median wait", "Half wait no longer than this.", formatSeconds, func(f Figures) float64 { return f.WaitP50 })
	p95WaitMeasure    = ofMatched("p95 wait", "95 in 100 wait no longer than this.", formatSeconds, func(f Figures) float64 { return f.WaitP95 })
	p99WaitMeasure    = ofMatched("p99 wait", "99 in 100 wait no longer than this.", formatSeconds, func(f Figures) float64 { return f.WaitP99 })
	etaErrorMeasure   = ofMatched("ETA error", "Mean distance between the ETA given at the join and the wait.", formatSeconds, func(f Figures) float64 { return f.ETAError })

	deviationMeasure   = ofMatched("Deviation", "Standard deviation of the ratings in a player's match. Lower is closer.", formatNumber, func(f Figures) float64 { return f.Deviation }).when(isRated)
	teamGapMeasure     = ofMatched("Team gap", "The match's highest minus its lowest team rating.", formatNumber, func(f Figures) float64 { return f.TeamGap }).when(hasRivals)
	firstChoiceMeasure = ofMatched("First choice", "Share seated in the role that they listed first.", formatShare, func(f Figures) float64 { return f.FirstChoice }).when(hasRoles)
)

// Every list puts a loss of players before any other figure.
var (
	overallMeasures = []measure{
		expiredMeasure, leftMeasure, refusedMeasure, forcedMeasure, unfinishedMeasure, matchedMeasure, shortMeasure, elsewhereMeasure, playersMeasure,
		meanWaitMeasure, medianWaitMeasure, p95WaitMeasure, p99WaitMeasure, etaErrorMeasure, deviationMeasure, teamGapMeasure, firstChoiceMeasure,
	}
	rowMeasures = []measure{
		expiredMeasure, leftMeasure, refusedMeasure, forcedMeasure, unfinishedMeasure, shortMeasure, elsewhereMeasure, playersMeasure,
		meanWaitMeasure, p95WaitMeasure, etaErrorMeasure, deviationMeasure, teamGapMeasure, firstChoiceMeasure,
	}
	headlineMeasures = []measure{lostMeasure, forcedMeasure, shortMeasure, meanWaitMeasure, p95WaitMeasure, deviationMeasure, teamGapMeasure}
)

// applicable keeps the measures that mean something for one of the reports.
func applicable(reports []*Report, measures ...measure) []measure {
	return slices.DeleteFunc(slices.Clone(measures), func(m measure) bool { return !slices.ContainsFunc(reports, m.applies) })
}
