package flexmatch

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/tidwall/jsonc"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// document is a rule set's JSON.
type document struct {
	Name       string          `json:"name"`
	Version    *scalar         `json:"ruleLanguageVersion"`
	Attributes []attributeJSON `json:"playerAttributes"`
	Algorithm  algorithm       `json:"algorithm"`
	Teams      []teamJSON      `json:"teams"`
	Rules      []ruleJSON      `json:"rules"`
	Expansions []expansionJSON `json:"expansions"`
	Others     otherKeys       `json:",embed"`
}

// otherKeys are those that FlexMatch does not define.
type otherKeys map[string]jsontext.Value

type attributeJSON struct {
	Name    string         `json:"name"`
	Type    attributeType  `json:"type"`
	Default jsontext.Value `json:"default"`
	Others  otherKeys      `json:",embed"`
}

type algorithm struct {
	Strategy          string    `json:"strategy"`
	Batching          string    `json:"batchingPreference"`
	SortBy            []string  `json:"sortByAttributes"`
	BalancedAttribute string    `json:"balancedAttribute"`
	AgeSelection      string    `json:"expansionAgeSelection"`
	BackfillPriority  string    `json:"backfillPriority"`
	Others            otherKeys `json:",embed"`
}

type teamJSON struct {
	Name       string    `json:"name"`
	MinPlayers *number   `json:"minPlayers"`
	MaxPlayers *number   `json:"maxPlayers"`
	Quantity   *number   `json:"quantity"`
	Others     otherKeys `json:",embed"`
}

type ruleJSON struct {
	Name              string    `json:"name"`
	Description       string    `json:"description"`
	Type              ruleType  `json:"type"`
	Measurements      scalars   `json:"measurements"`
	Reference         scalars   `json:"referenceValue"`
	Operation         string    `json:"operation"`
	MinDistance       *number   `json:"minDistance"`
	MaxDistance       *number   `json:"maxDistance"`
	MinCount          *number   `json:"minCount"`
	MaxCount          *number   `json:"maxCount"`
	MaxLatency        *number   `json:"maxLatency"`
	DistanceReference scalar    `json:"distanceReference"`
	PartyAggregation  string    `json:"partyAggregation"`
	BatchAttribute    string    `json:"batchAttribute"`
	SortAttribute     string    `json:"sortAttribute"`
	SortDirection     string    `json:"sortDirection"`
	MapKey            string    `json:"mapKey"`
	Statement         string    `json:"statement"`
	Others            otherKeys `json:",embed"`
}

type expansionJSON struct {
	Target string `json:"target"`
	Steps  []struct {
		Wait  *number `json:"waitTimeSeconds"`
		Value *number `json:"value"`
	} `json:"steps"`
	Others otherKeys `json:",embed"`
}

// scalar is text or a number. FlexMatch reads "500" as 500 where it wants a number, so the use decides which.
type scalar string

func (s *scalar) UnmarshalJSON(data []byte) error {
	switch jsontext.Value(data).Kind() {
	case '"':
		return json.Unmarshal(data, (*string)(s))
	case '0':
		*s = scalar(data)
		return nil
	case 'n':
		return nil
	default:
		return errors.New("it must be text or a number")
	}
}

func (s scalar) number() (float64, error) {
	x, err := strconv.ParseFloat(strings.TrimSpace(string(s)), 64)
	if err != nil || math.IsNaN(x) || math.IsInf(x, 0) {
		return 0, fmt.Errorf("%.80q is not a number", s)
	}
	return x, nil
}

// scalars is a list, or one item without the brackets.
type scalars []scalar

func (s *scalars) UnmarshalJSON(data []byte) error {
	if kind := jsontext.Value(data).Kind(); kind == '[' || kind == 'n' {
		return json.Unmarshal(data, (*[]scalar)(s))
	}
	*s = make(scalars, 1)
	return (*s)[0].UnmarshalJSON(data)
}

type number float64

func (n *number) UnmarshalJSON(data []byte) error {
	var text scalar
	if err := text.UnmarshalJSON(data); err != nil {
		return errors.New("it must be a number")
	}
	x, err := text.number()
	*n = number(x)
	return err
}

func (n *number) or(otherwise float64) float64 {
	if n == nil {
		return otherwise
	}
	return float64(*n)
}

// decode reads JSON with comments and trailing commas. Of a key that is given twice, the last counts.
func decode(saved []byte, notes *notes) (*document, error) {
	text, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), saved)
	if err != nil {
		return nil, err
	}
	plain := jsonc.ToJSON(text) // of the same length, so offsets still give lines
	doc := new(document)
	err = json.Unmarshal(plain, doc)
	if errors.Is(err, jsontext.ErrDuplicateName) {
		notes.add(Ignored, "%v, and only the last counts", locate(err, plain))
		doc = new(document)
		err = json.Unmarshal(plain, doc, jsontext.AllowDuplicateNames(true))
	}
	if err != nil {
		return nil, locate(err, plain)
	}
	return doc, nil
}

// locate rewrites a decoding error as line, key and cause.
func locate(err error, text []byte) error {
	lineAt := func(offset int64) int { return 1 + bytes.Count(text[:min(int(offset), len(text))], []byte("\n")) }
	if meaning, ok := errors.AsType[*json.SemanticError](err); ok {
		cause := "this kind of value does not belong here"
		if meaning.Err != nil {
			cause = meaning.Err.Error()
		}
		return fmt.Errorf("line %d: %s: %s", lineAt(meaning.ByteOffset), orTop(meaning.JSONPointer), cause)
	}
	syntax, ok := errors.AsType[*jsontext.SyntacticError](err)
	switch {
	case !ok:
		return err
	case errors.Is(err, jsontext.ErrDuplicateName):
		return fmt.Errorf("line %d: %s is given twice", lineAt(syntax.ByteOffset), syntax.JSONPointer)
	default:
		return fmt.Errorf("line %d: not JSON: %w", lineAt(syntax.ByteOffset), syntax.Err)
	}
}

func orTop(pointer jsontext.Pointer) string {
	if pointer == "" {
		return "the rule set"
	}
	return string(pointer)
}
