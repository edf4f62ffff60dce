package english

import (
	"fmt"
	"slices"
	"strings"
)

// Count words a number of things, as in "1 pod" or "2 pods".
func Count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprintf("%d %s", n, noun)
}

// Few names the first few, and counts the rest.
func Few(names []string, most int) string {
	if len(names) <= most {
		return strings.Join(names, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(names[:most], ", "), len(names)-most)
}

// AppendNew appends those of more that are not among the lines already.
func AppendNew(lines, more []string) []string {
	known := func(line string) bool { return slices.Contains(lines, line) }
	return append(lines, slices.DeleteFunc(slices.Clone(more), known)...)
}
