package remote

import (
	"crypto/rand"
	"fmt"
	"strings"
	"time"
)

// The login shell sees one fixed command, which bash, dash, zsh, fish and csh
// all read alike. Everything else follows on standard input, a line per stage:
// become root, set a deadline, run the script. The shell's read takes no more
// than its line, so the rest is the script's own input, and it fails on a line
// that a lost connection cut short, so half a script never runs.
const (
	nextStage    = `LC_ALL=C; read -r unseat && eval "$unseat"`
	stageShell   = `/bin/sh -c '` + nextStage + `'`
	loginCommand = `exec ` + stageShell

	// sudo's secure_path and sshd's default PATH each miss places where distributions install.
	setPath = `export LC_ALL PATH="${PATH:+$PATH:}/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin:` +
		`/opt/bin:/snap/bin:/run/wrappers/bin:/run/current-system/sw/bin"; `

	// sudo is tried out only if there is a doas to fall back on.
	becomeRoot = setPath + `if [ "$(id -u)" != 0 ]; then ` +
		`if command -v doas >/dev/null && ! sudo -n /bin/sh -c : </dev/null >/dev/null; ` +
		`then exec doas -n ` + stageShell + `; fi; ` +
		`command -v sudo >/dev/null || { echo neither sudo nor doas is installed >&2; exit 1; }; ` +
		`exec sudo -n ` + stageShell + `; fi; ` + nextStage + "\n"
)

// A marker with one of these is sudo's prompt, or the word of the root shell that it has started.
const promptSuffix, rootSuffix = "-prompt", "-root"

// askingStage is becomeRoot for a sudo that wants a password. -k leaves no credentials cached behind.
func askingStage(marker string) string {
	return fmt.Sprintf("%sexec sudo -k -S -p %s /bin/sh -c %s\n", setPath, marker+promptSuffix, quote(rootShell(marker)))
}

// rootShell drops all input up to a line with the marker, so that a password which sudo left unread reaches nothing.
// It prints its word in two parts, since sudo quotes the command in its complaints.
func rootShell(marker string) string {
	return fmt.Sprintf(`printf %%s%s %s >&2; while read -r unseat && [ "$unseat" != %[2]s ]; do :; done; %s`,
		rootSuffix, marker, nextStage)
}

// lendingStage prints the marker and its process ID, and then only keeps its streams open.
func lendingStage(marker string, life time.Duration) string {
	return fmt.Sprintf("%secho %s $$; exec sleep %d\n", setPath, marker, life/time.Second)
}

// deadlineStage makes the host end a script that we can no longer reach. It
// allows a little more than we do, so that our own, clearer error comes first.
func deadlineStage(timeout time.Duration) string {
	return fmt.Sprintf("%sif command -v timeout >/dev/null; then exec timeout %d %s; fi; %s\n",
		setPath, timeout/time.Second+2, stageShell, nextStage)
}

// scriptStage prints marker on both streams, to set the script's output apart from the login's.
func scriptStage(marker, text string, args []string) string {
	var line strings.Builder
	fmt.Fprintf(&line, `%scd /; unseat=$(printf '\n.'); unseat=${unseat%%.}; printf %s; printf %[2]s >&2; set --`,
		setPath, marker)
	for _, arg := range args {
		line.WriteString(" " + quoteInLine(arg))
	}
	line.WriteString("; eval " + quoteInLine(text) + "\n")
	return line.String()
}

// lastStage is for a stage that no input follows. The shell's read makes a system call for each byte, and cat does not.
func lastStage(stage string) string {
	end := newMarker()
	return fmt.Sprintf(`unseat=$(cat) && [ "${unseat%%%s}" != "$unseat" ] && eval "${unseat%%%[1]s}"`, end) +
		"\n" + stage + end
}

func newMarker() string { return "unseat-" + rand.Text() }

// quote makes text one word of a POSIX shell.
func quote(text string) string { return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'" }

// quoteInLine is quote for a stage, in which a variable stands for the line break.
func quoteInLine(text string) string { return strings.ReplaceAll(quote(text), "\n", `'"$unseat"'`) }
