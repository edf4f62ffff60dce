package report

import (
	"strings"
	"testing"

	"github.com/unseat/unseat/internal/model/op"
)

func TestAPipeHearsEachPieceOfNewsOnce(t *testing.T) {
	var live Live
	steps := []op.StepStatus{{Progress: op.Progress{Step: op.Drain, Attempt: 1}, Began: noon}}
	want := func(at float64, frame string) {
		t.Helper()
		if got := live.Frame(Style{}, steps, after(at)) + live.Frame(Style{}, steps, after(at+0.1)); got != frame {
			t.Errorf("at %vs: got %q, want %q", at, got, frame)
		}
	}
	want(0.1, "")
	want(1, "  ...    Drain           1.0s\n")
	steps[0].Detail = "1 of 2 pods evicted"
	want(2, "  ...    Drain           2.0s  1 of 2 pods evicted\n")
	steps[0].Attempt, steps[0].LastError = 2, "no answer"
	want(3, "  retry  Drain           3.0s  attempt 2; last error: no answer\n")
	steps[0].Detail, steps[0].Ended = "", after(61)
	want(70, "  ok     Drain           1m1s  (attempt 2)\n")
}

func TestATerminalErasesJustWhatItDrew(t *testing.T) {
	var live Live
	style := Style{Width: len(stepIndent) + 10}
	steps := []op.StepStatus{
		{Progress: op.Progress{Step: op.Backup}, Began: noon},
		{Progress: op.Progress{Step: op.Drain, Detail: "twenty-five characters \x1b"}, Began: noon},
	}
	first := live.Frame(style, steps, noon)
	if strings.Count(first, "\n") != 4 || !strings.Contains(first, `\x1b`) {
		t.Fatalf("want one line for Backup and three for Drain: %q", first)
	}
	steps[0].Ended = after(0.25)
	second := live.Frame(style, steps, after(1))
	if !strings.HasPrefix(second, "\r\x1b[4A\x1b[J  ok     Backup         250ms\n") {
		t.Errorf("Backup's line does not replace the four: %q", second)
	}
	if got := live.Clear() + live.Clear(); got != "\r\x1b[3A\x1b[J" {
		t.Errorf("Drain's three lines are cleared by %q", got)
	}
}
