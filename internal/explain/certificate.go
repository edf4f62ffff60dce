package explain

import (
	"fmt"
	"strings"

	"github.com/unseat/unseat/internal/model/certs"
	"github.com/unseat/unseat/internal/model/op"
	"github.com/unseat/unseat/internal/plumbing/english"
)

func certificatesLapsed(lapses []certs.Lapse) *op.Refusal {
	refusal := say("%s", lapses[0])
	for _, lapse := range lapses[1:] {
		refusal.Because(lapse.String())
	}
	var remedies []string
	for _, lapse := range lapses {
		remedies = english.AppendNew(remedies, []string{certificateRemedy(lapse)})
	}
	return refusal.Then("%s\nThen run the same command again.", strings.Join(remedies, "\n"))
}

func certificateRemedy(lapse certs.Lapse) string {
	switch {
	case lapse.Early:
		return "Correct the clock of this machine, or that of the host and then issue the certificate again."
	case lapse.Host == "":
		return "Get a new kubeconfig. With an inventory you can also leave it out, so that a controller's own is used."
	case lapse.Authority:
		return "Replace the CA, and all that it has signed, by the distribution's procedure for rotating a CA."
	}
	return fmt.Sprintf("Renew the certificates on each of these hosts, one at a time: %s.", lapse.Renewal)
}
