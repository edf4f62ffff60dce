// Package testing_test holds the whole tree to its architecture.
package testing_test

import (
	"os/exec"
	"slices"
	"strings"
	"testing"
)

const module = "github.com/unseat/unseat/"

// mayImport lists, for each layer, the other layers that it may import. Every layer may import plumbing.
var mayImport = map[string][]string{
	"plumbing": {},
	"model":    {},
	"decide":   {"model"},
	"explain":  {"model"},
	"temporal": {"model"},
	"host":     {"model"},
	"store":    {"model", "host"},
	"kube":     {"model", "decide", "host"},
	"protocol": {"model", "decide", "host", "store"},
	"connect":  {"model", "decide", "host", "store", "kube", "protocol"},
	"observe":  {"model", "decide", "host", "kube", "protocol", "connect"},
}

// pure layers do no I/O, so of all that is not ours they import only the standard library.
var pure = []string{"model", "decide", "explain"}

// layerOf returns the folder below internal that a package is in, or nothing.
func layerOf(path string) string {
	rest, inside := strings.CutPrefix(path, module+"internal/")
	if !inside {
		return ""
	}
	layer, _, _ := strings.Cut(rest, "/")
	return layer
}

func mayImportPath(layer, path string) bool {
	domain, _, _ := strings.Cut(path, "/")
	switch imported := layerOf(path); {
	case imported != "":
		return imported == layer || imported == "plumbing" || slices.Contains(mayImport[layer], imported)
	case strings.HasPrefix(path, module):
		return false // the programs and the public packages are above every layer
	case slices.Contains(pure, layer):
		return !strings.Contains(domain, ".") && !slices.Contains([]string{"os", "os/exec", "net/http"}, path)
	}
	return true
}

func TestImportsRunDownward(t *testing.T) {
	list := exec.Command("go", "list", "-f", `{{.ImportPath}} {{join .Imports " "}}`, module+"internal/...")
	output, err := list.Output()
	if err != nil || len(output) == 0 {
		t.Fatalf("go list printed %q: %v", output, err)
	}
	for line := range strings.Lines(string(output)) {
		paths := strings.Fields(line)
		layer := layerOf(paths[0])
		if layer == "testing" {
			continue
		}
		if _, known := mayImport[layer]; !known {
			t.Errorf("%s is in no layer", paths[0])
		}
		for _, path := range paths[1:] {
			if !mayImportPath(layer, path) {
				t.Errorf("%s imports %s", paths[0], path)
			}
		}
	}
}
