package inventory

import (
	"fmt"
	"os"
	"regexp"
	"strings"
)

// Variables are replaced before the YAML is parsed, as in k0sctl, since
// "{port: ${PORT}}" is not YAML until then. An unset one leaves its name between
// two private-use characters, and is an error only if a field that we read holds it.
const (
	unsetStart = "\uE000"
	unsetEnd   = "\uE001"
)

var (
	variable  = regexp.MustCompile(`\$(?:\$|([A-Za-z_]\w*)|\{([A-Za-z_]\w*)(?:(:?)([-=+])((?:[^{}\n]|\{\w+\})*))?\})`)
	unsetLine = regexp.MustCompile(`(?m)^[ \t]*` + unsetStart + `\w+` + unsetEnd + `[ \t]*\r?$`)
)

// substitute replaces $VAR, ${VAR}, ${VAR:-default}, ${VAR:+other} and $$.
func substitute(text []byte) ([]byte, error) {
	if !variable.Match(text) {
		return text, nil
	}
	out := make([]byte, 0, len(text))
	for {
		at := variable.FindSubmatchIndex(text)
		if at == nil {
			return append(out, text...), nil
		}
		group := func(i int) []byte {
			if at[2*i] < 0 {
				return nil
			}
			return text[at[2*i]:at[2*i+1]]
		}
		value, err := valueOf(string(group(1))+string(group(2)), len(group(3)) > 0, string(group(4)), group(5))
		if err != nil {
			return nil, err
		}
		out = append(append(out, text[:at[0]]...), value...)
		if text = text[at[1]:]; len(out)+len(text) > maxBytes {
			return nil, fmt.Errorf("larger than the limit of %d MiB once its variables are replaced", maxBytes>>20)
		}
	}
}

func valueOf(name string, emptyIsUnset bool, operator string, word []byte) ([]byte, error) {
	if name == "" {
		return []byte("$"), nil
	}
	value, set := os.LookupEnv(name)
	set = set && (value != "" || !emptyIsUnset)
	switch {
	case operator == "+" && !set:
		return nil, nil
	case operator == "+" || operator != "" && !set:
		return substitute(word)
	case !set:
		value = unsetStart + name + unsetEnd
	}
	return []byte(value), nil
}

// firstUnset returns the name of the first unset variable in text.
func firstUnset(text string) string {
	_, rest, _ := strings.Cut(text, unsetStart)
	name, _, _ := strings.Cut(rest, unsetEnd)
	return name
}
