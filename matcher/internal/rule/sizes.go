package rule

import (
	"math"
	"slices"
	"time"

	"github.com/muster/muster/matcher/internal/model"
)

// sizes is the rule that teams have the right numbers of players.
type sizes struct {
	base
	judge *Judge
	// spreads holds the range of players among the teams of each size, at the index of the first such team.
	spreads []model.Spread
	// rosterGaps holds the widths of those ranges in the running game.
	rosterGaps []float64
}

func addSizes(j *Judge) error {
	if err := checkRising("size_gap", j.Config.SizeGap); err != nil {
		return err
	}
	relaxes := false
	for _, team := range j.Teams {
		if err := checkMinimum(j.teamKey(team.Item, "min_size"), team.MinSize, team.Size); err != nil {
			return err
		}
		if err := checkMinimum(j.teamKey(team.Item, "min_count"), team.MinCount, team.Count); err != nil {
			return err
		}
		relaxes = relaxes || len(team.MinSize)+len(team.MinCount) > 0
	}
	j.add(&sizes{judge: j}, Traits{Obstacle: noFairTeams, SparesSolos: !relaxes})
	return nil
}

var noFairTeams = model.Obstacle{Code: model.NeedsTeams, Message: "the players in range make no fair teams yet"}

// checkMinimum checks steps that relax from a full number.
func checkMinimum(field string, steps model.Steps, full int) error {
	previous := float64(full)
	for _, p := range steps {
		switch {
		case p.Limit != math.Trunc(p.Limit) || p.Limit > float64(full):
			return model.Errorf(field, "%v must be a whole number from 0 to %d", p.Limit, full)
		case p.Limit > previous:
			return model.Errorf(field, "may not grow with the wait, but %v at %v follows %v", p.Limit, p.Wait, previous)
		}
		previous = p.Limit
	}
	return checkPoints(field, steps)
}

func (r *sizes) Add(l *model.Lineup) Verdict {
	p := l.Top()
	if p.Team == model.AnyTeam {
		return Verdict{}
	}
	if side := &l.Sides[p.Team]; side.Filled > side.Size || p.Previous >= 0 && p.Entry.NoFill {
		return never
	}
	return Verdict{}
}

func (r *sizes) Check(l *model.Lineup) Verdict {
	if l.InRoster {
		r.noteRoster(l)
		return Verdict{}
	}
	if l.Game == nil && l.Filled == r.judge.Seats && !l.Forced {
		return Verdict{}
	}
	for wait := l.Wait(); wait < model.Never; wait = r.judge.NextStep(wait) {
		if r.fits(l, wait) {
			return Verdict{Wait: wait}
		}
	}
	return never
}

func (r *sizes) noteRoster(l *model.Lineup) {
	r.measure(l, func(int) bool { return true })
	r.rosterGaps = r.rosterGaps[:0]
	for i := range r.spreads {
		r.rosterGaps = append(r.rosterGaps, r.spreads[i].Width())
	}
}

// measure sets the spreads from the teams that play, and counts those.
func (r *sizes) measure(l *model.Lineup, plays func(team int) bool) (playing int) {
	r.spreads = model.Zeroed(r.spreads, len(l.Sides))
	for i := range l.Sides {
		if plays(i) {
			r.spreads[r.judge.Teams[i].SameSize].Add(float64(min(l.Sides[i].Filled, l.Sides[i].Size)))
			playing++
		}
	}
	return playing
}

func (r *sizes) fits(l *model.Lineup, wait time.Duration) bool {
	j := r.judge
	playing := r.measure(l, func(team int) bool { return l.Sides[team].Players > 0 || j.playsEmpty(team, wait) })
	for i := range r.spreads {
		limit := j.sizeGap(wait)
		if l.Game != nil {
			limit = max(limit, r.rosterGaps[i])
		}
		if r.spreads[i].Width() > limit {
			return false
		}
	}
	switch {
	case l.Game != nil:
		return true
	case l.Forced:
		return l.Players >= j.Config.MinPlayers && (playing > 1 || len(l.Sides) == 1 || j.Config.MinPlayers == 1)
	}
	return r.keepsMinimums(l, wait)
}

