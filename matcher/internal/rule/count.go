package rule

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/muster/muster/attribute"
	"github.com/muster/muster/matcher/internal/model"
)

// count is the rule that so many players meet a condition. A ticket's fact counts its players who do.
type count struct {
	declaration
	condition   model.Condition
	least, most int
	seats       int
	counts      running[int]
}

func addCount(j *Judge, d declaration) error {
	r := &count{declaration: d, condition: d.Count.Sorted(), most: math.MaxInt, seats: j.Seats}
	if d.Min != nil {
		r.least = *d.Min
	}
	if d.Max != nil {
		r.most = *d.Max
	}
	room := j.Seats
	if d.WithinTeam {
		room = j.smallestTeam()
	}
	switch cause := conditionFault(*d.Count); {
	case cause != "":
		return &model.FieldError{Field: d.key + ".count", Cause: cause}
	case d.Min == nil && d.Max == nil:
		return model.Errorf(d.key, "count needs a min or a max")
	case r.least < 0 || r.most < 0:
		return model.Errorf(d.key, "min and max must be 0 or more")
	case r.least > r.most:
		return model.Errorf(d.key+".min", "can never be met: it is above the max of %d", r.most)
	case r.least > room && d.Until == 0:
		return model.Errorf(d.key+".min", "can never be met: there are only %d seats", room)
	case r.least > 0 && d.Until == 0 && r.isBarredBy(j.Teams):
		return model.Errorf(d.key+".min", "can never be met: the teams' require refuses the players whom it counts")
	}
	with := " with " + describeCondition(r.condition)
	traits := d.traits("number of players" + with)
	j.add(r, traits)
	if d.Name != "" {
		with += fmt.Sprintf(" (%s)", d.Name)
	}
	if r.least > 0 {
		j.Demands = append(j.Demands, Demand{
			Code: traits.Code, Name: traits.Name, Noun: "player" + with, Plural: "players" + with, Supply: r.supply, Need: r.need,
		})
	}
	return nil
}

// isBarredBy reports whether no team may have a player who meets the condition.
func (r *count) isBarredBy(teams []Team) bool {
	refuses := func(required model.Condition) bool { return excludes(required.Sorted(), r.condition) }
	return !slices.ContainsFunc(teams, func(t Team) bool { return !slices.ContainsFunc(t.Require, refuses) })
}

func describeCondition(c model.Condition) string {
	list := func(values []string) string {
		const shown = 3
		var words []string
		for _, value := range values[:min(len(values), shown)] {
			words = append(words, attribute.Format(value))
		}
		if len(values) > shown {
			words = append(words, "others")
		}
		return strings.Join(words, " or ")
	}
	parts := []string{c.Attribute}
	if c.In != nil {
		parts = append(parts, list(c.In))
	}
	if len(c.NotIn) > 0 {
		parts = append(parts, "not "+list(c.NotIn))
	}
	if c.Min != nil {
		parts = append(parts, fmt.Sprint("from ", *c.Min))
	}
	if c.Max != nil {
		parts = append(parts, fmt.Sprint("up to ", *c.Max))
	}
	return strings.Join(parts, " ")
}

func (r *count) Admit(e *model.Entry) error {
	r.fact(e).SetNumber(float64(r.attributes.Meeting(e, &r.condition)))
	return nil
}

func (r *count) supply(e *model.Entry) int { return int(r.fact(e).Number()) }

func (r *count) need(n Needs) int {
	switch {
	case r.Until > 0 && n.Wait >= r.Until:
		return 0
	case r.WithinTeam:
		return r.least * max(1, n.playing())
	}
	return r.least
}

func (r *count) Add(l *model.Lineup) Verdict {
	if r.waitsForTeam(l) {
		return Verdict{}
	}
	before, after := r.counts.step(l, r.WithinTeam)
	top := l.Top()
	own, free := r.supply(top.Entry), r.seats-l.Filled
	*after = *before + own
	if r.WithinTeam {
		free = l.Sides[top.Team].Free()
	}
	// In a running game that breaks the rule already, a ticket is refused only if it does not help.
	helps := l.Game != nil && own == top.Entry.Size()
	if own > 0 && *after > r.most || *after+free < r.least && !helps {
		return r.broken()
	}
	return Verdict{}
}

func (r *count) Check(l *model.Lineup) Verdict {
	for i := l.Roster; i < len(l.Picks) && !l.InRoster && r.least > 0; i++ {
		pick := &l.Picks[i]
		total := r.counts.ofMatch(l)
		if r.WithinTeam {
			total = r.counts.ofTeam(l, pick.Team)
		}
		if *total < r.least && (l.Game == nil || r.supply(pick.Entry) < pick.Entry.Size()) {
			return r.broken()
		}
	}
	return Verdict{}
}
