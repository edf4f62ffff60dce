//go:build lab

package drain

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/unseat/unseat/internal/testing/lab"
)

const driver = "disks.example.com"

// startAttachDetach runs the one real controller that the lab leaves out. It ends with the sandbox.
var startAttachDetach = sync.OnceValue(func() error {
	l, err := sharedLab()
	if err != nil {
		return err
	}
	return l.Command("kube-controller-manager",
		"--kubeconfig", l.Kubeconfig(), "--controllers=attachdetach", "--leader-elect=false", "--secure-port=0").Start()
})

// claim makes a claim, bound to a volume named SITE-NAME.
func (s *site) claim(name string, source corev1.PersistentVolumeSource) trait {
	size := corev1.ResourceList{corev1.ResourceStorage: resource.MustParse("1Gi")}
	modes := []corev1.PersistentVolumeAccessMode{corev1.ReadWriteOnce}
	volume, claims := s.name+"-"+name, s.kube.CoreV1().PersistentVolumeClaims(s.name)
	claim := must(claims.Create(s.Context(), &corev1.PersistentVolumeClaim{
		ObjectMeta: metav1.ObjectMeta{Name: name},
		Spec: corev1.PersistentVolumeClaimSpec{
			VolumeName: volume, AccessModes: modes, Resources: corev1.VolumeResourceRequirements{Requests: size},
		},
	}, creation))(s)
	must(s.kube.CoreV1().PersistentVolumes().Create(s.Context(), &corev1.PersistentVolume{
		ObjectMeta: metav1.ObjectMeta{Name: volume},
		Spec: corev1.PersistentVolumeSpec{
			Capacity: size, AccessModes: modes, PersistentVolumeSource: source,
			ClaimRef: &corev1.ObjectReference{Namespace: s.name, Name: name, UID: claim.UID},
		},
	}, creation))(s)
	// The binder can miss a claim until its next round, 15 s later, and any change wakes it.
	s.await("claim "+name+" to be bound", func() bool {
		touch := fmt.Appendf(nil, `{"metadata":{"annotations":{"touched":%q}}}`, time.Now())
		patched := must(claims.Patch(s.Context(), name, types.MergePatchType, touch, metav1.PatchOptions{}))(s)
		return patched.Status.Phase == corev1.ClaimBound
	})
	return withClaim(name)
}

// disk makes a claim to a CSI volume. The test plays its driver.
func (s *site) disk(name string) trait {
	lab.Must(s, startAttachDetach())
	return s.claim(name, corev1.PersistentVolumeSource{
		CSI: &corev1.CSIPersistentVolumeSource{Driver: driver, VolumeHandle: s.name + "-" + name},
	})
}

// attachment finds, without the drain's way of naming it, the disk's attachment to a node.
func (s *site) attachment(disk, node string) *storagev1.VolumeAttachment {
	listed := must(s.kube.StorageV1().VolumeAttachments().List(s.Context(), metav1.ListOptions{}))(s)
	for _, a := range pointers(listed.Items) {
		if a.Spec.NodeName == node && *a.Spec.Source.PersistentVolumeName == s.name+"-"+disk {
			return a
		}
	}
	return nil
}

func (s *site) patchAttachment(disk, patch string, subresource ...string) {
	name := s.attachment(disk, s.name).Name
	must(s.kube.StorageV1().VolumeAttachments().Patch(s.Context(), name, types.MergePatchType, []byte(patch),
		metav1.PatchOptions{}, subresource...))(s)
}

// attach answers for the driver, and then for the kubelet.
func (s *site) attach(disks ...string) {
	for _, disk := range disks {
		s.await("a request to attach "+disk, func() bool { return s.attachment(disk, s.name) != nil })
		s.patchAttachment(disk, `{"status":{"attached":true}}`, "status")
	}
	s.mounted(disks...)
	s.await("the Node to list its volumes", func() bool { return len(s.node().Status.VolumesAttached) == len(disks) })
}

// mounted reports, as the kubelet does, which disks are in use.
func (s *site) mounted(disks ...string) {
	names := slices.Clone(disks)
	for i, disk := range disks {
		names[i] = fmt.Sprintf(`"kubernetes.io/csi/%s^%s-%s"`, driver, s.name, disk)
	}
	s.patchNode(s.name, `{"status":{"volumesInUse":[`+strings.Join(names, ",")+`]}}`, "status")
}