func (r *sizes) keepsMinimums(l *model.Lineup, wait time.Duration) bool {
	j, playing := r.judge, 0
	for i := range j.Teams {
		team, filled := &j.Teams[i], l.Sides[i].Filled
		if filled >= j.minSize(i, wait) {
			playing++
		} else if filled > 0 {
			return false
		}
		if team.Nth == team.Count-1 {
			if playing < j.minCount(i, wait) {
				return false
			}
			playing = 0
		}
	}
	return true
}

func (j *Judge) minSize(team int, wait time.Duration) int {
	return int(j.Teams[team].MinSize.At(wait, float64(j.Teams[team].Size)))
}

// needsOthers reports whether every new match with a ticket has another within a scope, however long they have waited.
func (j *Judge) needsOthers(e *model.Entry, scope model.Scope) bool {
	if c := &j.Config; c.OnTimeout == Start {
		if several := len(j.Teams) > 1; c.MinPlayers == 1 || several && scope == model.OfTeammates || !several && e.Size() >= c.MinPlayers {
			return false
		}
	}
	for own, team := range j.Teams {
		teammates := scope != model.OfOpponents && !e.NoFill && e.Size() < j.minSize(own, ever)
		opponents := scope != model.OfTeammates && j.needsOpponents(own)
		if e.Size() <= team.Size && !teammates && !opponents {
			return false
		}
	}
	return true
}

// needsOpponents reports whether another team always has players when one has.
func (j *Judge) needsOpponents(own int) bool {
	for i, team := range j.Teams {
		playing := j.minCount(i, ever)
		if team.Item == j.Teams[own].Item {
			playing--
		}
		if playing > 0 && j.minSize(i, ever) > 0 {
			return true
		}
	}
	return false
}

// PlaysEmpty reports whether a team of the present lineup plays even with nobody in it.
func (j *Judge) PlaysEmpty(team int) bool { return j.playsEmpty(team, j.Lineup.Wait()) }

func (j *Judge) playsEmpty(team int, wait time.Duration) bool {
	return j.Lineup.Game != nil || !j.Lineup.Forced && j.minSize(team, wait) == 0
}

func (j *Judge) minCount(team int, wait time.Duration) int {
	return int(j.Teams[team].MinCount.At(wait, float64(j.Teams[team].Count)))
}

// sizeGap is the limit for the present lineup. Forced matches and fills may always be one apart.
func (j *Judge) sizeGap(wait time.Duration) float64 {
	gap := j.Config.SizeGap.At(wait, 0)
	if j.Lineup.Forced || j.Lineup.Game != nil {
		return max(gap, 1)
	}
	return gap
}

// NextStep returns the next wait at which teams may be smaller, fewer or less even, or [model.Never].
func (j *Judge) NextStep(wait time.Duration) time.Duration {
	next := model.Never
	note := func(steps model.Steps) {
		if i := slices.IndexFunc(steps, func(p model.Point) bool { return p.Wait > wait }); i >= 0 {
			next = min(next, steps[i].Wait)
		}
	}
	note(j.Config.SizeGap)
	for i := range j.Config.Shapes {
		note(j.Config.Shapes[i].MinSize)
		note(j.Config.Shapes[i].MinCount)
	}
	return next
}

// Sizes is how small the teams of a lineup may be. It guides those who build one; the rule has the last word.
type Sizes struct {
	// Playing holds the fewest players in each team if it plays. Least is the same, or 0 if it need not play.
	Playing, Least []int
	// Players is the fewest in all. Gap limits the difference between teams of one size.
	Players, Gap int
}

// SizesAt sets the sizes that the present lineup may have after a wait.
func (j *Judge) SizesAt(wait time.Duration, s *Sizes) {
	l := &j.Lineup
	s.Playing, s.Least, s.Players = model.Zeroed(s.Playing, len(j.Teams)), model.Zeroed(s.Least, len(j.Teams)), 0
	s.Gap = int(min(j.sizeGap(wait), model.MaxPlayers))
	for i := range j.Teams {
		switch {
		case l.Game != nil:
			s.Players = 1
		case l.Forced:
			s.Playing[i], s.Players = 1, j.Config.MinPlayers
		default:
			s.Playing[i] = j.minSize(i, wait)
			if j.Teams[i].Nth < j.minCount(i, wait) {
				s.Least[i], s.Players = s.Playing[i], s.Players+s.Playing[i]
			}
		}
	}
}
