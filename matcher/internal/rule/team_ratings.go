package rule

import (
	"maps"
	"math"
	"slices"

	"github.com/muster/muster/matcher/internal/model"
)

// teamRatings gives a finished lineup's teams their ratings and odds. It refuses only one for which the script fails.
type teamRatings struct {
	base
	judge *Judge
	// weights holds each role's, if the queue has any, and totals their sum over each team's seats.
	weights, totals []float64
}

func addTeamRatings(j *Judge) error {
	j.ratings = &teamRatings{judge: j}
	j.add(j.ratings, Traits{Obstacle: scriptRefuses, SparesSolos: true})
	weights := j.Config.RoleWeights
	if len(weights) == 0 {
		return nil
	}
	for _, role := range slices.Sorted(maps.Keys(weights)) {
		if j.roles.index(role) == model.NoRole {
			return model.Errorf("role_weights", "%q is not one of the queue's roles", role)
		}
		if weight := weights[role]; !(weight >= 0 && weight <= model.MaxRating) {
			return model.Errorf("role_weights", "the weight of %q must be a number from 0 to %g", role, model.MaxRating)
		}
	}
	for _, role := range j.roles.names {
		weight, ok := weights[role]
		if !ok {
			return model.Errorf("role_weights", "%q has no weight", role)
		}
		j.ratings.weights = append(j.ratings.weights, weight)
	}
	j.ratings.totals = make([]float64, len(j.Teams))
	for i, team := range j.Teams {
		for _, role := range team.Roles {
			j.ratings.totals[i] += weights[role]
		}
	}
	if slices.Max(j.ratings.weights) == 0 {
		return model.Errorf("role_weights", "at least one weight must be above 0")
	}
	return nil
}

// RatesByMean reports whether a team's rating is the plain mean of its players'.
func (j *Judge) RatesByMean() bool { return j.ratings.weights == nil && !j.hooks.Score }

// Lean is how far a team's role weights put its rating above a centre, were its open seats filled at that centre.
// It is 0 in a queue without weights, where exchanging tickets can even out the teams.
func (j *Judge) Lean(team int, centre float64) (lean float64) {
	l, r := &j.Lineup, j.ratings
	if r.weights == nil || r.totals[team] == 0 {
		return 0
	}
	for p := range l.Team(team) {
		for i := range p.Entry.Size() {
			lean += r.weights[l.Roles[p.First+i]] * (p.Entry.PlayerRating(i) - centre)
		}
	}
	return lean / r.totals[team]
}

// weightedMean builds a team's rating from its seats.
type weightedMean struct {
	sum, weighted, weight float64
	players               int
}

func (r *teamRatings) count(m *weightedMean, rating float64, role uint8) {
	m.sum, m.players = m.sum+rating, m.players+1
	if int(role) < len(r.weights) {
		m.weighted, m.weight = m.weighted+r.weights[role]*rating, m.weight+r.weights[role]
	}
}

func (m *weightedMean) value() float64 {
	if m.weight > 0 {
		return m.weighted / m.weight
	}
	return m.sum / float64(max(1, m.players))
}

// builtIn is a team's rating without the script.
func (r *teamRatings) builtIn(l *model.Lineup, team int) float64 {
	if r.weights == nil {
		return l.Sides[team].Mean()
	}
	var mean weightedMean
	for p := range l.Team(team) {
		for i := range p.Entry.Size() {
			r.count(&mean, p.Entry.PlayerRating(i), l.Roles[p.First+i])
		}
	}
	return mean.value()
}

// rate sets a team's rating. If the script fails, a forced match falls back on the built-in one.
func (r *teamRatings) rate(l *model.Lineup, team int) bool {
	side := &l.Sides[team]
	side.Rating = r.builtIn(l, team)
	if !r.judge.hooks.Score || side.Players == 0 {
		return true
	}
	score, ok := r.judge.script.score(l, team)
	if ok {
		side.Rating = score
	}
	return ok || l.Forced
}

func (r *teamRatings) Check(l *model.Lineup) Verdict {
	for team := range l.Sides {
		if !r.rate(l, team) {
			return never
		}
	}
	if r.judge.hooks.WinChance && !r.judge.setOdds() {
		return never
	}
	return Verdict{}
}

// setOdds gives the two teams of a finished lineup their chances, and reports whether the script let it.
// With nobody on one side there are no odds to give.
func (j *Judge) setOdds() bool {
	l := &j.Lineup
	if len(l.Sides) != 2 {
		return true
	}
	a, b := &l.Sides[0], &l.Sides[1]
	chance := evenChance
	if a.Players > 0 && b.Players > 0 {
		chance = eloChance(a.Rating, b.Rating)
		if j.hooks.WinChance {
			scripted, ok := j.script.winChance(l)
			if ok {
				chance = scripted
			} else if !l.Forced {
				return false
			}
		}
	}
	a.WinChance, b.WinChance = chance, 1-chance
	return true
}

const (
	evenChance = 0.5
	// eloScale is the lead in rating that makes the odds ten to one.
	eloScale = 400
)

func eloChance(a, b float64) float64 { return 1 / (1 + math.Exp((b-a)*(math.Ln10/eloScale))) }

// Rate returns the Rating and WinChance of seated teams, which need not fit the layout. It fails if the script does.
func (j *Judge) Rate(teams [][]model.Member) ([]model.Team, error) {
	rated, groups := make([]model.Team, len(teams)), make([]model.Group, len(teams))
	for i, members := range teams {
		g := &groups[i]
		*g = model.Group{Members: slices.Clone(members), Capacity: len(members)}
		if i < len(j.Teams) {
			g.Capacity, g.Name = j.Teams[i].Size, j.Teams[i].Name
		}
		var mean weightedMean
		for k := range g.Members {
			member := &g.Members[k]
			member.Rating, _ = j.memberRating(member, nil)
			member.Attributes = merged(member.Attributes, j.Config.Defaults)
			j.ratings.count(&mean, member.Rating, j.roles.index(member.Role))
		}
		g.Rating, g.Attributes = mean.value(), commonAttributes(g.Members)
		if j.hooks.Score && len(members) > 0 {
			var err error
			if g.Rating, err = checkedScore(j.Config.Script, g); err != nil {
				return nil, err
			}
		}
		rated[i].Rating = g.Rating
	}
	if len(teams) != 2 {
		return rated, nil
	}
	chance, err := j.oddsOf(&groups[0], &groups[1])
	rated[0].WinChance, rated[1].WinChance = chance, 1-chance
	return rated, err
}

func (j *Judge) oddsOf(a, b *model.Group) (float64, error) {
	switch {
	case len(a.Members) == 0 || len(b.Members) == 0:
		return evenChance, nil
	case j.hooks.WinChance:
		return checkedChance(j.Config.Script, a, b)
	}
	return eloChance(a.Rating, b.Rating), nil
}
