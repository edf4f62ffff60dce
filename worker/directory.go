package worker

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"go.uber.org/zap"

	"github.com/unseat/unseat/internal/connect"
	"github.com/unseat/unseat/internal/host/inventory"
	"github.com/unseat/unseat/internal/host/remote"
	"github.com/unseat/unseat/internal/model/reason"
	"github.com/unseat/unseat/workflows"
)

// Cluster is a cluster that a worker can reach. It comes from [Directory.Find], and is only to be passed on.
type Cluster = connect.Cluster

// DirectoryOptions configure a Directory. The zero value is ready to use.
type DirectoryOptions struct {
	Logger *zap.Logger
	// TaskQueue is the worker's. Unless it is the default, the commands that a refusal suggests name it.
	TaskQueue string
	// IdleTimeout is how long an unused SSH connection stays open. The default is 5 minutes.
	IdleTimeout time.Duration
	// SudoPasswordFile holds the password for sudo, for each cluster whose inventory names no file of its own.
	SudoPasswordFile string
}

// Directory is a folder in which NAME.yaml is the inventory of cluster NAME, and the connections
// to those clusters: at most one for each host. An Ansible inventory may also be NAME.ini, NAME.json or a folder NAME.
type Directory struct {
	path      string
	taskQueue string
	clients   *connect.Clients
	sudoFile  string
}

// mostNamed bounds how many clusters a refusal lists.
const mostNamed = 20

// OpenDirectory checks that the folder can be listed. It connects to nothing.
func OpenDirectory(path string, options DirectoryOptions) (*Directory, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return nil, err
	}
	d := &Directory{path: path, taskQueue: cmp.Or(options.TaskQueue, workflows.TaskQueue)}
	if _, err := d.Names(); err != nil {
		return nil, err
	}
	logger := cmp.Or(options.Logger, zap.NewNop())
	pool := remote.NewPool(remote.Options{Logger: logger, IdleTimeout: options.IdleTimeout})
	if d.sudoFile = options.SudoPasswordFile; d.sudoFile != "" {
		if err := pool.CheckPasswordFile(d.sudoFile); err != nil {
			pool.Close()
			return nil, fmt.Errorf("no password for sudo can be read from %w", err)
		}
	}
	d.clients = connect.NewClients(pool, logger)
	return d, nil
}

// Close ends every connection.
func (d *Directory) Close() { d.clients.Close() }

// Names lists the clusters, in order.
func (d *Directory) Names() ([]string, error) {
	files, err := d.files()
	return namesOf(files), err
}

// Find reads a cluster's inventory. It does so at each call, so an edit holds from the next step
// on, and a bad file spoils only its own cluster.
func (d *Directory) Find(name string) (*Cluster, error) {
	files, err := d.files()
	if err != nil {
		return nil, err
	}
	// The name picks from a listing and is never joined to a path.
	own := files[name]
	if len(own) == 0 {
		return nil, d.unknown(name, namesOf(files))
	}
	if len(own) > 1 {
		return nil, refuse(reason.WorkerInventoryBad{Cluster: name, Files: own})
	}
	inv, err := inventory.Load(own, nil)
	if err != nil {
		return nil, refuse(reason.WorkerInventoryBad{Cluster: name, Error: err.Error()})
	}
	inv.UseSudoPassword(cmp.Or(inv.SudoPasswordFile, d.sudoFile))
	selector := []string{"--cluster", name}
	if d.taskQueue != workflows.TaskQueue {
		selector = append(selector, "--task-queue", d.taskQueue)
	}
	return d.clients.Cluster(name, inv, selector), nil
}

// files returns the paths of the inventories by cluster. Hidden ones are editors' and Kubernetes' own.
func (d *Directory) files() (map[string][]string, error) {
	entries, err := os.ReadDir(d.path)
	if err != nil {
		return nil, fmt.Errorf("list the clusters: %w", err)
	}
	files, yamlFiles := map[string][]string{}, map[string][]string{}
	for _, entry := range entries {
		path, extension := filepath.Join(d.path, entry.Name()), filepath.Ext(entry.Name())
		switch name := strings.TrimSuffix(entry.Name(), extension); {
		case strings.HasPrefix(entry.Name(), "."):
		case extension == ".yaml" || extension == ".yml":
			yamlFiles[name] = append(yamlFiles[name], path)
		case extension == ".ini" || extension == ".json":
			files[name] = append(files[name], path)
		case !entry.Type().IsRegular() && inventory.IsAnsibleFolder(path):
			files[entry.Name()] = append(files[entry.Name()], path)
		}
	}
	// Beside NAME.yaml, a namesake is more likely to hold that cluster's keys or data.
	maps.Copy(files, yamlFiles)
	return files, nil
}

func namesOf(files map[string][]string) []string { return slices.Sorted(maps.Keys(files)) }

func (d *Directory) unknown(name string, known []string) error {
	named := known[:min(len(known), mostNamed)]
	return refuse(reason.ClusterNotServed{
		Cluster: name, TaskQueue: d.taskQueue, Known: named, More: len(known) - len(named),
	})
}
