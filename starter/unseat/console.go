package main

import (
	"context"
	"fmt"
	"os"
	"sync"
	"time"

	"golang.org/x/term"

	"github.com/unseat/unseat/internal/explain/report"
	"github.com/unseat/unseat/internal/model/op"
)

// console is all that the operator sees. Text and progress go to stdout, unless that is kept for a
// JSON document. Questions and refusals go to stderr.
type console struct {
	json bool
	// still means that something else writes to the terminal, so that nothing can be redrawn.
	still    bool
	keyboard keyboard

	mu     sync.Mutex
	live   report.Live
	asking bool
	wrote  bool
}

func newConsole(abandoned context.Context) *console {
	return &console{keyboard: keyboard{abandoned: abandoned, file: os.Stdin}}
}

func (c *console) progress() *os.File {
	if c.json {
		return os.Stderr
	}
	return os.Stdout
}

func (c *console) styleOf(file *os.File) report.Style {
	width, _, err := term.GetSize(int(file.Fd()))
	if err != nil || os.Getenv("TERM") == "dumb" {
		return report.Style{}
	}
	if c.still {
		width = 0
	}
	return report.Style{Color: os.Getenv("NO_COLOR") == "", Width: width}
}

func (c *console) style() report.Style { return c.styleOf(c.progress()) }

// paragraph writes text after a blank line, in place of the running steps.
func (c *console) paragraph(file *os.File, text string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	fmt.Fprint(c.progress(), c.live.Clear())
	if c.wrote && text != "" && (file == c.progress() || term.IsTerminal(int(file.Fd()))) {
		text = "\n" + text
	}
	c.wrote = c.wrote || text != ""
	fmt.Fprint(file, text)
}

// say writes a paragraph of progress.
func (c *console) say(text string) { c.paragraph(c.progress(), text) }

func (c *console) notice(lines ...string) { c.say(report.Notice(c.style(), lines...)) }

// draw brings the steps up to date.
func (c *console) draw(steps []op.StepStatus) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.asking {
		return
	}
	if frame := c.live.Frame(c.style(), steps, time.Now()); frame != "" {
		c.wrote = true
		fmt.Fprint(c.progress(), frame)
	}
}

// endParagraph leaves a blank line before more steps.
func (c *console) endParagraph() {
	c.mu.Lock()
	defer c.mu.Unlock()
	fmt.Fprintln(c.progress(), c.live.Clear())
}

// conclusion is the end of a command.
type conclusion[T any] struct {
	document T
	text     func(report.Style) string
	// refusal must be in the document too. state says where it has left the cluster.
	refusal *op.Refusal
	state   string
}

// to writes the one document or the text, and then the refusal.
func (end conclusion[T]) to(c *console) error {
	var result string
	if c.json {
		var err error
		if result, err = report.JSON(end.document); err != nil {
			return err
		}
	} else if end.text != nil {
		result = end.text(c.style())
	}
	if end.refusal == nil || !c.json {
		c.paragraph(os.Stdout, result)
	}
	if end.refusal == nil {
		return nil
	}
	c.paragraph(os.Stderr, report.Refusal(c.styleOf(os.Stderr), end.refusal, end.state))
	if c.json {
		c.paragraph(os.Stdout, result)
	}
	return reported{end.refusal}
}

// document is a result that can word itself.
type document interface{ Text(report.Style) string }

func (c *console) show(d document) error {
	return conclusion[document]{document: d, text: d.Text}.to(c)
}

func (c *console) refuse(refusal *op.Refusal) {
	type wrapped = map[string]*op.Refusal
	_ = conclusion[wrapped]{document: wrapped{"refusal": refusal}, refusal: refusal}.to(c) // it only repeats the refusal
}

func (c *console) close() {
	c.say("")
	c.keyboard.restore()
}
