package depend

import (
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"

	"github.com/unseat/unseat/internal/model/k8s"
)

// Moves is the dependants that a run points at another address.
type Moves struct {
	To Endpoint `json:"to"`
	// Kubelets come first, since a pod restarts only where its kubelet reaches the API.
	Kubelets []FileMove `json:"kubelets,omitempty"`
	// Files are kubeconfigs that no service reads, such as an administrator's.
	Files    []FileMove    `json:"files,omitempty"`
	Settings []SettingMove `json:"settings,omitempty"`
}

// FileMove is a kubeconfig on a host.
type FileMove struct {
	// Key is the host's, and Host its name in a message.
	Key  string `json:"key"`
	Host string `json:"host"`
	File string `json:"file"`
	// From is the name or address by which it finds the target.
	From string `json:"from"`
	// Node is set for a kubelet that runs, and so must restart. Ready is that Node's state in the plan.
	Node  string `json:"node,omitempty"`
	Ready bool   `json:"ready,omitempty"`
}

// SettingMove is a ConfigMap or a workload.
type SettingMove struct {
	Object k8s.Object `json:"object"`
	// Edits is empty if the object is right already, and only its pods have the old address.
	Edits []Edit `json:"edits,omitempty"`
	// Restarts holds the workloads whose pods take the change up only when they start.
	Restarts []k8s.Object `json:"restarts,omitempty"`
	// Proxies has the key of each Node's host, for the ConfigMap of kube-proxy.
	Proxies map[string]string `json:"proxies,omitempty"`
	// Rewritten is as in a [Setting].
	Rewritten bool `json:"rewritten,omitempty"`
}

// Edit replaces an address in one value.
type Edit struct {
	// Key and Lead are as in a [Setting] and its [Mention].
	Key  string `json:"key,omitempty"`
	Lead string `json:"lead,omitempty"`
	Old  string `json:"old"`
	New  string `json:"new"`
	// PortKey is set if another value has the port, and that changes too.
	PortKey string `json:"portKey,omitempty"`
	OldPort string `json:"oldPort,omitempty"`
	NewPort string `json:"newPort,omitempty"`
}

// Edits returns what makes a setting name another endpoint, written in the way in which the old one is. It reports
// false if a value has no place for the endpoint's port.
func (s Setting) Edits(to Endpoint, apiPort string) (edits []Edit, fits bool) {
	fits = true
	for _, old := range s.Mentions {
		edit := Edit{Key: s.Key, Lead: old.Lead, Old: old.Text, New: to.Host}
		switch {
		case strings.Contains(old.Text, "://"):
			edit.New = to.URL()
		case old.Port != "" || s.Key == "ClusterConfiguration" && to.Port != "6443":
			edit.New = to.String()
		case to.Port == apiPort:
		case s.Whole && portKey(s.Key) != "":
			edit.PortKey, edit.OldPort, edit.NewPort = portKey(s.Key), apiPort, to.Port
		default:
			fits = false
		}
		edits = append(edits, edit)
	}
	return edits, fits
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

// Apply returns a value with the address replaced. It leaves alone a longer address that contains the old one.
func (e Edit) Apply(value string) string {
	before := `(^|[^0-9A-Za-z.-])`
	if e.Lead != "" {
		before = "()"
	}
	old := regexp.MustCompile(before + regexp.QuoteMeta(e.Lead+e.Old) + `($|[^0-9A-Za-z.:-])`)
	replacement := "${1}" + strings.ReplaceAll(e.Lead+e.New, "$", "$$") + "${2}"
	// Two mentions can share the one character between them, so that one pass finds only every other.
	return old.ReplaceAllString(old.ReplaceAllString(value, replacement), replacement)
}

// Reversed returns the move that puts this one back.
func (m SettingMove) Reversed() SettingMove {
	m.Edits = slices.Clone(m.Edits)
	for i := range m.Edits {
		e := &m.Edits[i]
		e.Old, e.New, e.OldPort, e.NewPort = e.New, e.Old, e.NewPort, e.OldPort
	}
	return m
}

// WaveSize returns how many of a total to change next. One goes alone first, so that a mistake costs little.
func WaveSize(done, total, least int) int {
	const most = 64
	if done == 0 {
		return min(1, total)
	}
	return min(max(total/10, least), most, total-done)
}

// Waves splits the moves into those that are made and proved together, in order. The moves may be nil.
func (m *Moves) Waves() (waves []Moves) {
	if m == nil {
		return nil
	}
	const leastKubelets = 3
	for done := 0; done < len(m.Kubelets); {
		next := done + WaveSize(done, len(m.Kubelets), leastKubelets)
		waves, done = append(waves, Moves{To: m.To, Kubelets: m.Kubelets[done:next]}), next
	}
	if len(m.Files) > 0 {
		waves = append(waves, Moves{To: m.To, Files: m.Files})
	}
	for i := range m.Settings {
		waves = append(waves, Moves{To: m.To, Settings: m.Settings[i : i+1]})
	}
	return waves
}

// Describe writes what a plan's digest covers. That leaves out what the distribution rewrites with each new leader.
func (m *Moves) Describe(digest io.Writer) {
	if m == nil {
		return
	}
	for _, file := range slices.Concat(m.Kubelets, m.Files) {
		fmt.Fprintln(digest, file.Key, file.File, m.To)
	}
	for _, setting := range m.Settings {
		if !setting.Rewritten {
			fmt.Fprintln(digest, setting.Object, setting.Restarts, m.To)
		}
	}
}
