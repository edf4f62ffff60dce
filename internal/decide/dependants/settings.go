package dependants

import (
	"regexp"
	"slices"
	"strings"

	"github.com/unseat/unseat/internal/model/depend"
	"github.com/unseat/unseat/internal/plumbing/lists"
)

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
func ReadSetting(key, value, apiPort string) (depend.Setting, bool) {
	value = strings.TrimSpace(value)
	// Most values are ruled out far faster than the patterns could.
	lower := strings.ToLower(key + " " + value)
	if !slices.ContainsFunc(telltales, func(text string) bool { return strings.Contains(lower, text) }) {
		return depend.Setting{}, false
	}
	setting := depend.Setting{Key: key, Whole: key != "" && wholeAddress.MatchString(value)}
	add := func(lead, text string) {
		if strings.Contains(text, "://") {
			lead = "" // a URL is the API's wherever it stands
		}
		mention := depend.Mention{Endpoint: depend.ParseEndpoint(text), Lead: lead, Text: text}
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
		if apiKey.MatchString(key) || depend.ParseEndpoint(text).Port == apiPort {
			add("", text)
		}
	}
	return setting, len(setting.Mentions) > 0
}

// settings leaves out what the distribution rewrites by itself, and a list that also has a controller that stays.
func (s search) settings() (found []depend.Dependant) {
	for _, setting := range s.Settings {
		hosts := setting.Hosts()
		own := lists.Filter(hosts, s.own.Has)
		spare := lists.Filter(hosts, func(host string) bool { return !s.leaving.Has(host) && s.target.Taken.Has(host) })
		if len(own) > 0 && len(spare) == 0 && !setting.Rewritten {
			found = append(found, depend.Dependant{Kind: depend.ClusterSetting, Address: own[0], Setting: s.ownPart(setting)})
		}
	}
	return found
}

// ownPart returns a setting with only its mentions of the target, which are those that a repair changes.
func (s search) ownPart(setting depend.Setting) depend.Setting {
	setting.Mentions = lists.Filter(setting.Mentions, func(m depend.Mention) bool { return s.own.Has(m.Host) })
	return setting
}
