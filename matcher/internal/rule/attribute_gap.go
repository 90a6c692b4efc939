package rule

import (
	"math"

	"github.com/muster/muster/attribute"
	"github.com/muster/muster/matcher/internal/model"
)

// attributeGap limits the range of an attribute among the tickets, or among the teams' means.
// A ticket's fact holds the mean of its players.
type attributeGap struct {
	declaration
	limit
	totals running[attributeTotal]
}

type attributeTotal struct {
	means   model.Spread
	sum     float64
	players int
}

func addAttributeGap(j *Judge, d declaration) error {
	switch {
	case len(d.MaxGap) == 0:
		return model.Errorf(d.key+".max", "is required: give a number, or a curve such as {0s: 3, 60s: 10}")
	case d.Gap == "id":
		return model.Errorf(d.key+".gap", "an id is not a number")
	}
	if values, ok := j.Config.Defaults[d.Gap]; ok {
		if _, ok := firstNumber(values); !ok {
			return model.Errorf("defaults."+d.Gap, "must be a number, because %s limits its gap", d.key)
		}
	}
	j.add(&attributeGap{declaration: d, limit: limit{curve: d.MaxGap}}, d.traits("close "+d.Gap))
	return checkRising(d.key+".max", d.MaxGap)
}

func firstNumber(values []string) (float64, bool) {
	if len(values) == 0 {
		return 0, false
	}
	x, ok := attribute.AsNumber(values[0])
	return x, ok && math.Abs(x) <= model.MaxRating
}

func (r *attributeGap) Admit(e *model.Entry) error {
	sum := 0.0
	for i := range e.Size() {
		values, err := r.valuesOf(e, i, r.Gap)
		if err != nil {
			return err
		}
		x, ok := firstNumber(values)
		if !ok {
			return model.Errorf(playerKey(i, "attributes."+r.Gap), "must be a number, because this queue limits its gap")
		}
		sum += x
	}
	r.fact(e).SetNumber(sum / float64(e.Size()))
	return nil
}

func (r *attributeGap) Add(l *model.Lineup) Verdict {
	r.begin(l)
	if r.waitsForTeam(l) {
		return Verdict{}
	}
	before, after := r.totals.step(l, r.WithinTeam || r.OfTeams)
	*after = *before
	e := l.Top().Entry
	if fact := r.fact(e); fact.Range.Any {
		mean := fact.Number()
		after.means.Add(mean)
		after.sum, after.players = after.sum+mean*float64(e.Size()), after.players+e.Size()
	}
	if r.OfTeams {
		return Verdict{}
	}
	return r.opensAt(r.opens(l, &after.means))
}

func (r *attributeGap) Check(l *model.Lineup) Verdict {
	if !r.OfTeams {
		return Verdict{}
	}
	var means model.Spread
	for i := range l.Sides {
		if l.Sides[i].Players > 0 {
			if total := r.totals.ofTeam(l, i); total.players > 0 {
				means.Add(total.sum / float64(total.players))
			}
		}
	}
	return r.opensAt(r.opens(l, &means))
}
