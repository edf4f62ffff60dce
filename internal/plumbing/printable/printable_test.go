package printable

import "testing"

func TestNothingUnsafeIsLeft(t *testing.T) {
	const text = "é\x1b[2J\n\u202eb"
	for want, got := range map[string]string{
		`é\x1b[2J\n\u202eb`:   Escape(text),
		"é\ufffd[2J\n\ufffdb": Mask(text),
		"é b":                 Line(text, 4),
		"...":                 Line(text, 1),
	} {
		if got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
