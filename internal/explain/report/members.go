package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/unseat/unseat/internal/explain"
	"github.com/unseat/unseat/internal/model/k8s"
	"github.com/unseat/unseat/internal/model/observed"
	"github.com/unseat/unseat/internal/model/op"
	"github.com/unseat/unseat/internal/model/raft"
	"github.com/unseat/unseat/internal/model/reason"
)

// Members is the three sources side by side.
type Members struct {
	Cluster   string  `json:"cluster"`
	ClusterID raft.ID `json:"clusterID"`
	// Quorum means that the member list is from a quorum read.
	Quorum bool `json:"quorum"`
	// Tolerance is nil where health was not measured, as in saved output.
	Tolerance *op.Tolerance `json:"tolerance,omitempty"`
	Rows      []explain.Row `json:"rows"`
	// Warnings says what is stale, missing or amiss in the cluster as a whole.
	Warnings []string    `json:"warnings,omitempty"`
	Match    *Match      `json:"match,omitempty"`
	Refusal  *op.Refusal `json:"refusal,omitempty"`

	membership raft.Membership
}

// Match is the row that a host's name leads to.
type Match struct {
	MemberID    raft.ID          `json:"memberID"`
	Node        string           `json:"node"`
	EtcdMembers []string         `json:"etcdMembers"`
	Verdict     observed.Verdict `json:"verdict"`
	Evidence    []string         `json:"evidence"`

	asked string
	row   observed.Row
}

// MembersOf words the overview of some findings, and the reason why it has no match, if there is one.
func MembersOf(findings observed.Findings, overview observed.Overview, why *reason.Reason) Members {
	etcd := findings.Snapshot.Etcd
	writer := explain.Writer{Cluster: findings.Facts.Cluster, Selector: findings.Facts.Selector}
	m := Members{
		Cluster: findings.Facts.Cluster, ClusterID: etcd.ClusterID, Quorum: etcd.Quorum, membership: etcd.Membership,
		Tolerance: overview.Tolerance, Rows: []explain.Row{}, Warnings: doubts(findings), Refusal: writer.Refusal(why),
	}
	for _, row := range overview.Rows {
		m.Rows = append(m.Rows, explain.RowOf(row))
	}
	slices.SortStableFunc(m.Rows, func(a, b explain.Row) int {
		return strings.Compare(strings.ToLower(a.Name()), strings.ToLower(b.Name()))
	})
	found := overview.Match
	if found == nil {
		return m
	}
	row := found.Row
	m.Match = &Match{
		MemberID: found.MemberID, EtcdMembers: []string{}, Verdict: row.Verdict, Evidence: writer.Remark(found.Evidence),
		asked: findings.Request.Host, row: row,
	}
	if row.Node != nil {
		m.Match.Node = row.Node.Name
	}
	for _, record := range row.Records {
		m.Match.EtcdMembers = append(m.Match.EtcdMembers, record.Name)
	}
	return m
}

func doubts(findings observed.Findings) []string {
	var lines []string
	snapshot, etcd := findings.Snapshot, findings.Snapshot.Etcd
	hosts := snapshot.Hosts(findings.Facts)
	switch {
	case len(etcd.Members) == 0:
		lines = append(lines, etcd.Store()+"'s member list is missing, so nothing here shows who is a member")
	case len(hosts) > 0 && !etcd.Quorum:
		lines = append(lines, etcd.Store()+" served no quorum read: this is one member's own list, and may be stale")
	}
	if len(hosts) == 0 && len(snapshot.Records) == 0 {
		lines = append(lines, "the saved output holds no EtcdMembers")
	}
	if len(hosts) == 0 && len(snapshot.Nodes) == 0 {
		lines = append(lines, "the saved output holds no Nodes")
	}
	if snapshot.APIProblem != "" {
		objects := "EtcdMembers and Nodes"
		if etcd.SelfBalancing {
			objects = "Nodes"
		}
		lines = append(lines, objects+" are missing, since the Kubernetes API cannot be read: "+snapshot.APIProblem)
	}
	for _, alarm := range etcd.Alarms {
		lines = append(lines, fmt.Sprintf("member %s has raised the alarm %s", alarm.MemberID, alarm.Kind))
	}
	for _, host := range hosts {
		if !host.Reached() {
			lines = append(lines, host.Problem)
		} else if why := etcd.Foreign[host.Key]; why != "" {
			lines = append(lines, fmt.Sprintf("host %s is of another cluster: %s", host, why))
		} else if cause := explain.Misnamed(host); cause != "" {
			lines = append(lines, cause+". "+host.NodeNameCure)
		}
	}
	if hold := snapshot.Claim.Hold; hold != nil {
		lines = append(lines, hold.String())
	}
	return lines
}

