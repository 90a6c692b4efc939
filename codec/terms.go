package codec

import "slices"

// Requirement is a condition that a ticket sets for every player of the other tickets. Every part that is given must hold.
type Requirement struct {
	// Attribute may also be id, rating or tier.
	Attribute string `json:"attribute"`
	// In and NotIn are not given if they are nil.
	In    Values   `json:"in,omitzero"`
	NotIn Values   `json:"not_in,omitzero"`
	Min   *float64 `json:"min,omitzero" nolimit:"-Inf"`
	Max   *float64 `json:"max,omitzero" nolimit:"+Inf"`
	// Of is OfEveryone if it is empty.
	Of Scope `json:"of,omitzero"`
	// UntilMS is the ticket's own wait at which the requirement lapses. Zero means never.
	UntilMS Whole `json:"until_ms,omitzero" nolimit:"+Inf"`
}

// Scope says whom a [Requirement] is about.
type Scope string

// In a queue of one team, all are teammates.
const (
	OfEveryone  Scope = "everyone"
	OfTeammates Scope = "teammates"
	OfOpponents Scope = "opponents"
)

func checkRequirements(requirements []Requirement) *Error {
	if err := checkCount("require", len(requirements), MaxRequirements); err != nil {
		return err
	}
	for i := range requirements {
		if err := requirements[i].validate(); err != nil {
			return err.within("require[%d]", i)
		}
	}
	return nil
}

func (r *Requirement) validate() *Error {
	switch {
	case r.In == nil && r.NotIn == nil && r.Min == nil && r.Max == nil:
		return Errorf(Invalid, "attribute: %.64q needs one of in, not_in, min and max", r.Attribute)
	case r.In != nil && len(r.In) == 0:
		return Errorf(Invalid, "in: is empty, so nobody could meet it")
	case r.Min != nil && r.Max != nil && *r.Min > *r.Max:
		return Errorf(Invalid, "min: is above max, so nobody could meet it")
	case r.Of != "" && r.Of != OfEveryone && r.Of != OfTeammates && r.Of != OfOpponents:
		return Errorf(Invalid, "of: must be %s, %s or %s, not %.64q", OfEveryone, OfTeammates, OfOpponents, r.Of)
	}
	checkListed := checkLabel
	if r.Attribute == "id" {
		checkListed = CheckPlayerID
	}
	if r.Attribute == "id" && slices.ContainsFunc(slices.Concat(r.In, r.NotIn), isNumber) {
		return Errorf(Invalid, "attribute: an id is text, so no number equals one")
	}
	return first(
		checkLabel("attribute", r.Attribute),
		checkValues("in", r.In, MaxConditionValues, checkListed),
		checkValues("not_in", r.NotIn, MaxConditionValues, checkListed),
		checkNumber("min", r.Min),
		checkNumber("max", r.Max),
		checkRange("until_ms", r.UntilMS, 0, maxDelayMS),
	)
}

func checkAlso(queues []string) *Error {
	if err := checkCount("also", len(queues), MaxAlso); err != nil {
		return err
	}
	for i, queue := range queues {
		if slices.Contains(queues[:i], queue) {
			return Errorf(Invalid, "also: %q is listed twice", queue)
		}
		if err := checkName("also", queue); err != nil {
			return err
		}
	}
	return nil
}
