package codec

import (
	"maps"
	"slices"
)

// Op implements [Body].
func (*Join) Op() Op { return OpJoin }

// Validate implements [Body].
func (j *Join) Validate() *Error {
	if j.Token != "" { // a service that reads it has taken it out by now, and no other may store it
		return Errorf(Invalid, "token: it is read only on a player's subject, by a service with --player-secret or --player-keys")
	}
	if len(j.Players) == 0 {
		return Errorf(Invalid, "players: a ticket needs at least one player")
	}
	for i := range j.Players {
		id := j.Players[i].ID
		if err := CheckPlayerID("id", id); err != nil {
			return err.within("players[%d]", i)
		}
		if j.Notify && !IsName(id) {
			return Errorf(Invalid, "players[%d].id: with notify it goes in a subject, so it must match %s", i, NamePattern)
		}
	}
	if id, found := repeated(j.Players, func(p *Player) string { return p.ID }); found {
		return Errorf(Invalid, "players: %q is listed twice", id)
	}
	if j.Replaces != "" && j.Replaces == j.Ticket {
		return Errorf(Invalid, "replaces: a ticket cannot replace itself; give the new one its own id")
	}
	return j.validateTerms()
}

// validateTerms checks all but the players' ids, which an ETA does not need.
func (j *Join) validateTerms() *Error {
	if err := checkCount("players", len(j.Players), MaxPartySize); err != nil {
		return err
	}
	for i := range j.Players {
		if err := j.Players[i].validateTerms(); err != nil {
			return err.within("players[%d]", i)
		}
	}
	return first(
		checkOptionalName("ticket", j.Ticket),
		checkOptionalName("replaces", j.Replaces),
		checkAttributes(j.Attributes),
		checkPlayerIDs("avoid", j.Avoid, MaxAvoided),
		checkRequirements(j.Require),
		checkRange("head_start_ms", j.HeadStartMS, 0, maxDelayMS),
		checkAlso(j.Also),
		checkToken(j.Token),
	)
}

func (p *Player) validateTerms() *Error {
	if err := checkCount("latency_ms", len(p.LatencyMS), MaxRegions); err != nil {
		return err
	}
	err := checkEntries(p.LatencyMS, func(region string, ms float64) *Error {
		if !outOfReach(ms) && (ms < 0 || ms > maxMagnitude) {
			return Errorf(Invalid, "latency_ms: %.64q must be from 0 to %g, or null if it is out of reach", region, maxMagnitude)
		}
		return checkLabel("latency_ms", region)
	})
	return first(err, checkSkill(p.Rating, p.Tier), checkLabels("roles", p.Roles, MaxRoles), checkAttributes(p.Attributes), checkText("data", p.Data))
}

func (t Target) validate(choices string) *Error {
	if given(t.Ticket)+given(t.Player)+given(t.Match) != 1 {
		return Errorf(Invalid, "give exactly one of %s", choices)
	}
	if t.Player != "" {
		return CheckPlayerID("player", t.Player)
	}
	return checkMatchRef(t.Match, t.Ticket)
}

// Op implements [Body].
func (*Leave) Op() Op { return OpLeave }

// Validate implements [Body].
func (l *Leave) Validate() *Error {
	if l.Match != "" {
		return Errorf(Invalid, "match: leave takes a ticket or a player; requeue or remove takes a match")
	}
	return Target(*l).validate("ticket and player")
}

// Op implements [Body].
func (*Status) Op() Op { return OpStatus }

// Validate implements [Body].
func (s *Status) Validate() *Error { return Target(*s).validate("ticket, player and match") }

// Op implements [Body].
func (*Remove) Op() Op { return OpRemove }

// Validate implements [Body].
func (r *Remove) Validate() *Error { return (*Status)(r).Validate() }

// Op implements [Body].
func (*ETA) Op() Op { return OpETA }

// Validate implements [Body].
func (e *ETA) Validate() *Error {
	if e.Rating != nil && len(e.Players) > 0 {
		return Errorf(Invalid, "give rating or players, not both")
	}
	return first(checkNumber("rating", e.Rating), e.Join().validateTerms())
}

// Op implements [Body].
func (*Stats) Op() Op { return OpStats }

// Validate implements [Body].
func (*Stats) Validate() *Error { return nil }

// Op implements [Body].
func (*Swap) Op() Op { return OpSwap }

// Validate implements [Body].
func (s *Swap) Validate() *Error {
	if len(s.Players) != 2 || s.Players[0] == s.Players[1] {
		return Errorf(Invalid, "players: name two different teammates")
	}
	return first(checkMatchRef(s.Match, s.Ticket), checkPlayerIDs("players", s.Players, 2), checkOptionalName("id", s.ID))
}

