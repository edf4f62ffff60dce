package explain_test

import (
	"slices"
	"testing"

	"github.com/unseat/unseat/internal/explain"
	"github.com/unseat/unseat/internal/model/claims"
	"github.com/unseat/unseat/internal/model/k8s"
	"github.com/unseat/unseat/internal/model/op"
	"github.com/unseat/unseat/internal/model/reason"
)

func TestAReportIsWordedWithAllThatWentWrongAfterTheLeave(t *testing.T) {
	subject, again := claims.Subject{Name: "cp3"}, op.Request{Host: "cp3"}
	node := k8s.Object{Kind: "Node", Name: "cp3", Finalizers: []string{"example.com/hold"}}
	report := explain.Writer{Cluster: "prod", Selector: []string{"-c", "prod.yaml"}}.Report(op.Report{
		Problem: reason.Of(reason.Unfinished{
			Subject: subject, Again: again,
			Cause:  reason.Of(reason.LoginDenied{Error: "host cp3 refused the key"}),
			Others: []*reason.Reason{reason.Of(reason.ObjectHeld{Object: node})},
		}),
		Remarks: []op.Remark{reason.ObjectCameLate{Object: k8s.Object{Kind: "Lease", Name: "cp3"}, Again: again}},
	})
	left := report.Left
	got := slices.Concat([]string{left.Error()}, left.Evidence, []string{left.Next}, report.Notes)
	want := []string{
		"WorkLeft: cp3 is removed, but host cp3 refused the key",
		"Node cp3 is still there, held by finalizer example.com/hold",
		"Fix the access, then run the same command again. To finish:\nunseat remove cp3 -c prod.yaml",
		"Lease cp3 came after the plan, so it was left; to delete it: unseat remove cp3 -c prod.yaml",
	}
	if !slices.Equal(got, want) || report.Problem != nil || report.Remarks != nil {
		t.Errorf("the report says %q, want %q", got, want)
	}
}
