package dependants

import (
	"cmp"
	"encoding/json"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/unseat/unseat/internal/model/hostinfo"
	"github.com/unseat/unseat/internal/plumbing/english"
	"github.com/unseat/unseat/internal/plumbing/shellword"
)

// step is one part of a repair: a sentence, and commands. Dependants that need the same step share it.
type step struct {
	// text has a %s for the places, if there are any.
	text     string
	places   []string
	commands []string
}

func (s step) sentence() string {
	if len(s.places) == 0 {
		return s.text
	}
	return strings.Replace(s.text, "%s", english.Few(s.places, mostLines), 1)
}

// repair returns prose with each command on a line of its own.
func (s search) repair(found []Dependant) string {
	var lines []string
	for _, step := range s.steps(found) {
		lines = append(append(lines, step.sentence()), step.commands...)
	}
	return strings.Join(lines, "\n")
}

func (s search) steps(found []Dependant) (steps []step) {
	for _, d := range found {
		next := s.stepFor(d)
		same := func(other step) bool { return other.text == next.text && slices.Equal(other.commands, next.commands) }
		if i := slices.IndexFunc(steps, same); i >= 0 {
			steps[i].places = english.AppendNew(steps[i].places, next.places)
		} else {
			steps = append(steps, next)
		}
	}
	return steps
}

func (s search) stepFor(d Dependant) step {
	to := s.Replacement
	switch d.Kind {
	case PublishedAddress:
		return s.republish(d)
	case ResolvedName:
		return d.onHost("On %s, make " + d.Address + " resolve to a balancer or to " + to.Host +
			", in DNS or in /etc/hosts.")
	case Kubelet:
		if file := kubeletConfig(d.Host); file != "" && d.Host.Service != nil {
			return d.onHost("On %s, as root, point the kubelet at "+to.String()+":",
				setServer(file, to)+" && systemctl restart "+shellword.Quote(d.Host.Service.Name))
		}
		return d.onHost("On %s, set the server in the kubelet's kubeconfig to " + to.URL() +
			", and restart the kubelet. If the Node has the annotation " + ServerAnnotation + ", correct that too.")
	case UnaskedKubelet:
		return d.onHost("List %s in the inventory, with a login that works. Or read the server in each kubelet's "+
			"kubeconfig yourself, change it to "+to.URL()+" if it is this host, restart that kubelet, "+
			"and note the server on its Node:",
			kubectl("", "annotate", "--overwrite", "node", "NODE", ServerAnnotation+"="+to.URL()))
	case JoinSetting:
		members := filter(s.staying, func(host hostinfo.Host) bool { return servesAPI(host) && !host.Worker })
		if len(members) > 0 {
			to.Host = s.addressOf(members[0])
		}
		return d.onHost("On %s, change the host in the `server` setting to a balancer or to " + to.Host + ".")
	case ClusterSetting:
		return step{
			text: fmt.Sprintf("Point %s at %s. If Helm or an operator writes it, change it there too:",
				d.Setting.Object, to),
			commands: append(s.edit(d.Setting), restarts(d.Setting)...),
		}
	case RunningProxy, UnaskedProxy:
		text, edit := "Restart kube-proxy, so that it reads its ConfigMap again:", s.edit(d.Setting)
		if len(edit) > 0 {
			text = "Point kube-proxy at " + to.String() + ", and restart it:"
		}
		return step{text: text, commands: append(edit, restartProxies)}
	case StrandedAddress:
		return step{text: "Start keepalived or kube-vip for " + d.Address +
			" on a controller that stays, or move the address to one by hand."}
	default:
		return step{text: evictReplicas}
	}
}

// onHost returns a step to take where the dependant is.
func (d Dependant) onHost(text string, commands ...string) step {
	return step{text, []string{cmp.Or(d.Host.String(), d.Node)}, commands}
}

