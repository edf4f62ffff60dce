package drain

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
)

// csiPrefix starts the name under which a Node lists a CSI volume: the prefix, the driver, "^", the handle.
const csiPrefix = "kubernetes.io/csi/"

// attachmentName is the name of the VolumeAttachment of a volume that a Node lists, if it is a CSI
// volume. Attachments cannot be selected by node, but Kubernetes derives their names like this.
func attachmentName(volume, node string) (string, bool) {
	rest, csi := strings.CutPrefix(volume, csiPrefix)
	driver, handle, ok := strings.Cut(rest, "^")
	if !csi || !ok {
		return "", false
	}
	return fmt.Sprintf("csi-%x", sha256.Sum256([]byte(handle+driver+node))), true
}

// claimsOf names the pod's PersistentVolumeClaims, those made for its ephemeral volumes included.
func claimsOf(pod *corev1.Pod) []types.NamespacedName {
	var claims []types.NamespacedName
	for _, v := range pod.Spec.Volumes {
		switch {
		case v.PersistentVolumeClaim != nil:
			claims = append(claims, types.NamespacedName{Namespace: pod.Namespace, Name: v.PersistentVolumeClaim.ClaimName})
		case v.Ephemeral != nil:
			claims = append(claims, types.NamespacedName{Namespace: pod.Namespace, Name: pod.Name + "-" + v.Name})
		}
	}
	return claims
}

// mayAttach reports whether the pod has a volume of a kind that can be attached to a node.
func mayAttach(pod *corev1.Pod) bool {
	return slices.ContainsFunc(pod.Spec.Volumes, func(v corev1.Volume) bool {
		return v.PersistentVolumeClaim != nil || v.Ephemeral != nil || v.ISCSI != nil || v.FC != nil ||
			v.AWSElasticBlockStore != nil || v.GCEPersistentDisk != nil || v.AzureDisk != nil || v.Cinder != nil ||
			v.VsphereVolume != nil
	})
}

// listsVolume reports whether the Node has the volume attached or mounted.
func listsVolume(node *corev1.Node, volume string) bool {
	return slices.Contains(volumesOf(node), volume)
}

func volumesOf(node *corev1.Node) []string {
	var volumes []string
	for _, v := range node.Status.VolumesAttached {
		volumes = append(volumes, string(v.Name))
	}
	for _, v := range node.Status.VolumesInUse {
		volumes = append(volumes, string(v))
	}
	return volumes
}

// attached reports whether the volume is attached to the node.
func attached(volume *corev1.PersistentVolume, node *corev1.Node) bool {
	if csi := volume.Spec.CSI; csi != nil {
		return listsVolume(node, csiPrefix+csi.Driver+"^"+csi.VolumeHandle)
	}
	// Each in-tree plugin has its own way to name a volume, so this errs towards a warning.
	return volume.Spec.NFS == nil && len(volumesOf(node)) > 0
}

// local reports whether only this node can reach the volume's data. CSI drivers for local disks
// show that by an affinity for the node's name, each under a label of its own.
func local(volume *corev1.PersistentVolume, node *corev1.Node) bool {
	if volume.Spec.Local != nil || volume.Spec.HostPath != nil {
		return true
	}
	affinity := volume.Spec.NodeAffinity
	if affinity == nil || affinity.Required == nil {
		return false
	}
	onlyHere := func(r corev1.NodeSelectorRequirement) bool {
		return r.Operator == corev1.NodeSelectorOpIn && len(r.Values) == 1 &&
			(r.Values[0] == node.Name || r.Values[0] == node.Labels[corev1.LabelHostname])
	}
	for _, term := range affinity.Required.NodeSelectorTerms {
		if !slices.ContainsFunc(slices.Concat(term.MatchExpressions, term.MatchFields), onlyHere) {
			return false
		}
	}
	return true
}
