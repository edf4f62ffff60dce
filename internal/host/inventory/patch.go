package inventory

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/pmezard/go-difflib/difflib"

	"github.com/unseat/unseat/internal/model/hostinfo"
)

// Change is a change of an inventory's hosts.
type Change struct {
	Drop []Host
	Add  []Newcomer
}

// Newcomer is a host to list in the way in which another is listed. It goes behind the last controller of that list.
type Newcomer struct {
	Like Host
	// Address replaces that of Like. So do User and Port, unless they are zero.
	Address string
	User    string
	Port    int
	// PrivateAddress, Hostname and HostKey replace those of Like, if its entry has them. An empty one is left out.
	PrivateAddress, Hostname, HostKey string
	// Renames maps names and addresses of Like to the newcomer's, for other values such as installFlags.
	Renames map[string]string
}

// Patch is the new content of the files that a change concerns.
type Patch []FilePatch

// FilePatch is the new content of one file.
type FilePatch struct {
	// Path is the file as it was named.
	Path          string
	before, after source
}

// Patch reads the inventory's files again, and works out a change to them. It writes nothing. All that it does not
// have to touch stays byte for byte: comments, layout, variables, the encoding and the line ends.
func (inv *Inventory) Patch(change Change) (patch Patch, err error) {
	var paths []string
	for _, host := range change.Drop {
		paths = append(paths, host.file())
	}
	for _, newcomer := range change.Add {
		paths = append(paths, newcomer.Like.file())
	}
	slices.Sort(paths)
	for _, path := range slices.Compact(paths) {
		file, err := inv.patchFile(path, change)
		if err != nil {
			return nil, fileError(path, err)
		}
		patch = append(patch, file)
	}
	return patch, nil
}

// Editable says why the files that list hosts could not be patched and written, if they could not.
func (inv *Inventory) Editable() error {
	var patch Patch
	for _, host := range inv.Hosts {
		if len(patch) > 0 && patch[len(patch)-1].Path == host.file() {
			continue
		}
		file, err := inv.patchFile(host.file(), Change{})
		if err != nil {
			return fileError(host.file(), err)
		}
		patch = append(patch, file)
	}
	return patch.Writable()
}

// file returns the file that lists the host.
func (h Host) file() string { return h.Source[:max(0, strings.LastIndex(h.Source, ":"))] }

func (inv *Inventory) patchFile(path string, change Change) (file FilePatch, err error) {
	if inv.Installer.Name == hostinfo.Ansible {
		return file, errors.New("unseat does not edit an Ansible inventory")
	}
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() || !slices.Contains(inv.Files, absolute(path)) {
		return file, errors.New("it is not a regular file")
	}
	file.Path = path
	if file.before, err = readSource(path); err != nil {
		return file, err
	}
	hosts := slices.DeleteFunc(slices.Clone(inv.Hosts), func(host Host) bool { return host.file() != path })
	indexOf := func(wanted Host) int {
		return slices.IndexFunc(hosts, func(host Host) bool { return placeOf(host.Endpoint) == placeOf(wanted.Endpoint) })
	}
	text, err := outlineOf(file.before.text)
	if err != nil || !slices.EqualFunc(text.entries, hosts, listEntry.mayBe) {
		return file, errors.New("a variable stands for a part of its list of hosts, or it has changed since it was read")
	}
	for _, newcomer := range change.Add {
		like := indexOf(newcomer.Like)
		if like < 0 || newcomer.Like.file() != path {
			continue
		}
		last := like
		for i := like; i < len(hosts) && text.entries[i].list == text.entries[like].list; i++ {
			if hosts[i].Role != Worker {
				last = i
			}
		}
		if text, err = text.add(newcomer, like, last); err != nil {
			return file, err
		}
		hosts = slices.Insert(hosts, last+1, Host{Role: newcomer.Like.Role})
	}
	for _, host := range change.Drop {
		i := indexOf(host)
		if i < 0 || host.file() != path {
			continue
		}
		if text, err = text.drop(i); err != nil {
			return file, err
		}
		hosts = slices.Delete(hosts, i, i+1)
	}
	file.after = source{text.saved, file.before.encoding}
	return file, nil
}

// maySaySecret matches the settings of a host that can hold a secret.
var maySaySecret = regexp.MustCompile(
	`(?i)environment|hooks|files|command|pass|secret|token|credential|--env|://\S*@|PRIVATE KEY`)

// Diff returns the change for `patch -p0`. It has no lines of context, since those may hold secrets. It reports
// false if the changed lines may hold one too, or if the file is in UTF-16, which patch cannot read.
func (p Patch) Diff() (diff string, showable bool) {
	for _, file := range p {
		if file.before.encoding != nil {
			return "", false
		}
		hunks, _ := difflib.GetUnifiedDiffString(difflib.UnifiedDiff{ // it only fails if a write does
			A: diffLines(file.before.text), B: diffLines(file.after.text),
		})
		if maySaySecret.MatchString(hunks) {
			return "", false
		}
		name := file.Path
		if strings.Contains(name, " ") {
			name += "\t" // or patch would stop at the space
		}
		diff += fmt.Sprintf("--- %s\n+++ %s\n%s", name, name, hunks)
	}
	return diff, true
}

func diffLines(text []byte) []string {
	lines := slices.Collect(strings.Lines(string(text)))
	if len(lines) > 0 && !bytes.HasSuffix(text, []byte("\n")) {
		lines[len(lines)-1] += "\n\\ No newline at end of file\n"
	}
	return lines
}