func (s search) republish(d Dependant) step {
	to := s.Replacement
	switch d.Host.Distribution {
	case "":
		return step{text: "In the inventory, set externalAddress to a balancer or to " + to.Host + ", and apply it."}
	case "k0s":
		return d.onHost("On %s, set spec.api.externalAddress in k0s's configuration to a balancer or to " + to.Host +
			". Restart k0s on one host at a time.")
	case "kubeadm":
		return d.onHost("On %s, as root, point admin.conf at "+to.String()+":",
			setServer("/etc/kubernetes/admin.conf", to))
	}
	return step{text: "Make " + d.Address + " lead to a balancer or to " + to.Host + "."}
}

// kubeletConfig returns the kubeconfig of a host's kubelet, if editing that is the way to move it.
func kubeletConfig(host hostinfo.Host) string {
	return map[string]string{
		"k0s":     path.Join(host.DataDir, "kubelet.conf"),
		"kubeadm": "/etc/kubernetes/kubelet.conf",
	}[host.Distribution]
}

func setServer(file string, to Endpoint) string {
	return "sed -i " + shellword.Quote("s#server: .*#server: "+to.URL()+"#") + " " + shellword.Quote(file)
}

const restartProxies = "kubectl -n kube-system delete pod -l k8s-app=kube-proxy"

// edit returns the commands that take the target out of a setting.
func (s search) edit(setting Setting) (commands []string) {
	object, to := setting.Object, s.Replacement
	name := strings.ToLower(object.Kind) + "/" + object.Name
	for _, old := range filter(setting.Mentions, func(m Mention) bool { return s.own.Has(m.Host) }) {
		text := old.rewritten(to, setting.Key == "ClusterConfiguration")
		values := map[string]string{setting.Key: text}
		assignments := []string{setting.Key + "=" + text}
		if key := portKey(setting.Key); key != "" && to.Port != s.APIPort {
			values[key], assignments = to.Port, append(assignments, key+"="+to.Port)
		}
		switch {
		case !setting.Whole:
			commands = append(commands, kubectl(object.Namespace, "get", name, "-o", "json")+
				" | sed -E "+shellword.Quote(substitution(old, text))+" | kubectl replace -f -")
		case object.Kind == "ConfigMap":
			patch, _ := json.Marshal(map[string]map[string]string{"data": values}) // strings always encode
			commands = append(
				commands,
				kubectl(object.Namespace, "patch", name, "--type", "merge", "-p", string(patch)),
			)
		default:
			commands = append(
				commands,
				kubectl(object.Namespace, append([]string{"set", "env", name}, assignments...)...),
			)
		}
	}
	return commands
}

// rewritten writes another endpoint in the way in which this one is written.
func (m Mention) rewritten(to Endpoint, takesPort bool) string {
	switch {
	case strings.Contains(m.Text, "://"):
		return to.URL()
	case m.Port != "" || takesPort && to.Port != "6443":
		return to.String()
	}
	return to.Host
}

// portKey returns the key that has the port, beside one that has only the host.
func portKey(key string) string {
	for host, port := range map[string]string{"HOST": "PORT", "host": "port", "Host": "Port"} {
		if stem, found := strings.CutSuffix(key, host); found {
			return stem + port
		}
	}
	return ""
}

// substitution is for sed, on an object as JSON. It leaves alone a longer address that begins with the old one.
func substitution(old Mention, replacement string) string {
	lead := strings.NewReplacer(`"`, `\"`, "\t", `\t`).Replace(old.Lead)
	pattern := regexp.QuoteMeta(lead+old.Text) + `([^0-9a-z.:-])`
	return "s#" + pattern + "#" + strings.ReplaceAll(lead, `\`, `\\`) + replacement + `\1#g`
}

// restarts returns the commands after which the pods that read a setting have read it again.
func restarts(setting Setting) (commands []string) {
	if setting.ofProxy() {
		return []string{restartProxies}
	}
	for _, reader := range setting.Readers {
		commands = append(
			commands,
			kubectl(reader.Namespace, "rollout", "restart", strings.ToLower(reader.Kind)+"/"+reader.Name),
		)
	}
	return commands
}

func kubectl(namespace string, words ...string) string {
	if namespace != "" {
		words = append([]string{"-n", namespace}, words...)
	}
	line := "kubectl"
	for _, word := range words {
		line += " " + shellword.Quote(word)
	}
	return line
}
