package inventory

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/unseat/unseat/internal/host/remote"
	"github.com/unseat/unseat/internal/model/hostinfo"
	"github.com/unseat/unseat/internal/plumbing/textfile"
)

// Load reads one cluster's inventory from files, folders and "-" for stdin.
// With no source it reads the k0sctl.yaml or mke4.yaml in the current folder.
// An error gives the file, the line and the cause.
func Load(sources []string, stdin io.Reader) (*Inventory, error) {
	var withoutYAML string
	files, err := listFiles(sources, func(folder string) ([]string, error) {
		files, err := yamlBelow(folder)
		if len(files) == 0 {
			withoutYAML = folder
		}
		return files, err
	})
	if err != nil {
		return nil, err
	}
	l := &loader{
		sshConfigs: map[string]*remote.SSHConfig{},
		paths:      map[[2]string]string{},
		listed:     map[place]string{},
		settled:    map[string]string{},
		opened:     map[string]ansibleFile{},
	}
	for _, file := range files {
		if err := l.readFile(file, stdin); err != nil {
			return nil, err
		}
	}
	if len(l.Hosts) > 0 {
		err = l.rejectMixture(sources)
	} else {
		err = l.readAnsible(sources)
	}
	switch {
	case err != nil:
		return nil, err
	case withoutYAML != "" && len(l.Hosts) == 0:
		return nil, fmt.Errorf("%s: no .yaml or .yml file in this folder, and no Ansible inventory", withoutYAML)
	case withoutYAML != "" && l.Installer.Name != hostinfo.Ansible:
		return nil, fmt.Errorf("%s: no .yaml or .yml file in this folder", withoutYAML)
	case len(l.Hosts) == 0:
		if len(files) > 1 {
			l.file = strings.Join(sources, ", ")
		}
		return nil, fmt.Errorf("%s: no hosts; expected a k0sctl Cluster or an MkeConfig with spec.hosts, "+
			"an Ansible inventory, or a top-level hosts list%s", l.file, l.skipped)
	}
	l.Name = cmp.Or(l.Name, l.fileName)
	l.UseSudoPassword(l.SudoPasswordFile)
	return &l.Inventory, nil
}

// loader gathers an Inventory from documents.
type loader struct {
	Inventory
	reader
	dir            string // of the file being read
	fileName       string // of the first file with hosts
	cluster        string // where the cluster's own document is
	skipped        string // the first document of another kind, for the message if there are no hosts
	bytes, entries int

	sshConfigs map[string]*remote.SSHConfig // by path
	paths      map[[2]string]string         // by folder and path as written
	listed     map[place]string             // where each host is listed
	settled    map[string]string            // where each setting was given
	opened     map[string]ansibleFile       // what each file is to Ansible
}

func (l *loader) readFile(file string, input io.Reader) error {
	l.file, l.dir = "stdin", "."
	if file != stdinSource {
		opened, err := os.Open(file)
		if err != nil {
			return fileError(file, err)
		}
		defer opened.Close()
		input, l.file, l.dir = opened, file, filepath.Dir(file)
		l.Files = append(l.Files, absolute(file))
	} else if input == nil {
		return errors.New("stdin: there is none to read an inventory from")
	}
	saved, err := readText(input)
	if err != nil {
		return fileError(l.file, err)
	}
	text, err := substitute(saved)
	if err == nil {
		err = l.weigh(text)
	}
	if err != nil {
		return fileError(l.file, err)
	}
	documents, err := parse(text)
	if err != nil && unsetLine.Match(text) {
		// A variable alone on its line stands for optional YAML.
		documents, err = parse(unsetLine.ReplaceAll(text, nil))
	}
	found := recognise(l.file, saved, documents)
	if (err != nil || found.format != notAnsible) && !bytes.Equal(text, saved) {
		// To Ansible a dollar sign is a character like any other.
		l.bytes, l.entries = l.bytes-len(text), l.entries-textfile.Entries(text)
		if err := l.weigh(saved); err != nil {
			return fileError(l.file, err)
		}
		asSaved, _ := parse(saved) // if it is no YAML either way, the first error says why
		if found = recognise(l.file, saved, asSaved); err != nil {
			documents = asSaved
		}
	}
	switch l.opened[file] = found; {
	case err != nil && found.format == notAnsible:
		return syntaxError(l.file, err)
	case found.format == ansibleList:
		return nil // its keys are groups, whatever their names
	}
	for _, document := range documents {
		l.readDocument(l.node(document, "the document"))
	}
	return l.err
}

func readText(input io.Reader) ([]byte, error) {
	text, err := textfile.Read(input, maxBytes)
	return textfile.PlainSpaces(text), err
}

