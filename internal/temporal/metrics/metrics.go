// Package metrics keeps a worker's metrics for Prometheus.
package metrics

import (
	"net/http"
	"strings"
	"sync"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/prometheus/client_golang/prometheus/promhttp"
	model "github.com/prometheus/client_model/go"

	"github.com/unseat/unseat/internal/temporal/measure"
)

// mostNodes bounds the pairs of cluster and node that get counters of their own, since callers
// choose the names. Later ones share the name "other".
const mostNodes = 500

// Metrics is all that one worker exports.
type Metrics struct {
	registry          *prometheus.Registry
	runs, refusals    *prometheus.CounterVec
	steps             *prometheus.SummaryVec
	lastRefusal       *prometheus.GaugeVec
	blocked, stranded *prometheus.GaugeVec
	badInventory      *prometheus.GaugeVec

	// exporting keeps a scrape from seeing a gauge between its reset and its refill.
	exporting sync.Mutex

	mu    sync.Mutex
	nodes map[subject]bool
}

type subject struct{ cluster, node string }

// New returns metrics with those of the Go runtime and the process.
func New() *Metrics {
	registry := prometheus.NewRegistry()
	registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	with := promauto.With(registry)
	labels := func(own string) []string { return []string{measure.ClusterLabel, measure.NodeLabel, own} }
	return &Metrics{
		registry: registry,
		nodes:    map[subject]bool{},
		runs: with.NewCounterVec(prometheus.CounterOpts{
			Name: measure.Runs + "_total", Help: "Removals and plans that have ended.",
		}, labels(measure.OutcomeLabel)),
		refusals: with.NewCounterVec(prometheus.CounterOpts{
			Name: measure.Refusals + "_total", Help: "Removals that ended short of their goal.",
		}, labels(measure.CodeLabel)),
		// A counter that is born at 1 shows no increase, so alerts go by the time.
		lastRefusal: with.NewGaugeVec(prometheus.GaugeOpts{
			Name: "unseat_last_refusal_timestamp_seconds", Help: "When a removal last ended with this code.",
		}, labels(measure.CodeLabel)),
		// A node is removed once, so a sum and a count say all that buckets would.
		steps: with.NewSummaryVec(prometheus.SummaryOpts{
			Name: measure.StepDuration + "_seconds", Help: "How long steps took, over all their attempts.",
		}, labels(measure.StepLabel)),
		blocked: with.NewGaugeVec(prometheus.GaugeOpts{
			Name: measure.DrainBlocked, Help: "Present while something holds a drain on this worker.",
		}, labels(measure.BlockerLabel)),
		stranded: with.NewGaugeVec(prometheus.GaugeOpts{
			Name: "unseat_stranded_run", Help: "Present while a run that has ended holds its cluster's claim.",
		}, labels("workflow")),
		badInventory: with.NewGaugeVec(prometheus.GaugeOpts{
			Name: "unseat_bad_inventory", Help: "Present while this worker cannot use a cluster's inventory.",
		}, []string{measure.ClusterLabel}),
	}
}

// Exporter serves the metrics.
func (m *Metrics) Exporter() http.Handler {
	return promhttp.HandlerFor(prometheus.GathererFunc(func() ([]*model.MetricFamily, error) {
		m.exporting.Lock()
		defer m.exporting.Unlock()
		return m.registry.Gather()
	}), promhttp.HandlerOpts{})
}

// Stranded is a run that has ended and still holds its cluster's claim.
type Stranded struct{ Cluster, Node, Workflow string }

// SetStranded replaces the stranded runs.
func (m *Metrics) SetStranded(runs []Stranded) {
	m.exporting.Lock()
	defer m.exporting.Unlock()
	m.stranded.Reset()
	for _, run := range runs {
		m.stranded.WithLabelValues(valid(run.Cluster), valid(run.Node), valid(run.Workflow)).Set(1)
	}
}

// SetBadInventories replaces the clusters whose inventories cannot be used.
func (m *Metrics) SetBadInventories(clusters []string) {
	m.exporting.Lock()
	defer m.exporting.Unlock()
	m.badInventory.Reset()
	for _, name := range clusters {
		m.badInventory.WithLabelValues(valid(name)).Set(1)
	}
}

// valid keeps a file's name from making Prometheus panic.
func valid(name string) string { return strings.ToValidUTF8(name, "?") }

// bounded returns the names under which a node is counted.
func (m *Metrics) bounded(name subject) subject {
	m.mu.Lock()
	defer m.mu.Unlock()
	if !m.nodes[name] && len(m.nodes) == mostNodes {
		return subject{"other", "other"}
	}
	m.nodes[name] = true
	return name
}
