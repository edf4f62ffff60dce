package dependants

import (
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/unseat/unseat/internal/model/k8s"
	"github.com/unseat/unseat/internal/model/netname"
)

// Setting is one value in the cluster that says where the API is.
type Setting struct {
	Object k8s.Object
	// Key is that of a ConfigMap, or the name of a variable. It is empty for a container's argument.
	Key      string
	Mentions []Mention
	// Whole means that the value is the address, and nothing else.
	Whole bool
	// Changed is when the object was last written.
	Changed time.Time
	// Rewritten means that the controller which leads k0s writes its own address here, and so will the next.
	Rewritten bool
	// Readers holds the workloads that read a ConfigMap when their pods start.
	Readers []k8s.Object
}

// Mention is an address in a setting, and how it is written there.
type Mention struct {
	Endpoint
	// Text is the address as it is written, and Lead the key before it in a longer value, if any.
	Lead, Text string
}

const (
	// apiKeys are the names under which programs are told where the API is.
	apiKeys = `kubernetes_service_host|kubernetes_master|k8s[-_]?service[-_]?host|` +
		`k8s[-_]api[-_](?:root|server|server-urls)|kube[-_]?api[-_]?server(?:override)?|` +
		`apiserver[-_]host|controlPlaneEndpoint|--master|--proxy-server-host`
	addressPattern = `(?:https://)?(?:\[[0-9a-f:.]+\]|[0-9a-f]*:[0-9a-f]*:[0-9a-f:.]*|[0-9a-z][0-9a-z.-]*)(?::\d+)?`
)

var (
	// telltales holds a part of whatever the patterns can match.
	telltales = []string{"https://", "server", "service", "master", "api_root", "api-root", "controlplaneendpoint"}

	apiKey       = regexp.MustCompile(`(?i)^(?:` + apiKeys + `)$`)
	afterAPIKey  = regexp.MustCompile(`(?i)((?:` + apiKeys + `)["']?[ \t]*[:=][ \t]*["']?)(` + addressPattern + `)`)
	afterServer  = regexp.MustCompile(`(?i)\bserver"?:[ \t]*["']?(` + addressPattern + `)`)
	anyURL       = regexp.MustCompile(`(?i)https://` + addressPattern)
	wholeAddress = regexp.MustCompile(`(?i)^` + addressPattern + `/?$`)
)

// ReadSetting finds the API's addresses in a value: after a key that is known for it, as a kubeconfig's
// server, or in any URL with the API servers' port. It reports false if there is none.
func ReadSetting(key, value, apiPort string) (Setting, bool) {
	value = strings.TrimSpace(value)
	// Most values are ruled out far faster than the patterns could.
	lower := strings.ToLower(key + " " + value)
	if !slices.ContainsFunc(telltales, func(text string) bool { return strings.Contains(lower, text) }) {
		return Setting{}, false
	}
	setting := Setting{Key: key, Whole: key != "" && wholeAddress.MatchString(value)}
	add := func(lead, text string) {
		if strings.Contains(text, "://") {
			lead = "" // a URL is the API's wherever it stands
		}
		mention := Mention{ParseEndpoint(text), lead, text}
		if mention.Host != "" && !slices.Contains(setting.Mentions, mention) {
			setting.Mentions = append(setting.Mentions, mention)
		}
	}
	if apiKey.MatchString(key) && setting.Whole {
		add("", strings.TrimSuffix(value, "/"))
	}
	for _, match := range afterAPIKey.FindAllStringSubmatch(value, -1) {
		add(match[1], match[2])
	}
	if strings.Contains(value, "clusters") {
		for _, match := range afterServer.FindAllStringSubmatch(value, -1) {
			add("", match[1])
		}
	}
	for _, text := range anyURL.FindAllString(value, -1) {
		if apiKey.MatchString(key) || ParseEndpoint(text).Port == apiPort {
			add("", text)
		}
	}
	return setting, len(setting.Mentions) > 0
}

func (s Setting) hosts() (hosts netname.Names) {
	for _, mention := range s.Mentions {
		hosts = hosts.With(mention.Host)
	}
	return hosts
}

// ofProxy reports whether this is the kubeconfig with which kube-proxy starts.
func (s Setting) ofProxy() bool {
	return s.Object.Kind == "ConfigMap" && s.Object.Namespace == "kube-system" && s.Object.Name == "kube-proxy"
}

// settings leaves out what k0s rewrites by itself, and a list that also has a controller that stays.
func (s search) settings() (found []Dependant) {
	for _, setting := range s.Settings {
		hosts := setting.hosts()
		own := filter(hosts, s.own.Has)
		spare := filter(hosts, func(host string) bool { return !s.leaving.Has(host) && s.target.Taken.Has(host) })
		if len(own) > 0 && len(spare) == 0 && !setting.Rewritten {
			found = append(found, Dependant{Kind: ClusterSetting, Address: own[0], Setting: setting})
		}
	}
	return found
}
