// Package sandbox moves a program into Linux namespaces of its own, with no route out, so that
// whatever it starts can reach nothing else and dies with it. It imports only the standard
// library, so asking whether a machine allows this costs no long compile.
package sandbox

import (
	"errors"
	"os"
)

const (
	dirVariable        = "UNSEAT_LAB_SANDBOX"
	privilegedVariable = "UNSEAT_LAB_PRIVILEGED"
)

// Dir returns the sandbox's in-memory scratch folder.
func Dir() (string, error) {
	if dir := os.Getenv(dirVariable); dir != "" {
		return dir, nil
	}
	return "", errors.New("not in a sandbox: call lab.Main from TestMain, or sandbox.Run from main")
}

// Privileged reports whether the real root started the sandbox. Anyone else is root inside it too,
// but is its only user.
func Privileged() bool {
	return os.Getenv(privilegedVariable) == "true"
}
