//go:build lab

package e2e

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"github.com/unseat/unseat/internal/model/codes"
	"github.com/unseat/unseat/internal/model/op"
	"github.com/unseat/unseat/internal/testing/lab"
)

// newOpsScene starts a lab in which these hosts are entered as ops, who becomes root by sudo or doas under
// just the rule that docs/access.md gives. Where the machine cannot give a host that, it is entered as root.
func newOpsScene(t *testing.T, hosts []lab.HostSpec, programs map[string]string) scene {
	t.Helper()
	maps.DeleteFunc(programs, func(_, program string) bool { return !lab.CanElevate(program) })
	for i := range hosts {
		if programs[hosts[i].Name] != "" {
			hosts[i].User = "ops"
		}
	}
	s := newScene(t, lab.Spec{Hosts: hosts})
	page, err := os.ReadFile("../../../docs/access.md")
	s.must(err)
	for host, program := range programs {
		file := map[string]string{"sudo": "sudoers", "doas": "doas.conf"}[program]
		rule := regexp.MustCompile(`(?m)^.* # ` + file + `\b.*$`).Find(page)
		s.sh(host, fmt.Sprintf("cat >>/etc/%s <<'END'\n%s\nEND", file, rule))
	}
	return s
}

func TestHardenedHostsNeedOnlyTheDocumentedRules(t *testing.T) {
	hosts := lab.Hosts(3)
	for i := range hosts {
		hosts[i].SSHDOptions = []string{"AllowTcpForwarding no"}
	}
	s := newOpsScene(t, hosts, map[string]string{"cp1": "sudo", "cp2": "doas", "cp3": "sudo"})
	s.must(s.MoveLeader(s.Host("cp3")))

	s.remove("cp3", "--reset").is(op.Removed, s.id("cp3"))
	s.wantRemoved("cp3")
}

func TestAHostThatTurnsUsAwayIsNamedAndNothingChanges(t *testing.T) {
	s := newOpsScene(t, lab.Hosts(3), map[string]string{"cp3": "sudo"})
	for _, name := range []string{"cp3", "cp2"} { // the target, and a survivor
		s.run("the key of "+name+" has changed", func(s scene) {
			s.must(s.Host(name).ReplaceHostKey())
			s.remove("cp3").refused(codes.AccessDenied, s.Host(name).Address().String(), "host key")
			s.must(s.Host(name).TrustHostKey())
		})
	}
	if lab.CanElevate("sudo") {
		s.sh("cp3", "sed -i /^ops/d /etc/sudoers")
		s.remove("cp3").refused(codes.AccessDenied, "ops@"+s.Host("cp3").Address().String(), "sudo")
	}
	s.wantUntouched("cp1", "cp2", "cp3")
	s.wantIntact("cp3")
}

// kubeconfigWith writes the lab's kubeconfig with a change.
func (s scene) kubeconfigWith(edit func(*clientcmdapi.Config)) string {
	s.t.Helper()
	config, err := clientcmd.LoadFromFile(s.Kubeconfig())
	s.must(err)
	edit(config)
	path := filepath.Join(s.t.TempDir(), "kubeconfig")
	s.must(clientcmd.WriteToFile(*config, path))
	return path
}

func TestTheDocumentedRoleIsEnoughAndItsLackIsNeverReadAsAbsence(t *testing.T) {
	s := newScene(t, lab.Spec{Hosts: lab.Hosts(4), RBAC: true})
	limited := s.kubeconfigWith(func(config *clientcmdapi.Config) {
		for _, user := range config.AuthInfos {
			user.Impersonate, user.ImpersonateGroups = "operator", []string{"unseat"}
		}
	})
	s.remove("cp3", "--kubeconfig", limited).refused(codes.AccessDenied, "forbidden", "rbac.yaml")

	stranger := s.kubeconfigWith(func(config *clientcmdapi.Config) {
		for _, server := range config.Clusters {
			server.CertificateAuthorityData = []byte(s.sh("cp1", "cat /var/lib/k0s/pki/etcd/ca.crt"))
		}
	})
	s.remove("cp3", "--kubeconfig", stranger).refused(codes.AccessDenied, "another cluster")
	s.wantUntouched("cp3")

	role, err := filepath.Abs("../../../deploy/rbac.yaml")
	s.must(err)
	if output, err := s.Command("kubectl", "--kubeconfig", s.Kubeconfig(), "create", "--validate=false", "-f", role).
		CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	s.placePod("web", "cp3", func(*corev1.Pod) {})
	s.placePod("stuck", "cp4", func(*corev1.Pod) {})
	s.must(s.Host("cp4").PowerOff())
	s.remove("cp4", "--gone", "--kubeconfig", limited).is(op.Removed, s.id("cp4"))
	s.unseat("doctor", "--kubeconfig", limited).succeeded()
	s.remove("cp3", "--kubeconfig", limited).is(op.Removed, s.id("cp3"))
	s.wantRemoved("cp3")
}

