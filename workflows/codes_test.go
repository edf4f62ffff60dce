package workflows

import (
	"os"
	"regexp"
	"testing"
)

func TestEveryCodeIsExported(t *testing.T) {
	read := func(path string) []byte {
		text, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		return text
	}
	exported := read("codes.go")
	codes := regexp.MustCompile(`(\w+) +Code = `).FindAllSubmatch(read("../internal/model/codes/codes.go"), -1)
	if len(codes) == 0 {
		t.Fatal("found no codes")
	}
	for _, code := range codes {
		if !regexp.MustCompile(`\b` + string(code[1]) + ` += codes\.` + string(code[1]) + `\b`).Match(exported) {
			t.Errorf("add to codes.go: %[1]s = codes.%[1]s", code[1])
		}
	}
}
