package flexmatch

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
)

type ruleType string

const (
	batchDistance ruleType = "batchDistance" // read as the distance or comparison that it equals
	comparison    ruleType = "comparison"
	distance      ruleType = "distance"
	collection    ruleType = "collection"
	latency       ruleType = "latency"
	compound      ruleType = "compound"
	absoluteSort  ruleType = "absoluteSort"
	distanceSort  ruleType = "distanceSort"
)

// The operations of a collection rule.
const (
	intersection   = "intersection"
	contains       = "contains"
	referenceCount = "reference_intersection_count"
)

type rule struct {
	name, description string
	kind              ruleType
	operation         string
	aggregation       string // of a party's values
	measurements      []expression
	reference         reference
	// least and most bound a distance or a count.
	least, most schedule

	maxLatency        schedule
	distanceReference string // min, avg, or "" if the reference is a number

	sortAttribute string
	ascending     bool

	statementText string
	statement     *statement
}

// reference is a referenceValue. At most one of its fields is set.
type reference struct {
	expression *expression
	number     schedule
	values     []value
}

func (r reference) isGiven() bool { return r.expression != nil || r.number != nil || r.values != nil }

// constants returns the reference if it is neither an expression nor expanded.
func (r reference) constants() []value {
	if r.number != nil && r.number.isFlat() {
		return []value{{number: r.number[0].value, isNumber: true}}
	}
	return r.values
}

func (r *rule) isSort() bool { return r.kind == absoluteSort || r.kind == distanceSort }

// relaxes reports whether the rule never gets stricter with the wait.
func (r *rule) relaxes() bool {
	if !r.least.neverRises() || !r.most.neverFalls() || !r.maxLatency.neverFalls() {
		return false
	}
	switch bound := r.reference.number; {
	case bound == nil:
		return true
	case strings.HasPrefix(r.operation, "<"):
		return bound.neverFalls()
	case strings.HasPrefix(r.operation, ">"):
		return bound.neverRises()
	default:
		return bound.isFlat()
	}
}

func (r *rule) property(key string) *schedule {
	switch {
	case key == "minDistance" && r.kind == distance, key == "minCount" && r.kind == collection:
		return &r.least
	case key == "maxDistance" && (r.kind == distance || r.kind == latency), key == "maxCount" && r.kind == collection:
		return &r.most
	case key == "maxLatency" && r.kind == latency:
		return &r.maxLatency
	case key == "referenceValue" && r.reference.number != nil:
		return &r.reference.number
	default:
		return nil
	}
}

func (set *ruleSet) rule(name string) (*rule, error) {
	at := slices.IndexFunc(set.rules, func(r *rule) bool { return r.name == name })
	if at < 0 {
		return nil, fmt.Errorf("there is no rule %q", name)
	}
	return set.rules[at], nil
}

func (set *ruleSet) addRule(given ruleJSON, notes *notes) error {
	if _, err := set.rule(given.Name); err == nil || given.Name == "" {
		return errors.New("it needs a name of its own")
	}
	r := &rule{
		name: given.Name, description: given.Description, kind: given.Type, operation: given.Operation,
		aggregation: cmp.Or(given.PartyAggregation, "avg"),
		least:       flat(0), most: flat(given.MaxDistance.or(unlimited)), maxLatency: flat(unlimited),
	}
	set.rules = append(set.rules, r)
	if r.kind != collection {
		if err := oneOf("partyAggregation", r.aggregation, "avg", "min", "max"); err != nil {
			return err
		}
	}
	switch r.kind {
	case batchDistance:
		return set.readBatchDistance(r, given)
	case comparison:
		return set.readComparison(r, given, notes)
	case distance:
		return set.readDistance(r, given, notes)
	case collection:
		return set.readCollection(r, given, notes)
	case latency:
		return r.readLatency(given)
	case compound:
		r.statementText = given.Statement
		return nil
	case absoluteSort, distanceSort:
		r.sortAttribute, r.ascending = given.SortAttribute, given.SortDirection != "descending"
		_, err := set.attribute(r.sortAttribute)
		return err
	default:
		return oneOf("type", r.kind, batchDistance, comparison, distance, collection, latency, compound, absoluteSort, distanceSort)
	}
}

