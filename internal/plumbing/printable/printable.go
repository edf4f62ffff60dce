// Package printable makes text from hosts and objects safe to show. It takes out whatever a terminal
// would act on or hide, such as an escape sequence, a line break or a change of writing direction.
package printable

import (
	"regexp"
	"strconv"
	"strings"
	"unicode"
)

// Replace puts what standIn returns in the place of each character that is not safe to show.
func Replace(text string, standIn func(rune) string) string {
	var safe strings.Builder
	for _, r := range text {
		if unicode.IsGraphic(r) {
			safe.WriteRune(r)
		} else {
			safe.WriteString(standIn(r))
		}
	}
	return safe.String()
}

// Escape spells out each unsafe character as Go does, as in \x1b.
func Escape(text string) string {
	return Replace(text, func(r rune) string { return strings.Trim(strconv.QuoteRune(r), "'") })
}

// Mask shows each unsafe character as U+FFFD, but keeps line breaks.
func Mask(text string) string {
	return Replace(text, func(r rune) string {
		if r == '\n' {
			return "\n"
		}
		return string(unicode.ReplacementChar)
	})
}

var terminalEscape = regexp.MustCompile(`\x1b(\[[0-?]*[ -/]*[@-~]|\][^\a\x1b\n]*(\a|\x1b\\))`)

// Line makes one line of a program's output. It drops escape sequences and unsafe characters, and
// ends in "..." if it had to cut the line at mostBytes.
func Line(text string, mostBytes int) string {
	text = Replace(terminalEscape.ReplaceAllString(text, ""), func(r rune) string {
		if unicode.IsSpace(r) {
			return " "
		}
		return ""
	})
	text = strings.Join(strings.Fields(text), " ")
	if len(text) > mostBytes {
		return strings.ToValidUTF8(text[:mostBytes], "") + "..."
	}
	return text
}
