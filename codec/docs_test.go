package codec_test

import (
	"fmt"
	"maps"
	"os"
	"path"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"

	"github.com/muster/muster/codec"
)

const (
	asyncAPIPath = "../docs/asyncapi.yaml"
	manualPath   = "../docs/protocol.md"
)

type reference struct {
	Ref string `yaml:"$ref"`
}

func (r reference) name() string { return path.Base(r.Ref) }

// typeNames is one JSON Schema type, or a list of them.
type typeNames []string

func (n *typeNames) UnmarshalYAML(node *yaml.Node) error {
	if node.Kind == yaml.ScalarNode {
		*n = typeNames{node.Value}
		return nil
	}
	return node.Decode((*[]string)(n))
}

type schema struct {
	reference  `yaml:",inline"`
	Type       typeNames
	Pattern    string
	Enum       []string
	Required   []string
	Properties map[string]*schema
	Items      *schema
	AllOf      []reference `yaml:"allOf"`

	Maximum       int
	MaxLength     int `yaml:"maxLength"`
	MaxItems      int `yaml:"maxItems"`
	MaxProperties int `yaml:"maxProperties"`
}

type channel struct {
	Address, Description string
	Messages             map[string]reference
}

type asyncAPI struct {
	Channels   map[string]channel
	Operations map[string]struct {
		Channel, Reply reference
	}
	Components struct {
		Replies  map[string]struct{ Messages []reference }
		Messages map[string]struct{ Payload reference }
		Schemas  map[string]*schema
	}
}

var replyTypes = map[codec.Op][]codec.Reply{
	codec.OpJoin: {&codec.TicketState{}}, codec.OpLeave: {&codec.TicketState{}},
	codec.OpAccept: {&codec.TicketState{}}, codec.OpDecline: {&codec.TicketState{}},
	codec.OpSwap: {&codec.Match{}}, codec.OpAssign: {&codec.Match{}}, codec.OpRequeue: {&codec.Match{}},
	codec.OpStatus: {&codec.TicketState{}, &codec.Match{}}, codec.OpRemove: {&codec.Removal{}},
	codec.OpETA: {&codec.Estimate{}}, codec.OpStats: {&codec.Counts{}}, codec.OpBackfill: {&codec.Game{}},
	codec.OpBatch: {&codec.BatchReply{}}, codec.OpInspect: {&codec.Listing{}}, codec.OpSetState: {&codec.Counts{}},
}

