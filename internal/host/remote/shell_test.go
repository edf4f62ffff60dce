package remote

import (
	"bytes"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"unicode"
)

var hostileWords = []string{
	"", " two  words ", "it's", `"$(echo run)" and ` + "`echo run`", "line\nbreak\n", "\r\t\x01\x7f", `\n\\'\`,
	"!! * ~ ; & | #", "-n", "%s", "$unseat", "żółć 日本", "\xe2\x82", "\xff",
}

// Inside single quotes csh still acts on ! and line breaks, and fish on backslashes.
func TestLoginCommandReadsAlikeInEveryShell(t *testing.T) {
	if strings.ContainsAny(loginCommand, "!\n\\") || strings.Count(loginCommand, "'") != 2 {
		t.Error(loginCommand)
	}
}

func runStage(stage string) (string, error) {
	cmd := exec.Command("/bin/sh", "-c", loginCommand)
	cmd.Stdin = strings.NewReader(stage)
	out, err := cmd.Output()
	return string(out), err
}

func TestScriptCutShortDoesNotRun(t *testing.T) {
	script := scriptStage("marker", "echo ran", nil)
	for _, stage := range []string{script, lastStage(script)} {
		for missing := 1; missing < len(stage); missing += 7 {
			if out, err := runStage(stage[:len(stage)-missing]); err == nil || out != "" {
				t.Errorf("without the last %d bytes of %q: got %q, %v", missing, stage, out, err)
			}
		}
	}
}

func FuzzArgumentsStayText(f *testing.F) {
	for _, word := range hostileWords {
		f.Add(word)
	}
	f.Fuzz(func(t *testing.T, word string) {
		word = strings.ReplaceAll(word, "\x00", "")
		script := scriptStage("marker", `printf '%s:%s' $# "$1"`, []string{word})
		for _, stage := range []string{script, lastStage(script)} {
			if out, err := runStage(stage); err != nil || out != "marker1:"+word {
				t.Errorf("got %q, %v", out, err)
			}
		}
	})
}

func FuzzAfterMarker(f *testing.F) {
	f.Add([]byte("banner MARK"), []byte("MARKER\x00data"), uint8(0))
	f.Add([]byte{}, []byte{}, uint8(200))
	f.Fuzz(func(t *testing.T, banner, output []byte, size uint8) {
		var got bytes.Buffer
		stream := slices.Concat(banner, []byte("MARKER"), output)
		w := &afterMarker{marker: []byte("MARKER"), script: &got}
		for chunk := range slices.Chunk(stream, int(size)+1) {
			_, _ = w.Write(chunk)
		}
		if _, want, _ := bytes.Cut(stream, w.marker); !w.found || !bytes.Equal(got.Bytes(), want) {
			t.Errorf("got %q, want %q", got.Bytes(), want)
		}
	})
}

func FuzzOneLine(f *testing.F) {
	f.Add("\x1b]0;title\a\x1b[2Jgone\r\nnext\u202e\u009b\xff")
	f.Add(strings.Repeat("語", 2000))
	f.Fuzz(func(t *testing.T, text string) {
		if line := oneLine(text); len(line) > 4100 ||
			strings.ContainsFunc(line, func(r rune) bool { return !unicode.IsPrint(r) }) {
			t.Errorf("got %q", line)
		}
	})
}
