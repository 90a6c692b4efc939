package flexmatch

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/muster/muster/matcher"
)

// Limits on a rule set, far above FlexMatch's own.
const (
	maxRules   = 200
	maxSteps   = 100 // of one property
	maxNesting = 50  // of an expression or a statement
	maxWait    = 24 * time.Hour
)

// ruleSet is a document that has been checked, with its names resolved and its expansions applied.
type ruleSet struct {
	attributes []attribute
	teams      []team // one for each team of a match, in order
	rules      []*rule
	algorithm
	lastExpansion time.Duration
}

type attributeType string

const (
	textType   attributeType = "string"
	numberType attributeType = "number"
	listType   attributeType = "string_list"
	mapType    attributeType = "string_number_map"
)

type attribute struct {
	name     string
	kind     attributeType
	defaults []value
}

// value is text or a number.
type value struct {
	text     string
	number   float64
	isNumber bool
}

// emptyText stands for "", which no attribute in Muster can be.
const emptyText = "(empty)"

func readValues(given scalars, asNumbers bool, notes *notes) ([]value, error) {
	values := make([]value, len(given))
	for i, s := range given {
		switch x, err := s.number(); {
		case asNumbers && err != nil:
			return nil, err
		case asNumbers:
			values[i] = value{number: x, isNumber: true}
		case s == "":
			notes.add(Joins, "an attribute cannot be empty text: send %q in its place", emptyText)
			values[i] = value{text: emptyText}
		default:
			values[i] = value{text: string(s)}
		}
	}
	return values, nil
}

type team struct {
	// name is the definition's. With a quantity, ownName is name_1, name_2 and so on.
	name, ownName          string
	minPlayers, maxPlayers schedule
}

func (t team) seats() int { return int(t.maxPlayers.highest()) }

func (t team) isAlwaysFull() bool { return t.minPlayers.always(float64(t.seats())) }

func (set *ruleSet) seatsOf(teams []int) (seats int) {
	for _, i := range teams {
		seats += set.teams[i].seats()
	}
	return seats
}

func (set *ruleSet) byNewest() bool { return set.AgeSelection != "oldest" }

func newRuleSet(doc *document, notes *notes) (*ruleSet, error) {
	if _, isListing := doc.Others["RuleSets"]; isListing {
		return nil, errors.New("this is a list of rule sets: save one with the AWS CLI's --query 'RuleSets[0].RuleSetBody' --output text")
	}
	if doc.Version != nil && !slices.Contains([]scalar{"1.0", "1"}, *doc.Version) {
		return nil, fmt.Errorf("ruleLanguageVersion is %q, and only 1.0 is known", *doc.Version)
	}
	noteOtherKeys(doc, notes)
	set := &ruleSet{algorithm: doc.Algorithm}
	for _, a := range doc.Attributes {
		if err := set.addAttribute(a, notes); err != nil {
			return nil, fmt.Errorf("attribute %q: %w", a.Name, err)
		}
	}
	if err := set.checkAlgorithm(); err != nil {
		return nil, fmt.Errorf("algorithm: %w", err)
	}
	if len(doc.Teams) == 0 {
		return nil, errors.New("a rule set needs teams")
	}
	for _, t := range doc.Teams {
		if err := set.addTeams(t); err != nil {
			return nil, fmt.Errorf("team %q: %w", t.Name, err)
		}
	}
	if len(doc.Rules) > maxRules {
		return nil, fmt.Errorf("there are %d rules, and the limit is %d", len(doc.Rules), maxRules)
	}
	for _, r := range doc.Rules {
		if err := set.addRule(r, notes); err != nil {
			return nil, fmt.Errorf("rule %q: %w", r.Name, err)
		}
	}
	if err := set.resolveStatements(); err != nil {
		return nil, err
	}
	for _, e := range doc.Expansions {
		if err := set.expand(e); err != nil {
			return nil, fmt.Errorf("expansion of %q: %w", e.Target, err)
		}
	}
	return set, nil
}

