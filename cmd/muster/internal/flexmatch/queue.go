package flexmatch

import (
	"bytes"
	"fmt"
	"math"
	"slices"
	"strconv"
	"time"

	"go.yaml.in/yaml/v3"
)

// queue is the config that an import writes.
type queue struct {
	Teams      []flow[shape]              `yaml:"teams"`
	SizeGap    steps                      `yaml:"size_gap,omitempty"`
	WidenBy    string                     `yaml:"widen_by"`
	RatingFrom string                     `yaml:"rating_from,omitempty"`
	RatingGap  curve                      `yaml:"rating_gap"`
	TeamGap    curve                      `yaml:"team_gap,omitempty"`
	Latency    curve                      `yaml:"latency_ms,omitempty"`
	Defaults   map[string]flow[oneOrList] `yaml:"defaults,omitempty"`
	Rules      []flow[declaredRule]       `yaml:"rules,omitempty"`
	MaxWait    duration                   `yaml:"max_wait"`
	Script     string                     `yaml:"script,omitempty"`
}

type shape struct {
	Name    string      `yaml:"name"`
	Count   int         `yaml:"count,omitempty"`
	Size    int         `yaml:"size"`
	MinSize steps       `yaml:"min_size,omitempty"`
	Require []condition `yaml:"require,omitempty"`
}

type condition struct {
	Attribute string  `yaml:"attribute"`
	In        []value `yaml:"in,omitempty"`
	NotIn     []value `yaml:"not_in,omitempty"`
	Min       *value  `yaml:"min,omitempty"`
	Max       *value  `yaml:"max,omitempty"`
}

type declaredRule struct {
	Name      string     `yaml:"name,omitempty"`
	Same      string     `yaml:"same,omitempty"`
	Different string     `yaml:"different,omitempty"`
	Gap       string     `yaml:"gap,omitempty"`
	Count     *condition `yaml:"count,omitempty"`
	Within    string     `yaml:"within,omitempty"`
	Of        string     `yaml:"of,omitempty"`
	Min       int        `yaml:"min,omitempty"`
	Max       curve      `yaml:"max,omitempty"`
	Until     duration   `yaml:"until,omitempty"`
}

func (q *queue) yaml(name string) ([]byte, error) {
	var text bytes.Buffer
	encoder := yaml.NewEncoder(&text)
	encoder.SetIndent(2)
	err := encoder.Encode(map[string]map[string]*queue{"queues": {name: q}})
	return text.Bytes(), err
}

// flow is written on one line.
type flow[T any] struct{ item T }

func (f flow[T]) MarshalYAML() (any, error) {
	var node yaml.Node
	err := node.Encode(f.item)
	if node.Kind != yaml.ScalarNode {
		node.Style = yaml.FlowStyle
	}
	return &node, err
}

type oneOrList []value

func (values oneOrList) MarshalYAML() (any, error) {
	if len(values) == 1 {
		return values[0], nil
	}
	return []value(values), nil
}

func (v value) MarshalYAML() (any, error) {
	if v.isNumber {
		return numberNode(v.number), nil
	}
	return v.text, nil
}

func plainNode(text string) *yaml.Node { return &yaml.Node{Kind: yaml.ScalarNode, Value: text} }

func numberNode(x float64) *yaml.Node {
	if math.IsInf(x, 1) {
		return plainNode(".inf")
	}
	return plainNode(strconv.FormatFloat(x, 'f', -1, 64))
}

type duration time.Duration

func (d duration) String() string { return fmt.Sprint(time.Duration(d).Seconds(), "s") }

func (d duration) MarshalYAML() (any, error) { return d.String(), nil }

// steps is a schedule for a key whose values have no slope between them.
type steps schedule

func (s steps) MarshalYAML() (any, error) {
	if schedule(s).isFlat() {
		return numberNode(s[0].value), nil
	}
	node := &yaml.Node{Kind: yaml.MappingNode, Style: yaml.FlowStyle}
	for _, step := range s {
		node.Content = append(node.Content, plainNode(duration(step.wait).String()), numberNode(step.value))
	}
	return node, nil
}

// curve is a schedule for a key that slopes between its points. Each value is repeated a millisecond
// before the next, which leaves a slope that no tick falls on.
type curve schedule

func (c curve) MarshalYAML() (any, error) {
	points := schedule(slices.Clone(c))
	for i, next := range c[1:] {
		if before := next.wait - time.Millisecond; before > c[i].wait {
			points = points.with(step{before, c[i].value})
		}
	}
	return steps(points).MarshalYAML()
}