// Text is the table, what needs explaining in it, and the match. [Refusal] words the refusal.
func (m Members) Text(style Style) string {
	p := page{style: style}
	title := span{strong, "Cluster " + m.Cluster}
	if m.Tolerance == nil {
		title.text = "Saved output"
	}
	if m.ClusterID != 0 {
		title.text += " (" + m.membership.Store() + " " + m.ClusterID.String() + ")"
	}
	if m.Tolerance == nil {
		p.spans(title, span{plain, ": it does not show health"})
	} else if unknown := m.unknownVoters(); len(m.membership.Members) == 0 || unknown > 0 && m.Tolerance.Spare < 0 {
		p.spans(title, span{plain, ": "}, span{wary, m.uncertainHealth(unknown)})
	} else {
		p.spans(title, span{plain, ": "}, span{toleranceTone(*m.Tolerance), explain.Tolerance(*m.Tolerance)})
	}
	p.gap()
	table := [][]span{cells(faint, "MEMBER ID", "NAME", "PEER ADDRESS", "ROLE", "ETCDMEMBER", "NODE", "HOST", "VERDICT")}
	var remarks []string
	for _, row := range m.Rows {
		table = append(table, memberCells(row.Row))
		for _, remark := range remarksOn(row) {
			remarks = append(remarks, row.Name()+": "+remark)
		}
	}
	if m.membership.SelfBalancing { // nothing keeps records of dqlite's members
		column := slices.Index(table[0], span{faint, "ETCDMEMBER"})
		for i := range table {
			table[i] = slices.Delete(table[i], column, column+1)
		}
	}
	p.table("", table)
	p.section(strong, "Notes", remarks...)
	p.section(wary, "Warnings", m.Warnings...)
	if m.Match != nil {
		p.match(*m.Match, m.membership.Store())
	}
	return p.String()
}

func (m Members) unknownVoters() (unknown int) {
	for _, row := range m.Rows {
		if row.Member != nil && !row.Member.Learner && row.Condition.Health == raft.Unknown {
			unknown++
		}
	}
	return unknown
}

// uncertainHealth keeps voters that were not seen from reading as unhealthy.
func (m Members) uncertainHealth(unknown int) string {
	if len(m.membership.Members) == 0 {
		return "its voters and their health are unknown"
	}
	t := m.Tolerance
	return fmt.Sprintf("%d of %d voters known to be healthy, %d unknown, quorum %d",
		t.Healthy, t.Voters, unknown, t.Quorum)
}

func memberCells(row observed.Row) []span {
	var name, peers, role, node, host string
	if member := row.Member; member != nil {
		name, peers, role = member.Name, member.PeerAddresses().String(), "voter"
		if member.Learner {
			role = "learner"
		} else if row.Leader {
			role = "leader"
		}
	}
	var records []string
	for _, record := range row.Records {
		records = append(records, cmp.Or(record.MemberName, record.Name))
	}
	if row.Node != nil {
		node = strings.Join(append([]string{row.Node.Name}, nodeStates(*row.Node)...), ", ")
	}
	if row.Host != nil {
		host = row.Host.Listing.Address
	}
	verdict := span{wary, string(row.Verdict)}
	switch row.Verdict {
	case observed.VerdictHealthy:
		verdict.tone = good
	case observed.VerdictDown, observed.VerdictConflicting:
		verdict.tone = bad
	}
	return append(cells(plain, row.MemberID().String(), name, peers, role, strings.Join(records, ", "), node, host),
		verdict)
}

// nodeStates lists how a node differs from one in service.
func nodeStates(node k8s.Node) []string {
	var states []string
	if node.Ready != "True" && node.Ready != "" {
		states = append(states, "NotReady")
	}
	if node.Cordoned {
		states = append(states, "cordoned")
	}
	if node.Deleting {
		states = append(states, "deleting")
	}
	return states
}

func remarksOn(row explain.Row) []string {
	remarks := slices.Concat(row.Conflicts, row.Notes)
	if condition := row.Condition; condition.Health != raft.Healthy && condition.Reason != "" {
		remarks = append(remarks, condition.Reason)
	}
	if row.Member == nil && len(row.Companions) > 0 {
		remarks = append(remarks, "no member has "+strings.Join(texts(row.Objects()), ", "))
	}
	return remarks
}

func (p *page) match(match Match, store string) {
	row := match.row
	p.gap()
	switch {
	case row.Member != nil:
		p.line(strong, "%s is %s", match.asked, row)
	case match.MemberID != 0:
		p.line(strong, "%s was member %s, which has left", match.asked, match.MemberID)
	default:
		p.line(strong, "%s is tied to no member", match.asked)
	}
	var table [][]span
	add := func(label string, key observed.Key, format string, args ...any) {
		line := []span{{faint, label}, {plain, fmt.Sprintf(format, args...)}}
		if key != "" {
			line[1].text += "; matched by " + string(key)
		}
		table = append(table, line)
	}
	if member := row.Member; member != nil {
		add(store, "", "peer URLs %s; client URLs %s", strings.Join(member.PeerURLs, ", "),
			cmp.Or(strings.Join(member.ClientURLs, ", "), "none"))
	}
	if row.Host != nil {
		add("Host", row.HostKey, "%s", row.Host)
	}
	for _, record := range row.Records {
		if record.Annotations != "" {
			add("Annotations", row.RecordKey, "of %s: node-name %s, node-address %s", record.Object, record.MemberName,
				cmp.Or(record.PeerAddress, "unset"))
			continue
		}
		add("EtcdMember", row.RecordKey, "%s: memberID %s, peerAddress %s, Joined %s, leave %t", record.Name,
			cmp.Or(record.MemberID.String(), "unset"), cmp.Or(record.PeerAddress, "unset"), cmp.Or(record.Joined, "unset"),
			record.Leave)
	}
	if node := row.Node; node != nil {
		add("Node", row.NodeKey, "%s: internal IP %s, Ready %s", node.Name, cmp.Or(node.InternalIPs.String(), "unset"),
			cmp.Or(node.Ready, "unset"))
	}
	if len(row.Companions) > 0 {
		add("Other", "", "%s", strings.Join(texts(row.Companions), ", "))
	}
	p.table("  ", table)
	p.section(strong, "Evidence", match.Evidence...)
}
