package matcher

import (
	"fmt"
	"math"
	"slices"
)

// eloScale is the lead in rating that makes the odds ten to one.
const eloScale = 400

func eloChance(a, b float64) float64 { return 1 / (1 + math.Exp((b-a)*(math.Ln10/eloScale))) }

// average builds a team's rating: the mean of its players, by role weights if the queue has them.
type average struct {
	sum, weighted, weight float64
	players               int
}

// add counts a player in a role, which is -1 if there is none.
func (a *average) add(r *ruleset, rating float64, role int) {
	a.sum, a.players = a.sum+rating, a.players+1
	if role >= 0 && len(r.roleWeights) > 0 {
		a.weighted, a.weight = a.weighted+r.roleWeights[role]*rating, a.weight+r.roleWeights[role]
	}
}

func (a *average) value() float64 {
	if a.weight > 0 {
		return a.weighted / a.weight
	}
	return a.sum / float64(max(1, a.players))
}

func (r *ruleset) average(teams ...[]Member) (a average) {
	for _, members := range teams {
		for i := range members {
			a.add(r, members[i].Rating, slices.Index(r.roles, members[i].Role))
		}
	}
	return a
}

// Rate returns the Rating and WinChance that seated teams would have, for
// instance after two teammates swap roles. It fails if the script does.
func (m *Matcher) Rate(teams [][]Member) ([]Team, error) {
	r := m.rules
	rated, groups := make([]Team, len(teams)), make([]Group, len(teams))
	for i, members := range teams {
		mean, g := r.average(members), &groups[i]
		*g = Group{Members: members, Capacity: len(members), Rating: mean.value()}
		if i < len(r.Teams) {
			g.Capacity = r.Teams[i]
		}
		if r.hooks.Score && len(members) > 0 {
			score, err := r.score(g)
			if err != nil {
				return nil, err
			}
			g.Rating = score
		}
		rated[i].Rating = g.Rating
	}
	if len(teams) == 2 {
		chance, err := r.winChance(&groups[0], &groups[1])
		if err != nil {
			return nil, err
		}
		rated[0].WinChance, rated[1].WinChance = chance, 1-chance
	}
	return rated, nil
}

func (r *ruleset) score(team *Group) (float64, error) {
	score, err := r.Script.Score(team)
	if err == nil && (math.IsNaN(score) || math.IsInf(score, 0)) {
		err = fmt.Errorf("the script scored a team %v", score)
	}
	return score, err
}

// winChance is the chance that a beats b. With nobody on one side there are no odds to give.
func (r *ruleset) winChance(a, b *Group) (float64, error) {
	if len(a.Members) == 0 || len(b.Members) == 0 {
		return evenChance, nil
	}
	if !r.hooks.WinChance {
		return eloChance(a.Rating, b.Rating), nil
	}
	chance, err := r.Script.WinChance(a, b)
	if err == nil && !(chance >= 0 && chance <= 1) {
		err = fmt.Errorf("the script gave a chance of %v", chance)
	}
	return chance, err
}

const evenChance = 0.5

// rateCast sets the rating that a team has with a cast. It fails if the script does,
// except in a forced match, which falls back on the built-in rating.
func (s *search) rateCast(team int, c *cast) bool {
	t, side := &s.casting.teams[team], &s.splitter.sides[team]
	mean := average{sum: side.sum, players: side.players}
	if len(s.rules.roleWeights) > 0 {
		if mean = (average{}); s.game != nil {
			mean = s.game.averages[team]
		}
		roles := t.rolesOf(*c)
		for _, p := range t.picks {
			for i := range p.size {
				mean.add(s.rules, p.entry.party.players[i].Rating, int(roles[i]))
			}
			roles = roles[p.size:]
		}
		s.steps++
	}
	c.rating = mean.value()
	if !s.rules.hooks.Score || side.players == 0 {
		return true
	}
	score, err := s.rules.score(s.teamGroup(0, team, *c))
	if s.answered(true, err) {
		c.rating = score
	}
	return err == nil || s.forced
}

// firstTeamsChance returns the odds of a split into two teams. It fails as rateCast does.
func (s *search) firstTeamsChance() (float64, bool) {
	teams, sides := s.casting.teams, s.splitter.sides
	if len(teams) != 2 || sides[0].players == 0 || sides[1].players == 0 {
		return evenChance, true
	}
	if s.rules.hooks.WinChance {
		chance, err := s.rules.winChance(s.teamGroup(0, 0, teams[0].chosen), s.teamGroup(1, 1, teams[1].chosen))
		if ok := s.answered(true, err); ok || !s.forced {
			return chance, ok
		}
	}
	return eloChance(teams[0].chosen.rating, teams[1].chosen.rating), true
}
