// Package scripttest holds the scripts that run as root to what the manual says of them.
package scripttest

import (
	"os"
	"path"
	"slices"
	"strings"
	"testing"

	"mvdan.cc/sh/v3/syntax"
)

var builtins = strings.Fields(": [ break cd command continue echo eval exec exit kill printf read " +
	"return set shift trap true umask unset wait")

// Documented fails unless a script is POSIX sh, and docs/access.md names each program that it runs.
// Call it from a package two levels below internal.
func Documented(t *testing.T, script string) {
	t.Helper()
	page, err := os.ReadFile("../../../docs/access.md")
	if err != nil {
		t.Fatal(err)
	}
	_, table, _ := strings.Cut(string(page), "### What runs as root")
	table, _, _ = strings.Cut(table, "\n#")
	file, err := syntax.NewParser(syntax.Variant(syntax.LangPOSIX)).Parse(strings.NewReader(script), "")
	if err != nil {
		t.Fatal(err)
	}

	known, called := slices.Clone(builtins), map[string]bool{}
	for node := range syntax.Preorder(file) {
		switch node := node.(type) {
		case *syntax.FuncDecl:
			known = append(known, node.Name.Value)
		case *syntax.CallExpr:
			if len(node.Args) > 0 && node.Args[0].Lit() != "" {
				called[path.Base(node.Args[0].Lit())] = true
			}
		}
	}
	if len(called) == 0 {
		t.Error("the script runs nothing")
	}
	for program := range called {
		if !slices.Contains(known, program) && !strings.Contains(table, "`"+program+"`") &&
			!strings.Contains(table, "`"+program+" ") {
			t.Errorf("docs/access.md does not say that %s runs as root", program)
		}
	}
}
