//go:build linux

package realhost

import (
	"fmt"
	"os"
	"path/filepath"
)

// Record writes what the distribution has put on a controller and on a worker into a folder: its
// files, its units and its processes. The lab's stand-ins are tested against these recordings.
func (c *Cluster) Record(folder string) error {
	// Unlike cp1, these two have joined, so they have what a join leaves.
	for role, h := range map[string]*Host{"controller": c.Host("cp2"), "worker": c.Worker()} {
		text, err := h.Run(script("record"), append([]string{h.Service()}, c.Distribution.DataFolders...)...)
		if err != nil {
			return err
		}
		const format = "# The %s %s of a real %s cluster, Kubernetes %s. `make record-real` writes this file.\n"
		heading := fmt.Sprintf(format, role, h, c.Distribution.Name, c.KubernetesVersion)
		path := filepath.Join(folder, c.Distribution.Name+"-"+role+".txt")
		if err := os.WriteFile(path, []byte(heading+text+"\n"), 0o644); err != nil {
			return err
		}
	}
	return nil
}
