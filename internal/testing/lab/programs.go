//go:build linux

package lab

import (
	"fmt"
	"os/exec"
	"path/filepath"

	"github.com/unseat/unseat/internal/testing/lab/sandbox"
)

// OpenSSH reports whether hosts run the real sshd, as ordinary users and most sshd options need.
func OpenSSH() bool {
	return sshdPath() != ""
}

// CanElevate reports whether hosts can have an ordinary user who becomes root by this program, sudo or doas.
func CanElevate(program string) bool {
	_, err := exec.LookPath("/usr/bin/" + program)
	return OpenSSH() && err == nil
}

func sshdPath() string {
	if !sandbox.Privileged() {
		return ""
	}
	// Hosts see the machine's /usr, and no other place where an sshd may be.
	path, _ := exec.LookPath("/usr/sbin/sshd")
	return path
}

// findPrograms returns the file of each program that the spec's hosts run.
func findPrograms(spec Spec) (map[string]string, error) {
	names := []string{"lab-host", "lab-distro", "etcd"}
	if !spec.NoKubernetes {
		names = append(names, "kube-apiserver")
	}
	if spec.Controllers {
		names = append(names, "kube-controller-manager", "kube-scheduler")
	}
	programs := map[string]string{}
	for _, name := range names {
		path, err := exec.LookPath(name)
		if err == nil {
			programs[name], err = filepath.EvalSymlinks(path)
		}
		if err != nil {
			return nil, fmt.Errorf("%w; run `make tools` and put .tools/bin first on PATH", err)
		}
	}
	return programs, nil
}
