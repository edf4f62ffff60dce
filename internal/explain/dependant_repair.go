package explain

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/unseat/unseat/internal/model/depend"
	"github.com/unseat/unseat/internal/plumbing/english"
	"github.com/unseat/unseat/internal/plumbing/shellword"
)

const evictReplicas = "Bring the node up, request its eviction in Longhorn, and wait for the rebuilds. " +
	"If the data is lost or not needed, delete the volume."

// repairStep is one part of a repair: a sentence, and commands. Dependants that need the same step share it.
type repairStep struct {
	// text has a %s for the places, if there are any.
	text     string
	places   []string
	commands []string
}

func (s repairStep) sentence() string {
	if len(s.places) == 0 {
		return s.text
	}
	return strings.Replace(s.text, "%s", english.Few(s.places, mostDependants), 1)
}

// repairDependants says how to point dependants elsewhere, with each command on a line of its own.
func repairDependants(found depend.Found) string {
	var steps []repairStep
	for _, d := range found.Dependants {
		next := stepFor(d, found)
		same := func(other repairStep) bool {
			return other.text == next.text && slices.Equal(other.commands, next.commands)
		}
		if i := slices.IndexFunc(steps, same); i >= 0 {
			steps[i].places = english.AppendNew(steps[i].places, next.places)
		} else {
			steps = append(steps, next)
		}
	}
	var lines []string
	for _, step := range steps {
		lines = append(append(lines, step.sentence()), step.commands...)
	}
	return strings.Join(lines, "\n")
}

func stepFor(d depend.Dependant, found depend.Found) repairStep {
	to := found.Replacement
	switch d.Kind {
	case depend.PublishedAddress:
		return republish(d, to)
	case depend.ResolvedName:
		return stepOn(d, "On %s, make "+d.Address+" resolve to a balancer or to "+to.Host+", in DNS or in /etc/hosts.")
	case depend.Kubelet:
		if d.Kubeconfig != "" {
			return stepOn(d, "On %s, as root, point the kubelet at "+to.String()+":",
				setServer(d.Kubeconfig, to)+" && systemctl restart "+shellword.Quote(d.Service))
		}
		return stepOn(d, "On %s, set the server in the kubelet's kubeconfig to "+to.URL()+
			", and restart the kubelet. If the Node has the annotation "+depend.ServerAnnotation+", correct that too.")
	case depend.UnaskedKubelet:
		return stepOn(d, "List %s in the inventory, with a login that works. Or read the server in each kubelet's "+
			"kubeconfig yourself, change it to "+to.URL()+" if it is this host, restart that kubelet, "+
			"and note the server on its Node:",
			kubectl("", "annotate", "--overwrite", "node", "NODE", depend.ServerAnnotation+"="+to.URL()))
	case depend.JoinSetting:
		member := cmp.Or(found.Member, to.Host)
		return stepOn(d, "On %s, change the host in the `server` setting to a balancer or to "+member+".")
	case depend.ClusterSetting:
		return repairStep{
			text: fmt.Sprintf("Point %s at %s. If Helm or an operator writes it, change it there too:",
				d.Setting.Object, to),
			commands: append(editSetting(d.Setting, found), restartReaders(d.Setting)...),
		}
	case depend.RunningProxy, depend.UnaskedProxy:
		text, edit := "Restart kube-proxy, so that it reads its ConfigMap again:", editSetting(d.Setting, found)
		if len(edit) > 0 {
			text = "Point kube-proxy at " + to.String() + ", and restart it:"
		}
		return repairStep{text: text, commands: append(edit, restartProxies)}
	case depend.StrandedAddress:
		return repairStep{text: "Start keepalived or kube-vip for " + d.Address +
			" on a controller that stays, or move the address to one by hand."}
	default:
		return repairStep{text: evictReplicas}
	}
}

// stepOn returns a step to take where the dependant is.
func stepOn(d depend.Dependant, text string, commands ...string) repairStep {
	return repairStep{text, []string{cmp.Or(d.Host, d.Node)}, commands}
}

// republish changes the API's own address, in the place where that is set.
func republish(d depend.Dependant, to depend.Endpoint) repairStep {
	switch {
	case d.Distribution == "":
		return repairStep{text: "In the inventory, set externalAddress to a balancer or to " + to.Host + ", and apply it."}
	case d.ConfigKey != "":
		return stepOn(d, "On %s, set "+d.ConfigKey+" in "+d.Distribution+"'s configuration to a balancer or to "+to.Host+
			". Restart "+d.Distribution+" on one host at a time.")
	case d.Kubeconfig != "":
		return stepOn(d, "On %s, as root, point "+path.Base(d.Kubeconfig)+" at "+to.String()+":", setServer(d.Kubeconfig, to))
	}
	return repairStep{text: "Make " + d.Address + " lead to a balancer or to " + to.Host + "."}
}
