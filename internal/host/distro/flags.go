package distro

import (
	"os"
	"path"
	"regexp"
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

// Command returns what the host's service runs: its unit's command with the variables filled in, and without
// any `sh -c`, exec or env around it.
func (i Items) Command() Flags {
	environment := i.Environment()
	var command Flags
	for _, word := range ServiceCommand(i["unit"]) {
		expanded := os.Expand(word, func(name string) string { return environment[name] })
		if name, whole := strings.CutPrefix(word, "$"); whole && !strings.HasPrefix(name, "{") {
			command = append(command, Words(expanded)...)
		} else {
			command = append(command, expanded)
		}
	}
	if len(command) > 2 && strings.HasSuffix(command[0], "sh") && shellOption.MatchString(command[1]) {
		// Whatever the script does first, its last command is the one that stays.
		commands := commandBreak.Split(strings.TrimRight(command[2], "; \n"), -1)
		command = Words(commands[len(commands)-1])
	}
	for len(command) > 0 && (command[0] == "exec" || path.Base(command[0]) == "env" || strings.Contains(command[0], "=")) {
		command = command[1:]
	}
	return command
}

var (
	shellOption  = regexp.MustCompile(`^-[a-z]*c$`)
	commandBreak = regexp.MustCompile(`;|&&|\n`)
)

// Environment returns the variables of the host's service. In a file, a value goes to the end of its line.
func (i Items) Environment() map[string]string {
	environment := ServiceEnvironment(i["unit"], "")
	for line := range strings.Lines(unfolded(i["unit-environment"])) {
		name, value, _ := strings.Cut(strings.TrimPrefix(line, "export "), "=")
		if value = strings.TrimSpace(value); strings.HasPrefix(value, `"`) || strings.HasPrefix(value, "'") {
			value = strings.Join(Words(value), " ")
		}
		environment[strings.TrimSpace(name)] = value
	}
	return environment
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
