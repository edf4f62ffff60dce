package distro

import (
	"path"
	"slices"

	"go.yaml.in/yaml/v3"

	"github.com/unseat/unseat/internal/model/hostinfo"
)

// StaticPod is one container of a manifest.
type StaticPod struct {
	Args Flags
	Env  map[string]string
	// hostPaths maps each of its mount points to the folder on the host.
	hostPaths map[string]string
	samePaths bool
}

// ReadStaticPod returns the container of that name, which is zero if the manifest has none.
func ReadStaticPod(manifest, name string) (StaticPod, error) {
	var pod struct {
		Spec struct {
			Containers []struct {
				Name          string
				Command, Args []string
				Env           []struct{ Name, Value string }
				Mounts        []struct {
					Name string
					Path string `yaml:"mountPath"`
				} `yaml:"volumeMounts"`
			}
			Volumes []struct {
				Name     string
				HostPath struct{ Path string } `yaml:"hostPath"`
			}
		}
	}
	found := StaticPod{Env: map[string]string{}, hostPaths: map[string]string{}}
	err := yaml.Unmarshal([]byte(manifest), &pod)
	for _, container := range pod.Spec.Containers {
		if container.Name != name {
			continue
		}
		found.Args = slices.Concat(container.Command, container.Args)
		for _, variable := range container.Env {
			found.Env[variable.Name] = variable.Value
		}
		for _, mount := range container.Mounts {
			for _, volume := range pod.Spec.Volumes {
				if volume.Name == mount.Name {
					found.hostPaths[path.Clean(mount.Path)] = volume.HostPath.Path
				}
			}
		}
	}
	return found, err
}

// StaticPod reads the manifest in an item. One that cannot be parsed is a fault of the host, and gives what it can.
func (i Items) StaticPod(host *hostinfo.Host, item, file, name string) StaticPod {
	pod, err := ReadStaticPod(i[item], name)
	if err != nil {
		NoteBroken(host, file)
	}
	return pod
}

// PodOf stands in for the manifest of a running process. Its paths are taken to be the host's.
func PodOf(running Flags) StaticPod { return StaticPod{Args: running, samePaths: true} }

// OnHost returns where a path of the container is on the host, or nothing.
func (p StaticPod) OnHost(inside string) string {
	if p.samePaths {
		return Absolute(inside)
	}
	inside = path.Clean(inside)
	for mount := inside; path.IsAbs(mount) && mount != "/"; mount = path.Dir(mount) {
		if folder := p.hostPaths[mount]; folder != "" {
			return path.Join("/", folder, inside[len(mount):])
		}
	}
	return ""
}
