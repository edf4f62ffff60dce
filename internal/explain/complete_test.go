package explain

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

func sourceOf(t *testing.T, pattern string) (source string) {
	t.Helper()
	files, _ := filepath.Glob(pattern)
	for _, file := range files {
		text, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		if !strings.HasSuffix(file, "_test.go") {
			source += string(text)
		}
	}
	return source
}

// A Writer panics on facts that it has no words for, so none may be added without them.
func TestEveryKindOfFactHasWords(t *testing.T) {
	words := sourceOf(t, "*.go")
	kinds := regexp.MustCompile(`func \((?:\w+ )?(\w+)\) (?:Code\(\) codes\.Code|Section\(\) `+
		`op\.Section|Kind\(\) op\.FindingKind)`).
		FindAllStringSubmatch(sourceOf(t, "../model/reason/*.go"), -1)
	if len(kinds) == 0 {
		t.Fatal("package reason has no facts")
	}
	for _, kind := range kinds {
		if !regexp.MustCompile(`case (?:reason\.\w+,\s+)*reason\.` + kind[1] + `\b`).MatchString(words) {
			t.Errorf("no case words reason.%s", kind[1])
		}
	}
}
