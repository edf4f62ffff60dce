package identify

import (
	"cmp"
	"slices"

	"github.com/unseat/unseat/internal/cluster"
)

// Match is the row that a name leads to.
type Match struct {
	// Row has no member if the name is a worker's, or a member's that is gone.
	Row cluster.Row
	// MemberID is that of the row's member, or of the member that is gone.
	MemberID cluster.ID
	Evidence []string
}

// Lookup finds the row of the request's host, and refuses if the sources disagree on that row. It needs
// neither quorum nor the API. Without hosts, as from saved output, it goes by the rows' own names and addresses.
func Lookup(findings cluster.Findings) (Match, *cluster.Refusal) {
	q := inquire(findings)
	match, refusal := q.locate()
	if refusal == nil {
		refusal = q.disputed(match.Row)
	}
	if refusal != nil {
		return Match{}, refusal
	}
	return match, nil
}

// Locate is [Lookup] for an undo. That goes by the host's own fence, so a disagreement must not block it.
func Locate(findings cluster.Findings) (Match, *cluster.Refusal) { return inquire(findings).locate() }

func (q inquiry) locate() (Match, *cluster.Refusal) {
	if q.offline {
		return q.lookUpOffline()
	}
	if refusal := q.anyEtcd(); refusal != nil {
		return Match{}, refusal
	}
	if len(q.etcd.Members) == 0 {
		return Match{}, q.legible()
	}
	q.looking = true
	t, refusal := q.resolve()
	if refusal != nil {
		return Match{}, refusal
	}
	if t.goal != cluster.RemoveMember {
		t.row = q.belongings(t)
		t.row.Verdict = cluster.VerdictLeftover
	}
	return Match{Row: t.row, MemberID: t.id, Evidence: t.evidence}, nil
}

func (q inquiry) lookUpOffline() (Match, *cluster.Refusal) {
	name := q.Request.Host
	rows := q.rowsNamed(name)
	if id, err := cluster.ParseID(name); err == nil && len(rows) == 0 {
		rows = filter(q.rows, func(row cluster.Row) bool { return row.MemberID() == id })
	}
	if id := q.Request.MemberID; id != 0 {
		if name == "" {
			rows = q.rows
		}
		if rows = filter(rows, func(row cluster.Row) bool { return cmp.Or(row.MemberID(), recordedID(row)) == id }); len(rows) == 0 {
			return Match{}, q.neverSeen()
		}
	}
	if len(rows) == 0 {
		return Match{}, q.unknownHost()
	}
	// Members come first. Leftovers under a member's own name are no rivals.
	row := rows[0]
	for _, other := range rows[1:] {
		if other.Member != nil || !other.Names().Meets(row.Names()) {
			return Match{}, q.manyRows(rows)
		}
	}
	return Match{Row: row, MemberID: row.MemberID(), Evidence: q.describeRows(row)}, nil
}

// disputed refuses a row on which the sources disagree.
func (q inquiry) disputed(row cluster.Row) *cluster.Refusal {
	others := filter(q.rows, func(other cluster.Row) bool { return rivals(row, other) })
	if len(row.Conflicts) == 0 && (row.Member != nil || len(others) == 0) {
		return nil
	}
	refusal := cluster.Refuse(cluster.Ambiguous, "%s may be %s, but the sources disagree", q.Request.Subject(), row).
		Because(q.describeRows(append([]cluster.Row{row}, others...)...)...)
	if q.offline {
		return refusal.Then("Saved output cannot show which source is right. Ask the hosts themselves:\n%s",
			cluster.Command("doctor", "", "-c", "INVENTORY"))
	}
	return refusal.Then("To see each disagreement with its repair:\n%s",
		cluster.Command("doctor", "", q.Facts.Selector...))
}

// rivals reports whether another row, with a member or an object of its own, goes by one of the row's names.
func rivals(row, other cluster.Row) bool {
	own := row.Objects()
	foreign := func(object cluster.Object) bool {
		return !slices.ContainsFunc(own, func(each cluster.Object) bool { return each.String() == object.String() })
	}
	anotherMember := other.Member != nil && other.MemberID() != row.MemberID()
	return (anotherMember || slices.ContainsFunc(other.Objects(), foreign)) && other.Names().Meets(row.Names())
}
