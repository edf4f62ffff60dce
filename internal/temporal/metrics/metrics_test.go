package metrics_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/unseat/unseat/internal/model/claims"
	"github.com/unseat/unseat/internal/model/codes"
	"github.com/unseat/unseat/internal/model/k8s"
	"github.com/unseat/unseat/internal/model/nodedrain"
	"github.com/unseat/unseat/internal/model/op"
	"github.com/unseat/unseat/internal/temporal/measure"
	"github.com/unseat/unseat/internal/temporal/metrics"
)

func scrape(m *metrics.Metrics) string {
	page := httptest.NewRecorder()
	m.Exporter().ServeHTTP(page, httptest.NewRequest(http.MethodGet, "/metrics", nil))
	return page.Body.String()
}

var (
	epoch = time.Unix(1000, 0)
	steps = []op.StepStatus{{Progress: op.Progress{Step: op.Drain}, Began: epoch, Ended: epoch.Add(90 * time.Second)}}
	plan  = op.Plan{
		Subject:  claims.Subject{Name: "10.0.0.3"},
		NodeWork: op.NodeWork{Node: &k8s.Node{Object: k8s.Object{Name: "cp3"}}},
	}
)

func refused(code codes.Code) op.Result {
	return op.Result{Refusal: &op.Refusal{Code: code, Message: "no"}}
}

func TestARunIsCountedUnderItsNode(t *testing.T) {
	for want, c := range map[string]struct {
		request op.Request
		result  op.Result
	}{
		`unseat_runs_total{cluster="prod",node="cp3",outcome="Removed"} 1`: {
			op.Request{Cluster: "prod", Host: "10.0.0.3"}, op.Result{Outcome: op.Removed, Plan: &plan},
		},
		`unseat_step_duration_seconds_sum{cluster="prod",node="cp3",step="Drain"} 90`: {
			op.Request{Cluster: "prod", Host: "10.0.0.3"}, op.Result{Outcome: op.Removed, Plan: &plan},
		},
		`unseat_refusals_total{cluster="prod",code="NoQuorum",node="member c3"} 1`: {
			op.Request{Cluster: "prod", MemberID: 0xc3}, refused(codes.NoQuorum),
		},
		`unseat_refusals_total{cluster="prod",code="UnknownHost",node="unknown"} 1`: {
			op.Request{Cluster: "prod", Host: "typo"}, refused(codes.UnknownHost),
		},
		`unseat_refusals_total{cluster="unknown",code="UnknownCluster",node="unknown"} 1`: {
			op.Request{Cluster: "typo", Host: "cp3"}, refused(codes.UnknownCluster),
		},
		`unseat_runs_total{cluster="unknown",node="unknown",outcome="Refused"} 1`: {
			op.Request{}, refused(codes.BadRequest),
		},
		`unseat_runs_total{cluster="prod",node="cp3",outcome="Planned"} 1`: {
			op.Request{Cluster: "prod", Host: "cp3", DryRun: true}, refused(codes.NoQuorum),
		},
	} {
		m := metrics.New()
		measure.Run(m.Handler(), c.request, c.result, steps)
		if page := scrape(m); !strings.Contains(page, want+"\n") || strings.Contains(page, `=""`) {
			t.Errorf("want %s and no blank label in:\n%s", want, page[strings.Index(page, "unseat_"):])
		}
	}
}

func TestCallersCannotMakeEndlessSeries(t *testing.T) {
	m := metrics.New()
	for i := range 2000 {
		measure.Run(m.Handler(), op.Request{Cluster: "prod", Host: fmt.Sprint("host", i)}, refused(codes.NoQuorum), steps)
	}
	page := scrape(m)
	n := strings.Count(page, "unseat_runs_total{")
	if n != 501 || !strings.Contains(page, `unseat_runs_total{cluster="other",node="other",outcome="Refused"} 1500`) {
		t.Errorf("there are %d series of runs, or some runs were not counted", n)
	}
}

func TestADrainShowsOnlyWhatBlocksItNow(t *testing.T) {
	m := metrics.New()
	drain := measure.NewDrain(m.Handler(), op.Job{Request: op.Request{Cluster: "prod"}, Plan: plan})
	check := func(want string) {
		t.Helper()
		var got string
		for line := range strings.Lines(scrape(m)) {
			if labels, found := strings.CutPrefix(line, measure.DrainBlocked); found {
				got += strings.TrimSpace(labels)
			}
		}
		if got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
	block := func(blocker nodedrain.Blocker) {
		drain.Update(nodedrain.Progress{Blockers: nodedrain.List[nodedrain.Blocker]{Items: []nodedrain.Blocker{blocker}}})
	}
	block(nodedrain.Blocker{Kind: nodedrain.BudgetExhausted, Budgets: []nodedrain.Budget{{Name: "shop/web"}}})
	check(`{blocker="budget shop/web",cluster="prod",node="cp3"} 1`)
	block(nodedrain.Blocker{Kind: nodedrain.PodStopping})
	check("")
	block(nodedrain.Blocker{Kind: nodedrain.Finalizer})
	check(`{blocker="Finalizer",cluster="prod",node="cp3"} 1`)
	drain.Close()
	check("")
}
