package sandbox

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"runtime"
	"strconv"
	"strings"
	"syscall"
)

// stageVariable tells the re-executed program that it has new namespaces to furnish.
const stageVariable = "UNSEAT_LAB_STAGE"

// reaper is process 1. A shell collects orphans, which a Go program cannot do beside os/exec.
const reaper = `trap : INT QUIT; "$@"; exit $?`

// Run executes this program again inside a sandbox, calls main there, and returns its exit status.
// Where namespaces are not allowed it prints the remedy and returns a failing status.
// A program that a sandboxed one starts shares its sandbox.
func Run(main func() int) int {
	var err error
	switch {
	case os.Getenv(stageVariable) != "":
		err = furnish()
	case os.Getenv(dirVariable) == "":
		var status int
		if status, err = reexecute(); err == nil {
			return status
		}
	}
	if err != nil {
		fmt.Fprintf(os.Stderr, "The lab cannot start: %v.\n\n%s\n\n\"make test-unit\" runs anywhere.\n", err, remedy(err))
		return 1
	}
	return main()
}

func reexecute() (int, error) {
	self, err := os.Executable()
	if err != nil {
		return 0, err
	}
	dir, err := os.MkdirTemp("", "lab")
	if err != nil {
		return 0, err
	}
	defer os.Remove(dir)

	privileged := isRealRoot()
	cmd := exec.Command("/bin/sh", append([]string{"-c", reaper, "sandbox", self}, os.Args[1:]...)...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = os.Stdin, os.Stdout, os.Stderr
	cmd.Env = append(os.Environ(),
		stageVariable+"=new",
		dirVariable+"="+dir,
		privilegedVariable+"="+strconv.FormatBool(privileged),
		// Ordinary users often lack the folders that hold ip.
		"PATH="+os.Getenv("PATH")+":/usr/sbin:/sbin")
	cmd.SysProcAttr = &syscall.SysProcAttr{
		Cloneflags: syscall.CLONE_NEWNET | syscall.CLONE_NEWNS | syscall.CLONE_NEWPID,
		Pdeathsig:  syscall.SIGKILL,
	}
	if !privileged {
		cmd.SysProcAttr.Cloneflags |= syscall.CLONE_NEWUSER
		cmd.SysProcAttr.UidMappings = []syscall.SysProcIDMap{{HostID: os.Geteuid(), Size: 1}}
		cmd.SysProcAttr.GidMappings = []syscall.SysProcIDMap{{HostID: os.Getegid(), Size: 1}}
	}

	// The terminal sends Ctrl-C to the sandboxed program as well, which decides what it means.
	signal.Notify(make(chan os.Signal, 1), os.Interrupt)
	// Pdeathsig follows the thread that forked, not the process.
	runtime.LockOSThread()
	err = cmd.Run()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		return max(exit.ExitCode(), 1), nil
	}
	if err != nil {
		return 0, fmt.Errorf("create namespaces: %w", err)
	}
	return 0, nil
}

// isRealRoot tells root from the only user of a user namespace, as in a rootless container.
func isRealRoot() bool {
	mapping := strings.Fields(setting("/proc/self/uid_map"))
	return os.Geteuid() == 0 && (len(mapping) != 3 || mapping[2] != "1")
}

func furnish() error {
	if err := os.Unsetenv(stageVariable); err != nil {
		return err
	}
	// A host's ordinary users must be able to read the files that the lab makes for it.
	syscall.Umask(0o022)
	if err := syscall.Mount("", "/", "", syscall.MS_REC|syscall.MS_PRIVATE, ""); err != nil {
		return fmt.Errorf("make mounts private: %w", err)
	}
	if err := syscall.Mount("proc", "/proc", "proc",
		syscall.MS_NOSUID|syscall.MS_NODEV|syscall.MS_NOEXEC, ""); err != nil {
		return fmt.Errorf("mount /proc: %w", err)
	}
	if err := syscall.Mount("tmpfs", os.Getenv(dirVariable), "tmpfs", 0, "mode=755"); err != nil {
		return fmt.Errorf("mount a tmpfs: %w", err)
	}
	if out, err := exec.Command("ip", "link", "set", "lo", "up").CombinedOutput(); err != nil {
		return fmt.Errorf("bring up loopback: %w %s", err, out)
	}
	return nil
}

func remedy(err error) string {
	const allow = "Allow user namespaces until the next boot:\n\n    sudo sysctl -w "
	switch {
	case errors.Is(err, exec.ErrNotFound):
		return "Install iproute2:\n\n    sudo apt-get install iproute2    # or: sudo dnf install iproute"
	case isRealRoot():
		return "In a container, root needs all its capabilities:\n\n    docker run --privileged ..."
	case setting("/proc/sys/kernel/apparmor_restrict_unprivileged_userns") == "1":
		return allow + "kernel.apparmor_restrict_unprivileged_userns=0"
	case setting("/proc/sys/kernel/unprivileged_userns_clone") == "0":
		return allow + "kernel.unprivileged_userns_clone=1"
	case setting("/proc/sys/user/max_user_namespaces") == "0":
		return allow + "user.max_user_namespaces=15000"
	}
	return "Run it as root (in a container, one started with --privileged):\n\n    sudo env \"PATH=$PATH\" make test"
}

// setting returns a kernel setting, or nothing if this kernel lacks it.
func setting(path string) string {
	value, _ := os.ReadFile(path)
	return strings.TrimSpace(string(value))
}