func noteOtherKeys(doc *document, notes *notes) {
	note := func(where string, keys otherKeys) {
		for _, key := range slices.Sorted(maps.Keys(keys)) {
			if key != "description" {
				notes.add(Ignored, "%s has the key %q, which FlexMatch does not define", where, key)
			}
		}
	}
	note("the rule set", doc.Others)
	note("the algorithm", doc.Algorithm.Others)
	for _, a := range doc.Attributes {
		note("attribute "+a.Name, a.Others)
	}
	for _, t := range doc.Teams {
		note("team "+t.Name, t.Others)
	}
	for _, r := range doc.Rules {
		note("rule "+r.Name, r.Others)
	}
	for _, e := range doc.Expansions {
		note("the expansion of "+e.Target, e.Others)
	}
}

// oneOf checks a key's value. With "" among the choices, the key may be left out.
func oneOf[T ~string](key string, given T, choices ...T) error {
	if slices.Contains(choices, given) {
		return nil
	}
	return fmt.Errorf("%s is %q, and must be one of %q", key, given, slices.DeleteFunc(choices, func(c T) bool { return c == "" }))
}

func (set *ruleSet) attribute(name string) (attribute, error) {
	at := slices.IndexFunc(set.attributes, func(a attribute) bool { return a.name == name })
	if at < 0 {
		return attribute{}, fmt.Errorf("%q is not among the playerAttributes", name)
	}
	return set.attributes[at], nil
}

func (set *ruleSet) addAttribute(given attributeJSON, notes *notes) error {
	if _, err := set.attribute(given.Name); err == nil || given.Name == "" {
		return errors.New("it needs a name of its own")
	}
	if len(set.attributes) == maxRules {
		return fmt.Errorf("there are over %d attributes", maxRules)
	}
	if err := oneOf("type", given.Type, textType, numberType, listType, mapType); err != nil {
		return err
	}
	var defaults scalars
	if given.Type == mapType {
		notes.add(Joins, "attribute %s: leave it out, since an attribute cannot be a map. A join's data can take it to the game server", given.Name)
	} else if given.Default != nil && (json.Unmarshal(given.Default, &defaults) != nil || len(defaults) > 1 && given.Type != listType) {
		return fmt.Errorf("its default is not a %s", given.Type)
	}
	values, err := readValues(defaults, given.Type == numberType, notes)
	if err != nil {
		return fmt.Errorf("default: %w", err)
	}
	if own := reservedFor(given.Name, values); own != "" {
		return fmt.Errorf("in Muster this name means the player's own %s, so it cannot have this default. Rename the attribute, or take its default out", own)
	}
	set.attributes = append(set.attributes, attribute{given.Name, given.Type, values})
	return nil
}

// reservedFor says what a config means by an attribute's name, if that rules out its defaults.
func reservedFor(name string, defaults []value) string {
	isNumber := len(defaults) == 1 && defaults[0].isNumber
	switch {
	case len(defaults) == 0:
	case name == "id":
		return "id"
	case name == "rating" && !isNumber:
		return "rating, which is a number"
	case name == "tier" && (!isNumber || defaults[0].number != math.Trunc(defaults[0].number)):
		return "tier, which is a whole number"
	}
	return ""
}

func (set *ruleSet) checkAlgorithm() error {
	for _, name := range append([]string{set.BalancedAttribute}, set.SortBy...) {
		if _, err := set.attribute(name); err != nil && name != "" {
			return err
		}
	}
	return errors.Join(
		oneOf("strategy", set.Strategy, "", "exhaustiveSearch", "balanced"),
		oneOf("batchingPreference", set.Batching, "", "random", "sorted", "largestPopulation", "fastestRegion"),
		oneOf("expansionAgeSelection", set.AgeSelection, "", "newest", "oldest"),
		oneOf("backfillPriority", set.BackfillPriority, "", "normal", "low", "high"),
	)
}

func checkWhole(key string, x, least float64) error {
	if x != math.Trunc(x) || x < least || x > matcher.MaxPlayers {
		return fmt.Errorf("%s must be a whole number from %v to %d", key, least, matcher.MaxPlayers)
	}
	return nil
}

