package metrics_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/unseat/unseat/internal/cluster"
	"github.com/unseat/unseat/internal/measure"
	"github.com/unseat/unseat/internal/metrics"
)

func scrape(m *metrics.Metrics) string {
	page := httptest.NewRecorder()
	m.Exporter().ServeHTTP(page, httptest.NewRequest(http.MethodGet, "/metrics", nil))
	return page.Body.String()
}

var (
	epoch = time.Unix(1000, 0)
	steps = []cluster.StepStatus{{Progress: cluster.Progress{Step: cluster.Drain}, Began: epoch, Ended: epoch.Add(90 * time.Second)}}
	plan  = cluster.Plan{Subject: cluster.Subject{Name: "10.0.0.3"}, Node: &cluster.Node{Object: cluster.Object{Name: "cp3"}}}
)

func refused(code cluster.Code) cluster.Result {
	return cluster.Result{Refusal: cluster.Refuse(code, "no")}
}

func TestARunIsCountedUnderItsNode(t *testing.T) {
	for want, c := range map[string]struct {
		request cluster.Request
		result  cluster.Result
	}{
		`unseat_runs_total{cluster="prod",node="cp3",outcome="Removed"} 1`:                {cluster.Request{Cluster: "prod", Host: "10.0.0.3"}, cluster.Result{Outcome: cluster.Removed, Plan: &plan}},
		`unseat_step_duration_seconds_sum{cluster="prod",node="cp3",step="Drain"} 90`:     {cluster.Request{Cluster: "prod", Host: "10.0.0.3"}, cluster.Result{Outcome: cluster.Removed, Plan: &plan}},
		`unseat_refusals_total{cluster="prod",code="NoQuorum",node="member c3"} 1`:        {cluster.Request{Cluster: "prod", MemberID: 0xc3}, refused(cluster.NoQuorum)},
		`unseat_refusals_total{cluster="prod",code="UnknownHost",node="unknown"} 1`:       {cluster.Request{Cluster: "prod", Host: "typo"}, refused(cluster.UnknownHost)},
		`unseat_refusals_total{cluster="unknown",code="UnknownCluster",node="unknown"} 1`: {cluster.Request{Cluster: "typo", Host: "cp3"}, refused(cluster.UnknownCluster)},
		`unseat_runs_total{cluster="unknown",node="unknown",outcome="Refused"} 1`:         {cluster.Request{}, refused(cluster.BadRequest)},
		`unseat_runs_total{cluster="prod",node="cp3",outcome="Planned"} 1`:                {cluster.Request{Cluster: "prod", Host: "cp3", DryRun: true}, refused(cluster.NoQuorum)},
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
		measure.Run(m.Handler(), cluster.Request{Cluster: "prod", Host: fmt.Sprint("host", i)}, refused(cluster.NoQuorum), steps)
	}
	page := scrape(m)
	if n := strings.Count(page, "unseat_runs_total{"); n != 501 || !strings.Contains(page, `unseat_runs_total{cluster="other",node="other",outcome="Refused"} 1500`) {
		t.Errorf("there are %d series of runs, or some runs were not counted", n)
	}
}

func TestADrainShowsOnlyWhatBlocksItNow(t *testing.T) {
	m := metrics.New()
	drain := measure.NewDrain(m.Handler(), cluster.Job{Request: cluster.Request{Cluster: "prod"}, Plan: plan})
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
	block := func(blocker cluster.DrainBlocker) {
		drain.Update(cluster.DrainProgress{Blockers: cluster.DrainList[cluster.DrainBlocker]{Items: []cluster.DrainBlocker{blocker}}})
	}
	block(cluster.DrainBlocker{Kind: cluster.DrainBudgetExhausted, Budgets: []cluster.DrainBudget{{Name: "shop/web"}}})
	check(`{blocker="budget shop/web",cluster="prod",node="cp3"} 1`)
	block(cluster.DrainBlocker{Kind: cluster.DrainPodStopping})
	check("")
	block(cluster.DrainBlocker{Kind: cluster.DrainFinalizer})
	check(`{blocker="Finalizer",cluster="prod",node="cp3"} 1`)
	drain.Close()
	check("")
}
