package config

import (
	"cmp"
	"slices"

	"go.yaml.in/yaml/v3"
)

// Definition is the text that a [Queue] was read from. A shard keeps it in its journal, so
// that a leader whose own config lacks the queue still has its rules.
type Definition struct {
	// YAML is the queue's keys in sorted order, without comments or aliases.
	YAML string
	// Script is the content of the queue's script, if it has one.
	Script string
}

// Parse reads the queue again. It opens no file.
func (d Definition) Parse() (Queue, error) {
	v, err := document([]byte(d.YAML))
	if err != nil {
		return Queue{}, err
	}
	return parser{readScript: func(string) ([]byte, error) { return []byte(d.Script), nil }}.queue(v)
}

// canonical writes out a value that has been read without error, and so has no cycle.
func (v value) canonical() (string, error) {
	node, err := v.expanded()
	if err != nil {
		return "", err
	}
	text, err := yaml.Marshal(node)
	return string(text), err
}

// expanded returns a copy of the value with its aliases and "<<" keys filled in.
func (v value) expanded() (*yaml.Node, error) {
	var parts []*yaml.Node
	switch v.node.Kind {
	case yaml.MappingNode:
		pairs, err := v.pairs(v.node)
		if err != nil {
			return nil, err
		}
		byKey := func(a, b pair) int { return cmp.Compare(resolve(a.key).Value, resolve(b.key).Value) }
		for _, p := range slices.SortedFunc(slices.Values(pairs), byKey) {
			parts = append(parts, p.key, p.value)
		}
	case yaml.SequenceNode:
		parts = v.node.Content
	default:
		return &yaml.Node{Kind: yaml.ScalarNode, Tag: v.node.ShortTag(), Value: v.node.Value}, nil
	}
	node := &yaml.Node{Kind: v.node.Kind, Style: yaml.FlowStyle}
	for _, part := range parts {
		copied, err := value{node: resolve(part), tree: v.tree}.expanded()
		if err != nil {
			return nil, err
		}
		node.Content = append(node.Content, copied)
	}
	return node, nil
}
