package config

import (
	"encoding/json"
	"fmt"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"go.yaml.in/yaml/v3"

	"github.com/muster/muster/matcher"
)

const (
	schemaPath = "../../docs/config.schema.json"
	manualPath = "../../docs/config.md"
)

func compileSchema(t *testing.T) (top, queue *jsonschema.Schema) {
	t.Helper()
	top, err := jsonschema.NewCompiler().Compile(schemaPath)
	if err != nil {
		t.Fatal(err)
	}
	return top, top.Properties["queues"].AdditionalProperties.(*jsonschema.Schema).Ref
}

// checkAgainst validates YAML as the JSON that it stands for.
func checkAgainst(t *testing.T, schema *jsonschema.Schema, text string) error {
	t.Helper()
	var tree any
	if err := yaml.Unmarshal([]byte(strings.ReplaceAll(text, ".inf", `".inf"`)), &tree); err != nil {
		t.Fatal(err)
	}
	return schema.Validate(tree)
}

func manual(t *testing.T) string {
	t.Helper()
	text, err := os.ReadFile(manualPath)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func TestSchemaAndManualHaveTheParsersKeys(t *testing.T) {
	top, queue := compileSchema(t)
	page := manual(t)
	part := func(name string) *jsonschema.Schema {
		return jsonschema.NewCompiler().MustCompile(schemaPath + "#/$defs/" + name)
	}
	for schema, known := range map[*jsonschema.Schema]keys{
		top: parser{}.topKeys(&Config{}), queue: queueKeys(&Queue{}, nil),
		part("team"): shapeKeys(&matcher.Shape{}), part("rule"): ruleKeys(&matcher.Rule{}), part("condition"): conditionKeys(&matcher.Condition{}),
	} {
		assertEqual(t, sortedNames(schema.Properties), sortedNames(known))
		for key := range known {
			if !strings.Contains(page, "\n| `"+key+"` |") {
				t.Errorf("%s has no row for %s", manualPath, key)
			}
		}
	}
}

func TestSchemaHasTheParsersDefaultsAndChoices(t *testing.T) {
	top, queue := compileSchema(t)
	for schema, indent := range map[*jsonschema.Schema]string{top: "", queue: "    "} {
		for key, property := range schema.Properties {
			with := func(setting any) string {
				written, err := json.Marshal(setting)
				if err != nil {
					t.Fatal(err)
				}
				return fmt.Sprintf("%s%s%s: %s", duelWith(""), indent, key, written)
			}
			if property.Default != nil {
				assertEqual(t, mustParse(t, with(*property.Default)), mustParse(t, duelWith("")))
			}
			if property.Enum != nil {
				choices := map[string]bool{}
				for _, choice := range property.Enum.Values {
					choices[choice.(string)] = true
				}
				if _, err := Parse([]byte(with("?"))); !strings.Contains(fmt.Sprint(err), "one of "+sortedNames(choices)+", not") {
					t.Errorf("the schema offers %s, but: %v", sortedNames(choices), err)
				}
			}
		}
	}
}

func TestSchemaAndParserAgree(t *testing.T) {
	schema, _ := compileSchema(t)
	right := []string{everyKey, everyShapeAndRule, string(builtin)}
	for _, example := range regexp.MustCompile("(?s)```yaml\n(.*?)```").FindAllStringSubmatch(manual(t), -1) {
		right = append(right, example[1])
	}
	for _, text := range right {
		mustParse(t, text)
		if err := checkAgainst(t, schema, text); err != nil {
			t.Errorf("%s\n%v", text, err)
		}
	}
	for _, m := range shapeMistakes {
		if checkAgainst(t, schema, m.text) == nil {
			t.Errorf("the schema accepts %q", m.text)
		}
	}
}