func (set *ruleSet) addTeams(given teamJSON) error {
	if _, err := set.selectTeams(given.Name); err == nil || given.Name == "" {
		return errors.New("it needs a name of its own")
	}
	fewest, most, quantity := given.MinPlayers.or(-1), given.MaxPlayers.or(-1), given.Quantity.or(1)
	switch err := errors.Join(checkWhole("minPlayers", fewest, 0), checkWhole("maxPlayers", most, 1), checkWhole("quantity", quantity, 1)); {
	case err != nil:
		return err
	case fewest > most:
		return errors.New("minPlayers is above maxPlayers")
	case len(set.teams)+int(quantity) > matcher.MaxPlayers:
		return fmt.Errorf("a match has at most %d players", matcher.MaxPlayers)
	}
	for i := range int(quantity) {
		t := team{given.Name, given.Name, flat(fewest), flat(most)}
		if quantity > 1 {
			t.ownName = fmt.Sprintf("%s_%d", given.Name, i+1)
		}
		set.teams = append(set.teams, t)
	}
	return nil
}

// selectTeams returns the places of the teams that stand between the brackets of teams[...].
func (set *ruleSet) selectTeams(names string) (places []int, err error) {
	selected := make([]bool, len(set.teams))
	for name := range strings.SplitSeq(names, ",") {
		name, found := strings.TrimSpace(name), false
		for i, t := range set.teams {
			if name == "*" || name == t.name || name == t.ownName {
				selected[i], found = true, true
			}
		}
		if !found {
			return nil, fmt.Errorf("there is no team %q", name)
		}
	}
	for i := range selected {
		if selected[i] {
			places = append(places, i)
		}
	}
	return places, nil
}

func union(a, b []int) []int {
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(a, b))))
}

var expansionTarget = regexp.MustCompile(`^\s*(team|rule)s?\s*\[(.*)\]\s*\.\s*(\w+)\s*$`)

func (set *ruleSet) expand(given expansionJSON) error {
	parts := expansionTarget.FindStringSubmatch(given.Target)
	if parts == nil {
		return errors.New("a target is teams[name].property or rules[name].property")
	}
	find := set.ruleProperties
	if parts[1] == "team" {
		find = set.teamProperties
	}
	properties, err := find(parts[2], parts[3])
	if err != nil {
		return err
	}
	for _, s := range given.Steps {
		seconds := s.Wait.or(-1)
		if seconds < 0 || seconds > maxWait.Seconds() || s.Value == nil {
			return fmt.Errorf("each step needs a value, and a waitTimeSeconds from 0 to %v", maxWait.Seconds())
		}
		added := step{time.Duration(math.Round(seconds*1000)) * time.Millisecond, float64(*s.Value)}
		if err := checkWhole("a team's size", added.value, 0); err != nil && parts[1] == "team" {
			return err
		}
		for _, property := range properties {
			if len(*property) > maxSteps {
				return fmt.Errorf("there are over %d steps", maxSteps)
			}
			*property = property.with(added)
		}
		set.lastExpansion = max(set.lastExpansion, added.wait)
	}
	return nil
}

func (set *ruleSet) teamProperties(names, key string) (properties []*schedule, err error) {
	if err := oneOf("the property", key, "minPlayers", "maxPlayers"); err != nil {
		return nil, err
	}
	places, err := set.selectTeams(names)
	for _, i := range places {
		if key == "minPlayers" {
			properties = append(properties, &set.teams[i].minPlayers)
		} else {
			properties = append(properties, &set.teams[i].maxPlayers)
		}
	}
	return properties, err
}

func (set *ruleSet) ruleProperties(names, key string) (properties []*schedule, err error) {
	for name := range strings.SplitSeq(names, ",") {
		r, err := set.rule(strings.TrimSpace(name))
		if err != nil {
			return nil, err
		}
		property := r.property(key)
		if property == nil {
			return nil, fmt.Errorf("rule %q has no number %s", r.name, key)
		}
		properties = append(properties, property)
	}
	return properties, nil
}
