package rule

import (
	"cmp"
	"fmt"

	"github.com/muster/muster/matcher/internal/model"
)

// teamRequirement is the rule that every player of some teams meets their shape's conditions.
// A ticket's fact is 1 if all its players do.
type teamRequirement struct {
	base
	slot
	judge      *Judge
	class      int
	conditions []model.Condition
}

func addTeamRequirements(j *Judge) error {
	for i, team := range j.Teams {
		if team.Class != i || len(team.Require) == 0 {
			continue
		}
		conditions, err := sortConditions(j.teamKey(team.Item, "require"), team.Require)
		if err != nil {
			return err
		}
		r := &teamRequirement{slot: j.newSlot(), judge: j, class: i, conditions: conditions}
		name := cmp.Or(team.Name, j.teamKey(team.Item, "require"))
		j.add(r, Traits{
			Obstacle: model.Obstacle{Code: model.NeedsSide, Name: name, Message: fmt.Sprintf("too few players in range can play for %s", name)},
			Refusal:  "no team with room for this ticket has a require that all its players meet",
			ByTeam:   true, Sorts: true,
		})
		j.Demands = append(j.Demands, Demand{
			Code: model.NeedsSide, Name: name, Noun: "player for " + name, Plural: "players for " + name, Supply: r.supply, Need: r.need,
		})
	}
	return nil
}

func (r *teamRequirement) Admit(e *model.Entry) error {
	for i := range r.conditions {
		if r.judge.attributes.Meeting(e, &r.conditions[i]) < e.Size() {
			return nil
		}
	}
	r.fact(e).SetNumber(1)
	return nil
}

func (r *teamRequirement) Add(l *model.Lineup) Verdict {
	if p := l.Top(); p.Team != model.AnyTeam && r.judge.Teams[p.Team].Class == r.class && r.fact(p.Entry).Number() == 0 {
		return never
	}
	return Verdict{}
}

func (r *teamRequirement) supply(e *model.Entry) int {
	switch size := r.judge.Teams[r.class].Size; {
	case r.fact(e).Number() == 0 || e.Size() > size:
		return 0
	case e.NoFill:
		return size
	}
	return e.Size()
}

func (r *teamRequirement) need(n Needs) (players int) {
	for i, least := range n.Least {
		if r.judge.Teams[i].Class == r.class {
			players += least
		}
	}
	return players
}
