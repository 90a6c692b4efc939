package matcher

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"time"
)

// Limits on rules and tickets.
const (
	// MaxPlayers is the most seats that a match may have.
	MaxPlayers = 200
	// MaxRoles is the most role names that a queue may have.
	MaxRoles = 64
	// MaxRating bounds a rating's size, so that sums of squares stay finite.
	MaxRating = 1e15

	longestWait = 10 * 365 * 24 * time.Hour
)

func fieldError(field, format string, args ...any) error {
	return &FieldError{Field: field, Cause: fmt.Sprintf(format, args...)}
}

// Validate returns a [*FieldError] for the first rule that cannot be used.
func (r Rules) Validate() error {
	for _, check := range []func() error{r.validateTeams, r.validateRoles, r.validateCurves, r.validateChoices, r.validateTimes} {
		if err := check(); err != nil {
			return err
		}
	}
	return nil
}

func (r Rules) seats() (seats int) {
	for _, size := range r.Teams {
		seats += size
	}
	return seats
}

func (r Rules) validateTeams() error {
	switch {
	case len(r.Teams) == 0:
		return fieldError("teams", "is required: list each team's size, such as [5, 5]")
	case slices.Min(r.Teams) < 1:
		return fieldError("teams", "a team needs at least 1 seat")
	case slices.Max(r.Teams) > MaxPlayers || r.seats() > MaxPlayers:
		return fieldError("teams", "a match may have at most %d seats", MaxPlayers)
	}
	return nil
}

func (r Rules) validateRoles() error {
	for _, size := range r.Teams {
		if len(r.Roles) > 0 && size != len(r.Roles) {
			return fieldError("roles", "names %d seats, but a team has %d; repeat a name for several seats", len(r.Roles), size)
		}
	}
	if slices.Contains(r.Roles, "") {
		return fieldError("roles", "a role needs a name")
	}
	if len(distinct(r.Roles)) > MaxRoles {
		return fieldError("roles", "a queue may have at most %d different roles", MaxRoles)
	}
	if len(r.RoleWeights) == 0 {
		return nil
	}
	total := 0.0
	for _, role := range slices.Sorted(maps.Keys(r.RoleWeights)) {
		weight := r.RoleWeights[role]
		if !slices.Contains(r.Roles, role) {
			return fieldError("role_weights", "%q is not one of the queue's roles", role)
		}
		if !(weight >= 0 && weight <= MaxRating) {
			return fieldError("role_weights", "the weight of %q must be a number from 0 to %g", role, MaxRating)
		}
		total += weight
	}
	for _, role := range r.Roles {
		if _, ok := r.RoleWeights[role]; !ok {
			return fieldError("role_weights", "%q has no weight", role)
		}
	}
	if total == 0 {
		return fieldError("role_weights", "at least one weight must be above 0")
	}
	return nil
}

func (r Rules) validateCurves() error {
	if len(r.RatingGap) == 0 {
		return fieldError("rating_gap", "is required: give a number, a curve such as {0s: 50, 60s: 400}, or .inf")
	}
	for _, c := range []struct {
		field string
		curve Curve
	}{
		{"rating_gap", r.RatingGap}, {"team_gap", r.TeamGap}, {"tier_gap", r.TierGap},
		{"party_gap", r.PartyGap}, {"latency_ms", r.LatencyMS},
	} {
		if fault := c.curve.fault(); fault != "" {
			return &FieldError{Field: c.field, Cause: fault}
		}
	}
	return nil
}

func (r Rules) validateChoices() error {
	switch {
	case r.WidenBy > Newest:
		return fieldError("widen_by", "must be oldest or newest")
	case r.PartyRating > Max:
		return fieldError("party_rating", "must be mean or max")
	case slices.Contains(r.Shared, ""):
		return fieldError("shared", "an attribute needs a name")
	case len(distinct(r.Shared)) < len(r.Shared):
		return fieldError("shared", "names an attribute twice")
	case !(r.LoadFactor >= 0) || math.IsInf(r.LoadFactor, 1):
		return fieldError("load_factor", "must be a finite number, 0 or more")
	}
	return nil
}

