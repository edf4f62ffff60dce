package textfile

import (
	"bytes"
	"fmt"

	"go.yaml.in/yaml/v3"
)

// Limits on YAML's %TAG directives, of which no file that we read needs any.
const (
	maxDirectives    = 16
	maxDirectiveSize = 256
)

// CheckDirectives refuses, before it is parsed, YAML whose %TAG lines would cost a parser far more than their size.
// It compares each with all the others, and copies one into every value that uses it.
func CheckDirectives(text []byte) error {
	for count, rest := 0, text; ; {
		before, after, found := bytes.Cut(rest, []byte("%TAG"))
		if !found {
			return nil
		}
		// Only one that starts a line is a directive. The last three bytes end the line breaks that Unicode has.
		first := len(before) == 0 && len(rest) == len(text)
		afterBreak := len(before) > 0 && bytes.IndexByte([]byte("\n\r\x85\xa8\xa9"), before[len(before)-1]) >= 0
		if rest = after; !first && !afterBreak {
			continue
		}
		short := len(after) <= maxDirectiveSize || bytes.ContainsAny(after[:maxDirectiveSize], "\n\r")
		if count++; count > maxDirectives || !short {
			return fmt.Errorf("past the limit of %d %%TAG lines, of %d bytes each", maxDirectives, maxDirectiveSize)
		}
	}
}

// CheckAliases refuses YAML that is larger than limit bytes with its aliases expanded. It leaves any other fault
// to the real parser.
func CheckAliases(text []byte, limit int) error {
	if !bytes.Contains(text, []byte("*")) {
		return nil
	}
	var root yaml.Node
	if yaml.Unmarshal(text, &root) == nil && expandedSize(&root, map[*yaml.Node]int{}, limit) > limit {
		return fmt.Errorf("larger than the limit of %s with its aliases expanded", size(int64(limit)))
	}
	return nil
}

// expandedSize counts each node once, and stops counting past the limit.
func expandedSize(node *yaml.Node, sizes map[*yaml.Node]int, limit int) int {
	if node.Kind == yaml.AliasNode {
		return sizes[node.Alias]
	}
	const nodeSize = 16
	if node.Anchor != "" {
		sizes[node] = limit + 1 // an alias inside its own anchor has no end
	}
	total := nodeSize + len(node.Value)
	for _, inner := range node.Content {
		total = min(total+expandedSize(inner, sizes, limit), limit+1)
	}
	if node.Anchor != "" {
		sizes[node] = total
	}
	return total
}
