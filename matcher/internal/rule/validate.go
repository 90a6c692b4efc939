package rule

import (
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/muster/muster/attribute"
	"github.com/muster/muster/matcher/internal/model"
)

// This file checks the parts of a config that belong to no one rule.

const longestWait = 10 * 365 * 24 * time.Hour

func checkChoices(j *Judge) error {
	switch c := &j.Config; {
	case c.WidenBy > Newest:
		return model.Errorf("widen_by", "must be oldest or newest")
	case c.PartyRating > Max:
		return model.Errorf("party_rating", "must be mean or max")
	case !(c.LoadFactor >= 0) || math.IsInf(c.LoadFactor, 1):
		return model.Errorf("load_factor", "must be a finite number, 0 or more")
	case c.RatingFrom == "id":
		return model.Errorf("rating_from", "an id is not a number")
	}
	return nil
}

func checkTimes(j *Judge) error {
	switch c := &j.Config; {
	case c.Tick < 0:
		return model.Errorf("tick", "may not be negative")
	case c.MaxWait <= 0 || c.MaxWait > longestWait:
		return model.Errorf("max_wait", "must be above 0 and at most ten years")
	case c.TargetWait < 0 || c.TargetWait >= c.MaxWait:
		return model.Errorf("target_wait", "must be above 0, and below the max_wait of %v", c.MaxWait)
	case c.OnTimeout > Start:
		return model.Errorf("on_timeout", "must be cancel or start")
	case c.OnTimeout == Start && c.MinPlayers == 0:
		return model.Errorf("min_players", "is required with on_timeout: start")
	case c.MinPlayers < 0 || c.MinPlayers > j.Seats:
		return model.Errorf("min_players", "must be from 1 to the match's %d seats", j.Seats)
	}
	return nil
}

func checkDefaults(j *Judge) error {
	c := &j.Config
	if _, ok := c.Defaults["id"]; ok {
		return model.Errorf("defaults.id", "every player has an id of their own")
	}
	for _, name := range []string{"rating", "tier", c.RatingFrom} {
		values, given := c.Defaults[name]
		if _, ok := oneNumber(values); given && !ok {
			return model.Errorf("defaults."+name, "must be one number")
		}
	}
	if tier, _ := oneNumber(c.Defaults["tier"]); tier != math.Trunc(tier) {
		return model.Errorf("defaults.tier", "must be a whole number")
	}
	return nil
}

// oneNumber returns the number that is an attribute's only value.
func oneNumber(values []string) (float64, bool) {
	if len(values) != 1 {
		return 0, false
	}
	x, ok := attribute.AsNumber(values[0])
	return x, ok && math.Abs(x) <= model.MaxRating
}

func checkWait(field string, wait time.Duration) error {
	if wait < 0 || wait > longestWait {
		return model.Errorf(field, "the wait %v must be from 0 to ten years", wait)
	}
	return nil
}

// checkPoints checks what curves and steps have in common.
func checkPoints(field string, points []model.Point) error {
	for i, p := range points {
		if err := checkWait(field, p.Wait); err != nil {
			return err
		}
		switch {
		case !(p.Limit >= 0):
			return model.Errorf(field, "the limit %v must be 0 or more", p.Limit)
		case i > 0 && p.Wait <= points[i-1].Wait:
			return model.Errorf(field, "waits must rise, but %v follows %v", p.Wait, points[i-1].Wait)
		}
	}
	return nil
}

// checkRising checks a limit that may only widen.
func checkRising(field string, points []model.Point) error {
	for i := 1; i < len(points); i++ {
		if p := points[i]; p.Limit < points[i-1].Limit {
			return model.Errorf(field, "a limit may not shrink with the wait, but %v at %v follows %v", p.Limit, p.Wait, points[i-1].Limit)
		}
	}
	return checkPoints(field, points)
}

// sortConditions checks conditions that must all hold, and readies them for testing.
func sortConditions(field string, conditions []model.Condition) ([]model.Condition, error) {
	if len(conditions) > model.MaxConditions {
		return nil, model.Errorf(field, "has %d conditions; the most is %d", len(conditions), model.MaxConditions)
	}
	sorted := make([]model.Condition, len(conditions))
	for i, c := range conditions {
		if cause := conditionFault(c); cause != "" {
			return nil, &model.FieldError{Field: fmt.Sprintf("%s[%d]", field, i), Cause: cause}
		}
		sorted[i] = c.Sorted()
	}
	for i := range sorted {
		if slices.ContainsFunc(sorted, func(other model.Condition) bool { return bars(other, sorted[i]) }) {
			return nil, barred(field, i)
		}
	}
	return sorted, nil
}

func barred(field string, condition int) error {
	return model.Errorf(fmt.Sprintf("%s[%d]", field, condition), "can never hold: another condition refuses every value that it allows")
}

// conditionFault says what is wrong with a condition, or "".
func conditionFault(c model.Condition) string {
	switch {
	case c.Attribute == "":
		return "needs an attribute"
	case c.In == nil && c.NotIn == nil && c.Min == nil && c.Max == nil:
		return "needs in, not_in, min or max"
	case len(c.In)+len(c.NotIn) > model.MaxConditionValues:
		return fmt.Sprintf("lists %d values; the most is %d", len(c.In)+len(c.NotIn), model.MaxConditionValues)
	case c.In != nil && len(c.In) == 0:
		return "can never hold: in lists no value"
	case c.Min != nil && math.IsNaN(*c.Min), c.Max != nil && math.IsNaN(*c.Max):
		return "min and max must be numbers"
	case c.Min != nil && c.Max != nil && *c.Min > *c.Max:
		return fmt.Sprintf("can never hold: min %v is above max %v", *c.Min, *c.Max)
	case c.In != nil && bars(c.Sorted(), c):
		return "can never hold: its other parts refuse every value of in"
	}
	return ""
}

// bars reports whether a sorted condition refuses every value that another asks for.
func bars(sorted, other model.Condition) bool {
	if sorted.Attribute != other.Attribute {
		return false
	}
	// Any other attribute may be a list, with one value for each thing that is asked of it.
	hasOneValue := other.Attribute == "id" || other.Attribute == "rating" || other.Attribute == "tier"
	if !hasOneValue {
		sorted = model.Condition{NotIn: sorted.NotIn}
	}
	if sorted.Max != nil && other.Min != nil && *sorted.Max < *other.Min {
		return true
	}
	return len(other.In) > 0 && !slices.ContainsFunc(other.In, func(value string) bool { return sorted.Passes([]string{value}) })
}

// excludes reports whether no player could meet both of two sorted conditions.
func excludes(a, b model.Condition) bool { return bars(a, b) || bars(b, a) }
