//go:build linux

package realhost

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
)

// imageRepository cannot be resolved, so no host ever asks anyone for an image.
const imageRepository = "images.invalid"

// BusyBoxImage has sh, sleep, httpd and wget. Every host has it, and by default it sleeps.
const BusyBoxImage = imageRepository + "/busybox:1"

// images is the folder of image archives, which the hosts see as /opt/images.
func (c *Cluster) images() string { return filepath.Join(c.dir, "images") }

// buildImage makes NAME.tar, an image with one program of this machine in /usr/local/bin, and
// with Debian's iptables under the given names.
func (c *Cluster) buildImage(name, tag, program string, iptablesNames ...string) error {
	reference := fmt.Sprintf("%s/%s:%s", imageRepository, name, tag)
	args := []string{filepath.Join(c.images(), name+".tar"), reference, program, c.debianRoot}
	return runScript("image", append(args, iptablesNames...)...)
}

// buildNodeImages makes the images that every kubelet needs.
func (c *Cluster) buildNodeImages() error {
	if err := os.MkdirAll(c.images(), 0o755); err != nil {
		return err
	}
	if err := c.buildImage("busybox", "1", filepath.Join(c.debianRoot, "usr/bin/busybox")); err != nil {
		return err
	}
	proxy, err := findProgram("kube-proxy")
	if err != nil {
		return err
	}
	return c.buildImage("kube-proxy", c.KubernetesVersion, proxy,
		"iptables", "iptables-save", "iptables-restore", "ip6tables", "ip6tables-save", "ip6tables-restore")
}

func findProgram(name string) (string, error) {
	path, err := exec.LookPath(name)
	if err != nil {
		return "", fmt.Errorf("%w; `make real-tools` puts it in .tools/bin", err)
	}
	return path, nil
}
