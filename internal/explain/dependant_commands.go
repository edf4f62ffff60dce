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
	for _, old := range setting.Mentions {
		text := writtenLike(old, to, setting.Key == "ClusterConfiguration")
		values := map[string]string{setting.Key: text}
		setEnv := []string{"set", "env", name, setting.Key + "=" + text}
		if key := portKey(setting.Key); key != "" && to.Port != found.APIPort {
			values[key], setEnv = to.Port, append(setEnv, key+"="+to.Port)
		}
		switch {
		case !setting.Whole:
			commands = append(commands, kubectl(object.Namespace, "get", name, "-o", "json")+
				" | sed -E "+shellword.Quote(substitution(old, text))+" | kubectl replace -f -")
		case object.Kind == "ConfigMap":
			patch, _ := json.Marshal(map[string]map[string]string{"data": values}) // strings always encode
			commands = append(commands, kubectl(object.Namespace, "patch", name, "--type", "merge", "-p", string(patch)))
		default:
			commands = append(commands, kubectl(object.Namespace, setEnv...))
		}
	}
	return commands
}

// writtenLike writes an endpoint in the way in which the old one is written.
func writtenLike(old depend.Mention, to depend.Endpoint, takesPort bool) string {
	switch {
	case strings.Contains(old.Text, "://"):
		return to.URL()
	case old.Port != "" || takesPort && to.Port != "6443":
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
func substitution(old depend.Mention, replacement string) string {
	lead := strings.NewReplacer(`"`, `\"`, "\t", `\t`).Replace(old.Lead)
	pattern := regexp.QuoteMeta(lead+old.Text) + `([^0-9a-z.:-])`
	return "s#" + pattern + "#" + strings.ReplaceAll(lead, `\`, `\\`) + replacement + `\1#g`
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
