package nodedrain

import (
	"fmt"
	"strings"

	"github.com/unseat/unseat/internal/plumbing/english"
)

// List is the first few items of a sorted list, and the length of the whole.
type List[T any] struct {
	Items []T `json:"items,omitempty"`
	Total int `json:"total,omitempty"`
}

func drainLines[T any](list List[T], noun string, line func(T) string) []string {
	var lines []string
	for _, item := range list.Items {
		lines = append(lines, line(item))
	}
	if more := list.Total - len(list.Items); more > 0 {
		lines = append(lines, "and "+english.Count(more, "more "+noun))
	}
	return lines
}

func drainOnNode(node string, lines []string) []string {
	for i, line := range lines {
		lines[i] = "node " + node + ": " + line
	}
	return lines
}

func drainNames(noun string, list List[string]) string {
	if list.Total > 1 {
		noun += "s"
	}
	text := noun + " " + strings.Join(list.Items, ", ")
	if more := list.Total - len(list.Items); more > 0 {
		text += fmt.Sprintf(" and %d more", more)
	}
	return text
}
