package machine

import (
	"cmp"
	"regexp"
	"slices"
	"unicode/utf8"

	"github.com/unseat/unseat/internal/model/k8s"
)

// How much of a provider's errors people are shown. [InstanceOf] judges all of them, whole.
const (
	mostQuotes  = 4
	quoteLength = 600
)

// abridged returns a Machine to show or to store, and not to judge. It keeps the errors that decide most.
func abridged(m k8s.Machine) k8s.Machine {
	if len(m.Errors) > mostQuotes {
		m.Errors = slices.SortedStableFunc(slices.Values(m.Errors), func(a, b string) int {
			rankA, _ := decidingWords(a)
			rankB, _ := decidingWords(b)
			return cmp.Compare(rankA, rankB)
		})[:mostQuotes]
	}
	m.Errors = slices.Clone(m.Errors)
	for i, text := range m.Errors {
		m.Errors[i] = excerpt(text)
	}
	return m
}

// decidingWords returns an error's rank, the most decisive first, and the offset of the words that give it.
func decidingWords(text string) (rank, offset int) {
	byWeight := []*regexp.Regexp{accessError, lastingError}
	for rank, words := range byWeight {
		if at := words.FindStringIndex(text); at != nil {
			return rank, at[0]
		}
	}
	return len(byWeight), 0
}

// excerpt cuts a long error down to the part around its deciding words.
func excerpt(text string) string {
	letters := []rune(text)
	if len(letters) <= quoteLength {
		return text
	}
	_, offset := decidingWords(text)
	start := min(max(utf8.RuneCountInString(text[:offset])-quoteLength/2, 0), len(letters)-quoteLength)
	part := string(letters[start : start+quoteLength])
	if start > 0 {
		part = "..." + part
	}
	if start+quoteLength < len(letters) {
		part += "..."
	}
	return part
}
