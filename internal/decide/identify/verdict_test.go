package identify_test

import (
	"os"
	"regexp"
	"slices"
	"testing"
)

func TestTheManualListsEveryVerdictInOrder(t *testing.T) {
	find := func(path, pattern string) (found []string) {
		for _, match := range regexp.MustCompile(pattern).FindAllStringSubmatch(string(must(os.ReadFile(path))), -1) {
			found = append(found, match[1])
		}
		return found
	}
	declared := find("../../model/observed/row.go", `Verdict = "(.+)"`)
	documented := find("../../../docs/identity.md", "(?m)^\\| `([a-z-]+)` \\|")
	if len(declared) == 0 || !slices.Equal(declared, documented) {
		t.Errorf("the verdicts are %q, and the manual has %q", declared, documented)
	}
}
