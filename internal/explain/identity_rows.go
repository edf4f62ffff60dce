package explain

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/unseat/unseat/internal/model/netname"
	"github.com/unseat/unseat/internal/model/observed"
	"github.com/unseat/unseat/internal/model/raft"
	"github.com/unseat/unseat/internal/model/reason"
)

// Row is a row as it is shown, with its conflicts and notes in words.
type Row struct {
	observed.Row
	Conflicts []string `json:"conflicts,omitempty"`
	Notes     []string `json:"notes,omitempty"`
}

// RowOf words a row's conflicts and notes.
func RowOf(row observed.Row) Row {
	worded := Row{Row: row}
	for _, conflict := range row.Conflicts {
		worded.Conflicts = append(worded.Conflicts, rowConflict(conflict, row.Member.PeerAddresses()))
	}
	for _, note := range row.Notes {
		worded.Notes = append(worded.Notes, rowNote(note))
	}
	return worded
}

func rowConflict(c observed.Conflict, peers netname.Names) string {
	switch c.Kind {
	case observed.RecordHasOtherAddress:
		return fmt.Sprintf("%s has the address %s, and etcd has %s", c.With, c.Value, peers)
	case observed.NameIsShared:
		return fmt.Sprintf("it shares the name %s with %s", c.Value, c.With)
	case observed.HostLacksPeerAddress:
		return fmt.Sprintf("its host %s no longer has the peer address %s", c.With, peers)
	case observed.HostHasCopy:
		return fmt.Sprintf("host %s holds a copy of its data", c.With)
	case observed.NodeHasPeerAddress:
		return fmt.Sprintf("%s has its peer address %s", c.With, peers)
	}
	return string(c.Kind)
}

func rowNote(n observed.Note) string {
	switch n.Kind {
	case observed.NodeNamedOtherwise:
		text := fmt.Sprintf("its node is named %s and its host %s", n.NodeName, n.Hostname)
		if n.Cause != "" {
			text += ", because " + n.Cause
		}
		return text
	case observed.RosterLacksMember:
		return n.Roster.String() + " does not list it, so the API servers do not use it yet"
	case observed.RosterHasOtherAddress:
		return fmt.Sprintf("%s has it at %s", n.Roster, n.Address)
	case observed.RosterHasFormerMember:
		return fmt.Sprintf("%s lists member %s at its address", n.Roster, n.MemberID)
	}
	return string(n.Kind)
}

// observations says all that was seen: the hosts, the rows, and what could not be reached.
func observations(o reason.Observations) []string {
	return slices.Concat(hostsSeen(o.Store, o.Hosts...), rowsSeen(o), o.Unreached)
}

// identityFiles names where each store keeps a member's identity on disk.
var identityFiles = map[string]string{"etcd": "write-ahead log", "dqlite": "info.yaml"}

// hostsSeen says what was collected from each host.
func hostsSeen(store string, hosts ...reason.HostSeen) (lines []string) {
	for _, host := range hosts {
		member := fmt.Sprintf("member %s of cluster %s", host.Identity.MemberID, host.Identity.ClusterID)
		var text string
		switch {
		case host.Storage != "":
			text = "its data store is " + host.Storage
		case host.Running:
			text = fmt.Sprintf("its %s reports %s", store, member)
		case host.Identity.MemberID != 0:
			text = fmt.Sprintf("its %s records %s", identityFiles[store], member)
		case host.Worker:
			text = fmt.Sprintf("it is installed as a worker, and has no %s data", store)
		case host.Service == nil:
			text = fmt.Sprintf("no service is installed, and there is no %s data", store)
		default:
			text = fmt.Sprintf("service %s is installed, and there is no %s data in %s", host.Service.Name, store, host.DataDir)
		}
		lines = append(lines, cmp.Or(host.Problem, fmt.Sprintf("host %s: %s", host, text)))
	}
	return lines
}

// rowsSeen says what each source holds on each row.
func rowsSeen(o reason.Observations) (lines []string) {
	for _, row := range o.Rows {
		if row.Member != nil {
			line := fmt.Sprintf("%s lists %s: %s", o.Store, row, row.Condition.Health)
			if row.Condition.Reason != "" {
				line += " (" + row.Condition.Reason + ")"
			}
			lines = append(lines, line)
		}
		for _, record := range row.Records {
			member := cmp.Or(record.MemberName, "ID "+cmp.Or(record.MemberID.String(), "none"))
			lines = append(lines, fmt.Sprintf("%s has member %s and address %s; %s",
				record.Object, member, cmp.Or(record.PeerAddress, "none"), matchedBy(row, row.RecordKey)))
		}
		if node := row.Node; node != nil {
			lines = append(lines, fmt.Sprintf("%s has address %s; %s",
				node.Object, cmp.Or(node.InternalIPs.String(), "none"), matchedBy(row, row.NodeKey)))
		}
		worded := RowOf(row)
		if len(worded.Conflicts) > 0 {
			lines = append(lines, row.String()+": "+strings.Join(worded.Conflicts, "; "))
		}
		lines = append(lines, worded.Notes...)
	}
	return lines
}

func matchedBy(row observed.Row, key observed.Key) string {
	if row.Member == nil {
		return "it belongs to no member"
	}
	return "matched by " + string(key)
}

func eitherRow(rows []observed.Row) string {
	names := make([]string, len(rows))
	for i, row := range rows {
		names[i] = row.String()
	}
	return strings.Join(names, " or ")
}

func eitherMember(members []raft.Member) string {
	rows := make([]observed.Row, len(members))
	for i := range members {
		rows[i].Member = &members[i]
	}
	return eitherRow(rows)
}
