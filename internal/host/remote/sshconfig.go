package remote

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

// SSHConfig is OpenSSH's client configuration.
//
// It is parsed here because kevinburke/ssh_config, the usual library, refuses a whole file over any Match
// but on host or all, such as the "Match final all" that RHEL ships. ssh -G would need the ssh program,
// cost a process per host, and run the commands of Match exec.
type SSHConfig struct {
	blocks  []*block
	byName  map[string][]int // the blocks that name hosts literally
	others  []int            // the blocks to try on every host
	final   bool             // some Match line asks for a second pass
	files   int
	missing string
}

// block is a run of options under one Host or Match line.
type block struct {
	conditions []condition // its own, and those around the Include that it came by
	options    []option
}

// condition is one criterion of a Match line. A Host line is the criterion "hostline".
type condition struct {
	criterion string
	negated   bool
	patterns  []string
}

type option struct {
	keyword string // in lower case
	args    []string
}

// LoadSSHConfig reads the file at path, or with no path ~/.ssh/config and
// /etc/ssh/ssh_config, which need not exist. If path does not exist, its hosts
// can be listed but not connected to, as with a missing key.
func LoadSSHConfig(path string) (*SSHConfig, error) {
	c := &SSHConfig{byName: map[string][]int{}}
	if path != "" {
		err := c.read(path, ExpandHome("~/.ssh"), nil)
		if errors.Is(err, fs.ErrNotExist) {
			c.missing, err = path, nil
		}
		return c, err
	}
	for _, path := range []string{ExpandHome("~/.ssh/config"), "/etc/ssh/ssh_config"} {
		if err := c.read(path, filepath.Dir(path), nil); err != nil && !absent(err) {
			return nil, err
		}
	}
	return c, nil
}

// absent also covers a home folder that a service account cannot enter.
func absent(err error) bool {
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, fs.ErrPermission)
}

func (c *SSHConfig) read(path, includeDir string, outer []condition) error {
	const maxFiles = 1000
	if c.files++; c.files > maxFiles {
		return fmt.Errorf("%s: over %d SSH config files; does one include itself?", path, maxFiles)
	}
	text, err := readText(path, 16<<20)
	if err != nil {
		return err
	}
	return c.parse(path, string(text), includeDir, outer)
}

func (c *SSHConfig) parse(file, text, includeDir string, outer []condition) error {
	current, number := c.open(outer), 0
	for line := range strings.Lines(text) {
		number++
		o := parseOption(line)
		switch o.keyword {
		case "":
		case "host":
			current = c.open(append(slices.Clip(outer), condition{criterion: "hostline", patterns: o.args}))
		case "match":
			current = c.open(slices.Concat(outer, c.parseMatch(o.args)))
		case "include":
			if err := c.include(o.args, includeDir, current.conditions); err != nil {
				return err
			}
			current = c.open(current.conditions)
		default:
			if !slices.Contains(keywords, o.keyword) {
				continue
			}
			if len(o.args) == 0 {
				return fmt.Errorf("%s:%d: %s has no value", file, number, o.keyword)
			}
			current.options = append(current.options, o)
		}
	}
	return nil
}

func (c *SSHConfig) include(patterns []string, dir string, outer []condition) error {
	for _, pattern := range patterns {
		if pattern = ExpandHome(pattern); !filepath.IsAbs(pattern) {
			pattern = filepath.Join(dir, pattern)
		}
		paths, _ := filepath.Glob(pattern) // a malformed pattern matches nothing, as in ssh
		for _, path := range paths {
			if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
				continue
			}
			if err := c.read(path, dir, outer); err != nil && !absent(err) {
				return err
			}
		}
	}
	return nil
}

// open starts a block and indexes it, so that a long config stays cheap for a long inventory.
func (c *SSHConfig) open(conditions []condition) *block {
	b, index := &block{conditions: conditions}, len(c.blocks)
	c.blocks = append(c.blocks, b)
	for _, cond := range conditions {
		if cond.criterion == "hostline" && !strings.ContainsAny(strings.Join(cond.patterns, ""), "*?!") {
			for _, name := range cond.patterns {
				name = strings.ToLower(name)
				c.byName[name] = append(c.byName[name], index)
			}
			return b
		}
	}
	c.others = append(c.others, index)
	return b
}

func (c *SSHConfig) parseMatch(args []string) (conditions []condition) {
	for len(args) > 0 {
		var cond condition
		word, patterns, joined := strings.Cut(args[0], "=")
		cond.criterion, cond.negated = strings.CutPrefix(strings.ToLower(word), "!")
		args = args[1:]
		if !joined && len(args) > 0 && !slices.Contains([]string{"all", "final", "canonical"}, cond.criterion) {
			patterns, args = args[0], args[1:]
		}
		cond.patterns = strings.Split(patterns, ",")
		c.final = c.final || cond.criterion == "final"
		conditions = append(conditions, cond)
	}
	return conditions
}

// parseOption splits "Keyword value" or "Keyword=value". Blank lines and comments have no keyword.
func parseOption(line string) option {
	line = strings.TrimSpace(line)
	if line == "" || line[0] == '#' {
		return option{}
	}
	end := strings.IndexAny(line+" ", " \t=")
	keyword, rest := strings.ToLower(line[:end]), strings.TrimLeft(line[end:], " \t=")
	if keyword == "proxycommand" && rest != "" {
		return option{keyword, []string{rest}}
	}
	return option{keyword, splitWords(rest)}
}

// splitWords honours quotes and backslashes as ssh does, and stops at a comment.
func splitWords(text string) (words []string) {
	var word []byte
	var inQuote byte
	inWord := false
	for i := 0; i < len(text); i++ {
		switch ch := text[i]; {
		case ch == '#' && !inWord:
			return words
		case (ch == ' ' || ch == '\t') && inQuote == 0:
			if inWord {
				words = append(words, string(word))
			}
			word, inWord = word[:0], false
			continue
		case ch == '\\' && i+1 < len(text) && strings.IndexByte(`\"' `, text[i+1]) >= 0:
			i++
			word = append(word, text[i])
		case ch == inQuote:
			inQuote = 0
		case (ch == '"' || ch == '\'') && inQuote == 0:
			inQuote = ch
		default:
			word = append(word, ch)
		}
		inWord = true
	}
	if inWord {
		words = append(words, string(word))
	}
	return words
}

// candidates returns the blocks that may apply to name, in the order of the files.
func (c *SSHConfig) candidates(name string) []int {
	named := c.byName[strings.ToLower(name)]
	if len(named) == 0 {
		return c.others
	}
	return slices.Sorted(slices.Values(slices.Concat(named, c.others)))
}

var globLiterals = strings.NewReplacer(`[`, `\[`, `\`, `\\`)

// matchList reports whether name fits one of the patterns and none that starts with "!".
func matchList(patterns []string, name string) (matched bool) {
	for _, pattern := range patterns {
		pattern, negated := strings.CutPrefix(pattern, "!")
		if fits, _ := path.Match(globLiterals.Replace(strings.ToLower(pattern)), strings.ToLower(name)); fits {
			if negated {
				return false
			}
			matched = true
		}
	}
	return matched
}
