package report

import (
	"bytes"
	"encoding/json"
	"fmt"
	"unicode/utf16"

	"github.com/unseat/unseat/internal/plumbing/printable"
)

// Safe spells out whatever a terminal would act on or hide.
func Safe(text string) string { return printable.Escape(text) }

// JSON returns one indented document. It escapes what Safe would, since JSON is read at terminals too.
func JSON[T any](document T) (string, error) {
	var encoded bytes.Buffer
	encoder := json.NewEncoder(&encoded)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	if err := encoder.Encode(document); err != nil {
		return "", err
	}
	return printable.Replace(encoded.String(), func(r rune) (escaped string) {
		if r == '\n' {
			return "\n"
		}
		for _, unit := range utf16.AppendRune(nil, r) {
			escaped += fmt.Sprintf(`\u%04x`, unit)
		}
		return escaped
	}), nil
}
