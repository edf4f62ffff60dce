package inventory

import (
	"bytes"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/unseat/unseat/internal/host/inventory/ansible"
	"github.com/unseat/unseat/internal/plumbing/shellword"
)

// ansibleFormat is what a file is to Ansible.
type ansibleFormat int

const (
	notAnsible ansibleFormat = iota
	ansibleINI
	ansibleYAML
	ansibleList
	// Only Ansible itself can read the rest.
	ansibleProgram
	ansiblePlugin
	ansibleEncrypted
	ansibleTOML
)

// ansibleFile is a file that waits until it is known that no source lists hosts in another format.
type ansibleFile struct {
	name      string
	format    ansibleFormat
	text      string       // of INI
	documents []*yaml.Node // of the other formats
}

// recognise tells a file's format by its content, since Ansible's often have no extension. The documents are
// none if it is not valid YAML.
func recognise(name string, text []byte, documents []*yaml.Node) ansibleFile {
	if len(documents) == 1 && ansible.IsList(documents[0]) {
		return ansibleFile{name: name, format: ansibleList, documents: documents}
	}
	file := ansibleFile{name: name}
	if slices.ContainsFunc(documents, isOfOtherFormat) {
		return file
	}
	for _, document := range documents {
		if ansible.IsPlugin(document) {
			return ansibleFile{name: name, format: ansiblePlugin}
		}
		if ansible.IsYAML(document) {
			file.format, file.documents = ansibleYAML, append(file.documents, document)
		}
	}
	if file.format != notAnsible {
		return file
	}
	if file.format = formatOfText(name, text, documents); file.format == ansibleINI {
		file.text = string(text)
	}
	return file
}

// formatOfText is for a file that has no groups in YAML.
func formatOfText(name string, text []byte, documents []*yaml.Node) ansibleFormat {
	extension := strings.ToLower(filepath.Ext(name))
	namedYAML := slices.Contains([]string{".yaml", ".yml", ".json"}, extension)
	isMapping := func(document *yaml.Node) bool { return document.Kind == yaml.MappingNode }
	switch {
	case !namedYAML && isProgram(text):
		return ansibleProgram
	case ansible.IsEncrypted(string(text[:min(len(text), 100)])):
		return ansibleEncrypted
	case extension == ".toml":
		return ansibleTOML
	case extension == ".ini":
		return ansibleINI
	case namedYAML && len(documents) > 0:
		return notAnsible
	case ansible.HasSection(string(text)),
		!namedYAML && ansible.StartsWithHost(string(text)) && !slices.ContainsFunc(documents, isMapping):
		return ansibleINI
	}
	return notAnsible
}

func isProgram(text []byte) bool {
	return bytes.HasPrefix(text, []byte("#!")) || bytes.HasPrefix(text, []byte("\x7fELF"))
}

// isOfOtherFormat reports whether a document is a Kubernetes object, k0sctl's, or a bare list of hosts.
func isOfOtherFormat(document *yaml.Node) bool {
	keys := []string{"kind", "spec", "hosts"}
	for i := 0; document.Kind == yaml.MappingNode && i < len(document.Content); i += 2 {
		if slices.Contains(keys, strings.ToLower(document.Content[i].Value)) {
			return true
		}
	}
	return false
}

// unreadableFormats says what each is that only Ansible can read.
var unreadableFormats = map[ansibleFormat]string{
	ansibleProgram:   "is a program, and unseat runs none",
	ansiblePlugin:    "configures an inventory plugin, and unseat runs none",
	ansibleEncrypted: "is encrypted with Ansible Vault, which unseat does not open",
	ansibleTOML:      "is in TOML, which unseat does not read",
}

func (f ansibleFile) addTo(inv *ansible.Inventory) error {
	if why, unreadable := unreadableFormats[f.format]; unreadable {
		return fmt.Errorf("%s: it %s; save its hosts with `ansible-inventory -i %s --list > hosts.json`, and give "+
			"that file with -c", f.name, why, shellword.Quote(f.name))
	}
	switch f.format {
	case ansibleINI:
		return inv.AddINI(f.name, f.text)
	case ansibleList:
		return inv.AddList(f.name, f.documents[0])
	}
	for _, document := range f.documents {
		if err := inv.AddYAML(f.name, document, "unseat"); err != nil {
			return err
		}
	}
	return nil
}
