package inventory

import (
	"fmt"
	"strconv"
	"strings"
	"unicode"

	"go.yaml.in/yaml/v3"
)

// reader holds the first error met in walking the documents. After it every
// node reads as absent, so that the code which walks need not check each step.
type reader struct {
	file   string
	visits int
	err    error
}

// node is a place in a document. It may be absent.
type node struct {
	reader *reader
	yaml   *yaml.Node
	name   string // the key that it stands under
	line   int
}

func (r *reader) node(y *yaml.Node, name string) node {
	n := node{reader: r, yaml: r.visit(y), name: name, line: y.Line}
	if n.yaml.Kind == yaml.ScalarNode && n.yaml.Tag == "!!null" {
		n.yaml = nil
	}
	return n
}

// visit follows an alias. It charges for the look by the length of the text, which aliases multiply too.
func (r *reader) visit(y *yaml.Node) *yaml.Node {
	at := node{reader: r, line: y.Line}
	if y.Kind == yaml.AliasNode {
		y = y.Alias
	}
	if r.visits += 1 + len(y.Value)/64; r.visits > maxVisits {
		at.failf("aliases expand to more than the limit of %d values", maxVisits)
	}
	return y
}

func (n node) source() string { return n.reader.file + ":" + strconv.Itoa(n.line) }

func (n node) failf(format string, args ...any) {
	if n.reader.err == nil {
		n.reader.err = fmt.Errorf("%s: %w", n.source(), fmt.Errorf(format, args...))
	}
}

func (n node) present() bool { return n.yaml != nil && n.reader.err == nil }

func (n node) is(kind yaml.Kind) bool { return n.present() && n.yaml.Kind == kind }

// expect reports whether n is present and of that kind. Another kind is an error.
func (n node) expect(kind yaml.Kind, what string) bool {
	if !n.present() {
		return false
	}
	if strings.Contains(n.yaml.Value, unsetStart) {
		n.failf("%s needs $%.80s, which is not set", n.name, firstUnset(n.yaml.Value))
	} else if n.yaml.Kind != kind {
		n.failf("%s must be %s", n.name, what)
	}
	return n.present()
}

// each visits a mapping's entries, then those merged in with "<<", so the first of a key counts.
func (n node) each(visit func(value node)) {
	n.eachWith("", 0, func(value node, _ *yaml.Node) { visit(value) })
}

// eachWith is each, for the keys that begin with prefix in any case. Every lookup of every host
// passes here, so it makes no node of another key.
func (n node) eachWith(prefix string, depth int, visit func(value node, owner *yaml.Node)) {
	if depth > maxMergeDepth {
		n.failf("merges (<<) nest deeper than the limit of %d", maxMergeDepth)
	}
	if !n.expect(yaml.MappingNode, "a mapping of keys to values") {
		return
	}
	var merged []node
	for pairs := n.yaml.Content; len(pairs) >= 2 && n.reader.err == nil; pairs = pairs[2:] {
		key := n.reader.visit(pairs[0])
		name, merges := strings.TrimSpace(key.Value), key.Tag == "!!merge"
		if !merges && (len(name) < len(prefix) || !strings.EqualFold(name[:len(prefix)], prefix)) {
			continue
		}
		value := n.reader.node(pairs[1], name)
		value.line = pairs[0].Line
		switch {
		case !merges:
			visit(value, n.yaml)
		case value.is(yaml.SequenceNode):
			merged = append(merged, value.items()...)
		default:
			merged = append(merged, value)
		}
	}
	for _, m := range merged {
		m.eachWith(prefix, depth+1, visit)
	}
}

// get follows keys down from n, whatever their case.
func (n node) get(keys ...string) node {
	for _, wanted := range keys {
		found := node{reader: n.reader, line: n.line}
		var foundIn *yaml.Node
		n.eachWith(wanted, 0, func(value node, owner *yaml.Node) {
			switch {
			case len(value.name) > len(wanted):
				// YAML reads {port:2222} as one key with no value.
				if value.name[len(wanted)] == ':' {
					value.failf("%s needs a space after its colon", wanted)
				}
			case foundIn == nil:
				found, foundIn = value, owner
			case foundIn == owner && value.yaml != found.yaml:
				value.failf("%s is given twice, here and on line %d", wanted, found.line)
			}
		})
		n, n.name = found, wanted
	}
	return n
}

func (n node) items() []node {
	if !n.expect(yaml.SequenceNode, "a list") {
		return nil
	}
	items, name := make([]node, len(n.yaml.Content)), "an entry of "+n.name
	for i, item := range n.yaml.Content {
		items[i] = n.reader.node(item, name)
	}
	return items
}

// peek returns a scalar as it stands, for deciding whether it is one that we use.
func (n node) peek() string {
	if !n.is(yaml.ScalarNode) {
		return ""
	}
	return strings.TrimSpace(n.yaml.Value)
}

// text never quotes what it refuses: a key pasted where its path belongs must not reach a log.
func (n node) text() string {
	if !n.expect(yaml.ScalarNode, "a single value") {
		return ""
	}
	text := n.peek()
	if len(text) > maxValueBytes {
		n.failf("%s is longer than the limit of %d bytes", n.name, maxValueBytes)
	} else if strings.ContainsFunc(text, unprintable) {
		n.failf("%s holds a line break, an invisible character, or bytes that are not UTF-8", n.name)
	}
	if !n.present() {
		return ""
	}
	return text
}

func (n node) boolean() bool {
	switch text := n.text(); strings.ToLower(text) {
	case "true", "yes", "y", "on":
		return true
	case "false", "no", "n", "off", "":
	default:
		n.failf("%s is %.80q; write true or false", n.name, text)
	}
	return false
}

// port returns 0 if there is none.
func (n node) port() int {
	text := n.text()
	if text == "" {
		return 0
	}
	port, err := strconv.ParseUint(strings.TrimSuffix(text, ".0"), 10, 16)
	if err != nil || port == 0 {
		n.failf("port %.80q is not a number between 1 and 65535", text)
	} else if text[0] == '0' && n.yaml.Style == 0 {
		n.failf("port %s could be octal or decimal; drop the leading zero", text)
	}
	return int(port)
}

func unprintable(r rune) bool { return !unicode.IsGraphic(r) || r == unicode.ReplacementChar }
