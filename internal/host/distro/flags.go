package distro

import (
	"strconv"
	"strings"
	"unicode"
)

// Flags is a command line.
type Flags []string

// Value returns the last value of a flag, written with "=" or as the next word. As Kubernetes
// does, it takes "_" for "-".
func (f Flags) Value(names ...string) string {
	var value string
	for i, word := range f {
		flag, attached, hasValue := strings.Cut(word, "=")
		for _, name := range names {
			switch {
			case strings.ReplaceAll(flag, "_", "-") != name:
			case hasValue:
				value = attached
			case i+1 < len(f):
				value = f[i+1]
			}
		}
	}
	return value
}

// On reports whether a switch is set.
func (f Flags) On(name string) bool {
	on := false
	for _, word := range f {
		if flag, attached, hasValue := strings.Cut(word, "="); flag == name {
			parsed, _ := strconv.ParseBool(attached)
			on = parsed || !hasValue
		}
	}
	return on
}

// ServiceCommand returns the command line in a systemd unit with its drop-ins, or in an OpenRC script.
// go-systemd's parser would not do: it reads no OpenRC, keeps comments within a continued line, and splits no words.
func ServiceCommand(unit string) Flags {
	var command Flags
	for line := range strings.Lines(unfolded(unit)) {
		key, value, _ := strings.Cut(line, "=")
		switch value = strings.TrimSpace(value); strings.TrimSpace(key) {
		case "ExecStart":
			command = Words(value)
		case "command_args":
			command = Words(strings.TrimSuffix(strings.TrimPrefix(value, `"`), `"`))
		}
	}
	return command
}

// unfolded drops a unit's comments, and then joins its continued lines.
func unfolded(unit string) string {
	var text strings.Builder
	for line := range strings.Lines(unit) {
		line = strings.TrimSpace(line)
		switch start, continued := strings.CutSuffix(line, `\`); {
		case strings.HasPrefix(line, "#"), strings.HasPrefix(line, ";"):
		case continued:
			text.WriteString(start + " ")
		default:
			text.WriteString(line + "\n")
		}
	}
	return text.String()
}

// ServiceEnvironment returns the variables that a unit sets, and over them those of its environment files.
func ServiceEnvironment(unit, files string) map[string]string {
	var assignments Flags
	for line := range strings.Lines(unfolded(unit)) {
		if list, sets := strings.CutPrefix(line, "Environment="); sets {
			assignments = append(assignments, Words(list)...)
		}
	}
	environment := map[string]string{}
	for _, assignment := range append(assignments, Words(files)...) {
		name, value, _ := strings.Cut(assignment, "=")
		environment[name] = value
	}
	return environment
}

// Words splits a command line as systemd does: at spaces outside quotes, with C escapes.
func Words(line string) Flags {
	var (
		split Flags
		word  strings.Builder
		quote rune
	)
	end := func() {
		if word.Len() > 0 {
			split = append(split, word.String())
			word.Reset()
		}
	}
	for line != "" {
		char, multibyte, rest, err := strconv.UnquoteChar(line, 0)
		escaped := line[0] == '\\'
		if err != nil { // an escape that Go lacks, such as \" or "\ "
			char, rest = rune(line[min(1, len(line)-1)]), line[min(2, len(line)):]
		}
		line = rest
		switch {
		case escaped && !multibyte:
			word.WriteByte(byte(char)) // systemd escapes each byte of a character
		case escaped:
			word.WriteRune(char)
		case quote != 0 && char == quote:
			quote = 0
		case quote == 0 && (char == '"' || char == '\''):
			quote = char
		case quote == 0 && unicode.IsSpace(char):
			end()
		default:
			word.WriteRune(char)
		}
	}
	end()
	return split
}
