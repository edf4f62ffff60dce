package saved

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/unicode"

	"github.com/unseat/unseat/internal/decide/identify"
	"github.com/unseat/unseat/internal/model/k8s"
	"github.com/unseat/unseat/internal/model/netname"
	"github.com/unseat/unseat/internal/model/observed"
	"github.com/unseat/unseat/internal/model/raft"
)

// memberList has two IDs that are one and the same float64.
func memberList(clusterID, first, second string) string {
	return fmt.Sprintf(`{"header":{"cluster_id":%s,"raft_term":4},"members":[`+
		`{"ID":%s,"name":"cp1","peerURLs":["https://192.0.2.1:2380"],"clientURLs":["https://127.0.0.1:2379"]},`+
		`{"ID":%s,"peerURLs":["https://192.0.2.2:2380"],"isLearner":true}]}`+"\n", clusterID, first, second)
}

var decimalList = memberList("12102231493559379567", "18446744073709551613", "18446744073709551614")

const (
	recordYAML = `apiVersion: etcd.k0sproject.io/v1beta1
kind: EtcdMember
metadata:
  name: cp1
spec:
  leave: true
status:
  conditions:
  - {type: Joined, status: "True"}
  memberID: "1234567890123456"
  peerAddress: 192.0.2.1
`
	nodeYAML = `apiVersion: v1
kind: Node
metadata:
  name: cp1
status:
  addresses:
  - {type: InternalIP, address: 192.0.2.1}
`
	recordJSON = `{"kind":"EtcdMember","metadata":{"name":"cp1"},"spec":{"leave":true},` +
		`"status":{"conditions":[{"type":"Joined","status":"True"}],"memberID":"1234567890123456","peerAddress":"192.0.2.1"}}`
	nodeJSON = `{"kind":"Node","metadata":{"name":"cp1"},` +
		`"status":{"addresses":[{"type":"InternalIP","address":"192.0.2.1"}]}}`
)

func listYAML(items ...string) string {
	text := "apiVersion: v1\nitems:\n"
	for _, item := range items {
		text += "- " + strings.ReplaceAll(strings.TrimSpace(item), "\n", "\n  ") + "\n"
	}
	return text + "kind: List\n"
}

