package rule

import (
	"math"
	"time"

	"github.com/muster/muster/matcher/internal/model"
)

// roundingSlack keeps limits inclusive for numbers such as 0.9 and 1.1.
const roundingSlack = 1e-12

// limit is a curve that bounds the range of some numbers. A running game may stay as uneven as it already is.
type limit struct {
	curve model.Curve
	// roster is the widest range among the running game's players.
	roster float64
}

// opens returns the wait from which the limit admits a range.
func (g *limit) opens(l *model.Lineup, s *model.Spread) time.Duration {
	width := s.Width()
	if l.InRoster {
		g.roster = max(g.roster, width)
	}
	if l.Game != nil && width <= g.roster || len(g.curve) == 0 || width <= g.curve[0].Limit {
		return 0
	}
	return g.opensFor(s)
}

func (g *limit) opensFor(s *model.Spread) time.Duration {
	return g.curve.Reaches(s.Width() - roundingSlack*(math.Abs(s.Low)+math.Abs(s.High)))
}

// begin forgets the last game's roster when a new lineup starts. Every Add of a rule with a limit calls it.
func (g *limit) begin(l *model.Lineup) {
	if len(l.Picks) == 1 {
		g.roster = 0
	}
}

// teamSpread is the range of a measure among the teams that have players.
func teamSpread(l *model.Lineup, measure func(team int) float64) (s model.Spread) {
	for i := range l.Sides {
		if l.Sides[i].Players > 0 {
			s.Add(measure(i))
		}
	}
	return s
}
