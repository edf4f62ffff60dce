package distro

import (
	"encoding/base64"
	"errors"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/version"

	"github.com/unseat/unseat/internal/model/hostinfo"
	"github.com/unseat/unseat/internal/model/joining"
	"github.com/unseat/unseat/internal/model/netname"
)

// Joiner is how unseat joins a controller of one distribution. It must enter etcd as a learner.
type Joiner struct {
	// Shell is join.sh. It may use the functions and inputs of package fence's join.sh and inspect.sh.
	//
	//	installed_version      prints the version of the programs, or nothing
	//	leftovers              prints a file of an installation that this join did not write
	//	configuration          prints all that KeeperPeers needs
	//	describe_installation  prints, on a controller, all that Recipe needs. The item "large" has lines "SIZE PATH"
	//	source_of              prints where to read a large file
	//	install_service        runs once the files are written
	//	start_installation     begins the join, and returns. It may be called again
	//	installation_progress  prints how that goes
	//	end_installation       ends whatever may still add a member or write a file
	//	invite, revoke         make a token and print it with the description, and revoke it; only with an Invitation
	Shell string
	// Since is the first Kubernetes version that it joins.
	Since string
	// Program returns where a controller has the distribution's program. It is nil unless that is one file.
	Program func(like hostinfo.Host) string
	// AddsItself means that the distribution adds the learner and promotes it.
	AddsItself bool
	// Recipe turns a controller's description into what the newcomer gets before it is started.
	Recipe func(joining.Join, Items) (Recipe, error)
	// Invitation returns the files with which it is started, if that takes a token.
	Invitation func(joining.Join, Items) ([]File, error)
	// KeeperPeers returns the unicast peers of the distribution's own keepalived, if it can have one.
	KeeperPeers func(Items) netname.Names
}

// Joins reports whether it joins a controller of this version.
func (j Joiner) Joins(installed string) bool {
	parsed, err := version.ParseGeneric(installed)
	return j.Since == "" || err == nil && parsed.AtLeast(version.MustParseGeneric(j.Since))
}

// JoinFunctions returns the shell functions that a join's script needs. The distribution must have a Joiner.
func (d Distribution) JoinFunctions() string {
	return d.HostFunctions() + factFunctions + d.Joiner.Shell
}

// Recipe is what a newcomer gets. It holds the cluster's keys, so it stays in the memory of the process that made it.
type Recipe struct {
	Files []File
	// Arguments are those of the distribution's install command.
	Arguments []string
}

// File is a small file on its way from a controller to a newcomer.
type File struct {
	Path, Mode, Owner string
	Text              string
	When              When
}

// String keeps the text out of any log or error.
func (f File) String() string { return f.Path }

// When says when a file is written.
type When string

// The times at which a file is written.
const (
	Now       When = "now"
	IfMissing When = "missing" // the newcomer's own file stays
	Later     When = "later"   // once the newcomer stays
	Private   When = "private" // for the join alone, with a relative path in its folder
)

// PrivateFolder is where a newcomer has its Private files.
const PrivateFolder = "/var/lib/unseat/join"

// ReadItems splits the output of a join's script.
func ReadItems(output []byte) (Items, error) {
	found := parseItems(output)
	if !found.Has("end") {
		return nil, errors.New("its answer was cut short")
	}
	return found, nil
}

// Files returns the files that a controller has described, each to be written only where it is missing.
func (i Items) Files() (files []File) {
	for _, name := range i.Under("file ") {
		head, encoded, _ := strings.Cut(i["file "+name], "\n")
		mode, owner, _ := strings.Cut(head, " ")
		if text, err := base64.StdEncoding.DecodeString(encoded); err == nil {
			files = append(files, File{Path: name, Mode: mode, Owner: owner, Text: string(text), When: IfMissing})
		}
	}
	return files
}

// RequireKeys marks the named files of a folder to be written in any case, and fails if one is not among the files.
func RequireKeys(files []File, folder string, names ...string) error {
	for _, name := range names {
		i := slices.IndexFunc(files, func(file File) bool { return file.Path == path.Join(folder, name) })
		if i < 0 {
			return fmt.Errorf("it has no %s, which a new controller needs", path.Join(folder, name))
		}
		files[i].When = Now
	}
	return nil
}

const keepalivedFolder = "/etc/keepalived/"

// WithKeepalived fits keepalived's files to the newcomer, or drops them if it is not to run that.
func WithKeepalived(files []File, newcomer joining.Newcomer) (fitted []File) {
	for _, file := range files {
		if strings.HasPrefix(file.Path, keepalivedFolder) {
			if !newcomer.Keepalived {
				continue
			}
			file.Text = newcomer.Readdress(file.Text)
		}
		fitted = append(fitted, file)
	}
	return fitted
}

var unicastPeers = regexp.MustCompile(`unicast_peer\s*\{([^}]*)\}`)

// System interprets the output of an inspection that was asked for at one moment, and answered at another.
func (j Joiner) System(found Items, asked, answered time.Time) joining.System {
	system := joining.System{
		Architecture: found.Line("architecture"), Version: found.Line("version"), Occupied: found.Line("occupied"),
		Source: netname.Canonical(found.Line("source")), Interfaces: map[string]string{},
		HasKeepalived: found.Has("has-keepalived"), RunsKeepalived: found.Has("runs-keepalived"),
	}
	system.LastJoin, _ = strconv.ParseInt(found.Line("last-join"), 10, 64) // none is zero
	seconds, _ := strconv.ParseInt(found.Line("clock"), 10, 64)
	// It read its clock at some moment in between, and dropped the fraction of a second.
	half := answered.Sub(asked) / 2
	system.Ahead, system.Doubt = time.Unix(seconds, 5e8).Sub(asked.Add(half)), half+time.Second/2
	for _, line := range found.lines("addresses") {
		if fields := strings.Fields(line); len(fields) > 3 {
			address, _, _ := strings.Cut(fields[3], "/")
			system.Interfaces[netname.Canonical(address)] = fields[1]
		}
	}
	if j.KeeperPeers != nil {
		system.KeeperPeers = j.KeeperPeers(found)
	}
	for _, file := range found.Files() {
		if strings.HasPrefix(file.Path, keepalivedFolder) && strings.HasSuffix(file.Path, ".conf") {
			for _, block := range unicastPeers.FindAllStringSubmatch(keepalivedComment.ReplaceAllString(file.Text, ""), -1) {
				system.KeeperPeers = system.KeeperPeers.With(AddressesIn(strings.Fields(block[1]))...)
			}
		}
	}
	return system
}

// Without returns the command line without these flags and their values. None of them may be a switch.
func (f Flags) Without(names ...string) (kept Flags) {
	for i := 0; i < len(f); i++ {
		switch flag, _, hasValue := strings.Cut(f[i], "="); {
		case !slices.Contains(names, flag):
			kept = append(kept, f[i])
		case !hasValue:
			i++
		}
	}
	return kept
}
