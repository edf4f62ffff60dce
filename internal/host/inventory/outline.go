package inventory

import (
	"bytes"
	"cmp"
	"encoding/hex"
	"encoding/json"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"
)

// outline says where the hosts are in the text of a file, with its variables as they are written.
type outline struct {
	saved []byte
	// plain is what the parser reads: it has a word for each variable, and no odd characters. Offsets are into
	// plain, and origins has the offset in saved for each.
	plain   []byte
	origins []int
	// lines has the offset of each line, and one for the end of the text.
	lines     []int
	documents []*yaml.Node
	entries   []listEntry
}

// listEntry is one host's place in a list.
type listEntry struct {
	list  *yaml.Node
	index int
}

func (e listEntry) node() *yaml.Node { return e.list.Content[e.index] }

// mayBe reports whether the entry has a host's address, as far as can be told without its variables.
func (e listEntry) mayBe(host Host) bool {
	entry := (&reader{}).node(e.node(), "the host")
	address := cmp.Or(entry.get("ssh", "address").peek(), entry.get("openSSH", "address").peek())
	return address == "" || unbracket(address) == host.Alias || variableWord.MatchString(address)
}

var (
	variableWord = regexp.MustCompile(`UNSEATVAR([0-9a-f]+)X`)
	lineEnd      = regexp.MustCompile(`\r\n?|\n`)
)

func outlineOf(saved []byte) (*outline, error) {
	o := &outline{saved: saved}
	o.makePlain()
	o.lines = []int{0}
	for _, end := range lineEnd.FindAllIndex(o.plain, -1) {
		o.lines = append(o.lines, end[1])
	}
	if o.lines[len(o.lines)-1] < len(o.plain) {
		o.lines = append(o.lines, len(o.plain))
	}
	var err error
	if o.documents, err = parse(o.plain); err != nil {
		return nil, err
	}
	walker := &reader{}
	for _, document := range o.documents {
		if list := hostsOf(walker.node(document, "the document")); list.is(yaml.SequenceNode) {
			for i := range list.yaml.Content {
				o.entries = append(o.entries, listEntry{list.yaml, i})
			}
		}
	}
	return o, walker.err
}

// hostsOf returns a document's list of hosts, which may be absent.
func hostsOf(document node) node {
	if !document.is(yaml.MappingNode) {
		return node{}
	}
	kind, spec := strings.ToLower(document.get("kind").peek()), document.get("spec")
	if slices.Contains([]string{"", "cluster", "mkeconfig"}, kind) && spec.is(yaml.MappingNode) {
		if hosts := spec.get("hosts"); hosts.present() {
			return hosts
		}
	}
	if kind == "" {
		return document.get("hosts")
	}
	return node{}
}

func (o *outline) makePlain() {
	variables := variable.FindAllIndex(o.saved, -1)
	isJSON := json.Valid(bytes.TrimPrefix(o.saved, []byte("\ufeff")))
	for at := 0; at < len(o.saved); {
		r, size := utf8.DecodeRune(o.saved[at:])
		text := string(r)
		switch rest := o.saved[at:]; {
		case len(variables) > 0 && variables[0][0] == at:
			size, variables = variables[0][1]-at, variables[1:]
			if text = "UNSEATVAR" + hex.EncodeToString(rest[:size]) + "X"; o.aloneOnLine(at, at+size) {
				text = "#" + text // it stands for optional YAML
			}
		case r == '\ufeff' && at == 0:
			text = ""
		case r == '\u00a0':
			text = " "
		case isJSON && bytes.HasPrefix(rest, []byte(`\\`)):
			text, size = `\\`, 2
		case isJSON && bytes.HasPrefix(rest, []byte(`\/`)):
			text, size = "/", 2
		case r > unicode.MaxASCII && !unicode.IsGraphic(r):
			text = "?"
		}
		o.plain = append(o.plain, text...)
		for range len(text) {
			o.origins = append(o.origins, at)
		}
		at += size
	}
	o.origins = append(o.origins, len(o.saved))
}

func (o *outline) aloneOnLine(from, to int) bool {
	before, after := bytes.TrimRight(o.saved[:from], " \t"), bytes.TrimLeft(o.saved[to:], " \t")
	return (len(before) == 0 || isLineEnd(before[len(before)-1])) && (len(after) == 0 || isLineEnd(after[0]))
}

func isLineEnd(b byte) bool { return b == '\n' || b == '\r' }

// line returns a line with its end. The first is line 0, and one outside the text is empty.
func (o *outline) line(i int) string {
	if i < 0 || i+1 >= len(o.lines) {
		return ""
	}
	return string(o.plain[o.lines[i]:o.lines[i+1]])
}

// lineAt returns the line that has an offset.
func (o *outline) lineAt(offset int) int {
	next, _ := slices.BinarySearch(o.lines, offset+1)
	return min(next, len(o.lines)-1) - 1
}

// start returns the offset of a node, whose column counts characters.
func (o *outline) start(n *yaml.Node) int {
	at := o.lines[n.Line-1]
	for range n.Column - 1 {
		_, size := utf8.DecodeRune(o.plain[at:])
		at += size
	}
	return at
}

// newline returns the file's own line end.
func (o *outline) newline() string {
	if first := lineEnd.Find(o.plain); first != nil {
		return string(first)
	}
	return "\n"
}

// splice is text that takes the place of what is between two offsets.
type splice struct {
	from, to int
	text     string
}

// with returns the outline of the text after these splices, which are in order.
func (o *outline) with(splices ...splice) (*outline, error) {
	saved := slices.Clone(o.saved)
	for _, s := range slices.Backward(splices) {
		text := variableWord.ReplaceAllStringFunc(lineEnd.ReplaceAllString(s.text, o.newline()), func(word string) string {
			written, _ := hex.DecodeString(variableWord.FindStringSubmatch(word)[1]) // we encoded it
			return string(written)
		})
		saved = slices.Replace(saved, o.origins[s.from], o.origins[s.to], []byte(text)...)
	}
	return outlineOf(saved)
}
