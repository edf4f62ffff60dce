package connect

import (
	"cmp"

	"github.com/unseat/unseat/internal/kube"
	"github.com/unseat/unseat/internal/kube/machineapi"
	"github.com/unseat/unseat/internal/model/reason"
)

// Machines returns the API that has the Machines of the cluster which this client reaches.
func (c *Cluster) Machines(own *kube.Client) (machineapi.Client, error) {
	server := machineapi.NewServer(own.Typed, own.Dynamic())
	machines := machineapi.Client{Management: server, Workload: server, Explain: rejected}
	// A context alone picks another cluster of the same file.
	path, contextName := cmp.Or(c.inventory.ManagementKubeconfig, c.inventory.Kubeconfig), c.inventory.ManagementContext
	if c.inventory.ManagementKubeconfig == "" && contextName == "" {
		return machines, nil
	}
	config, err := kube.LoadConfig(path, contextName)
	if err != nil {
		return machines, reason.Of(reason.KubeconfigUnusable{Management: true, Error: err.Error()})
	}
	management, err := kube.New(config)
	if err != nil {
		return machines, err
	}
	machines.Management = machineapi.NewServer(management.Typed, management.Dynamic())
	machines.Name = "the management cluster of " + cmp.Or(contextName, path)
	return machines, nil
}