func (set *ruleSet) readBatchDistance(r *rule, given ruleJSON) error {
	read, err := set.attribute(given.BatchAttribute)
	if err != nil {
		return err
	}
	if err := oneOf("the type of "+read.name, read.kind, numberType, textType); err != nil {
		return err
	}
	everyone := expression{teams: set.allTeams(), byTeam: true, attribute: read}.of("flatten")
	if read.kind == textType || given.MaxDistance == nil {
		r.kind, r.operation, r.measurements, r.most = comparison, "=", []expression{everyone}, flat(unlimited)
		return nil
	}
	lowest := everyone.of("min")
	r.kind, r.measurements, r.reference.expression = distance, []expression{everyone.of("max")}, &lowest
	return nil
}

func (set *ruleSet) readComparison(r *rule, given ruleJSON, notes *notes) error {
	if err := set.readOperands(r, given, notes); err != nil {
		return err
	}
	for _, m := range r.measurements {
		if m.attribute.kind == listType && m.holdsText() && m.depth() > 1 {
			return fmt.Errorf("%s is a list, which takes a collection rule", m.attribute.name)
		}
	}
	if !r.reference.isGiven() {
		return oneOf("without a referenceValue, operation", r.operation, "=", "!=")
	}
	return oneOf("operation", r.operation, "<", "<=", "=", "!=", ">", ">=")
}

func (set *ruleSet) readDistance(r *rule, given ruleJSON, notes *notes) error {
	r.least = flat(given.MinDistance.or(0))
	switch err := set.readOperands(r, given, notes); {
	case err != nil:
		return err
	case r.measurements[0].holdsText():
		return errors.New("a distance is between numbers")
	case !r.reference.isGiven():
		return errors.New("it needs a referenceValue")
	case given.MinDistance == nil && given.MaxDistance == nil:
		return errors.New("it needs a minDistance or a maxDistance")
	}
	return nil
}

func (set *ruleSet) readCollection(r *rule, given ruleJSON, notes *notes) error {
	r.aggregation = cmp.Or(given.PartyAggregation, "union")
	r.least, r.most = flat(given.MinCount.or(0)), flat(given.MaxCount.or(unlimited))
	switch err := set.readOperands(r, given, notes); {
	case err != nil:
		return err
	case slices.ContainsFunc(r.measurements, func(m expression) bool { return m.depth() == 0 }):
		return errors.New("its measurements must be lists")
	case r.operation != intersection && !r.reference.isGiven():
		return errors.New("it needs a referenceValue")
	case given.MinCount == nil && given.MaxCount == nil:
		return errors.New("it needs a minCount or a maxCount")
	}
	return errors.Join(
		oneOf("operation", r.operation, intersection, contains, referenceCount),
		oneOf("partyAggregation", r.aggregation, "union", "intersection"),
	)
}

func (r *rule) readLatency(given ruleJSON) error {
	r.maxLatency = flat(given.MaxLatency.or(unlimited))
	if given.MaxLatency == nil && given.MaxDistance == nil {
		return errors.New("it needs a maxLatency or a maxDistance")
	}
	if ms, err := given.DistanceReference.number(); err == nil {
		r.reference.number = flat(ms)
		return nil
	}
	// Of the two references, min is the one that allows less.
	r.distanceReference = cmp.Or(string(given.DistanceReference), "min")
	return oneOf("distanceReference", r.distanceReference, "min", "avg")
}

// readOperands reads the measurements and the reference, which must all be text or all be numbers.
func (set *ruleSet) readOperands(r *rule, given ruleJSON, notes *notes) error {
	if len(given.Measurements) == 0 || len(given.Measurements) > maxRules {
		return fmt.Errorf("it needs from 1 to %d measurements", maxRules)
	}
	texts := given.Measurements
	hasExpression := len(given.Reference) == 1 && looksLikeExpression.MatchString(string(given.Reference[0]))
	if hasExpression {
		texts = slices.Concat(texts, given.Reference)
	}
	var operands []expression
	for _, text := range texts {
		e, err := set.parseExpression(string(text))
		if err != nil {
			return fmt.Errorf("%.200q: %w", text, err)
		}
		if len(operands) > 0 && e.holdsText() != operands[0].holdsText() {
			return errors.New("it compares text with numbers")
		}
		operands = append(operands, e)
	}
	r.measurements = operands[:len(given.Measurements)]
	if hasExpression {
		r.reference.expression = &operands[len(operands)-1]
		return nil
	}
	values, err := readValues(given.Reference, !operands[0].holdsText(), notes)
	switch {
	case err != nil:
		return fmt.Errorf("referenceValue: %w", err)
	case len(values) == 1 && values[0].isNumber:
		r.reference.number = flat(values[0].number)
	case len(values) > 0:
		r.reference.values = values
	}
	return nil
}

func (set *ruleSet) allTeams() []int {
	places, _ := set.selectTeams("*")
	return places
}
