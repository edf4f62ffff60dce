// Package report turns results into text for people and documents for programs. It reads no clock
// and no file.
//
// Hosts and objects choose their own names, so all text passes through [Safe] on its way out.
package report

import (
	"fmt"
	"strings"
	"unicode/utf8"
)

// Style is what the output can show. The zero value is plain text for a pipe.
type Style struct {
	Color bool
	// Width is the terminal's, and zero where the cursor cannot be moved.
	Width int
}

// tone is an SGR parameter, or nothing for plain text.
type tone string

const (
	plain  tone = ""
	strong tone = "1"
	faint  tone = "2"
	bad    tone = "31"
	good   tone = "32"
	wary   tone = "33"
	typed  tone = "36" // a command to type
)

// span is a piece of text in one tone.
type span struct {
	tone tone
	text string
}

// page gathers lines. Nothing gets onto one without being made safe.
type page struct {
	style Style
	text  strings.Builder
}

func (p *page) String() string { return p.text.String() }

func (p *page) spans(spans ...span) {
	var line string
	for _, s := range spans {
		text := Safe(s.text)
		if p.style.Color && s.tone != plain && text != "" {
			text = "\x1b[" + string(s.tone) + "m" + text + "\x1b[0m"
		}
		line += text
	}
	p.text.WriteString(strings.TrimRight(line, " ") + "\n")
}

func (p *page) line(t tone, format string, args ...any) {
	p.spans(span{t, fmt.Sprintf(format, args...)})
}

// gap separates two paragraphs.
func (p *page) gap() {
	if p.text.Len() > 0 && !strings.HasSuffix(p.String(), "\n\n") {
		p.text.WriteString("\n")
	}
}

// section is a heading with its items, or nothing if there are none.
func (p *page) section(t tone, heading string, items ...string) {
	if len(items) == 0 {
		return
	}
	p.gap()
	p.line(t, "%s", heading)
	for _, item := range items {
		p.line(plain, "  - %s", item)
	}
}

// advice is text of several lines, some of which are commands. It is never wrapped, so that they can be pasted.
func (p *page) advice(indent, text string) {
	for line := range strings.Lines(text) {
		line = strings.TrimSuffix(line, "\n")
		if strings.HasPrefix(line, "unseat ") {
			p.line(typed, "%s  %s", indent, line)
		} else {
			p.line(plain, "%s%s", indent, line)
		}
	}
}

// table aligns cells in columns.
func (p *page) table(indent string, rows [][]span) {
	width := func(cell span) int { return utf8.RuneCountInString(Safe(cell.text)) }
	widths := map[int]int{}
	for _, row := range rows {
		for i, cell := range row {
			widths[i] = max(widths[i], width(cell))
		}
	}
	for _, row := range rows {
		line := []span{{plain, indent}}
		for i, cell := range row {
			line = append(line, cell, span{plain, strings.Repeat(" ", widths[i]-width(cell)+2)})
		}
		p.spans(line...)
	}
}

// cells makes a table row in one tone, with a dash for what is missing.
func cells(t tone, texts ...string) []span {
	row := make([]span, len(texts))
	for i, text := range texts {
		if row[i] = (span{t, text}); text == "" {
			row[i] = span{faint, "-"}
		}
	}
	return row
}

func texts[T fmt.Stringer](items []T) []string {
	lines := make([]string, len(items))
	for i, item := range items {
		lines[i] = item.String()
	}
	return lines
}

// Notice is a remark between reports. Lines that are commands stand out.
func Notice(style Style, lines ...string) string {
	p := page{style: style}
	for _, line := range lines {
		p.advice("", Safe(line))
	}
	return p.String()
}
