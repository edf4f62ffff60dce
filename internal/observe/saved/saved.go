// Package saved reads a cluster from output that someone saved: `etcdctl member list -w json`, and
// `kubectl get` as YAML or JSON. Sources are told apart by their content.
package saved

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"
	"strings"

	"github.com/unseat/unseat/internal/kube"
	"github.com/unseat/unseat/internal/model/k8s"
	"github.com/unseat/unseat/internal/model/observed"
	"github.com/unseat/unseat/internal/model/raft"
	"github.com/unseat/unseat/internal/plumbing/textfile"
)

// The limits of all files together.
const (
	maxBytes = 32 << 20
	// maxEntries bounds the parsers' memory, which goes by entries and not by bytes.
	maxEntries = 500_000
	maxDepth   = 100
	maxMembers = 100
	// maxName bounds a name, an address or a URL, each of which widens every row of a table.
	maxName = 512
)

const accepted = "expected the output of `etcdctl member list -w json` or of `kubectl get etcdmembers,nodes -o yaml`"

// Load reads files, with "-" for stdin, into one snapshot. An error gives the file and the cause.
func Load(files []string, stdin io.Reader) (observed.Snapshot, error) {
	l := loader{budget: budget{nodes: 2 * maxEntries, bytes: maxBytes}}
	for _, file := range files {
		if err := l.read(file, stdin); err != nil {
			if unopened, ok := errors.AsType[*fs.PathError](err); ok {
				err = unopened.Err
			}
			return observed.Snapshot{}, fmt.Errorf("%s: %w", l.file, err)
		}
	}
	objects := kube.ObjectsOf(l.objects)
	// With no label to go by, any Node may be a controller's.
	if !slices.ContainsFunc(objects.Nodes, func(node k8s.Node) bool { return !node.Worker }) {
		for i := range objects.Nodes {
			objects.Nodes[i].Worker = false
		}
	}
	return observed.Snapshot{Etcd: observed.Etcd{Membership: l.membership}, Objects: objects}, nil
}

type loader struct {
	file           string
	bytes, entries int
	budget         budget

	membership raft.Membership
	listedIn   string // the file of the member list
	objectSet
}

func (l *loader) read(file string, input io.Reader) error {
	if l.file = file; file == "-" {
		l.file = "stdin"
	} else {
		opened, err := os.Open(file)
		if err != nil {
			return err
		}
		defer opened.Close()
		input = opened
	}
	text, err := textfile.Read(input, maxBytes)
	if err != nil {
		return err
	}
	text = textfile.PlainSpaces(text)
	l.bytes += len(text)
	if l.entries += textfile.Entries(text); l.bytes > maxBytes || l.entries > maxEntries {
		return fmt.Errorf("past the limit of %d MiB or %d keys and list entries; save only the control plane's Nodes",
			maxBytes>>20, maxEntries)
	}
	if err := textfile.CheckDirectives(text); err != nil {
		return err
	}
	documents, err := parse(text, &l.budget)
	if err != nil {
		return fmt.Errorf("%w; %s", err, accepted)
	}
	if len(documents) == 0 {
		return errors.New("it is empty; " + accepted)
	}
	for _, document := range documents {
		if err := l.add(document); err != nil {
			return err
		}
	}
	return nil
}

func (l *loader) add(document any) error {
	if items, isList := document.([]any); isList {
		return l.addObjects(items, "")
	}
	fields, _ := document.(map[string]any)
	kind := textOf(field(fields, "kind"))
	switch {
	case field(fields, "members") != nil:
		return l.addMembers(fields)
	case strings.HasSuffix(strings.ToLower(kind), "list"):
		items, _ := field(fields, "items").([]any)
		return l.addObjects(items, kind[:len(kind)-len("list")])
	case knownKind(kind) != "":
		return l.addObjects([]any{document}, "")
	case kind != "":
		return fmt.Errorf("it holds a %.60s; %s", kind, accepted)
	}
	return errors.New("it is neither a member list nor a Kubernetes object; " + accepted)
}

func (l *loader) addMembers(fields map[string]any) error {
	membership, err := membershipOf(fields)
	if err != nil {
		return err
	}
	if changes := l.membership.Diff(membership); l.listedIn != "" && len(changes) > 0 {
		return fmt.Errorf("its member list differs from the one in %s: %s; give only one", l.listedIn, changes[0])
	}
	l.membership, l.listedIn = membership, l.file
	return nil
}