func load(t *testing.T, texts ...string) (observed.Snapshot, error) {
	dir := t.TempDir()
	var files []string
	for i, text := range texts {
		files = append(files, filepath.Join(dir, fmt.Sprint("file", i+1)))
		if err := os.WriteFile(files[i], []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return Load(files, nil)
}

func TestMemberIDsKeepAllTheirBits(t *testing.T) {
	want := raft.Membership{ClusterID: 12102231493559379567, Members: []raft.Member{
		{
			ID: 0xfffffffffffffffd, Name: "cp1",
			PeerURLs: []string{"https://192.0.2.1:2380"}, ClientURLs: []string{"https://127.0.0.1:2379"},
		},
		{ID: 0xfffffffffffffffe, PeerURLs: []string{"https://192.0.2.2:2380"}, Learner: true},
	}}
	for name, text := range map[string]string{
		"decimal":           decimalList,
		"--hex":             memberList(`"`+want.ClusterID.String()+`"`, `"fffffffffffffffd"`, `"FFFFFFFFFFFFFFFE"`),
		"the gRPC gateway":  memberList(`"12102231493559379567"`, `"18446744073709551613"`, `"18446744073709551614"`),
		"with a comment":    "# from cp1\n" + decimalList,
		"appended together": decimalList + decimalList,
	} {
		got, err := load(t, text)
		if diff := cmp.Diff(want, got.Etcd.Membership); err != nil || diff != "" {
			t.Errorf("%s: %v\n%s", name, err, diff)
		}
	}
	got, err := load(t, memberList(`"a1"`, `"1234567890123456"`, `"b2"`))
	if err != nil || !got.Etcd.Has(0x1234567890123456) {
		t.Errorf("a hex ID of digits alone: %+v, %v", got.Etcd.Members, err)
	}
}

func TestObjectsInEveryForm(t *testing.T) {
	want := observed.Objects{
		RecordsKept: true,
		Records: []k8s.Record{{
			Object:   k8s.Object{Kind: "EtcdMember", Name: "cp1"},
			MemberID: 0x1234567890123456, PeerAddress: "192.0.2.1", Joined: "True", Leave: true,
		}},
		Nodes: []k8s.Node{{Object: k8s.Object{Kind: "Node", Name: "cp1"}, InternalIPs: netname.Names{"192.0.2.1"}}},
	}
	list := listYAML(recordYAML, nodeYAML)
	powerShell, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().
		String(strings.ReplaceAll(list, "\n", "\r\n"))
	if err != nil {
		t.Fatal(err)
	}
	for name, files := range map[string][]string{
		"a list":           {list},
		"a file each":      {nodeYAML, recordJSON},
		"documents":        {"---\n" + recordYAML + "---\n" + nodeYAML + "---\n"},
		"lists appended":   {listYAML(recordYAML) + listYAML(nodeYAML)},
		"a JSON list":      {`{"kind":"List","items":[` + recordJSON + "," + nodeJSON + "]}"},
		"JSON appended":    {recordJSON + "\n" + nodeJSON},
		"an array from jq": {"[" + recordJSON + "," + nodeJSON + "]"},
		"the API's own list": {
			recordJSON, `{"kind":"NodeList","items":[` + strings.Replace(nodeJSON, `"kind":"Node",`, "", 1) + "]}",
		},
		"with other kinds":     {listYAML(recordYAML, "kind: Pod\nmetadata: {name: x}", nodeYAML)},
		"with an empty list":   {list, "kind: List\nitems: []\n"},
		"given twice":          {list, list},
		"from PowerShell":      {powerShell},
		"with its quotes lost": {strings.ReplaceAll(list, `"`, "")},
		"with capitals changed": {
			strings.NewReplacer("kind: Node", "kind: node", "true", `"TRUE"`, `"True"`, "true").Replace(list),
		},
	} {
		got, err := load(t, files...)
		if diff := cmp.Diff(want, got.Objects); err != nil || diff != "" {
			t.Errorf("%s: %v\n%s", name, err, diff)
		}
	}
}

func TestLabelsDecideWhichNodesAreWorkers(t *testing.T) {
	got, err := load(t, nodeYAML,
		"kind: Node\nmetadata: {name: cp2, labels: {node-role.kubernetes.io/control-plane: \"true\"}}")
	if err != nil || !got.Nodes[0].Worker || got.Nodes[1].Worker {
		t.Errorf("got %+v, %v", got.Nodes, err)
	}
}

func TestRefusals(t *testing.T) {
	bomb := "a0: &a0 [x, x, x, x, x, x, x, x, x, x]\n"
	for i := 1; i < 10; i++ {
		bomb += fmt.Sprintf("a%d: &a%d [%s]\n", i, i, strings.Repeat(fmt.Sprintf("*a%d, ", i-1), 10))
	}
	for want, files := range map[string][]string{
		"file1: it is empty":        {"# nothing\n"},
		"file2: it is neither":      {nodeYAML, "NAME STATUS\ncp1 Ready\n"},
		"not valid JSON or YAML":    {decimalList[:60]},
		"it holds a Cluster":        {"kind: Cluster\n"},
		"holds no EtcdMember":       {listYAML("kind: Pod")},
		"item 2 of its list is not": {listYAML(nodeYAML, "kind: Node.")},
		"has no member IDs":         {`{"members":{"cp1":"https://192.0.2.1:2380"}}`},
		"2677674080080551000, have been rounded": {
			memberList("12102231493559380000", "2677674080080551000", "5828040691133807000"),
		},
		"2.677674080080551e+18, have been rounded": {memberList("1", "2.677674080080551e+18", "2")},
		"not a decimal number of 64 bits":          {memberList("1", "18446744073709551616", "2")},
		"the ID 7 twice":                           {memberList("1", "7", "7")},
		"entry 1 of its member list lacks":         {`{"members":[{"name":"cp1"}]}`},
		"differs from the one in":                  {memberList("1", "7", "8"), memberList("1", "7", "9")},
		"Node cp1 is given twice, and differs":     {nodeYAML, strings.Replace(nodeYAML, "192.0.2.1", "192.0.2.9", 1)},
		"EtcdMember cp1: ID":                       {strings.Replace(recordYAML, "1234567890123456", "12x4", 1)},
		`line 5: the key "name" is given twice`: {
			strings.Replace(nodeYAML, "  name: cp1\n", "  name: cp1\n  name: cp2\n", 1),
		},
		"without metadata.name":           {"kind: Node\n"},
		"with aliases expanded":           {bomb},
		"100 levels":                      {"a: &a [*a]\n"},
		"keys and list entries":           {"[" + strings.Repeat("1,", maxEntries) + "1]"},
		"larger than the limit of 32 MiB": {strings.Repeat(" ", maxBytes+1)},
	} {
		if _, err := load(t, files...); err == nil || !strings.Contains(err.Error(), want) ||
			strings.Contains(err.Error(), "\n") {
			t.Errorf("got %v, want one line with %q", err, want)
		}
	}
}

func FuzzLoad(f *testing.F) {
	for _, seed := range []string{
		decimalList, memberList(`"a"`, `"b"`, `"c"`) + recordJSON + nodeJSON, listYAML(recordYAML, nodeYAML),
		"a: &a [*a]", "{}", "? [a]\n: b", "kind: Klist",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		snapshot, err := Load([]string{"-"}, strings.NewReader(text))
		if err != nil {
			return
		}
		joined := map[raft.ID]int{}
		for _, row := range identify.Join(nil, snapshot) {
			joined[row.MemberID()]++
		}
		for _, member := range snapshot.Etcd.Members {
			if member.ID == 0 || joined[member.ID] != 1 {
				t.Errorf("member %s has %d rows", member, joined[member.ID])
			}
		}
	})
}