// Op implements [Body].
func (*Accept) Op() Op { return OpAccept }

// Validate implements [Body].
func (a *Accept) Validate() *Error {
	return first(checkMatchRef(a.Match, a.Ticket), CheckPlayerID("player", a.Player))
}

// Op implements [Body].
func (*Decline) Op() Op { return OpDecline }

// Validate implements [Body].
func (d *Decline) Validate() *Error { return (*Accept)(d).Validate() }

// Op implements [Body].
func (*Assign) Op() Op { return OpAssign }

// Validate implements [Body].
func (a *Assign) Validate() *Error {
	if a.Connection == "" {
		return Errorf(Invalid, "connection: give the game server's address")
	}
	return first(checkMatchRef(a.Match, a.Ticket), checkText("connection", a.Connection))
}

// Op implements [Body].
func (*Requeue) Op() Op { return OpRequeue }

// Validate implements [Body].
func (r *Requeue) Validate() *Error {
	return first(
		checkMatchRef(r.Match, r.Ticket),
		checkPlayerIDs("without", r.Without, MaxPartySize),
		checkRange("delay_ms", r.DelayMS, 0, maxDelayMS),
		checkText("reason", r.Reason),
	)
}

// Op implements [Body].
func (*Backfill) Op() Op { return OpBackfill }

// Validate implements [Body].
func (b *Backfill) Validate() *Error {
	if len(b.Teams) == 0 && !b.Cancel {
		return Errorf(Invalid, "teams: list every team of the game, empty ones too")
	}
	var everyone []RosterPlayer
	for t, team := range b.Teams {
		for i, p := range team.Players {
			err := first(
				CheckPlayerID("id", p.ID), checkSkill(p.Rating, p.Tier),
				checkOptionalLabel("role", p.Role), checkOptionalName("ticket", p.Ticket),
				checkAttributes(p.Attributes), checkRequirements(p.Require),
			)
			if err != nil {
				return err.within("teams[%d].players[%d]", t, i)
			}
		}
		everyone = append(everyone, team.Players...)
	}
	if id, found := repeated(everyone, func(p *RosterPlayer) string { return p.ID }); found {
		return Errorf(Invalid, "teams: %q is listed twice", id)
	}
	return first(
		checkName("game", b.Game),
		checkCount("teams", max(len(everyone), len(b.Teams)), MaxPartySize),
		checkRange("revision", b.Revision, 0, maxMagnitude),
		checkOptionalLabel("region", b.Region),
		checkAttributes(b.Attributes),
		checkPlayerIDs("avoid", b.Avoid, MaxAvoided),
		checkText("connection", b.Connection),
		checkRange("expires_in_ms", b.ExpiresInMS, 0, maxDelayMS),
		checkRange("reserve_ms", b.ReserveMS, 0, maxDelayMS),
	)
}

// Op implements [Body].
func (*Batch) Op() Op { return OpBatch }

// Validate implements [Body]. Each item's body is checked when its turn comes, and is refused alone.
func (b *Batch) Validate() *Error {
	for i, item := range b.Requests {
		if (item.Join == nil) == (item.Leave == nil) {
			return Errorf(Invalid, "requests[%d]: give exactly one of join and leave", i)
		}
	}
	return checkCount("requests", len(b.Requests), MaxBatch)
}

// Body returns the join or the leave.
func (item BatchItem) Body() Body {
	if item.Join != nil {
		return item.Join
	}
	return item.Leave
}

// Op implements [Body].
func (*Inspect) Op() Op { return OpInspect }

// Validate implements [Body].
func (i *Inspect) Validate() *Error {
	if target := i.Target(); target != (Target{}) {
		if err := target.validate("ticket, player and match"); err != nil {
			return err
		}
	}
	return first(checkRange("waiting", i.Waiting, 0, MaxListed), checkRange("matched", i.Matched, 0, MaxListed))
}

// checkEntries reports the fault with the lowest key, so that a replay prints the same bytes each time.
func checkEntries[V any](entries map[string]V, check func(string, V) *Error) *Error {
	if len(entries) == 0 {
		return nil // a range over an empty map is not free
	}
	for key, value := range entries {
		if check(key, value) == nil {
			continue
		}
		for _, key := range slices.Sorted(maps.Keys(entries)) {
			if err := check(key, entries[key]); err != nil {
				return err
			}
		}
	}
	return nil
}
