package simulate

import (
	"maps"
	"slices"
	"strconv"

	"github.com/muster/muster/attribute"
	"github.com/muster/muster/matcher"
)

// otherValue stands for the values that no condition lists.
const otherValue = "other"

// Suiting fills in what the rules ask of a ticket and the traffic leaves open: roles and sides
// as popular as they have seats, one region, and values of each attribute that let the rules be met.
func (t Traffic) Suiting(rules matcher.Rules) Traffic {
	layout := rules.Layout()
	if len(t.Roles) == 0 {
		t.Roles = map[string]float64{}
		for _, team := range layout {
			for _, role := range team.Roles {
				t.Roles[role]++
			}
		}
	}
	if len(t.Regions) == 0 && rules.LatencyMS != nil {
		t.Regions = map[string]float64{"home": 1}
	}
	t.Attributes, t.TicketAttributes, t.PlayerAttributes = maps.Clone(t.Attributes), maps.Clone(t.TicketAttributes), maps.Clone(t.PlayerAttributes)
	if name := rules.RatingFrom; name != "" && !t.gives(name) {
		t.RatingAttributes = append(slices.Clip(t.RatingAttributes), name)
	}
	// From the rules that say most about an attribute's values to those that say least.
	for _, team := range layout {
		for _, condition := range team.Require {
			t.offer(&t.TicketAttributes, condition.Attribute, sides(layout, condition.Attribute))
		}
	}
	for _, rule := range rules.Declared {
		if rule.Count != nil {
			t.offer(&t.PlayerAttributes, rule.Count.Attribute, counted(rules, rule.Count.Attribute))
		}
	}
	for _, rule := range rules.Declared {
		t.offerSpread(rules, rule)
	}
	shared := slices.Clone(rules.Shared)
	for _, rule := range rules.Declared {
		shared = append(shared, rule.Same)
	}
	for _, name := range shared {
		if name != "" && !t.gives(name) {
			put(&t.Attributes, name, 1)
		}
	}
	return t
}

func (t Traffic) gives(name string) bool {
	_, ofPlayers := t.PlayerAttributes[name]
	return ofPlayers || t.givesTickets(name) || slices.Contains(t.RatingAttributes, name) || name == "id" || name == "rating" || name == "tier"
}

func (t Traffic) givesTickets(name string) bool {
	_, counted := t.Attributes[name]
	_, described := t.TicketAttributes[name]
	return counted || described
}

// offer describes an attribute that the traffic lacks. One that it has keeps its shares, and takes only the bounds on parties.
func (t *Traffic) offer(into *map[string]Values, name string, values Values) {
	if !t.gives(name) {
		put(into, name, values)
	}
	for _, attributes := range []map[string]Values{t.TicketAttributes, t.PlayerAttributes} {
		if given, has := attributes[name]; has && given.MostInParty == nil {
			given.MostInParty = values.MostInParty
			attributes[name] = given
		}
	}
}

// offerSpread serves the rules that need an attribute's values to differ.
func (t *Traffic) offerSpread(rules matcher.Rules, rule matcher.Rule) {
	const valuesPerSeat, gapsInRange, leastRange, mostRange = 4, 10, 10, 1_000_000
	switch {
	case rule.Different != "" && rule.OfTeams:
		t.offer(&t.TicketAttributes, rule.Different, Values{Shares: numbered(len(rules.Layout()), 1.0)})
	case rule.Different != "":
		count := valuesPerSeat * seats(rules)
		values := Values{Shares: numbered(count, 1.0), MostInParty: numbered(count, 1)}
		for value := range t.PlayerAttributes[rule.Different].Shares {
			values.MostInParty[value] = 1
		}
		t.offer(&t.PlayerAttributes, rule.Different, values)
	case rule.Gap != "":
		t.offer(&t.PlayerAttributes, rule.Gap, Values{Min: 1, Max: int(max(leastRange, min(mostRange, gapsInRange*rule.MaxGap.At(0))))})
	}
}

func numbered[V any](count int, value V) map[string]V {
	values := make(map[string]V, count)
	for i := range count {
		values[strconv.Itoa(i+1)] = value
	}
	return values
}

func put[V any](into *map[string]V, name string, value V) {
	if *into == nil {
		*into = map[string]V{}
	}
	(*into)[name] = value
}

// sides shares an attribute's values out as the seats of the teams that ask for them.
func sides(layout []matcher.Shape, name string) Values {
	values := Values{Shares: map[string]float64{}, MostInParty: map[string]int{}}
	for _, team := range layout {
		accepted := []string{otherValue}
		if i := slices.IndexFunc(team.Require, func(c matcher.Condition) bool { return c.Attribute == name }); i >= 0 {
			accepted = examples(team.Require[i])
		}
		for _, value := range accepted {
			values.Shares[value] += float64(team.Size) / float64(len(accepted))
			values.MostInParty[value] = max(values.MostInParty[value], team.Size)
		}
	}
	return values
}

// counted makes the players whom each count rule counts as common as the middle of what it allows.
func counted(rules matcher.Rules, name string) Values {
	values, rest := Values{Shares: map[string]float64{}, MostInParty: map[string]int{}}, 1.0
	for _, rule := range rules.Declared {
		if rule.Count == nil || rule.Count.Attribute != name {
			continue
		}
		size := seats(rules)
		if rule.WithinTeam {
			size /= len(rules.Layout())
		}
		fewest := valueOr(rule.Min, 0)
		most := valueOr(rule.Max, min(size, fewest+1))
		share, accepted := float64(fewest+most)/2/float64(size), examples(*rule.Count)
		for _, value := range accepted {
			values.Shares[value] += share / float64(len(accepted))
			values.MostInParty[value] = most
		}
		rest -= share
		// A party that fills the team leaves room for those whom the rule needs.
		others, bounded := values.MostInParty[otherValue]
		if !bounded {
			others = size
		}
		values.MostInParty[otherValue] = max(0, others-fewest)
	}
	values.Shares[otherValue] += max(0, rest)
	return values
}

// examples returns values that meet a condition.
func examples(condition matcher.Condition) []string {
	switch {
	case len(condition.In) > 0:
		return condition.In
	case condition.Min != nil:
		return []string{attribute.Number(*condition.Min)}
	case condition.Max != nil:
		return []string{attribute.Number(*condition.Max)}
	}
	return []string{otherValue}
}

func valueOr[T any](value *T, fallback T) T {
	if value == nil {
		return fallback
	}
	return *value
}

func seats(rules matcher.Rules) (total int) {
	for _, team := range rules.Layout() {
		total += team.Size
	}
	return total
}
