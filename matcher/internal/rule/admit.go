package rule

import (
	"cmp"
	"fmt"
	"math"
	"reflect"
	"slices"

	"github.com/muster/muster/matcher/internal/model"
)

// ever is the time within which a rule must open for a ticket to be admitted.
const ever = model.Never / 2

// Admit returns the entry of a ticket, or a [*model.FieldError] if it could never be seated.
// The entry keeps the ticket's strings and maps, but not its list of players or their roles.
func (j *Judge) Admit(t *model.Ticket, place model.Place) (*model.Entry, error) {
	if err := j.checkTicket(t); err != nil {
		return nil, err
	}
	e, err := j.newEntry(t, place)
	if err != nil {
		return nil, err
	}
	for _, r := range j.rules {
		if err := r.Admit(e); err != nil {
			return nil, err
		}
	}
	if e.Party == nil {
		return e, nil
	}
	if j.FirstTeamFor(e) == model.AnyTeam {
		refuser := &j.Rules[j.Refuser]
		return nil, &model.FieldError{Field: "players", Cause: cmp.Or(refuser.Refusal, "no team could ever take this ticket: "+refuser.Message)}
	}
	j.summarize(e)
	return e, nil
}

func (j *Judge) checkTicket(t *model.Ticket) error {
	switch {
	case t.ID == "":
		return model.Errorf("ticket", "needs an id")
	case len(t.Players) == 0:
		return model.Errorf("players", "a ticket needs at least one player")
	case len(t.Players) > j.LargestTeam:
		return model.Errorf("players", "a party of %d is too large: the largest team has %d seats", len(t.Players), j.LargestTeam)
	}
	for i := range t.Players {
		id := t.Players[i].ID
		if id == "" {
			return model.Errorf(playerKey(i, "id"), "is required")
		}
		for k := range i {
			if t.Players[k].ID == id {
				return model.Errorf(playerKey(i, "id"), "%q is on the ticket twice", id)
			}
		}
	}
	return checkWait("head_start_ms", t.HeadStart)
}

func playerKey(player int, key string) string { return fmt.Sprintf("players[%d].%s", player, key) }

func missing(player int, key string) error {
	return model.Errorf(playerKey(player, key), "is missing, and this queue's rules need it")
}

// partyMemory keeps together what a search reads of a ticket, which it would otherwise wait for piece by piece.
type partyMemory struct {
	entry  model.Entry
	supply [16]uint8
	facts  [2]model.Fact
	party  model.Party
}

// newEntry rates a ticket's players, and copies what the caller may reuse.
func (j *Judge) newEntry(t *model.Ticket, place model.Place) (*model.Entry, error) {
	first := &t.Players[0]
	if j.isBare(t) {
		e := new(model.Entry)
		startEntry(e, t, place)
		e.NoRating, e.NoTier = first.NoRating, first.NoTier
		if !first.NoRating {
			e.Rating = first.Rating
		}
		return e, checkRating(0, "rating", e.Rating)
	}
	j.serial++
	memory := new(partyMemory)
	e, p := &memory.entry, &memory.party
	startEntry(e, t, place)
	p.Given, p.Attributes, p.Avoid, p.Require = clonePlayers(t.Players), t.Attributes, model.NewIDSet(t.Avoid), t.Require
	p.Facts, p.Supply = model.Zeroed(memory.facts[:], j.slots), model.Zeroed(memory.supply[:], len(j.Demands))
	e.Party, p.Players, p.Serial = p, p.Given, j.serial
	for i := range p.Given {
		if err := j.ratePlayer(p, i); err != nil {
			return nil, err
		}
	}
	j.rateParty(e)
	return e, nil
}

func startEntry(e *model.Entry, t *model.Ticket, place model.Place) {
	e.Place, e.ID, e.FirstPlayer, e.Tag = place, t.ID, t.Players[0].ID, t.Tag
	e.Price, e.Players, e.NoFill, e.Elsewhere, e.Yield = 1, uint8(len(t.Players)), t.NoFill, t.Elsewhere, t.Yield
}

