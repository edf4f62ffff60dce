package ansible

import (
	"errors"
	"strings"
)

// Words splits SSH arguments as Ansible does, which is by the rules of Python's shlex: quotes and backslashes
// count, and nothing is expanded. Go's splitters follow a shell, and differ on # and on backslashes in quotes.
func Words(text string) ([]string, error) { return split(text, false) }

// split is Words. With comments, an unquoted # ends the text, even within a word.
func split(text string, comments bool) (words []string, err error) {
	var word []byte
	var quote byte
	begun := false
	for i := 0; i < len(text); i++ {
		switch ch := text[i]; {
		case quote != 0 && ch == quote:
			quote = 0
		case ch == '\\' && quote != '\'':
			if i++; i == len(text) {
				return nil, errors.New("ends in a backslash")
			}
			if quote != 0 && text[i] != quote && text[i] != '\\' {
				word = append(word, '\\')
			}
			word, begun = append(word, text[i]), true
		case quote != 0:
			word = append(word, ch)
		case ch == '"' || ch == '\'':
			quote, begun = ch, true
		case ch == '#' && comments:
			i = len(text)
		case strings.IndexByte(" \t\r\n", ch) < 0:
			word, begun = append(word, ch), true
		case begun:
			words, word, begun = append(words, string(word)), word[:0], false
		}
	}
	if quote != 0 {
		return nil, errors.New("has a quote that is not closed")
	}
	if begun {
		words = append(words, string(word))
	}
	return words, nil
}
