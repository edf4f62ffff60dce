package ansible

import (
	"iter"
	"regexp"
	"strings"
)

const maxLineBytes = 64 << 10

// invisibleInName refuses a variable that would look like one that is read, and be ignored.
const invisibleInName = "the name of a variable holds an invisible character, or bytes that are not UTF-8"

var (
	sectionLine = regexp.MustCompile(`^\[([^:\]\s]+)(?::(\w+))?\]\s*(?:#.*)?$`)
	childLine   = regexp.MustCompile(`^([^:\]\s]+)\s*(?:#.*)?$`)
	hostLine    = regexp.MustCompile(`^(?:[\w\[][\w.:\[\]-]*)?[\w\]](?:\s+[\w.-]+=.*|\s*#.*)?$`)
	lineEnds    = strings.NewReplacer("\r\n", "\n", "\r", "\n")
)

// iniLines yields each line that is neither blank nor a comment, with its number.
func iniLines(text string) iter.Seq2[int, string] {
	return func(yield func(int, string) bool) {
		number := 0
		for line := range strings.Lines(lineEnds.Replace(text)) {
			number++
			if line = strings.TrimSpace(line); line != "" && line[0] != '#' && line[0] != ';' && !yield(number, line) {
				return
			}
		}
	}
}

// HasSection reports whether text has a line such as [group], before any that starts a YAML mapping or list.
func HasSection(text string) bool {
	for _, line := range iniLines(text) {
		if line[0] == '[' && len(line) <= maxLineBytes && sectionLine.MatchString(line) {
			return true
		}
		if first, _, _ := strings.Cut(line, " "); strings.HasSuffix(first, ":") || line[0] == '-' || line[0] == '{' {
			break
		}
	}
	return false
}

// StartsWithHost reports whether the first line of text that counts is a host, as an INI inventory lists one.
func StartsWithHost(text string) bool {
	for _, line := range iniLines(text) {
		return len(line) <= maxLineBytes && hostLine.MatchString(line)
	}
	return false
}

// iniFile is an INI inventory while it is read. No error quotes a line, which may hold a password.
type iniFile struct {
	*Inventory
	section *group
	read    func(line string, at Place) error
	// undefined holds the groups that have been given variables or a parent, and have no section of their own yet.
	undefined map[*group]Place
}

// AddINI reads an inventory in the INI format.
func (inv *Inventory) AddINI(file, text string) error {
	f := &iniFile{Inventory: inv, section: inv.groupByName[ungrouped], undefined: map[*group]Place{}}
	f.read = f.readHost
	for number, line := range iniLines(text) {
		if err := f.readLine(line, Place{file, number}); err != nil {
			return err
		}
	}
	for _, g := range inv.groups {
		if at, undefined := f.undefined[g]; undefined {
			return at.errorf("there is no group %s; correct the name, or add a section [%[1]s]", g.name)
		}
	}
	return nil
}

func (f *iniFile) readLine(line string, at Place) (err error) {
	if len(line) > maxLineBytes {
		return at.errorf("the line is longer than the limit of %d KiB", maxLineBytes>>10)
	}
	if err := f.spend(1, at); err != nil {
		return err
	}
	if line[0] != '[' {
		return f.read(line, at)
	}
	header := sectionLine.FindStringSubmatch(line)
	if header == nil {
		if first := strings.Fields(line)[0]; strings.HasSuffix(line, "]") || sectionLine.MatchString(first) {
			return at.errorf("a section is [group], [group:children] or [group:vars], with no spaces inside and " +
				"only a # comment behind it")
		}
		return f.read(line, at)
	}
	switch header[2] {
	case "vars":
		f.read = f.readVariable
		f.section, err = f.refer(header[1], at)
		return err
	case "children":
		f.read = f.readChild
	case "", "hosts":
		f.read = f.readHost
	default:
		return at.errorf("a section ends in :children, :vars or nothing, not in :%.80s", header[2])
	}
	f.section, err = f.group(header[1], at)
	delete(f.undefined, f.section)
	return err
}

// refer returns a group that the file has to define, unless an earlier one has.
func (f *iniFile) refer(name string, at Place) (*group, error) {
	known := f.groupByName[name] != nil
	g, err := f.group(name, at)
	if !known && err == nil {
		f.undefined[g] = at
	}
	return g, err
}

func (f *iniFile) readHost(line string, at Place) error {
	words, err := split(line, true)
	if err != nil {
		return at.errorf("the line %w", err)
	}
	if name := words[0]; name == "---" || strings.HasSuffix(name, ":") {
		return at.errorf("this line is YAML, and the file is read as INI")
	}
	var vars Vars
	for i, word := range words[1:] {
		name, text, found := strings.Cut(word, "=")
		if !found {
			return at.errorf("word %d of the line is not name=value; leave out spaces around =, quote a value that "+
				"has spaces, and start a comment with #", i+2)
		}
		if !printable(name) {
			return at.errorf(invisibleInName)
		}
		if f.wanted[name] {
			if vars == nil {
				vars = Vars{}
			}
			vars[name] = iniValue(name, text, at)
		}
	}
	return f.addPattern(words[0], vars, Mention{Place: at, Group: f.section.name})
}

func (f *iniFile) readVariable(line string, at Place) error {
	name, text, found := strings.Cut(line, "=")
	if !found {
		return at.errorf("a line under [%s:vars] must be name=value", f.section.name)
	}
	if name = strings.TrimSpace(name); !printable(name) {
		return at.errorf(invisibleInName)
	}
	if !f.wanted[name] {
		return nil
	}
	return f.section.set(Vars{name: iniValue(name, strings.TrimSpace(text), at)})
}

func (f *iniFile) readChild(line string, at Place) error {
	name := childLine.FindStringSubmatch(line)
	if name == nil {
		return at.errorf("a line under [%s:children] must be the name of one group", f.section.name)
	}
	child, err := f.refer(name[1], at)
	if err != nil {
		return err
	}
	return f.adopt(f.section, child, at)
}

// Ansible takes a value for a Python literal if it is one. Only then does it drop the quotes, and a comment behind it.
var (
	pythonWord   = regexp.MustCompile(`^(None|True|False|[-+]?\d+(?:\.\d+)?)\s*(?:#.*)?$`)
	pythonString = regexp.MustCompile(`^(?:'((?:[^'\\]|\\.)*)'|"((?:[^"\\]|\\.)*)")\s*(?:#.*)?$`)
	pythonEscape = strings.NewReplacer(`\\`, `\`, `\'`, `'`, `\"`, `"`, `\n`, "\n", `\r`, "\r", `\t`, "\t")
)

func iniValue(name, text string, at Place) *Value {
	value := &Value{Name: name, Place: at, text: text}
	if parts := pythonString.FindStringSubmatch(text); parts != nil {
		value.text = pythonEscape.Replace(parts[1] + parts[2])
	} else if parts := pythonWord.FindStringSubmatch(text); parts != nil {
		if value.text = parts[1]; value.text == "None" {
			value.kind = null
		}
	}
	return value
}
