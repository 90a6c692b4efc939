package rule

import "github.com/muster/muster/matcher/internal/model"

// teamGap limits the highest minus the lowest team rating.
type teamGap struct {
	base
	limit
}

func addTeamGap(j *Judge) error {
	curve := j.Config.TeamGap
	if curve.Limits() && len(j.Teams) > 1 {
		j.add(&teamGap{limit: limit{curve: curve}}, Traits{Obstacle: noFairTeams, Closeness: true})
	}
	return checkRising("team_gap", curve)
}

func (r *teamGap) Add(l *model.Lineup) Verdict {
	r.begin(l)
	return Verdict{}
}

func (r *teamGap) Check(l *model.Lineup) Verdict {
	ratings := teamRatingSpread(l)
	return Verdict{Wait: r.opens(l, &ratings)}
}

// TeamGap is that of the finished lineup.
func (j *Judge) TeamGap() float64 {
	ratings := teamRatingSpread(&j.Lineup)
	return ratings.Width()
}

func teamRatingSpread(l *model.Lineup) model.Spread {
	return teamSpread(l, func(team int) float64 { return l.Sides[team].Rating })
}
