package markdown

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/unseat/unseat/internal/plumbing/printable"
)

// Hosts and objects choose their own names, and the Web UI renders Markdown. So a word stays bare
// only if Markdown can make nothing of it, not even a link or a dash. All others are set as code.
var (
	plainWord = regexp.MustCompile(`^["(]*[A-Za-z0-9][A-Za-z0-9./:'"(),;-]*$`)
	rewritten = regexp.MustCompile(`(?i):/|www\.|mailto:|xmpp:|--`)
)

// prose returns text as one line of Markdown that shows just that text.
func prose(format string, args ...any) string {
	words := strings.Fields(fmt.Sprintf(format, args...))
	for i, word := range words {
		if !plainWord.MatchString(word) || rewritten.MatchString(word) {
			words[i] = code(word)
		}
	}
	return strings.Join(words, " ")
}

func code(text string) string {
	text = strings.ReplaceAll(printable.Mask(text), "\n", string(unicode.ReplacementChar))
	if !strings.Contains(text, "`") {
		return "`" + text + "`"
	}
	fence := strings.Repeat("`", strings.Count(text, "`")+1)
	return fence + " " + text + " " + fence
}

// document gathers blocks of Markdown.
type document struct{ blocks []string }

func (d *document) String() string { return strings.Join(d.blocks, "\n\n") }

func (d *document) heading(format string, args ...any) {
	d.blocks = append(d.blocks, "### "+prose(format, args...))
}

func (d *document) paragraph(format string, args ...any) {
	if text := prose(format, args...); text != "" {
		d.blocks = append(d.blocks, text)
	}
}

func (d *document) command(line string) { d.blocks = append(d.blocks, code(line)) }

// list is a title with its items, or nothing if there are none.
func (d *document) list(title string, items ...string) { d.tasks(title, items, []string{}) }

// tasks is a list in which an item may end in a colon and one of the commands.
func (d *document) tasks(title string, items, commands []string) {
	if len(items) == 0 {
		return
	}
	block := "**" + title + "**\n"
	for _, item := range items {
		if text, command := cutCommand(item, commands); command != "" {
			block += "\n- " + prose("%s", text) + ": " + code(command)
		} else {
			block += "\n- " + prose("%s", item)
		}
	}
	d.blocks = append(d.blocks, block)
}

// advice is text of several lines, some of which are among the commands.
func (d *document) advice(text string, commands []string) {
	for line := range strings.SplitSeq(text, "\n") {
		if slices.Contains(commands, line) || commands == nil && strings.HasPrefix(line, commandStart) {
			d.command(line)
		} else {
			d.paragraph("%s", line)
		}
	}
}

// commandStart is how a command is guessed in text that came with no list of them, as from an earlier release.
const commandStart = "unseat "

func cutCommand(item string, commands []string) (text, command string) {
	for _, command := range commands {
		if text, found := strings.CutSuffix(item, ": "+command); found {
			return text, command
		}
	}
	if text, rest, found := strings.Cut(item, ": "+commandStart); found && commands == nil {
		return text, commandStart + rest
	}
	return item, ""
}
