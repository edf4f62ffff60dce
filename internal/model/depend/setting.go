package depend

import (
	"time"

	"github.com/unseat/unseat/internal/model/k8s"
	"github.com/unseat/unseat/internal/model/netname"
)

// Setting is one value in the cluster that says where the API is.
type Setting struct {
	Object k8s.Object `json:"object"`
	// Key is that of a ConfigMap, or the name of a variable. It is empty for a container's argument.
	Key      string    `json:"key,omitempty"`
	Mentions []Mention `json:"mentions,omitempty"`
	// Whole means that the value is the address, and nothing else.
	Whole bool `json:"whole,omitempty"`
	// Changed is when the object was last written.
	Changed time.Time `json:"changed,omitzero"`
	// Rewritten means that the controller which leads writes its own address here, and so will the next.
	Rewritten bool `json:"rewritten,omitempty"`
	// Readers holds the workloads that read a ConfigMap when their pods start.
	Readers []k8s.Object `json:"readers,omitempty"`
}

// Mention is an address in a setting, and how it is written there.
type Mention struct {
	Endpoint
	// Lead is the key before the address in a longer value, if any.
	Lead string `json:"lead,omitempty"`
	// Text is the address as it is written.
	Text string `json:"text"`
}

// Hosts returns the names and addresses in the setting, without their ports.
func (s Setting) Hosts() (hosts netname.Names) {
	for _, mention := range s.Mentions {
		hosts = hosts.With(mention.Host)
	}
	return hosts
}

// OfProxy reports whether this is the kubeconfig with which kube-proxy starts.
func (s Setting) OfProxy() bool {
	return s.Object.Kind == "ConfigMap" && s.Object.Namespace == "kube-system" && s.Object.Name == "kube-proxy"
}
