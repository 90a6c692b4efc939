package config

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
)

// value is a part of the YAML tree, with the key and line that an error about it names.
type value struct {
	node *yaml.Node
	// name is the last part of key.
	name, key string
	line      int
	*tree
}

// tree is what the values of one file share.
type tree struct {
	// merged remembers each map's pairs, so that nested "<<" keys cost no more than their text.
	merged map[*yaml.Node][]pair
	// valuesRead counts a value each time that an alias repeats it.
	valuesRead int
}

// maxValues is more than a file can hold without aliases, which nest to multiply it.
const maxValues = maxFileBytes

func (v value) spend(values int) error {
	v.valuesRead += values
	if v.valuesRead > maxValues {
		return v.errorf("with its aliases filled in, the config has more than %d values", maxValues)
	}
	return nil
}

type pair struct{ key, value *yaml.Node }

// document returns the top of a file that holds exactly one YAML document.
func document(text []byte) (value, error) {
	decoder := yaml.NewDecoder(bytes.NewReader(text))
	var found *yaml.Node
	for {
		var next yaml.Node
		switch err := decoder.Decode(&next); {
		case errors.Is(err, io.EOF) && found == nil:
			return value{}, &Error{Line: 1, Key: "queues", Cause: "is required, but the file is empty"}
		case errors.Is(err, io.EOF):
			return value{node: found, line: found.Line, tree: &tree{merged: map[*yaml.Node][]pair{}}}, nil
		case err != nil:
			return value{}, syntaxError(err, text)
		case isNull(next.Content[0]):
		case found != nil:
			return value{}, &Error{Line: next.Line, Cause: "a second YAML document starts here; put every queue in the first"}
		default:
			found = next.Content[0]
		}
	}
}

var yamlErrorPrefix = regexp.MustCompile(`^yaml: (?:line (\d+): )?`)

// syntaxError quotes the line, which shows up a tab or a no-break space.
func syntaxError(err error, text []byte) *Error {
	fault := &Error{Cause: "not valid YAML: " + yamlErrorPrefix.ReplaceAllString(err.Error(), "")}
	if prefix := yamlErrorPrefix.FindStringSubmatch(err.Error()); prefix != nil {
		fault.Line, _ = strconv.Atoi(prefix[1]) // zero when the parser gives no line
	}
	if strings.HasPrefix(err.Error(), "yaml: found ") { // the library gives no number for the first line
		fault.Line = 1
	}
	if lines := strings.Split(string(text), "\n"); fault.Line > 0 && fault.Line <= len(lines) {
		line := strings.TrimRight(lines[fault.Line-1], "\r")
		fault.Cause += fmt.Sprintf(", near %.80q", line)
		if strings.HasPrefix(strings.TrimLeft(line, " "), "\t") {
			fault.Cause += "; indent with spaces, not tabs"
		}
	}
	return fault
}

func isNull(node *yaml.Node) bool { return node.ShortTag() == "!!null" }

func resolve(node *yaml.Node) *yaml.Node {
	if node.Kind == yaml.AliasNode {
		return node.Alias
	}
	return node
}

func (v value) errorf(format string, args ...any) error {
	return &Error{Line: v.line, Key: v.key, Cause: fmt.Sprintf(format, args...)}
}

// mustBe reports that v is not what its key takes.
func (v value) mustBe(wanted string) error {
	switch {
	case v.node.Kind == yaml.MappingNode:
		return v.errorf("must be %s, not a map", wanted)
	case v.node.Kind == yaml.SequenceNode:
		return v.errorf("must be %s, not a list", wanted)
	case isNull(v.node):
		return v.errorf("must be %s, but has no value", wanted)
	}
	return v.errorf("must be %s, not %.80q", wanted, v.node.Value)
}

func (v value) child(p pair) value {
	name := resolve(p.key).Value
	key := strings.TrimPrefix(v.key+"."+name, ".")
	return value{node: resolve(p.value), name: name, key: key, line: p.key.Line, tree: v.tree}
}

// entries returns a map's values in the file's order.
func (v value) entries(wanted string) ([]value, error) {
	if v.node.Kind != yaml.MappingNode {
		return nil, v.mustBe(wanted)
	}
	pairs, err := v.pairs(v.node)
	if err != nil {
		return nil, err
	}
	entries := make([]value, len(pairs))
	for i, p := range pairs {
		entries[i] = v.child(p)
	}
	return entries, v.spend(len(entries))
}

// items returns a list's values.
func (v value) items(wanted string) ([]value, error) {
	if v.node.Kind != yaml.SequenceNode {
		return nil, v.mustBe(wanted)
	}
	items := make([]value, len(v.node.Content))
	for i, node := range v.node.Content {
		items[i] = value{node: resolve(node), key: fmt.Sprintf("%s[%d]", v.key, i), line: node.Line, tree: v.tree}
	}
	return items, v.spend(len(items))
}

