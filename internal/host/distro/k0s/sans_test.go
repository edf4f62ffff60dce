package k0s

import (
	"strings"
	"testing"
)

func TestWithSANs(t *testing.T) {
	const config = "# generated-by-k0sctl\nspec:\n  api:\n    sans:\n    - a # ours\n    - b\n  secret: hunter2\n"
	from, to := []string{"a", "b"}, []string{"a", "1.10"}
	want := strings.Replace(config, "- b", `- "1.10"`, 1)
	for _, before := range []string{config, want} {
		if got, err := withSANs([]byte(before), from, to); string(got) != want {
			t.Errorf("got %v and\n%s", err, got)
		}
	}
	for _, unfit := range []string{
		strings.Replace(config, "- b", "- c", 1), strings.Replace(config, "sans:", "sans: &shared", 1),
		config + "---\nkind: Other\n", config + "  [hunter2",
	} {
		if _, err := withSANs([]byte(unfit), from, to); err == nil || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("got the error %v for\n%s", err, unfit)
		}
	}
}
