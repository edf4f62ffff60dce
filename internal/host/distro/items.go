package distro

import (
	"bytes"
	"maps"
	"slices"
	"strings"
)

// Items is the facts script's output, by name.
type Items map[string]string

// parseItems splits output in which each item is NUL, name, NUL, text.
func parseItems(output []byte) Items {
	found := Items{}
	fields := bytes.Split(output, []byte{0})
	for i := 1; i+1 < len(fields); i += 2 {
		found[string(fields[i])] = string(fields[i+1])
	}
	return found
}

// Has reports whether the item was printed, even with no text.
func (i Items) Has(name string) bool {
	_, found := i[name]
	return found
}

// Under returns, in order, the rest of each name that begins with prefix.
func (i Items) Under(prefix string) (names []string) {
	for _, name := range slices.Sorted(maps.Keys(i)) {
		if rest, found := strings.CutPrefix(name, prefix); found {
			names = append(names, rest)
		}
	}
	return names
}

// Line returns an item that should be one short line, whatever the host made of it.
func (i Items) Line(name string) string {
	const longest = 4096
	first, _, _ := strings.Cut(strings.TrimSpace(i[name]), "\n")
	return strings.ToValidUTF8(first[:min(len(first), longest)], "?")
}

func (i Items) lines(name string) []string {
	return strings.FieldsFunc(strings.ToValidUTF8(i[name], "?"), func(r rune) bool { return r == '\n' })
}

// Running returns the command line of the first process of this name that fits, or nil.
func (i Items) Running(name string, fits func(Flags) bool) Flags {
	for line := range strings.Lines(i["running "+name]) {
		if args := Flags(strings.Split(strings.TrimRight(line, "\x1f\n"), "\x1f")); fits(args) {
			return args
		}
	}
	return nil
}

// Mentioning fits a command line that has the text in one of its arguments.
func Mentioning(text string) func(Flags) bool {
	return func(args Flags) bool {
		return slices.ContainsFunc(args, func(arg string) bool { return strings.Contains(arg, text) })
	}
}

// Having fits a command line with this value for a flag.
func Having(flag, value string) func(Flags) bool {
	return func(args Flags) bool { return value != "" && args.Value(flag) == value }
}
