package drain

import (
	"cmp"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/unseat/unseat/internal/model/nodedrain"
)

// expectDetach remembers volumes by the names that a Node gives them. The Node's list alone will
// not do: Kubernetes takes a volume off it when the detach begins.
func (s *state) expectDetach(volumes []string) {
	for _, volume := range volumes {
		if _, ok := s.attachments[volume]; !ok && !s.KubeletDead {
			_, csi := attachmentName(volume, s.Node)
			s.attachments[volume] = attachment{known: !csi}
		}
	}
}

// attachmentsToFollow maps each volume that nothing is known of to its VolumeAttachment's name.
func (s *state) attachmentsToFollow() map[string]string {
	names := map[string]string{}
	for volume, a := range s.attachments {
		if !a.known {
			names[volume], _ = attachmentName(volume, s.Node)
		}
	}
	return names
}

func (s *state) setAttachment(volume string, c change[*storagev1.VolumeAttachment]) {
	a := attachment{known: true}
	for _, object := range c.present {
		a.object = object
	}
	s.attachments[volume] = a
	// A claim that was not bound may be by now.
	maps.DeleteFunc(s.claims, func(_ types.NamespacedName, bound string) bool { return bound == "" })
}

// stayingClaims names the claims whose volumes will not detach, because their pods stay.
func (s *state) stayingClaims() []types.NamespacedName {
	if len(s.attachments) == 0 {
		return nil
	}
	var claims []types.NamespacedName
	for _, pod := range s.podsThat(stays, returned) {
		claims = append(claims, claimsOf(pod)...)
	}
	return claims
}

// undetached returns, sorted, the volumes that the drain still has to wait for.
func (s *state) undetached() []string {
	kept := map[string]bool{}
	for _, claim := range s.stayingClaims() {
		kept[s.claims[claim]] = true
	}
	// A volume that cannot be traced to a claim may belong to any pod that stays.
	kept[""] = slices.ContainsFunc(s.podsThat(stays, returned), mayAttach)

	return slices.DeleteFunc(slices.Sorted(maps.Keys(s.attachments)), func(volume string) bool {
		a := s.attachments[volume]
		detached := a.object == nil && !listsVolume(s.node, volume)
		return a.known && (detached || kept[a.volumeName()])
	})
}

// volumeName is the name of the PersistentVolume, or "".
func (a attachment) volumeName() string {
	if a.object == nil || a.object.Spec.Source.PersistentVolumeName == nil {
		return ""
	}
	return *a.object.Spec.Source.PersistentVolumeName
}

func (s *state) volumeBlocker(volume string) nodedrain.Blocker {
	a := s.attachments[volume]
	blocker := nodedrain.Blocker{Kind: nodedrain.VolumeAttached, Volume: cmp.Or(a.volumeName(), clip(volume))}
	switch {
	case slices.Contains(s.node.Status.VolumesInUse, corev1.UniqueVolumeName(volume)):
		blocker.Detail = "the kubelet has not unmounted it"
	case a.object != nil && a.object.Status.DetachError != nil:
		blocker.Detail = clip("driver " + a.object.Spec.Attacher + " reports: " + a.object.Status.DetachError.Message)
	case a.object != nil:
		blocker.Detail = "driver " + a.object.Spec.Attacher + " has not detached it"
	}
	return blocker
}
