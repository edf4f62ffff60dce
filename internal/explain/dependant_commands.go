package explain

import (
	"encoding/json"
	"regexp"
	"strings"

	"github.com/unseat/unseat/internal/model/depend"
	"github.com/unseat/unseat/internal/plumbing/shellword"
)

const restartProxies = "kubectl -n kube-system delete pod -l k8s-app=kube-proxy"

// setServer returns the command that changes the server in a kubeconfig.
func setServer(file string, to depend.Endpoint) string {
	return "sed -i " + shellword.Quote("s#server: .*#server: "+to.URL()+"#") + " " + shellword.Quote(file)
}

// editSetting returns the commands that replace each mention in a setting.
func editSetting(setting depend.Setting, found depend.Found) (commands []string) {
	object, to := setting.Object, found.Replacement
	name := strings.ToLower(object.Kind) + "/" + object.Name
	edits, _ := setting.Edits(to, found.APIPort)
	for _, edit := range edits {
		text := edit.New
		values := map[string]string{setting.Key: text}
		setEnv := []string{"set", "env", name, setting.Key + "=" + text}
		if key := edit.PortKey; key != "" {
			values[key], setEnv = to.Port, append(setEnv, key+"="+to.Port)
		}
		switch {
		case !setting.Whole:
			commands = append(commands, kubectl(object.Namespace, "get", name, "-o", "json")+
				" | sed -E "+shellword.Quote(substitution(edit))+" | kubectl replace -f -")
		case object.Kind == "ConfigMap":
			patch, _ := json.Marshal(map[string]map[string]string{"data": values}) // strings always encode
			commands = append(commands, kubectl(object.Namespace, "patch", name, "--type", "merge", "-p", string(patch)))
		default:
			commands = append(commands, kubectl(object.Namespace, setEnv...))
		}
	}
	return commands
}

// substitution is for sed, on an object as JSON. It leaves alone a longer address that begins with the old one.
func substitution(edit depend.Edit) string {
	lead := strings.NewReplacer(`"`, `\"`, "\t", `\t`).Replace(edit.Lead)
	pattern := regexp.QuoteMeta(lead+edit.Old) + `([^0-9a-z.:-])`
	return "s#" + pattern + "#" + strings.ReplaceAll(lead, `\`, `\\`) + edit.New + `\1#g`
}

// restartReaders returns the commands after which the pods that read a setting have read it again.
func restartReaders(setting depend.Setting) (commands []string) {
	if setting.OfProxy() {
		return []string{restartProxies}
	}
	for _, reader := range setting.Readers {
		name := strings.ToLower(reader.Kind) + "/" + reader.Name
		commands = append(commands, kubectl(reader.Namespace, "rollout", "restart", name))
	}
	return commands
}

// kubectl returns a command that is safe to paste into a shell. The namespace may be empty.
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
