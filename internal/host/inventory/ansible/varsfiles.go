package ansible

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"go.yaml.in/yaml/v3"
)

// The folders of variables beside an inventory.
const (
	GroupVars = "group_vars"
	HostVars  = "host_vars"
)

const maxVarsFolders = 16

// varsExtensions are in the order in which Ansible tries them. It reads only the first that exists.
var varsExtensions = []string{"", ".yml", ".yaml", ".json"}

type varsFolder struct {
	path          string
	groups, hosts varsListing
}

// varsListing is a group_vars or host_vars folder. Names pick from its entries, so that none can lead out of it.
type varsListing struct {
	path    string
	entries map[string]bool
	read    map[string]Vars // by entry
}

// AddFolder has the group_vars and host_vars in a folder apply. A file is read only once a host needs it.
func (inv *Inventory) AddFolder(path string) (err error) {
	folder := varsFolder{path: path}
	if again := slices.IndexFunc(inv.folders, func(f varsFolder) bool { return f.path == path }); again >= 0 {
		folder = inv.folders[again]
		inv.folders = append(slices.Delete(inv.folders, again, again+1), folder)
		return nil
	}
	if folder.groups, err = listVars(filepath.Join(path, GroupVars)); err != nil {
		return err
	}
	if folder.hosts, err = listVars(filepath.Join(path, HostVars)); err != nil {
		return err
	}
	if len(folder.groups.entries)+len(folder.hosts.entries) > 0 {
		inv.folders = append(inv.folders, folder)
	}
	if len(inv.folders) > maxVarsFolders {
		return fmt.Errorf("%s: more than the limit of %d folders with group_vars or host_vars", path, maxVarsFolders)
	}
	return nil
}

func listVars(path string) (varsListing, error) {
	listing := varsListing{path, map[string]bool{}, map[string]Vars{}}
	entries, err := os.ReadDir(path)
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) {
		return listing, nil
	}
	for _, entry := range entries {
		listing.entries[entry.Name()] = true
	}
	return listing, err
}

// overlay lays the variables that a folder has for a group or a host over vars.
func (inv *Inventory) overlay(vars Vars, listing varsListing, name string) error {
	for _, extension := range varsExtensions {
		entry := name + extension
		if !listing.entries[entry] {
			continue
		}
		if listing.read[entry] == nil {
			found := Vars{}
			if err := inv.readVars(found, filepath.Join(listing.path, entry), 0); err != nil {
				return err
			}
			listing.read[entry] = found
		}
		maps.Copy(vars, listing.read[entry])
		break
	}
	return nil
}

// readVars reads a file, or all below a folder in the order of the names.
func (inv *Inventory) readVars(into Vars, path string, depth int) error {
	if inv.varsFiles++; inv.varsFiles > maxVarsFiles {
		return fmt.Errorf("%s: more than the limit of %d files of variables", path, maxVarsFiles)
	}
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return err
	case info.Mode().IsRegular():
		return inv.readVarsFile(into, path)
	case !info.IsDir(), depth > 0 && filepath.Ext(path) != "":
		return nil
	case depth == maxDepth:
		return fmt.Errorf("%s: folders nest deeper than the limit of %d", path, maxDepth)
	}
	entries, err := os.ReadDir(path)
	if err != nil {
		return err
	}
	for _, entry := range entries {
		name := entry.Name()
		if name[0] == '.' || strings.HasSuffix(name, "~") || !slices.Contains(varsExtensions, filepath.Ext(name)) {
			continue
		}
		if err := inv.readVars(into, filepath.Join(path, name), depth+1); err != nil {
			return err
		}
	}
	return nil
}

func (inv *Inventory) readVarsFile(into Vars, path string) error {
	documents, err := inv.readYAML(path)
	if err != nil {
		return err
	}
	switch documents = slices.DeleteFunc(documents, isNull); {
	case len(documents) == 0:
		return nil
	case len(documents) > 1:
		return Place{path, documents[1].Line}.errorf("a second YAML document; Ansible takes one in a file")
	case documents[0].Kind == yaml.ScalarNode && IsEncrypted(documents[0].Value):
		inv.Encrypted = append(inv.Encrypted, path)
		return nil
	}
	vars, err := yamlFile{inv, path}.vars(documents[0], "a file of variables")
	maps.Copy(into, vars)
	return err
}

// IsEncrypted reports whether a file's text is Ansible Vault's.
func IsEncrypted(text string) bool { return strings.HasPrefix(text, "$ANSIBLE_VAULT;") }
