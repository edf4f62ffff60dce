// Package overview decides what `unseat members` shows.
package overview

import (
	"github.com/unseat/unseat/internal/decide/identify"
	"github.com/unseat/unseat/internal/decide/quorum"
	"github.com/unseat/unseat/internal/model/observed"
	"github.com/unseat/unseat/internal/model/reason"
)

// Of joins findings into rows, and looks up the request's host if it names one. The rows come also with
// the reason why that host was not found. Findings without hosts are taken to be from saved output.
func Of(findings observed.Findings) (observed.Overview, *reason.Reason) {
	var overview observed.Overview
	etcd, hosts := findings.Snapshot.Etcd, findings.Snapshot.Hosts(findings.Facts)
	if len(hosts) > 0 {
		overview.Tolerance = new(quorum.Tolerance(etcd, 0))
	}
	// With no member list, nothing is known to be left over.
	judged := func(row observed.Row) observed.Row {
		if len(etcd.Members) == 0 {
			row.Verdict = observed.VerdictUnknown
		}
		return row
	}
	for _, row := range identify.Join(hosts, findings.Snapshot) {
		overview.Rows = append(overview.Rows, judged(row))
	}
	if findings.Request.Host == "" {
		return overview, nil
	}
	match, why := identify.Lookup(findings)
	if why == nil {
		match.Row, overview.Match = judged(match.Row), &match
	}
	return overview, why
}
