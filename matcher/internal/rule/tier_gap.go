package rule

import "github.com/muster/muster/matcher/internal/model"

// tierGap limits the difference in tier between any two players of different tickets.
// A ticket's fact holds its lowest tier and its highest.
type tierGap struct {
	base
	limit
	slot
	tiers running[model.Spread]
}

func addTierGap(j *Judge) error {
	curve := j.Config.TierGap
	if curve.Limits() {
		j.add(&tierGap{limit: limit{curve: curve}, slot: j.newSlot()}, Traits{
			Obstacle: model.Obstacle{Code: model.NeedsTier, Message: "too few players in range are of a close enough tier"},
			Counted:  "%d of %d players in range are of a close enough tier", Closeness: true,
		})
	}
	return checkRising("tier_gap", curve)
}

func (r *tierGap) Admit(e *model.Entry) error {
	var tiers model.Spread
	for i := range e.Party.Players {
		p := &e.Party.Players[i]
		if p.NoTier {
			return missing(i, "tier")
		}
		tiers.Add(float64(p.Tier))
	}
	r.fact(e).Range = tiers
	return nil
}

func (r *tierGap) Add(l *model.Lineup) Verdict {
	r.begin(l)
	before, after := r.tiers.step(l, false)
	*after = *before
	own := &r.fact(l.Top().Entry).Range
	if !own.Any {
		return Verdict{}
	}
	after.Add(own.Low)
	after.Add(own.High)
	if !before.Any {
		return Verdict{}
	}
	// Tiers may differ within a ticket by any amount.
	return Verdict{Wait: r.opens(l, &model.Spread{High: max(own.High-before.Low, before.High-own.Low)})}
}
