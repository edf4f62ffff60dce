package dependants_test

import (
	"fmt"
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"github.com/unseat/unseat/internal/decide/dependants"
	"github.com/unseat/unseat/internal/explain"
	"github.com/unseat/unseat/internal/model/depend"
	"github.com/unseat/unseat/internal/model/hostinfo"
)

func TestReadSetting(t *testing.T) {
	for _, c := range []struct{ key, value, want string }{
		{"KUBERNETES_SERVICE_HOST", "10.0.0.3", "10.0.0.3 "},
		{"KUBERNETES_SERVICE_HOST", "FD00::3", "fd00::3 "},
		{"KUBERNETES_SERVICE_HOST", "$(HOST_IP)", ""},
		{"KUBERNETES_SERVICE_PORT", "6443", ""},
		{"k8s-service-host", "cp3.example.org\n", "cp3.example.org "},
		{"k8s-api-server-urls", "https://a:443 https://b:443", "a 443, b 443"},
		{"ClusterConfiguration", "controlPlaneEndpoint: \"[fd00::3]:8443\"\n", "fd00::3 8443"},
		{"ClusterConfiguration", "apiServer:\n  certSANs:\n  - 10.0.0.3\ncontrolPlaneEndpoint: \"\"\nkind: x", ""},
		{"kubeconfig", "clusters:\n- cluster:\n    server: https://10.0.0.3:8443\n", "10.0.0.3 8443"},
		{"kubeconfig", `{"clusters":[{"cluster":{"server":"https://10.0.0.3"}}]}`, "10.0.0.3 443"},
		{"cni.json", `{"k8s_api_root": "https://10.0.0.3:6443"}`, "10.0.0.3 6443"},
		{"", "agent --master https://10.0.0.3:6443 --v=2", "10.0.0.3 6443"},
		{"", "agent --proxy-server-host=10.0.0.3", "10.0.0.3 "},
		{"VAULT_ADDR", "https://10.0.0.3:8200", ""},
		{"DATABASE_HOST", "10.0.0.3", ""},
	} {
		setting, _ := dependants.ReadSetting(c.key, c.value, "6443")
		var got []string
		for _, mention := range setting.Mentions {
			got = append(got, mention.Host+" "+mention.Port)
		}
		if strings.Join(got, ", ") != c.want {
			t.Errorf("%s=%q: got %q, want %q", c.key, c.value, got, c.want)
		}
	}
}

// repair is the next step of the refusal to remove the target.
func (w *world) repair() string {
	return explain.Writer{}.Refusal(dependants.Refuse(w.target(), w.Seen)).Next
}

func TestTheRepairOfATextChangesJustTheTargetsAddress(t *testing.T) {
	for _, c := range []struct{ key, before, after string }{
		{
			"kubeconfig", "clusters: [{server: https://10.0.0.3:6443}, https://10.0.0.30:6443]",
			"clusters: [{server: https://lb:8443}, https://10.0.0.30:6443]",
		},
		{
			"ClusterConfiguration", "controlPlaneEndpoint: 10.0.0.3:6443\nx: 110.0.0.3:6443",
			"controlPlaneEndpoint: lb:8443\nx: 110.0.0.3:6443",
		},
		{
			"ClusterConfiguration", "controlPlaneEndpoint: 10.0.0.3\nx: https://10.0.0.3:2379",
			"controlPlaneEndpoint: lb:8443\nx: https://10.0.0.3:2379",
		},
		{
			"ClusterConfiguration", "controlPlaneEndpoint: cp3\nnode: cp3\n",
			"controlPlaneEndpoint: lb:8443\nnode: cp3\n",
		},
		{"values", "k8sServiceHost: \"10.0.0.3\"\nntp: 10.0.0.3\n", "k8sServiceHost: \"lb\"\nntp: 10.0.0.3\n"},
	} {
		w := newWorld()
		w.Replacement = depend.Endpoint{Host: "lb", Port: "8443"}
		w.set("config", c.key, c.before)
		next := w.repair()
		sed := exec.Command("sh", "-c", regexp.MustCompile(`sed -E '.*'`).FindString(next))
		sed.Stdin = strings.NewReader(fmt.Sprintf("%q\n", c.before))
		if got, err := sed.Output(); err != nil || string(got) != fmt.Sprintf("%q\n", c.after) {
			t.Errorf("%s\ngave %s(%v), want %q", next, got, err, c.after)
		}
	}
}

func TestTheRepairOfAHostSetsThePortBesideIt(t *testing.T) {
	w := newWorld()
	w.Replacement = depend.Endpoint{Host: "lb", Port: "8443"}
	w.set("cilium-config", "k8s-service-host", "10.0.0.3")
	const want = `patch configmap/cilium-config --type merge ` +
		`-p '{"data":{"k8s-service-host":"lb","k8s-service-port":"8443"}}'`
	if next := w.repair(); !strings.Contains(next, want) {
		t.Errorf("got %s", next)
	}
}

func TestThePublishedAddressIsRepairedWhereItIsSet(t *testing.T) {
	for want, setIn := range map[string]hostinfo.Installation{
		"set spec.api.externalAddress in k0s's configuration": {APIAddressKey: "spec.api.externalAddress"},
		"point admin.conf at 10.0.0.1:6443":                   {APIAddressFile: "/etc/kubernetes/admin.conf"},
		"Make 10.0.0.3 lead to a balancer or to 10.0.0.1.":    {},
	} {
		w := newWorld()
		host := &w.Hosts[0]
		host.APIAddress, host.APIAddressKey, host.APIAddressFile = "10.0.0.3", setIn.APIAddressKey, setIn.APIAddressFile
		if next := w.repair(); !strings.Contains(next, want) {
			t.Errorf("got %s, want %s", next, want)
		}
	}
}
