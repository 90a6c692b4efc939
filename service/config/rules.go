package config

import (
	"math"

	"go.yaml.in/yaml/v3"

	"github.com/muster/muster/attribute"
	"github.com/muster/muster/matcher"
)

func ruleKeys(r *matcher.Rule) keys {
	return keys{
		"name":      into(&r.Name, name),
		"same":      into(&r.Same, name),
		"different": into(&r.Different, name),
		"gap":       into(&r.Gap, name),
		"count":     into(&r.Count, optional(condition)),
		"within":    into(&r.WithinTeam, oneOf(map[string]bool{"match": false, "team": true})),
		"of":        into(&r.OfTeams, oneOf(map[string]bool{"players": false, "teams": true})),
		"min":       into(&r.Min, optional(countOrZero)),
		"max":       readLater,
		"until":     into(&r.Until, duration),
	}
}

// readLater is for a key whose type depends on another key.
func readLater(value) error { return nil }

func rule(v value) (r matcher.Rule, err error) {
	if v.node.Kind != yaml.MappingNode {
		return r, v.mustBe("a rule, such as {same: maps, until: 30s}")
	}
	given, err := ruleKeys(&r).read(v)
	most, hasMax := given["max"]
	switch {
	case err != nil || !hasMax:
	case r.Count != nil:
		r.Max, err = optional(countOrZero)(most)
	default:
		r.MaxGap, err = curve(most)
	}
	return r, err
}

func conditionKeys(c *matcher.Condition) keys {
	return keys{
		"attribute": into(&c.Attribute, name),
		"in":        readLater,
		"not_in":    readLater,
		"min":       into(&c.Min, optional(number)),
		"max":       into(&c.Max, optional(number)),
	}
}

func condition(v value) (c matcher.Condition, err error) {
	given, err := conditionKeys(&c).read(v, "attribute")
	if err != nil {
		return c, err
	}
	read := oneOrList(attributeValue)
	if c.Attribute == "id" { // an id is text, even if it is all digits
		read = oneOrList(text)
	}
	if in, ok := given["in"]; ok {
		c.In, err = read(in)
	}
	if notIn, ok := given["not_in"]; ok && err == nil {
		c.NotIn, err = read(notIn)
	}
	return c, err
}

// oneOrList gives an empty list as one that is not nil.
func oneOrList(read func(value) (string, error)) func(value) ([]string, error) {
	return func(v value) ([]string, error) {
		if v.node.Kind != yaml.SequenceNode {
			only, err := read(v)
			return []string{only}, err
		}
		list, err := listOf("a list", read)(v)
		return append([]string{}, list...), err
	}
}

// attributeValue tells 3 from "3", as a join does.
func attributeValue(v value) (string, error) {
	switch v.node.ShortTag() {
	case "!!int", "!!float":
		n, err := number(v)
		if err != nil || math.Abs(n) > matcher.MaxRating {
			return "", v.errorf("%.80s is not a decimal number within ±%g; if it is text, put it in quotes", v.node.Value, matcher.MaxRating)
		}
		return attribute.Number(n), nil
	case "!!bool":
		return "", v.errorf("an attribute is text or a number, so write %q in quotes, or use 1 and 0", v.node.Value)
	case "!!map", "!!seq", "!!null":
		return "", v.mustBe("text or a number")
	}
	return name(v)
}

func defaults(v value) (map[string][]string, error) {
	return mapOf("a map from attribute to value, such as {level: 1}", oneOrList(attributeValue))(v)
}