func TestNoSecretReachesAHistoryALogOrAReport(t *testing.T) {
	s := newScene(t, lab.Spec{})
	const marker = "MARKER-hunter2"
	key, err := os.ReadFile(s.KeyPath())
	s.must(err)
	secrets := []string{marker, keyText(string(key))}
	for _, host := range s.Hosts() {
		name := host.Name()
		s.sh(name, "printf '\\n# "+marker+"\\npassword: "+marker+"\\n' >>/etc/k0s/k0s.yaml; echo '# "+
			marker+"' >>/var/lib/k0s/pki/admin.conf")
		embedded := strings.TrimSpace(s.sh(name, "sed -n 's/.*client-key-data://p' /var/lib/k0s/pki/admin.conf"))
		adminKey, err := base64.StdEncoding.DecodeString(embedded)
		s.must(err)
		secrets = append(secrets, embedded[60:100], keyText(string(adminKey)),
			keyText(s.sh(name, "cat /var/lib/k0s/pki/apiserver-etcd-client.key")))
	}

	var shown []string
	show := func(e ending) ending { shown = append(shown, e.transcript); return e }
	// Parsers like to quote what they cannot parse.
	for _, path := range []string{"/etc/k0s/k0s.yaml", "/var/lib/k0s/pki/admin.conf",
		"/var/lib/k0s/pki/apiserver-etcd-client.key"} {
		s.sh("cp1", "cp "+path+" /tmp/whole; printf 'spec: {api: "+marker+"}\\nclusters: "+marker+"\\n' >"+path)
		if planned := show(s.unseat("plan", "cp3", "--verbose")); !strings.Contains(planned.transcript, path) &&
			planned.Refusal == nil {
			t.Fatalf("a plan did not notice that %s is damaged on cp1\n%s", path, planned.transcript)
		}
		s.sh("cp1", "cat /tmp/whole >"+path)
	}
	show(s.unseat("members", "--verbose"))
	show(s.remove("cp3", "--reset")).is(op.Removed, s.id("cp3"))
	show(s.unseat("status", "cp3")).succeeded()
	claim, err := json.Marshal(s.claim())
	s.must(err)
	shown = append(shown, string(claim))

	histories := 0
	s.must(filepath.WalkDir(filepath.Join(s.Home(), "state"), func(path string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() {
			return err
		}
		content, err := os.ReadFile(path)
		histories += strings.Count(string(content), `"dataDir":"/var/lib/k0s"`)
		shown = append(shown, path+"\n"+string(content))
		return err
	}))
	if histories == 0 {
		t.Fatal("the search cannot see the hosts' facts in the store, so it would not see a secret either")
	}
	for _, text := range shown {
		for _, secret := range secrets {
			if where, _, _ := strings.Cut(text, "\n"); strings.Contains(text, secret) {
				t.Errorf("%q is in %.200s", secret, where)
			}
		}
	}
}

// keyText returns a stretch from the middle of a PEM key, which no escaping would change.
func keyText(pem string) string {
	lines := strings.Split(strings.TrimSpace(pem), "\n")
	return regexp.MustCompile(`[A-Za-z0-9]{12,}`).FindString(strings.Join(lines[len(lines)/2-1:len(lines)-1], "\n"))
}
