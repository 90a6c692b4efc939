package rule

import (
	"math"
	"time"

	"github.com/muster/muster/matcher/internal/model"
)

// ratingGap limits the highest minus the lowest ticket rating.
type ratingGap struct {
	base
	limit
	// needed says that players must have a rating, which key names.
	needed  bool
	key     string
	ratings running[model.Spread]
}

func addRatingGap(j *Judge) error {
	c := &j.Config
	if len(c.RatingGap) == 0 && c.TargetWait == 0 {
		return model.Errorf("rating_gap", "is required: give a number, a curve such as {0s: 50, 60s: 400}, or .inf; or set target_wait")
	}
	j.ratingGap = &ratingGap{
		limit: limit{curve: c.RatingGap}, key: j.ratingKey(),
		needed: len(c.RatingGap) == 0 || c.RatingGap.Limits() || c.TeamGap.Limits(),
	}
	j.add(j.ratingGap, Traits{
		Obstacle: model.Obstacle{Code: model.NeedsPlayers, Message: "the players in range are too far from each other"}, Counted: "%d of %d players in range",
		Closeness: true, SparesSolos: true,
	})
	return checkRising("rating_gap", c.RatingGap)
}

func (r *ratingGap) Admit(e *model.Entry) error {
	for i := 0; r.needed && i < e.Size(); i++ {
		if e.NoRating || e.Party != nil && e.Party.Players[i].NoRating {
			return missing(i, r.key)
		}
	}
	return nil
}

func (r *ratingGap) Add(l *model.Lineup) Verdict {
	if l.AnyRating {
		return Verdict{}
	}
	r.begin(l)
	before, after := r.ratings.step(l, false)
	*after = *before
	after.Add(l.Top().Entry.Rating)
	return Verdict{Wait: r.opens(l, after)}
}

// NeedsRatings reports whether a player without a rating is refused.
func (j *Judge) NeedsRatings() bool { return j.ratingGap.needed }

// RatingRule is the index of the rule that limits ratings.
const RatingRule = 1

// Reach is a bound on how far apart the ratings of the present lineup may be after a wait.
func (j *Judge) Reach(wait time.Duration, rating float64) float64 {
	reach := j.Config.RatingGap.At(wait)
	switch l := &j.Lineup; {
	case l.Forced, l.Game != nil && l.Roster == 0: // an empty game has no rating to keep near
		return math.Inf(1)
	case l.Roster > 0:
		reach = max(reach, j.ratingGap.roster)
	}
	return reach + 4*roundingSlack*(reach+math.Abs(rating))
}

// RatingsOpen returns the wait from which a new match may span two ratings.
func (j *Judge) RatingsOpen(low, high float64) time.Duration {
	return j.ratingGap.opensFor(&model.Spread{Low: low, High: high})
}
