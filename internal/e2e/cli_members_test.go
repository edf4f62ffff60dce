//go:build lab

package e2e

import (
	"context"
	"fmt"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/unseat/unseat/internal/cluster"
	"github.com/unseat/unseat/internal/lab"
	"github.com/unseat/unseat/internal/report"
)

// savedMembers has the members a1, b2 and c3.
const savedMembers = `{"members":[
{"ID":161,"name":"cp1","peerURLs":["https://192.0.2.1:2380"]},
{"ID":178,"name":"cp2","peerURLs":["https://192.0.2.2:2380"]},
{"ID":195,"name":"cp3","peerURLs":["https://192.0.2.3:2380"]}]}`

// savedNode is a Ready Node. It is a controller's if its name begins with cp.
func savedNode(name string, address int) string {
	var labels string
	if strings.HasPrefix(name, "cp") {
		labels = "node-role.kubernetes.io/control-plane: 'true'"
	}
	return fmt.Sprintf(`---
kind: Node
metadata: {name: %s, labels: {%s}}
status: {addresses: [{type: InternalIP, address: 192.0.2.%d}], conditions: [{type: Ready, status: "True"}]}
`, name, labels, address)
}

func savedRecord(name, id string, address int) string {
	return fmt.Sprintf("---\nkind: EtcdMember\nmetadata: {name: %s}\nstatus: {memberID: %s, peerAddress: 192.0.2.%d}\n",
		name, id, address)
}

func TestSavedOutputThatDisagreesGivesNoMatch(t *testing.T) {
	t.Parallel()
	swapped := savedNode("cp2", 3) + savedNode("cp3", 2)
	for name, saved := range map[string]struct {
		objects string
		noList  bool
	}{
		"two Nodes have each other's addresses": {objects: swapped},
		"a worker and a controller have":        {objects: savedNode("w1", 3) + savedNode("cp3", 9)},
		"a worker has the member's address":     {objects: savedNode("w1", 3)},
		"two CRs have each other's IDs":         {objects: savedRecord("cp2", "c3", 3) + savedRecord("cp3", "b2", 2)},
		"a CR has another address":              {objects: savedRecord("cp3", "c3", 9)},
		"a CR has another ID":                   {objects: savedRecord("cp3", "d4", 3)},
		"no member list decides": {
			objects: swapped + savedRecord("cp2", "b2", 2) + savedRecord("cp3", "c3", 3), noList: true,
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			unseat := cliAlone(t, map[string]string{
				"members.json": savedMembers, "objects.yaml": savedNode("cp1", 1) + saved.objects,
			})
			from, hosts := []string{"--from", "objects.yaml", "-o", "json"}, []string{"cp3", "192.0.2.3"}
			if !saved.noList {
				from, hosts = append(from, "--from", "members.json"), append(hosts, "c3")
			}
			lookUp := func(host string) *process { return unseat(append([]string{"members", host}, from...)...) }
			for _, host := range hosts {
				wantNoMatch(t, lookUp(host))
			}
			if match := cliDocument[report.Members](lookUp("cp1").exits(0)).Match; match.Node != "cp1" {
				t.Errorf("the sources agree on cp1, and the match is %+v", match)
			}
		})
	}
}

func TestALiveClusterThatDisagreesGivesNoMatch(t *testing.T) {
	s := newScene(t, lab.Spec{})
	for name, other := range map[string]string{"cp2": "cp3", "cp3": "cp2"} {
		address := s.Host(other).Address()
		patch := fmt.Appendf(nil, `{"status":{"addresses":[{"type":"InternalIP","address":"%s"}]}}`, address)
		_, err := s.Kube().CoreV1().Nodes().
			Patch(context.Background(), name, types.MergePatchType, patch, metav1.PatchOptions{}, "status")
		lab.Must(t, err)
	}
	for _, host := range []string{"cp3", s.Host("cp3").Address().String()} {
		wantNoMatch(t, s.piped("members", host, "-o", "json"))
	}
	s.piped("members", "cp1").exits(0)
	s.piped("doctor").says("the sources disagree")
}

func wantNoMatch(t *testing.T, p *process) {
	t.Helper()
	cliWantRefusal(p, cluster.Ambiguous)
	if match := cliDocument[report.Members](p).Match; match != nil {
		t.Errorf("got a refusal and the match %+v", match)
	}
}
