package explain

import (
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/unseat/unseat/internal/model/codes"
)

func TestTheManualHasEachCodeOnceUnderItsExitStatus(t *testing.T) {
	manual, err := os.ReadFile("../../docs/refusals.md")
	if err != nil {
		t.Fatal(err)
	}
	heading := regexp.MustCompile(`^## .*exit status (\d)`)
	entry := regexp.MustCompile("^\\| `(\\w+)` \\|.+\\|.+\\|")
	documented, status := map[codes.Code]int{}, 0
	for line := range strings.Lines(string(manual)) {
		if match := heading.FindStringSubmatch(line); match != nil {
			status, _ = strconv.Atoi(match[1])
		} else if match := entry.FindStringSubmatch(line); match != nil {
			if documented[codes.Code(match[1])] != 0 {
				t.Errorf("%s has two entries", match[1])
			}
			documented[codes.Code(match[1])] = status
		}
	}

	sources, _ := filepath.Glob("../model/codes/*.go")
	for _, path := range sources {
		source, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		for _, match := range regexp.MustCompile(`\w+ +Code = "(\w+)"`).FindAllSubmatch(source, -1) {
			code := codes.Code(match[1])
			if documented[code] != ExitStatus(code) {
				t.Errorf("%s has exit status %d, and the manual lists it under %d", code, ExitStatus(code), documented[code])
			}
			delete(documented, code)
		}
	}
	for code := range documented {
		t.Errorf("the manual lists %s, which does not exist", code)
	}
}