func readText(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func readAsyncAPI(t *testing.T) (api asyncAPI) {
	t.Helper()
	if err := yaml.Unmarshal([]byte(readText(t, asyncAPIPath)), &api); err != nil {
		t.Fatal(err)
	}
	return api
}

// constants reads a type's values from the source, since Go cannot list them.
func constants(t *testing.T, pattern string) (values []string) {
	t.Helper()
	for _, file := range []string{"errors.go", "event.go", "reply.go", "terms.go"} {
		for _, found := range regexp.MustCompile(`\t`+pattern+` += "(.*?)"`).FindAllStringSubmatch(readText(t, file), -1) {
			values = append(values, found[1])
		}
	}
	if len(values) == 0 {
		t.Fatalf("no constant matches %s", pattern)
	}
	return values
}

func sameSet(t *testing.T, what string, documented, actual []string) {
	t.Helper()
	if !slices.Equal(slices.Sorted(slices.Values(documented)), slices.Sorted(slices.Values(actual))) {
		t.Errorf("%s: documented as %v, but the code has %v", what, documented, actual)
	}
}

// comparison walks a schema beside the Go type that it describes.
type comparison struct {
	*testing.T
	api asyncAPI
	// sent is set for what the service sends, whose required fields are those that it never leaves out.
	sent bool
}

var schemaTypes = map[reflect.Kind]string{
	reflect.String: "string", reflect.Bool: "boolean", reflect.Int: "integer", reflect.Int64: "integer",
	reflect.Float64: "number", reflect.Slice: "array", reflect.Map: "object", reflect.Struct: "object",
}

func (c comparison) message(ref reference, value any) {
	c.value(ref.name(), &schema{reference: c.api.Components.Messages[ref.name()].Payload}, reflect.TypeOf(value))
}

func (c comparison) value(at string, s *schema, actual reflect.Type) {
	if actual.Kind() == reflect.Pointer {
		actual = actual.Elem()
	}
	if s != nil && s.Ref != "" {
		s = c.api.Components.Schemas[s.name()]
	}
	switch {
	case actual == reflect.TypeFor[codec.WaitedOn]() && s != nil && slices.Contains(s.Type, "object"):
	case s == nil || !slices.Contains(s.Type, schemaTypes[actual.Kind()]):
		c.Errorf("%s: the code has %v, which is not what is documented", at, actual)
	case actual.Kind() == reflect.Slice:
		c.value(at+"[]", s.Items, actual.Elem())
	case actual.Kind() == reflect.Struct:
		c.fields(at, s, actual)
	case actual == reflect.TypeFor[codec.Op]():
		sameSet(c.T, at, s.Enum, strings.Fields(strings.Trim(fmt.Sprint(codec.Ops()), "[]")))
	case actual.Kind() == reflect.String && actual.PkgPath() != "" && actual != reflect.TypeFor[codec.EventName]():
		sameSet(c.T, at, s.Enum, constants(c.T, `\w+ +`+actual.Name()))
	}
}

func (c comparison) fields(at string, s *schema, actual reflect.Type) {
	var names, always []string
	for field := range actual.Fields() {
		if field.Anonymous {
			c.value(at, &schema{reference: s.AllOf[0]}, field.Type)
			continue
		}
		name, options, _ := strings.Cut(field.Tag.Get("json"), ",")
		names = append(names, name)
		if options == "" {
			always = append(always, name)
		}
		c.value(at+"."+name, s.Properties[name], field.Type)
	}
	sameSet(c.T, at, slices.Collect(maps.Keys(s.Properties)), names)
	if c.sent && !strings.Contains(at, "joined_as") {
		sameSet(c.T, at+": required", s.Required, always)
	}
}

// operation finds what happens on a subject, and the one message that travels on it.
func (c comparison) operation(subject string) (on channel, message reference, replies []reference) {
	for _, operation := range c.api.Operations {
		on = c.api.Channels[operation.Channel.name()]
		if on.Address == subject && len(on.Messages) == 1 {
			return on, slices.Collect(maps.Values(on.Messages))[0], c.api.Components.Replies[operation.Reply.name()].Messages
		}
	}
	c.Fatalf("no operation has the subject %s", subject)
	return
}

func requestSubjects(op codec.Op) []string {
	subjects := []string{codec.DefaultPrefix.Request("{queue}", op)}
	_, err := codec.DecodeRequest(codec.Route{Queue: "duel", Op: op, Player: "ana"}, nil)
	if err == nil || !strings.Contains(err.Message, "is for backends") {
		subjects = append(subjects, codec.DefaultPrefix.PlayerRequest("{queue}", op, "{player}"))
	}
	return subjects
}

func TestAsyncAPIHasEverySubjectAndField(t *testing.T) {
	api := readAsyncAPI(t)
	received, sent := comparison{t, api, false}, comparison{t, api, true}
	_, notice, _ := sent.operation(codec.DefaultPrefix.Notify("{player}"))
	sent.message(notice, codec.TicketState{})
	subjects := 1

	for _, op := range codec.Ops() {
		for _, subject := range requestSubjects(op) {
			subjects++
			_, body, replies := received.operation(subject)
			received.message(body, op.NewBody())
			actual := append(slices.Clone(replyTypes[op]), &codec.Refusal{})
			if len(replies) != len(actual) {
				t.Fatalf("%s: %d replies are documented, but the code has %d", subject, len(replies), len(actual))
			}
			for i, reply := range replies {
				sent.message(reply, actual[i])
			}
		}
	}
	for _, name := range codec.EventNames() {
		subjects++
		on, event, _ := sent.operation(codec.DefaultPrefix.Event(name, "{queue}"))
		sent.message(event, name.NewEvent())
		if !slices.Contains(api.Components.Schemas[event.name()].Properties["event"].Enum, string(name)) {
			t.Errorf("%s does not list %s", event.name(), name)
		}
		if strings.Contains(on.Description, codec.DefaultPrefix.EventStream()) != name.Stored() {
			t.Errorf("%s: stored is %v, but it is described as %q", name, name.Stored(), on.Description)
		}
	}
	if len(api.Operations) != subjects {
		t.Errorf("%d operations are documented, but the code has %d", len(api.Operations), subjects)
	}
}

func TestAsyncAPIHasTheLimits(t *testing.T) {
	schemas := readAsyncAPI(t).Components.Schemas
	for what, limit := range map[string][2]int{
		"player id":  {schemas["PlayerID"].MaxLength, codec.MaxPlayerIDBytes},
		"label":      {schemas["Label"].MaxLength, codec.MaxNameBytes},
		"text":       {schemas["Text"].MaxLength, codec.MaxTextBytes},
		"attributes": {schemas["Attributes"].MaxProperties, codec.MaxAttributes},
		"party":      {schemas["Join"].Properties["players"].MaxItems, codec.MaxPartySize},
		"avoid":      {schemas["Join"].Properties["avoid"].MaxItems, codec.MaxAvoided},
		"roles":      {schemas["Player"].Properties["roles"].MaxItems, codec.MaxRoles},
		"regions":    {schemas["Player"].Properties["latency_ms"].MaxProperties, codec.MaxRegions},
		"require":    {schemas["Join"].Properties["require"].MaxItems, codec.MaxRequirements},
		"in":         {schemas["Requirement"].Properties["in"].MaxItems, codec.MaxConditionValues},
		"also":       {schemas["Join"].Properties["also"].MaxItems, codec.MaxAlso},
		"token":      {schemas["Join"].Properties["token"].MaxLength, codec.MaxTokenBytes},
		"batch":      {schemas["Batch"].Properties["requests"].MaxItems, codec.MaxBatch},
		"listing":    {schemas["Inspect"].Properties["waiting"].Maximum, codec.MaxListed},
	} {
		if limit[0] != limit[1] {
			t.Errorf("%s: documented as %d, but the code has %d", what, limit[0], limit[1])
		}
	}
	if pattern := schemas["Name"].Pattern; pattern != "^"+codec.NamePattern+"$" {
		t.Errorf("a name is documented as %s", pattern)
	}
}

func TestManualNamesEveryFieldOpEventAndReason(t *testing.T) {
	words := constants(t, `Reason\w+`)
	for _, s := range readAsyncAPI(t).Components.Schemas {
		for name, property := range s.Properties {
			words = append(append(words, name), property.Enum...)
		}
	}
	code := strings.Join(regexp.MustCompile("`[^`\n]+`").FindAllString(readText(t, manualPath), -1), " ")
	for _, word := range slices.Compact(slices.Sorted(slices.Values(words))) {
		if !regexp.MustCompile(`\b` + regexp.QuoteMeta(word) + `\b`).MatchString(code) {
			t.Errorf("%s does not mention %s", manualPath, word)
		}
	}
}