// weigh refuses, before it is parsed, text that would take the parser too much memory.
func (l *loader) weigh(text []byte) error {
	if l.bytes += len(text); l.bytes > maxBytes {
		return fmt.Errorf("the files together are larger than the limit of %d MiB", maxBytes>>20)
	}
	if l.entries += textfile.Entries(text); l.entries > maxEntries {
		return fmt.Errorf("more than the limit of %d keys and list entries", maxEntries)
	}
	return textfile.CheckDirectives(text)
}

// jsonSlashes undoes an escape that JSON has and the YAML parser lacks.
var jsonSlashes = strings.NewReplacer(`\\`, `\\`, `\/`, `/`)

// jsonPairs matches the other such escape, for the likes of an emoji. It must step over an escaped backslash.
var jsonPairs = regexp.MustCompile(`\\\\|\\u[dD][89abAB]\w\w\\u[dD][c-fC-F]\w\w`)

func unescapePair(escape []byte) []byte {
	var character string
	if escape[1] != 'u' || json.Unmarshal(fmt.Appendf(nil, `"%s"`, escape), &character) != nil {
		return escape
	}
	return fmt.Appendf(nil, `\U%08X`, []rune(character)[0])
}

func parse(text []byte) (documents []*yaml.Node, err error) {
	if json.Valid(text) {
		text = jsonPairs.ReplaceAllFunc([]byte(jsonSlashes.Replace(string(text))), unescapePair)
	}
	decoder := yaml.NewDecoder(bytes.NewReader(text))
	for {
		var document yaml.Node
		if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
			return documents, nil
		} else if err != nil {
			return nil, err
		}
		documents = append(documents, document.Content...)
	}
}

var yamlError = regexp.MustCompile(`(?s)^yaml: (?:line (\d+): )?(.*)`)

func syntaxError(file string, err error) error {
	parts := yamlError.FindStringSubmatch(err.Error())
	if parts == nil {
		return fileError(file, err)
	}
	line, cause := parts[1], parts[2]
	if strings.HasSuffix(cause, "cannot start any token") {
		line, cause = cmp.Or(line, "1"), "a tab in the indentation, or an unquoted value that starts with `, @ or %"
	}
	if line != "" {
		file += ":" + line
	}
	return fmt.Errorf("%s: not valid YAML: %.200s", file, cause)
}

// readDocument skips what is not ours, such as the manifests that k0sctl applies.
func (l *loader) readDocument(document node) {
	if !document.is(yaml.MappingNode) {
		return
	}
	l.readSettings(document.get("unseat"))
	group, _, _ := strings.Cut(strings.ToLower(document.get("apiVersion").peek()), "/")
	switch kind := strings.ToLower(document.get("kind").peek()); {
	case kind == "cluster" && (group == "" || group == "k0sctl.k0sproject.io"), kind == "mkeconfig",
		kind == "" && document.get("spec").is(yaml.MappingNode) && document.get("spec", "hosts").present():
		l.readCluster(document)
	case kind == "clusterconfig" && group == "k0s.k0sproject.io":
		l.ExternalAddress = cmp.Or(document.get("spec", "api", "externalAddress").text(), l.ExternalAddress)
		l.readSANs(document)
	case kind == "":
		rejectStrayRules(document)
		l.readHosts(document.get("hosts"), origin{})
	case l.skipped == "":
		l.skipped = fmt.Sprintf(", not the kind %.80q at %s", document.get("kind").peek(), document.source())
	}
}

func (l *loader) readCluster(document node) {
	if l.cluster != "" {
		document.failf("a second cluster, after the one at %s; name one cluster's files only", l.cluster)
	}
	l.cluster = document.source()
	l.Name = document.get("metadata", "name").text()
	spec := document.get("spec")
	rejectStrayRules(document)
	rejectStrayRules(spec, "unseat")
	l.ExternalAddress = cmp.Or(l.ExternalAddress,
		spec.get("k0s", "config", "spec", "api", "externalAddress").text(),
		spec.get("apiServer", "externalAddress").text())
	l.readInstaller(document)
	dataDir := spec.get("k8sProviderSpecs", "dataDir")
	l.readHosts(spec.get("hosts"), origin{k0sctl: true, dataDir: hostDir(dataDir, dataDir.text())})
}

// localPath resolves a path on this machine. k0sctl takes a relative one from
// the current folder; if nothing is there, we look beside the file.
func (l *loader) localPath(path string) string {
	if path == "" {
		return ""
	}
	key := [2]string{l.dir, path}
	if _, known := l.paths[key]; !known {
		path = remote.ExpandHome(path)
		if beside := filepath.Join(l.dir, path); !filepath.IsAbs(path) && !exists(path) && exists(beside) {
			path = beside
		}
		l.paths[key] = absolute(path)
	}
	return l.paths[key]
}
