package rule

import (
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/muster/muster/internal/indicator"
	"github.com/muster/muster/matcher/internal/model"
)

// terms is the rule that each ticket's own requirements hold, and that it meets nobody whom it avoids.
type terms struct {
	base
	judge      *Judge
	attributes *model.Attributes
	// latest holds one more than the index of the latest pick that has terms.
	latest running[int]
}

func addTerms(j *Judge) error {
	j.add(&terms{judge: j, attributes: &j.attributes}, Traits{
		Obstacle:    model.Obstacle{Code: model.NeedsRequirement, Message: "too few players in range suit this ticket's terms, or have terms that it suits"},
		SparesSolos: true,
	})
	return nil
}

func (r *terms) Admit(e *model.Entry) error {
	p := e.Party
	if p == nil {
		return nil
	}
	if len(p.Require) > model.MaxConditions {
		return model.Errorf("require", "has %d conditions; the most is %d", len(p.Require), model.MaxConditions)
	}
	for i, term := range p.Require {
		if cause := termFault(term); cause != "" {
			return &model.FieldError{Field: fmt.Sprintf("require[%d]", i), Cause: cause}
		}
		term.Condition = term.Sorted()
		p.Terms = append(p.Terms, term)
	}
	if own := p.Avoid.AnyOf(e); own != "" {
		return model.Errorf("avoid", "%q is on this ticket", own)
	}
	e.HasTerms = len(p.Terms) > 0 || p.Avoid != nil
	for i, term := range p.Terms {
		if asksOnlyFor(term, p.Avoid.Has) || slices.ContainsFunc(p.Terms, func(other model.Requirement) bool { return barsForGood(other, term) }) {
			return barred("require", i)
		}
		if asksOnlyFor(term, e.Has) && r.judge.needsOthers(e, term.Of) {
			return model.Errorf(fmt.Sprintf("require[%d]", i), "can never hold: it tests the other tickets' players, but lists only ids that are on this ticket")
		}
	}
	return nil
}

// asksOnlyFor reports whether a term asks for good for ids, and all of them are among some.
func asksOnlyFor(term model.Requirement, among func(id string) bool) bool {
	isOther := func(id string) bool { return !among(id) }
	return term.Until == 0 && term.Attribute == "id" && term.In != nil && !slices.ContainsFunc(term.In, isOther)
}

// barsForGood reports whether one term leaves nobody who could ever meet another.
func barsForGood(term, other model.Requirement) bool {
	return term.Until == 0 && other.Until == 0 && (term.Of == model.OfEveryone || term.Of == other.Of) && bars(term.Condition, other.Condition)
}

func termFault(term model.Requirement) string {
	switch {
	case term.Of > model.OfOpponents:
		return "of must be everyone, teammates or opponents"
	case term.Until < 0 || term.Until > longestWait:
		return "until_ms must be from 0 to ten years"
	}
	return conditionFault(term.Condition)
}

func (r *terms) Add(l *model.Lineup) Verdict {
	before, after := r.latest.step(l, false)
	n, top := len(l.Picks), l.Top()
	*after = *before
	if top.Entry.HasTerms {
		*after = n
	}
	if l.InRoster {
		return Verdict{}
	}
	if l.Game != nil && r.attributes.Meeting(top.Entry, &l.Game.Barred) < top.Entry.Size() {
		return never
	}
	var delay time.Duration
	for i := *before; i > 0 && delay < model.Never; i = r.latest[i-1] {
		delay = max(delay, r.lapse(l, &l.Picks[i-1], top))
	}
	for i := 0; top.Entry.HasTerms && i < n-1 && delay < model.Never; i++ {
		delay = max(delay, r.lapse(l, top, &l.Picks[i]))
	}
	return Verdict{Delay: delay}
}

// lapse returns the time until no term of one ticket refuses another.
func (r *terms) lapse(l *model.Lineup, owner, other *model.Pick) (delay time.Duration) {
	all, avoid := owner.Entry.Party.Terms, owner.Entry.Party.Avoid
	l.Steps += (len(all) + indicator.Of[int](avoid != nil)) * other.Entry.Size()
	if avoid.AnyOf(other.Entry) != "" {
		return model.Never
	}
	for i := range all {
		term := &all[i]
		left := model.Never
		if term.Until > 0 {
			left = term.Until - owner.Entry.Wait(l.Now)
		}
		if left > delay && covers(term.Of, owner.Team, other.Team) && r.attributes.Meeting(other.Entry, &term.Condition) < other.Entry.Size() {
			delay = left
		}
	}
	return delay
}

// covers reports whether a scope is known to reach from one team to another.
func covers(scope model.Scope, team, other int) bool {
	switch {
	case scope == model.OfEveryone:
		return true
	case team == model.AnyTeam || other == model.AnyTeam:
		return false
	}
	return (team == other) == (scope == model.OfTeammates)
}

func hashTerms(h model.Hash, all []model.Requirement) model.Hash {
	for _, term := range all {
		h = hashValues(hashValues(h.WithText(term.Attribute), term.In), term.NotIn).With(uint64(term.Of)).With(uint64(term.Until))
		for _, bound := range []*float64{term.Min, term.Max} {
			h = h.With(0)
			if bound != nil {
				h = h.With(math.Float64bits(*bound))
			}
		}
	}
	return h
}
