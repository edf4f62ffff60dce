package inventory

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/unseat/unseat/internal/host/inventory/ansible"
	"github.com/unseat/unseat/internal/host/remote"
)

// readAnsible takes the hosts from those of the sources that are Ansible's, if any is.
func (l *loader) readAnsible(sources []string) error {
	files, err := listFiles(sources, l.ansibleFilesIn)
	if err != nil {
		return err
	}
	inv, folders := ansible.New(ansibleVariables, l.readVarsFile), []string(nil)
	var names []string
	for _, file := range files {
		found := l.opened[file]
		if found.format == notAnsible {
			continue
		}
		if err := found.addTo(inv); err != nil {
			return err
		}
		// What ansible-inventory prints has group_vars and host_vars worked in already.
		if file != stdinSource && found.format != ansibleList {
			folders = append(folders, filepath.Dir(file))
		}
		if names = append(names, found.name); len(names) == 1 {
			l.fileName, l.dir = clusterNameOf(found.name), filepath.Dir(file)
		}
	}
	if len(names) == 0 {
		return nil
	}
	for _, folder := range folders {
		if err := inv.AddFolder(folder); err != nil {
			return err
		}
	}
	hosts, err := inv.Hosts()
	if err != nil {
		return err
	}
	if len(hosts) == 0 {
		return fmt.Errorf("%s: no hosts in this Ansible inventory", strings.Join(names, ", "))
	}
	for _, key := range inv.Skipped {
		if slices.Contains(strayVariables, key.Name) {
			return fmt.Errorf("%s: %s has no effect here; unseat's settings go under a top-level unseat key",
				key.Place, key.Name)
		}
	}
	if err := l.readAnsibleHosts(inv, hosts); err != nil {
		return err
	}
	l.noteUnread(inv, folders)
	return nil
}

// rejectMixture fails on an Ansible inventory that is named beside hosts in another format. One that merely lies in
// the same folder, or fits the same pattern, is ignored like any other document.
func (l *loader) rejectMixture(sources []string) error {
	for _, source := range sources {
		found, inv := l.opened[remote.ExpandHome(source)], ansible.New(nil, nil)
		if found.format == notAnsible {
			continue
		}
		// Other YAML, such as a chart's values, can have a key hosts too.
		if found.format == ansibleYAML {
			err := found.addTo(inv)
			if hosts, _ := inv.Hosts(); err != nil || len(hosts) == 0 {
				continue
			}
		}
		return fmt.Errorf("%s: an Ansible inventory cannot be combined with the hosts at %s; list all hosts in one format",
			found.name, l.Hosts[0].Source)
	}
	return nil
}

// usualNames are those of Ansible's inventories, which say nothing of the cluster.
var usualNames = []string{"hosts", "inventory"}

func stemOf(file string) string { return strings.TrimSuffix(filepath.Base(file), filepath.Ext(file)) }

// clusterNameOf names the cluster of inventory/prod/hosts.ini prod.
func clusterNameOf(file string) string {
	if name := stemOf(file); name != "" && !slices.Contains(usualNames, name) {
		return name
	}
	return filepath.Base(filepath.Dir(absolute(file)))
}

func isVarsFolder(name string) bool { return name == ansible.GroupVars || name == ansible.HostVars }

// inventoryExtensions are those of the files in a folder that may be an Ansible inventory.
var inventoryExtensions = []string{"", ".ini", ".yaml", ".yml", ".json", ".toml"}

// IsAnsibleFolder reports whether a folder has the signs of an Ansible inventory: a file named hosts or inventory,
// group_vars, or host_vars.
func IsAnsibleFolder(path string) bool {
	entries, _ := os.ReadDir(path) // what cannot be listed shows no sign
	return !isVarsFolder(filepath.Base(path)) && slices.ContainsFunc(entries, func(entry os.DirEntry) bool {
		return isVarsFolder(entry.Name()) || hasUsualName(entry.Name())
	})
}

func hasUsualName(file string) bool {
	return slices.Contains(usualNames, stemOf(file)) && slices.Contains(inventoryExtensions, filepath.Ext(file))
}

// ignoredEndings are those of the files that Ansible passes over in a folder.
var ignoredEndings = []string{
	"~", ".bak", ".cfg", ".md", ".orig", ".pyc", ".pyo", ".retry", ".rpm", ".rst", ".swp", ".txt",
}

// ansibleFilesIn reads the files of a folder that are not YAML by name, and returns all that are Ansible's. Unlike
// Ansible it stays out of the folders below, which are often other clusters with the same host names.
func (l *loader) ansibleFilesIn(folder string) (files []string, err error) {
	entries, err := os.ReadDir(folder)
	if err != nil {
		return nil, fileError(folder, err)
	}
	if len(entries) > maxFiles {
		return nil, fmt.Errorf("%s: more than the limit of %d files", folder, maxFiles)
	}
	for _, entry := range entries {
		name, path := entry.Name(), filepath.Join(folder, entry.Name())
		endsIn := func(ending string) bool { return strings.HasSuffix(name, ending) }
		if name[0] == '.' || isVarsFolder(name) || slices.ContainsFunc(ignoredEndings, endsIn) {
			continue
		}
		info, err := os.Stat(path)
		if err != nil {
			return nil, fileError(path, err)
		}
		if info.IsDir() {
			l.notef("The folder %s is not searched for hosts. To add a file of it, name that with -c too.", path)
		}
		if _, read := l.opened[path]; !read && info.Mode().IsRegular() && mayBeInventory(path, info) {
			if err := l.readFile(path, nil); err != nil {
				return nil, err
			}
		}
		if l.opened[path].format != notAnsible {
			files = append(files, path)
		}
	}
	return files, nil
}

// mayBeInventory looks into a file, so that a key or a Makefile in the folder is not taken for one. A file that is
// named as one and cannot be parsed may be, so that its error is shown.
func mayBeInventory(path string, info os.FileInfo) bool {
	extension := filepath.Ext(path)
	named := hasUsualName(path) || extension != "" && slices.Contains(inventoryExtensions, extension)
	file, err := os.Open(path)
	if err != nil {
		return named
	}
	defer file.Close()
	text, err := readText(file)
	if err != nil || new(loader).weigh(text) != nil {
		return named
	}
	documents, err := parse(text)
	switch found := recognise(path, text, documents); found.format {
	case notAnsible:
		return named && err != nil
	case ansibleProgram:
		return named || info.Mode()&0o111 != 0
	case ansibleINI:
		return named || ansible.HasSection(found.text) || strings.Contains(found.text, " ansible_")
	}
	return named || extension == ""
}

// readVarsFile reads a file of group_vars or host_vars. It is not among the Files, which tell one cluster from another.
func (l *loader) readVarsFile(path string) ([]*yaml.Node, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, fileError(path, err)
	}
	defer file.Close()
	text, err := readText(file)
	if err == nil {
		err = l.weigh(text)
	}
	if err != nil {
		return nil, fileError(path, err)
	}
	documents, err := parse(text)
	switch {
	case err == nil:
		return documents, nil
	case strings.Contains(err.Error(), "unknown anchor"): // the parser would quote it, and it may be a password
		return nil, fmt.Errorf("%s: not valid YAML: a value starts with * and names no anchor; quote it", path)
	}
	return nil, syntaxError(path, err)
}