func (r Rules) validateTimes() error {
	switch {
	case r.Tick < 0:
		return fieldError("tick", "may not be negative")
	case r.MaxWait <= 0 || r.MaxWait > longestWait:
		return fieldError("max_wait", "must be above 0 and at most ten years")
	case r.OnTimeout > Start:
		return fieldError("on_timeout", "must be cancel or start")
	case r.OnTimeout == Start && r.MinPlayers == 0:
		return fieldError("min_players", "is required with on_timeout: start")
	case r.MinPlayers < 0 || r.MinPlayers > r.seats():
		return fieldError("min_players", "must be from 1 to the match's %d seats", r.seats())
	}
	return nil
}

// distinct returns the names without repeats, in order of first appearance.
func distinct(names []string) []string {
	var out []string
	for _, name := range names {
		if !slices.Contains(out, name) {
			out = append(out, name)
		}
	}
	return out
}

// Check returns a [*FieldError] if the ticket could never be seated under the present rules.
// It does not look at who waits.
func (m *Matcher) Check(t Ticket) error { return m.rules.check(&t) }

func (r *ruleset) check(t *Ticket) error {
	switch {
	case t.ID == "":
		return fieldError("ticket", "needs an id")
	case len(t.Players) == 0:
		return fieldError("players", "a ticket needs at least one player")
	case len(t.Players) > r.largestTeam:
		return fieldError("players", "a party of %d is too large: the largest team has %d seats", len(t.Players), r.largestTeam)
	}
	for i := range t.Players {
		p := &t.Players[i]
		field, cause := r.playerFault(p)
		if slices.ContainsFunc(t.Players[:i], func(q Player) bool { return q.ID == p.ID }) {
			field, cause = "id", fmt.Sprintf("%q is on the ticket twice", p.ID)
		}
		if cause != "" {
			return &FieldError{Field: fmt.Sprintf("players[%d].%s", i, field), Cause: cause}
		}
		if slices.Contains(t.Avoid, p.ID) {
			return fieldError("avoid", "%q is on this ticket", p.ID)
		}
	}
	if err := r.checkShared(t.Attributes); err != nil {
		return err
	}
	if len(r.LatencyMS) > 0 && len(r.regions(t.Players)) == 0 {
		return fieldError("players", "no region in latency_ms is within this queue's limit of %v ms for every player", r.LatencyMS.At(never))
	}
	if len(r.roles) > 0 && len(t.Players) > 1 && !r.canSeat(t.Players) {
		return fieldError("players", "the party's roles cannot all be met in one team of %s", strings.Join(r.Roles, ", "))
	}
	return nil
}

func (r *ruleset) checkShared(attributes map[string][]string) error {
	for _, name := range r.Shared {
		if len(attributes[name]) == 0 {
			return fieldError("attributes."+name, "this queue needs at least one value")
		}
	}
	return nil
}

func (r *ruleset) unknownRole(role string) string {
	return fmt.Sprintf("%q is not one of %s", role, strings.Join(r.roles, ", "))
}

// playerFault names the field of a player that cannot be used, and why.
func (r *ruleset) playerFault(p *Player) (field, cause string) {
	if p.ID == "" {
		return "id", "is required"
	}
	if !(math.Abs(p.Rating) <= MaxRating) {
		return "rating", fmt.Sprintf("must be a number from %g to %g", -MaxRating, MaxRating)
	}
	if len(r.roles) > 0 {
		for _, role := range p.Roles {
			if !slices.Contains(r.roles, role) {
				return "roles", r.unknownRole(role)
			}
		}
	}
	if len(r.LatencyMS) > 0 {
		for _, ms := range p.LatencyMS {
			if !(ms >= 0) {
				return "latency_ms", "must be 0 or more in every region"
			}
		}
	}
	return "", ""
}
