package textfile

import (
	"math/rand/v2"
	"strings"
	"testing"
)

func TestRead(t *testing.T) {
	for name, saved := range map[string]string{
		"UTF-8":                "é: 1",
		"with byte-order mark": "\xef\xbb\xbfé: 1",
		"UTF-16 little-endian": "\xff\xfe\xe9\x00:\x00 \x001\x00",
		"UTF-16 big-endian":    "\xfe\xff\x00\xe9\x00:\x00 \x001",
	} {
		if got, err := Read(strings.NewReader(saved), int64(len(saved))); err != nil || string(got) != "é: 1" {
			t.Errorf("%s: got %q, %v", name, got, err)
		}
	}
}

func TestReadRefusesEndlessInput(t *testing.T) {
	for limit, want := range map[int64]string{
		10: "larger than the limit of 10 bytes", 1 << 20: "larger than the limit of 1 MiB",
	} {
		if _, err := Read(rand.NewChaCha8([32]byte{}), limit); err == nil || err.Error() != want {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestEntries(t *testing.T) {
	for text, want := range map[string]int{
		"":                            0,
		"a-b --flag":                  0,
		"a: 1\nb: [2, 3]\n? c":        5,
		`{"a":1,"b":2}`:               4,
		"- a\n-\tb\n-\r\n-":           4,
		"-\u0085-\u2028-\u2029- last": 4, // YAML's other line breaks
	} {
		if got := Entries([]byte(text)); got != want {
			t.Errorf("%q: got %d, want %d", text, got, want)
		}
	}
}
