package inventory

import (
	"bytes"
	"errors"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

var errLayout = errors.New("its list of hosts is laid out in a way that cannot be edited safely")

// drop returns the text without one host. It uses up the outline.
func (o *outline) drop(i int) (*outline, error) {
	edited, err := o.withoutUseOf(i)
	if err != nil {
		return nil, err
	}
	if entry := edited.entries[i]; entry.list.Style&yaml.FlowStyle != 0 {
		edited, err = edited.with(edited.cutFromBrackets(entry)...)
	} else {
		edited, err = edited.with(edited.cutLines(entry))
	}
	entry := o.entries[i]
	entry.list.Content = slices.Delete(entry.list.Content, entry.index, entry.index+1)
	return o.confirm(edited, err)
}

// add returns the text with a newcomer behind one host. It uses up the outline.
func (o *outline) add(newcomer Newcomer, like, behind int) (*outline, error) {
	entry, err := newcomer.entry(o.entries[like].node())
	if err != nil {
		return nil, err
	}
	previous, insert := o.entries[behind], o.insertLines
	if previous.list.Style&yaml.FlowStyle != 0 {
		insert, entry = o.insertInBrackets, inline(entry)
	}
	text, err := encode(entry)
	if err != nil {
		return nil, err
	}
	previous.list.Content = slices.Insert(previous.list.Content, previous.index+1, entry)
	return o.confirm(o.with(insert(previous, text)))
}

// confirm accepts an edited text only if it means what the outline's nodes, which were edited alike, now mean.
func (o *outline) confirm(edited *outline, err error) (*outline, error) {
	if err != nil || !slices.EqualFunc(o.documents, edited.documents, sameMeaning) {
		return nil, errLayout
	}
	return edited, nil
}

var dashed = regexp.MustCompile(`^ *-(\s|$)`)

func indentOf(line string) int { return len(line) - len(strings.TrimLeft(line, " ")) }

func isBlank(line string) bool { return line != "" && strings.TrimSpace(line) == "" }

// linesOf returns the first line of an entry in a list with dashes, and the one after its last.
// A comment belongs to the entry only if it is indented below the dash.
func (o *outline) linesOf(entry listEntry) (first, end int) {
	first = entry.node().Line - 1
	for first > 0 && !dashed.MatchString(o.line(first)) {
		first--
	}
	end = first + 1
	for i := end; o.line(i) != ""; i++ {
		switch text := strings.TrimSpace(o.line(i)); {
		case text == "":
		case indentOf(o.line(i)) > indentOf(o.line(first)), text[0] == '}', text[0] == ']':
			end = i + 1
		case text[0] != '#':
			return first, end
		}
	}
	return first, end
}

func (o *outline) cutLines(entry listEntry) splice {
	first, end := o.linesOf(entry)
	// Of the blank lines between entries, one goes with it.
	switch last := entry.index == len(entry.list.Content)-1; {
	case isBlank(o.line(end)) && !last && (entry.index == 0 || isBlank(o.line(first-1))):
		end++
	case isBlank(o.line(first-1)) && last && entry.index > 0:
		first--
	}
	cut := splice{from: o.lines[first], to: o.lines[end]}
	if !isLineEnd(o.plain[cut.to-1]) {
		cut.from -= len(lineEnd.FindString(o.line(first - 1))) // the file had no last line end, and gets none
	}
	return cut
}

func (o *outline) insertLines(previous listEntry, text string) splice {
	first, end := o.linesOf(previous)
	indent := strings.Repeat(" ", indentOf(o.line(first)))
	text = indent + "- " + strings.ReplaceAll(text, "\n", "\n"+indent+"  ")
	if previous.index > 0 && isBlank(o.line(first-1)) {
		text = "\n" + text
	}
	at := o.lines[end]
	if !isLineEnd(o.plain[at-1]) {
		return splice{at, at, "\n" + text}
	}
	return splice{at, at, text + "\n"}
}

// flowToken is a quoted text, a comment, or any other character, between brackets.
var flowToken = regexp.MustCompile(`(?s)^(?:"(?:[^"\\]|\\.)*"|'[^']*'|\s#[^\r\n]*|[\w.]+'?|.)`)

// endOf returns where an entry in a list with brackets ends, and where the comma or the bracket after it is.
func (o *outline) endOf(entry listEntry) (end, next int) {
	depth := 0
	for next = o.start(entry.node()); next < len(o.plain); {
		token := flowToken.Find(o.plain[next:])
		switch token[0] {
		case '[', '{':
			depth++
		case ']', '}':
			depth--
		}
		if depth < 0 || depth == 0 && token[0] == ',' {
			break
		}
		if next += len(token); len(bytes.TrimSpace(token[:1])) > 0 {
			end = next
		}
	}
	return end, min(next, len(o.plain)-1)
}

func (o *outline) cutFromBrackets(entry listEntry) (cuts []splice) {
	cut := splice{from: o.start(entry.node())}
	end, next := o.endOf(entry)
	if cut.to = end; o.plain[next] == ',' {
		cut.to = next + 1 + indentOf(string(o.plain[next+1:]))
	} else if entry.index > 0 {
		_, comma := o.endOf(listEntry{entry.list, entry.index - 1})
		if cuts = []splice{{from: comma, to: comma + 1}}; o.lineAt(comma) == o.lineAt(cut.from) {
			cuts[0].to = cut.from
		}
	}
	from, to := o.lines[o.lineAt(cut.from)], o.lines[o.lineAt(cut.to)+1]
	if isBlank(string(o.plain[from:cut.from]) + string(o.plain[cut.to:to])) {
		cut.from, cut.to = from, to
	}
	return append(cuts, cut)
}

func (o *outline) insertInBrackets(previous listEntry, text string) splice {
	start := o.start(previous.node())
	end, _ := o.endOf(previous)
	if indent := string(o.plain[o.lines[o.lineAt(start)]:start]); strings.TrimSpace(indent) == "" {
		return splice{end, end, ",\n" + indent + text}
	}
	return splice{end, end, ", " + text}
}