// isBare reports whether an entry can hold all that there is to know of a ticket.
func (j *Judge) isBare(t *model.Ticket) bool {
	p := &t.Players[0]
	return len(t.Players) == 1 && j.slots == 0 && j.Config.RatingFrom == "" && len(j.Config.Defaults) == 0 && p.Tier == 0 && !t.NoFill &&
		len(p.Roles)+len(p.LatencyMS)+len(p.Attributes)+len(t.Attributes)+len(t.Avoid)+len(t.Require) == 0
}

func clonePlayers(players []model.Player) []model.Player {
	players = slices.Clone(players)
	count := 0
	for i := range players {
		count += len(players[i].Roles)
	}
	roles := make([]string, 0, count)
	for i := range players {
		if p := &players[i]; p.Roles != nil {
			roles = append(roles, p.Roles...)
			p.Roles = slices.Clip(roles[len(roles)-len(p.Roles):])
		}
	}
	return players
}

// editPlayer returns one of a party's players for changing. What the join gave is kept apart.
func editPlayer(p *model.Party, i int) *model.Player {
	if &p.Players[0] == &p.Given[0] {
		p.Players = slices.Clone(p.Given)
	}
	return &p.Players[i]
}

// FirstTeamFor returns the first team that could ever take a ticket, or [model.AnyTeam]. It clears the lineup.
func (j *Judge) FirstTeamFor(e *model.Entry) int {
	j.Start(e.Place.Joined, false)
	j.Meter.Muted = true // a script may answer otherwise later
	defer func() { j.Meter.Muted = false }()
	refuser := 0
	for i := range j.Teams {
		if j.Teams[i].Class != i {
			continue
		}
		if j.Add(e, i, ever) {
			j.Remove()
			return i
		}
		refuser = max(refuser, j.Refuser)
	}
	j.Refuser = refuser
	return model.AnyTeam
}

// summarize notes what a party supplies, and which tickets it is like.
func (j *Judge) summarize(e *model.Entry) {
	p := e.Party
	kind := model.Hash(0).With(uint64(e.Size())).With(uint64(min(len(p.Require), 1)))
	if e.NoFill {
		kind = kind.With(1)
	}
	for i := range j.Demands {
		p.Supply[i] = uint8(j.Demands[i].Supply(e))
		if e.Size() == 1 {
			kind = kind.With(uint64(p.Supply[i]))
		}
	}
	likeness := hashTerms(kind, p.Terms).WithIDs(p.Avoid)
	for i := range p.Facts {
		fact := &p.Facts[i]
		kind, likeness = kind.WithText(fact.Group), hashValues(likeness, fact.Values)
		likeness = likeness.With(math.Float64bits(fact.Range.Low)).With(math.Float64bits(fact.Range.High))
		for _, x := range fact.Numbers {
			likeness = likeness.With(math.Float64bits(x))
		}
	}
	// A plain ticket with no facts is like one that has no party.
	if len(p.Facts) > 0 || !e.Plain() {
		p.Kind, p.Likeness = uint64(kind), uint64(likeness)
	}
}

func hashValues(h model.Hash, values []string) model.Hash {
	for _, value := range values {
		h = h.WithText(value)
	}
	return h.With(uint64(len(values)))
}

// AdmitsAs reports whether two judges admit the same tickets and make the same entries of them.
func (j *Judge) AdmitsAs(other *Judge) bool {
	// What is left of a config without the parts that apply only to whole lineups, or to time.
	essence := func(j *Judge) Config {
		c := j.Config
		c.RatingGap, c.TeamGap, c.TierGap, c.PartyGap, c.SizeGap, c.Script = nil, nil, nil, nil, nil, nil
		c.TargetWait, c.LoadFactor, c.Tick, c.MaxWait, c.OnTimeout, c.MinPlayers = 0, 0, 0, 0, 0, 0
		return c
	}
	sameCode := func(a, b Traits) bool { return a.Code == b.Code }
	return j.hooks == other.hooks && j.ratingGap.needed == other.ratingGap.needed && len(j.Demands) == len(other.Demands) &&
		slices.EqualFunc(j.Rules, other.Rules, sameCode) && reflect.DeepEqual(essence(j), essence(other))
}

// Succeed makes j go on from a judge whose entries it takes over.
func (j *Judge) Succeed(old *Judge) { j.serial = old.serial }
