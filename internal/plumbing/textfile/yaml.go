package textfile

import (
	"bytes"
	"unicode"
	"unicode/utf8"
)

// PlainSpaces replaces the no-break spaces that come with text copied from a web page.
func PlainSpaces(text []byte) []byte { return bytes.ReplaceAll(text, []byte("\u00a0"), []byte(" ")) }

// Entries is at least the number of keys and list entries in YAML or JSON, each of which needs one of
// a few marks. So it bounds a parser's memory before anything is parsed.
func Entries(text []byte) (entries int) {
	for _, mark := range []byte(":,[{?") {
		entries += bytes.Count(text, []byte{mark})
	}
	for dashed := true; dashed; {
		_, text, dashed = bytes.Cut(text, []byte("-"))
		if next, size := utf8.DecodeRune(text); dashed && (size == 0 || unicode.IsSpace(next)) {
			entries++
		}
	}
	return entries
}
