package apidocs

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// maxDepth is deeper than any description nests, unless it refers to itself.
const maxDepth = 100

// expand replaces every alias, merge key and $ref under n with what it stands for.
func expand(root, n *yaml.Node, depth int) error {
	if depth > maxDepth {
		return fmt.Errorf("line %d: a reference leads back to itself", n.Line)
	}
	target := n.Alias
	if ref := child(n, "$ref"); ref != nil {
		if target = lookup(root, ref.Value); target == nil {
			return fmt.Errorf("line %d: nothing is at %s", ref.Line, ref.Value)
		}
	}
	if target != nil {
		*n = *target
		return expand(root, n, depth+1)
	}

	for _, c := range n.Content {
		if err := expand(root, c, depth+1); err != nil {
			return err
		}
	}
	if merged := child(n, "<<"); merged != nil {
		var inherited []*yaml.Node
		for pair := range slices.Chunk(merged.Content, 2) {
			if child(n, pair[0].Value) == nil {
				inherited = append(inherited, pair...)
			}
		}
		at := slices.Index(n.Content, merged)
		n.Content = slices.Concat(n.Content[:at-1], inherited, n.Content[at+1:])
	}
	return nil
}

func lookup(root *yaml.Node, ref string) *yaml.Node {
	n := root.Content[0]
	for key := range strings.SplitSeq(strings.TrimPrefix(ref, "#/"), "/") {
		n = child(n, key)
	}
	return n
}

// child returns the value of key if n is a mapping that has it, or else nil.
func child(n *yaml.Node, key string) *yaml.Node {
	if n == nil || n.Kind != yaml.MappingNode {
		return nil
	}
	for pair := range slices.Chunk(n.Content, 2) {
		if pair[0].Value == key {
			return pair[1]
		}
	}
	return nil
}

// ordered is a mapping that keeps the order it was written in.
type ordered[T any] []entry[T]

type entry[T any] struct {
	Key   string
	Value T
}

func (o *ordered[T]) UnmarshalYAML(n *yaml.Node) error {
	if n.Kind != yaml.MappingNode {
		return fmt.Errorf("line %d: expected a mapping", n.Line)
	}
	for pair := range slices.Chunk(n.Content, 2) {
		e := entry[T]{Key: pair[0].Value}
		if err := pair[1].Decode(&e.Value); err != nil {
			return err
		}
		*o = append(*o, e)
	}
	return nil
}

// example is a YAML value written out as JSON on one line, its order kept.
type example string

func (e *example) UnmarshalYAML(n *yaml.Node) error {
	*e = example(toJSON(n))
	return nil
}

func toJSON(n *yaml.Node) string {
	var parts []string
	switch n.ShortTag() {
	case "!!map":
		for pair := range slices.Chunk(n.Content, 2) {
			parts = append(parts, toJSON(pair[0])+": "+toJSON(pair[1]))
		}
		return "{" + strings.Join(parts, ", ") + "}"
	case "!!seq":
		for _, item := range n.Content {
			parts = append(parts, toJSON(item))
		}
		return "[" + strings.Join(parts, ", ") + "]"
	case "!!null":
		return "null"
	case "!!bool", "!!int", "!!float":
		return n.Value
	default:
		quoted, _ := json.Marshal(n.Value) // a string always can be
		return string(quoted)
	}
}
