package identify

import (
	"cmp"
	"slices"

	"github.com/unseat/unseat/internal/model/k8s"
	"github.com/unseat/unseat/internal/model/observed"
	"github.com/unseat/unseat/internal/model/op"
	"github.com/unseat/unseat/internal/model/raft"
	"github.com/unseat/unseat/internal/model/reason"
	"github.com/unseat/unseat/internal/plumbing/lists"
)

// Lookup finds the row of the request's host, and refuses if the sources disagree on that row. It needs
// neither quorum nor the API. Without hosts, as from saved output, it goes by the rows' own names and addresses.
func Lookup(findings observed.Findings) (observed.Match, *reason.Reason) {
	q := inquire(findings)
	match, refusal := q.locate()
	if refusal == nil {
		refusal = q.disputed(match.Row)
	}
	if refusal != nil {
		return observed.Match{}, refusal
	}
	return match, nil
}

// Locate is [Lookup] for an undo. That goes by the host's own fence, so a disagreement must not block it.
func Locate(findings observed.Findings) (observed.Match, *reason.Reason) {
	return inquire(findings).locate()
}

func (q inquiry) locate() (observed.Match, *reason.Reason) {
	if q.offline {
		return q.lookUpOffline()
	}
	if refusal := q.oneCluster(); refusal != nil {
		return observed.Match{}, refusal
	}
	if len(q.etcd.Members) == 0 {
		return observed.Match{}, q.usable()
	}
	q.looking = true
	t, refusal := q.resolve()
	if refusal != nil {
		return observed.Match{}, refusal
	}
	if t.goal != op.RemoveMember {
		t.row = q.objectsOf(t)
		t.row.Verdict = observed.VerdictLeftover
	}
	return observed.Match{Row: t.row, MemberID: t.id, Evidence: t.evidence}, nil
}

func (q inquiry) lookUpOffline() (observed.Match, *reason.Reason) {
	name := q.Request.Host
	rows := q.rowsNamed(name)
	if id, err := raft.ParseID(name); err == nil && len(rows) == 0 {
		rows = lists.Filter(q.rows, func(row observed.Row) bool { return row.MemberID() == id })
	}
	if id := q.Request.MemberID; id != 0 {
		if name == "" {
			rows = q.rows
		}
		rows = lists.Filter(rows, func(row observed.Row) bool { return cmp.Or(row.MemberID(), recordedID(row)) == id })
		if len(rows) == 0 {
			return observed.Match{}, q.neverSeen()
		}
	}
	if len(rows) == 0 {
		return observed.Match{}, q.unknownHost()
	}
	// Members come first. Leftovers under a member's own name are no rivals.
	row := rows[0]
	for _, other := range rows[1:] {
		if other.Member != nil || !other.Names().Meets(row.Names()) {
			return observed.Match{}, q.manyRows(rows)
		}
	}
	evidence := reason.Identification{Observations: q.aboutRows(row)}
	return observed.Match{Row: row, MemberID: row.MemberID(), Evidence: evidence}, nil
}

// disputed refuses a row on which the sources disagree.
func (q inquiry) disputed(row observed.Row) *reason.Reason {
	others := lists.Filter(q.rows, func(other observed.Row) bool { return rivals(row, other) })
	if len(row.Conflicts) == 0 && (row.Member != nil || len(others) == 0) {
		return nil
	}
	return reason.Of(reason.SourcesDisagree{
		Subject:      q.Request.Subject(),
		Offline:      q.offline,
		Observations: q.aboutRows(append([]observed.Row{row}, others...)...),
	})
}

// rivals reports whether another row, with a member or an object of its own, goes by one of the row's names.
func rivals(row, other observed.Row) bool {
	own := row.Objects()
	foreign := func(object k8s.Object) bool {
		return !slices.ContainsFunc(own, func(each k8s.Object) bool { return each.String() == object.String() })
	}
	distinct := other.Member != nil && other.MemberID() != row.MemberID() || slices.ContainsFunc(other.Objects(), foreign)
	return distinct && other.Names().Meets(row.Names())
}
