//go:build lab

package lab_test

import (
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/unseat/unseat/internal/lab"
)

// labOnly is all that a stand-in may have beyond the recording of a real host, each with its reason.
var labOnly = map[string]string{
	// The recordings list only the folders of keys and data.
	"f /etc/systemd/system/k0scontroller.service":                         "compared as a unit",
	"f /etc/systemd/system/k0sworker.service":                             "compared as a unit",
	"f /etc/systemd/system/kubelet.service":                               "compared as a unit; /lib is read-only here",
	"l /etc/systemd/system/multi-user.target.wants/k0scontroller.service": "it is enabled",
	"l /etc/systemd/system/multi-user.target.wants/k0sworker.service":     "it is enabled",
	"l /etc/systemd/system/multi-user.target.wants/kubelet.service":       "it is enabled",
	"f /usr/local/bin/k0s":                                                "the program",
	"f /usr/local/bin/kubeadm":                                            "the program; /usr/bin is read-only here",
	"f /usr/local/bin/kubelet":                                            "the program; /usr/bin is read-only here",

	"k0s --data-dir=/var/lib/k0s":                   "k0sctl passes it; the recorded hosts had no k0sctl",
	"etcd --initial-cluster-token":                  "gives each lab IDs of its own",
	"kube-apiserver --disable-admission-plugins":    "those would wait for controllers that do not run",
	"kube-apiserver --enable-priority-and-fairness": "saves CPU",
	"kube-apiserver --profiling":                    "saves CPU",
	"kube-apiserver --runtime-config":               "saves CPU",
	"kube-apiserver --watch-cache":                  "saves CPU",
	"kube-controller --kube-api-burst":              "saves time",
	"kube-controller --kube-api-qps":                "saves time",
	"kube-controller --secure-port":                 "saves making a certificate",
	"kube-scheduler --kube-api-burst":               "saves time",
	"kube-scheduler --kube-api-qps":                 "saves time",
	"kube-scheduler --secure-port":                  "saves making a certificate",
}

// TestStandInsHoldNothingThatARealHostLacks keeps unseat from relying on what only the lab has.
func TestStandInsHoldNothingThatARealHostLacks(t *testing.T) {
	t.Parallel()
	for _, flavour := range []*lab.Flavour{lab.K0s, lab.Kubeadm} {
		t.Run(flavour.Name, func(t *testing.T) {
			hosts := []lab.HostSpec{{Name: "controller"}, {Name: "worker", Role: lab.Worker}}
			l := lab.New(t, lab.Spec{Flavour: flavour, Hosts: hosts, Controllers: true, RBAC: true})
			held := map[string][]string{}
			for _, h := range l.Hosts() {
				held[h.Name()] = traitsOf(run(t, h, "service="+h.Service()+"\n"+recordStandIn))
			}
			lab.Must(t, l.Host("worker").Reimage())
			bare := traitsOf(run(t, l.Host("worker"), recordStandIn))

			for role, traits := range held {
				recording := "../realhost/testdata/recorded/" + flavour.Name + "-" + role + ".txt"
				recorded := traitsOf(string(must(os.ReadFile(recording))(t)))
				var shared []string
				for _, trait := range traits {
					switch {
					case slices.Contains(bare, trait):
					case slices.Contains(recorded, trait):
						shared = append(shared, trait)
					case labOnly[trait] == "":
						t.Errorf("the stand-in's %s has %q, and a real one has not", role, trait)
					}
				}
				for _, kind := range []string{"f /", "unit ", "kubelet --"} {
					if !slices.ContainsFunc(shared, func(trait string) bool { return strings.HasPrefix(trait, kind) }) {
						t.Errorf("nothing that begins with %q was compared on the %s", kind, role)
					}
				}
			}
		})
	}
}

// recordStandIn describes a lab host in the format of the recordings. A program is a link to the lab's
// copy there, and counts as a file. /run/lock is where the stand-ins keep track of their static pods.
const recordStandIn = `echo '== files'
find /etc /opt /root /run /srv /usr/local /var -path /run/lock -prune \
	-o -lname '/lab/bin/*' -printf 'f %p\n' -o -printf '%y %p\n'
echo '== units'
[ -z "$service" ] || systemctl cat "$service"
echo '== processes'
for process in /proc/[0-9]*; do
	read -r name <$process/comm && [ $process != /proc/$$ ] && echo "$name - $(tr '\0' ' ' <$process/cmdline)"
done 2>/dev/null
true`

// varying matches the parts of file names that differ with each start.
var varying = regexp.MustCompile(`[0-9a-f]{16}|\d{4}(-\d\d){5}|\d\.tmp`)

// traitsOf lists what a recording shows: each file with its type, each setting of the unit, each
// process, and each of its flags, with the value if that is a path.
func traitsOf(recording string) (traits []string) {
	var section string
	for line := range strings.Lines(recording) {
		words := strings.Fields(line)
		switch {
		case len(words) == 0 || words[0] == "#":
		case words[0] == "==":
			section = strings.TrimSuffix(words[1], ":")
		case section == "files":
			traits = append(traits, words[0]+" "+varying.ReplaceAllString(words[1], "N"))
		case section == "units":
			// The command is compared as a process.
			if key, _, _ := strings.Cut(line, "="); key != "ExecStart" && key != "Description" {
				traits = append(traits, "unit "+strings.TrimSpace(line))
			}
		case section == "processes":
			traits = append(traits, processTraits(words[0], words[2:])...)
		}
	}
	return traits
}

func processTraits(name string, command []string) []string {
	traits := []string{"process " + name}
	for _, word := range command {
		if flag, value, _ := strings.Cut(word, "="); strings.HasPrefix(flag, "--") && path.IsAbs(value) {
			traits = append(traits, name+" "+flag+"="+path.Clean(value))
		} else if strings.HasPrefix(flag, "--") {
			traits = append(traits, name+" "+flag)
		}
	}
	return traits
}
