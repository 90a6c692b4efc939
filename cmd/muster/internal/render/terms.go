package render

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/muster/muster/attribute"
	"github.com/muster/muster/codec"
)

// describeTerms gives a line for what a ticket asked for, and one for each player with attributes of their own.
func describeTerms(join *codec.Join) (lines []string) {
	terms := attributeFacts(join.Attributes)
	terms.add(len(join.Avoid) > 0, "avoids [%s]", words(join.Avoid))
	terms.add(join.NoFill(), "no fill")
	terms.add(join.HeadStartMS > 0, "head start %s", duration(int64(join.HeadStartMS)))
	if len(terms) > 0 {
		lines = append(lines, "  Joined with "+terms.String())
	}
	for _, player := range join.Players {
		if len(player.Attributes) > 0 {
			lines = append(lines, fmt.Sprintf("  Player %s: %s", word(player.ID), attributeFacts(player.Attributes)))
		}
	}
	for _, r := range join.Require {
		lines = append(lines, fmt.Sprintf("  Requires of %s: %s %s", cmp.Or(r.Of, codec.OfEveryone), word(r.Attribute), requirementFacts(r)))
	}
	return lines
}

func requirementFacts(r codec.Requirement) (facts phrases) {
	facts.add(r.In != nil, "in [%s]", values(r.In))
	facts.add(r.NotIn != nil, "not in [%s]", values(r.NotIn))
	if r.Min != nil {
		facts.add(true, "at least %s", attribute.Format(attribute.Number(*r.Min)))
	}
	if r.Max != nil {
		facts.add(true, "at most %s", attribute.Format(attribute.Number(*r.Max)))
	}
	facts.add(r.UntilMS > 0, "for the first %s", duration(int64(r.UntilMS)))
	return facts
}

func attributeFacts(attributes codec.Attributes) (facts phrases) {
	for _, name := range slices.Sorted(maps.Keys(attributes)) {
		facts.add(true, "%s [%s]", word(name), values(attributes[name]))
	}
	return facts
}

// values quotes text that looks like a number, since the two never match.
func values(list []string) string {
	shown := make([]string, len(list))
	for i, value := range list {
		_, isNumber := attribute.AsNumber(value)
		switch _, err := strconv.ParseFloat(value, 64); {
		case isNumber:
			shown[i] = attribute.Format(value)
		case err == nil:
			shown[i] = strconv.Quote(value)
		default:
			shown[i] = word(value)
		}
	}
	return strings.Join(shown, ", ")
}