// lineOf returns the line of a key at or below v. For one that was not given, it is that of the nearest key above.
func (v value) lineOf(key string) int {
	entries, _ := v.entries("") // a value that is no map has none
	items, _ := v.items("")
	for _, part := range slices.Concat(entries, items) {
		if rest, found := strings.CutPrefix(key, part.key); found && (rest == "" || rest[0] == '.' || rest[0] == '[') {
			return part.lineOf(key)
		}
	}
	return v.line
}

// pairs returns a map's own pairs, then those that "<<" brings in under other keys.
func (v value) pairs(node *yaml.Node) ([]pair, error) {
	if pairs, known := v.merged[node]; known {
		return pairs, nil
	}
	v.merged[node] = nil // a map that merges itself gains nothing
	var pairs, inherited []pair
	lines := map[string]int{}
	for both := range slices.Chunk(node.Content, 2) {
		p := pair{both[0], both[1]}
		entry := v.child(p)
		if first, given := lines[entry.name]; given {
			return nil, entry.errorf("is given twice, first on line %d", first)
		}
		lines[entry.name] = entry.line
		if p.key.ShortTag() != "!!merge" {
			pairs = append(pairs, p)
			continue
		}
		more, err := entry.inherited()
		if err != nil {
			return nil, err
		}
		inherited = more
	}
	for _, p := range inherited {
		if name := resolve(p.key).Value; lines[name] == 0 {
			lines[name] = p.key.Line
			pairs = append(pairs, p)
		}
	}
	v.merged[node] = pairs
	return pairs, nil
}

// inherited returns the pairs of the map, or the list of maps, under a "<<" key.
func (v value) inherited() ([]pair, error) {
	bases := []*yaml.Node{v.node}
	if v.node.Kind == yaml.SequenceNode {
		bases = v.node.Content
	}
	var all []pair
	for _, base := range bases {
		if resolve(base).Kind != yaml.MappingNode {
			return nil, v.mustBe("the alias of a map, such as *ranked")
		}
		pairs, err := v.pairs(resolve(base))
		if err != nil {
			return nil, err
		}
		all = append(all, pairs...)
	}
	return all, nil
}

// keys says how to read each key that a map may have.
type keys map[string]func(value) error

// into makes the entry of [keys] that stores what read returns.
func into[T any](target *T, read func(value) (T, error)) func(value) error {
	return func(v value) (err error) {
		*target, err = read(v)
		return err
	}
}

// read reads a map of known keys, and returns the entries that it had.
func (k keys) read(v value, required ...string) (map[string]value, error) {
	entries, err := v.entries("a map with " + strings.Join(required, " and "))
	if err != nil {
		return nil, err
	}
	given := map[string]value{}
	for _, entry := range entries {
		read, known := k[entry.name]
		if !known {
			return nil, entry.errorf("unknown key; the keys here are %s", sortedNames(k))
		}
		if err := read(entry); err != nil {
			return nil, err
		}
		given[entry.name] = entry
	}
	for _, name := range required {
		if _, ok := given[name]; !ok {
			return nil, v.missing(name).errorf("is required")
		}
	}
	return given, nil
}

// missing stands for a key that the map v lacks, on v's own line.
func (v value) missing(name string) value {
	return v.child(pair{&yaml.Node{Value: name, Line: v.line}, &yaml.Node{}})
}

func sortedNames[T any](m map[string]T) string {
	return strings.Join(slices.Sorted(maps.Keys(m)), ", ")
}

// listOf reads a list whose items are all read the same way.
func listOf[T any](wanted string, read func(value) (T, error)) func(value) ([]T, error) {
	return func(v value) ([]T, error) {
		items, err := v.items(wanted)
		if err != nil {
			return nil, err
		}
		var list []T
		for _, item := range items {
			one, err := read(item)
			if err != nil {
				return nil, err
			}
			list = append(list, one)
		}
		return list, nil
	}
}

// mapOf reads a map with any keys, whose values are all read the same way.
func mapOf[T any](wanted string, read func(value) (T, error)) func(value) (map[string]T, error) {
	return func(v value) (map[string]T, error) {
		entries, err := v.entries(wanted)
		if err != nil {
			return nil, err
		}
		byName := make(map[string]T, len(entries))
		for _, entry := range entries {
			byName[entry.name], err = read(entry)
			if err != nil {
				return nil, err
			}
		}
		return byName, nil
	}
}

// optional reads a value whose zero differs from leaving it out.
func optional[T any](read func(value) (T, error)) func(value) (*T, error) {
	return func(v value) (*T, error) {
		given, err := read(v)
		return &given, err
	}
}
