package report

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/unseat/unseat/internal/model/op"
)

const (
	// slowStep is how long a step runs before a pipe hears that it has begun.
	slowStep = time.Second
	// After retriesShown attempts, a step that keeps failing in one way gets a line only for every so many.
	retriesShown = 12
	// maxDetailLines keeps the part that is redrawn on one screen.
	maxDetailLines = 6
	spinner        = "⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏"
	// FrameInterval is how often a terminal should get a new frame.
	FrameInterval = 100 * time.Millisecond
)

// Live shows a run's steps as they go. A step that has ended gets a line for good. At a terminal the
// running steps are redrawn below those; a pipe gets a line whenever one of them has news.
type Live struct {
	shown map[int]shownStep // by position in the status
	drawn int               // lines that the next frame replaces
}

type shownStep struct {
	op.Progress
	begun, ended bool
}

// Frame returns what to write to bring the display up to date.
func (l *Live) Frame(style Style, steps []op.StepStatus, now time.Time) string {
	if l.shown == nil {
		l.shown = map[int]shownStep{}
	}
	lasting, passing := page{style: style}, page{style: style}
	for i, step := range steps {
		was := l.shown[i]
		is := shownStep{Progress: step.Progress, begun: was.begun, ended: !step.Ended.IsZero()}
		switch {
		case was.ended:
			continue
		case is.ended:
			lasting.endedStep(step)
		default:
			worthALine := step.Attempt != was.Attempt && (step.Attempt < retriesShown || step.Attempt%retriesShown == 0)
			if step.LastError != "" && (step.LastError != was.LastError || worthALine) {
				remark := fmt.Sprintf("attempt %d; last error: %s", step.Attempt, step.LastError)
				lasting.step(span{wary, "retry"}, step, now, span{plain, remark})
			}
			if style.Width > 0 {
				passing.runningStep(step, now)
			} else if step.Detail != was.Detail && step.Detail != "" || !was.begun && now.Sub(step.Began) >= slowStep {
				lasting.step(span{plain, "..."}, step, now, span{plain, step.Detail})
				is.begun = true
			}
		}
		l.shown[i] = is
	}
	frame := l.Clear() + lasting.String()
	if l.drawn = strings.Count(passing.String(), "\n"); l.drawn > 0 {
		// With wrapping off, a line of wide characters cannot take more rows than were counted.
		frame += "\x1b[?7l" + passing.String() + "\x1b[?7h"
	}
	return frame
}

// Clear returns what erases the running steps, so that other text can be written in their place.
func (l *Live) Clear() string {
	drawn := l.drawn
	if l.drawn = 0; drawn == 0 {
		return ""
	}
	return fmt.Sprintf("\r\x1b[%dA\x1b[J", drawn)
}

// stepIndent is as wide as what precedes a step's remark.
const stepIndent = "                               "

func (p *page) step(mark span, step op.StepStatus, until time.Time, remark span) {
	mark.text = fmt.Sprintf("  %-5s", mark.text)
	first, rest, _ := strings.Cut(remark.text, "\n")
	took := span{faint, fmt.Sprintf("%8s  ", elapsed(until.Sub(step.Began)))}
	p.spans(mark, span{plain, fmt.Sprintf("  %-12s", step.Step)}, took, span{remark.tone, first})
	for line := range strings.Lines(rest) {
		p.line(remark.tone, "%s%s", stepIndent, strings.TrimSuffix(line, "\n"))
	}
}

func (p *page) endedStep(step op.StepStatus) {
	switch {
	case step.Failed:
		// The refusal that follows gives the cause in full.
		p.step(span{bad, "FAIL"}, step, step.Ended, span{plain, step.LastError})
	case step.Attempt > 1:
		remark := strings.TrimSpace(fmt.Sprintf("(attempt %d) %s", step.Attempt, step.Detail))
		p.step(span{good, "ok"}, step, step.Ended, span{faint, remark})
	default:
		p.step(span{good, "ok"}, step, step.Ended, span{faint, step.Detail})
	}
}

func (p *page) runningStep(step op.StepStatus, now time.Time) {
	detail := step.Detail
	if step.Attempt > 1 {
		detail = fmt.Sprintf("(attempt %d) %s", step.Attempt, detail)
	}
	var lines []string
	for line := range strings.SplitSeq(detail, "\n") {
		for piece := range slices.Chunk([]rune(Safe(line)), max(p.style.Width-len(stepIndent), 1)) {
			lines = append(lines, string(piece))
		}
	}
	if len(lines) > maxDetailLines {
		lines = append(lines[:maxDetailLines-1], "…")
	}
	frames := []rune(spinner)
	frame := frames[int(max(now.Sub(step.Began), 0)/FrameInterval)%len(frames)]
	p.step(span{typed, string(frame)}, step, now, span{plain, strings.Join(lines, "\n")})
}

// elapsed words a duration. One that is negative comes from two clocks that disagree.
func elapsed(d time.Duration) string {
	switch {
	case d < time.Second:
		return fmt.Sprintf("%dms", max(d, 0).Milliseconds())
	case d < time.Minute:
		return fmt.Sprintf("%.1fs", d.Seconds())
	}
	return d.Round(time.Second).String()
}
