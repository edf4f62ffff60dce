package saved

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// parse returns a file's documents as maps, lists, strings, bools and json.Numbers. A number keeps its
// digits: as a float64, a member ID would be another member's.
func parse(text []byte, budget *budget) ([]any, error) {
	if documents, err := parseJSON(text); err == nil {
		return documents, nil
	}
	return parseYAML(text, budget)
}

// parseJSON takes one value after another, as >> leaves them.
func parseJSON(text []byte) (documents []any, err error) {
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.UseNumber()
	for {
		var document any
		if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
			return documents, nil
		} else if err != nil {
			return nil, err
		}
		documents = append(documents, document)
	}
}

func parseYAML(text []byte, budget *budget) (documents []any, err error) {
	decoder := yaml.NewDecoder(bytes.NewReader(text))
	for {
		var document yaml.Node
		if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
			return documents, nil
		} else if err != nil {
			return nil, fmt.Errorf("not valid JSON or YAML: %.200s", strings.TrimPrefix(err.Error(), "yaml: "))
		}
		for _, root := range appended(document.Content[0]) {
			value, err := budget.value(root, 0)
			if err != nil {
				return nil, err
			}
			if value != nil {
				documents = append(documents, value)
			}
		}
	}
}

// appended splits what >> makes of several outputs, since kubectl prints no separator. Each begins with the same key.
func appended(root *yaml.Node) []*yaml.Node {
	if root.Kind != yaml.MappingNode {
		return []*yaml.Node{root}
	}
	var parts []*yaml.Node
	for pair := range slices.Chunk(root.Content, 2) {
		if pair[0].Value == root.Content[0].Value {
			parts = append(parts, &yaml.Node{Kind: yaml.MappingNode})
		}
		part := parts[len(parts)-1]
		part.Content = append(part.Content, pair...)
	}
	return parts
}

// budget is how many more nodes, and bytes of their text, may be visited. Aliases could make either billions.
type budget struct{ nodes, bytes int }

func (b *budget) value(node *yaml.Node, depth int) (any, error) {
	b.nodes, b.bytes = b.nodes-1, b.bytes-len(node.Value)
	if b.nodes < 0 || b.bytes < 0 || depth > maxDepth {
		return nil, fmt.Errorf("line %d: past the limit of %d levels, %d entries or %d MiB, with aliases expanded",
			node.Line, maxDepth, maxEntries, maxBytes>>20)
	}
	switch node.Kind {
	case yaml.AliasNode:
		return b.value(node.Alias, depth+1)
	case yaml.MappingNode:
		return b.mapping(node, depth)
	case yaml.SequenceNode:
		items := make([]any, len(node.Content))
		for i, item := range node.Content {
			var err error
			if items[i], err = b.value(item, depth+1); err != nil {
				return nil, err
			}
		}
		return items, nil
	}
	switch node.ShortTag() {
	case "!!null":
		return nil, nil
	case "!!int", "!!float":
		return json.Number(node.Value), nil
	}
	return node.Value, nil
}

func (b *budget) mapping(node *yaml.Node, depth int) (any, error) {
	fields := map[string]any{}
	for pair := range slices.Chunk(node.Content, 2) {
		key := pair[0]
		b.bytes -= len(key.Value)
		if _, twice := fields[key.Value]; twice {
			return nil, fmt.Errorf("line %d: the key %.60q is given twice", key.Line, key.Value)
		}
		if key.ShortTag() == "!!merge" {
			return nil, fmt.Errorf("line %d: a merge key, which kubectl never prints", key.Line)
		}
		var err error
		if fields[key.Value], err = b.value(pair[1], depth+1); err != nil {
			return nil, err
		}
	}
	return fields, nil
}

// field finds a key in any case, the exact one first.
func field(fields map[string]any, name string) any {
	if value, found := fields[name]; found {
		return value
	}
	for _, key := range slices.Sorted(maps.Keys(fields)) {
		if strings.EqualFold(strings.TrimSpace(key), name) {
			return fields[key]
		}
	}
	return nil
}

// textOf returns a scalar as it was written, and nothing for anything else.
func textOf(value any) string {
	switch value.(type) {
	case string, json.Number, bool:
		return strings.TrimSpace(fmt.Sprint(value))
	}
	return ""
}

func isTrue(value any) bool { return strings.EqualFold(textOf(value), "true") }
