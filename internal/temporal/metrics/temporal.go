package metrics

import (
	"maps"
	"time"

	"go.temporal.io/sdk/client"

	"github.com/unseat/unseat/internal/temporal/measure"
)

// Handler returns the Temporal handler that feeds the metrics. It drops the SDK's own.
func (m *Metrics) Handler() client.MetricsHandler { return handler{Metrics: m} }

type handler struct {
	*Metrics
	tags map[string]string
}

func (h handler) WithTags(tags map[string]string) client.MetricsHandler {
	merged := make(map[string]string, len(h.tags)+len(tags))
	maps.Copy(merged, h.tags)
	maps.Copy(merged, tags)
	return handler{h.Metrics, merged}
}

// counted returns the values of the labels of a series that lasts as long as the process.
func (h handler) counted(label string) []string {
	name := h.bounded(subject{h.tags[measure.ClusterLabel], h.tags[measure.NodeLabel]})
	return []string{name.cluster, name.node, h.tags[label]}
}

func (h handler) Counter(name string) client.MetricsCounter {
	return counter(func(n int64) {
		switch name {
		case measure.Runs:
			h.runs.WithLabelValues(h.counted(measure.OutcomeLabel)...).Add(float64(n))
		case measure.Refusals:
			h.refusals.WithLabelValues(h.counted(measure.CodeLabel)...).Add(float64(n))
			h.lastRefusal.WithLabelValues(h.counted(measure.CodeLabel)...).SetToCurrentTime()
		}
	})
}

func (h handler) Timer(name string) client.MetricsTimer {
	return timer(func(took time.Duration) {
		if name == measure.StepDuration {
			h.steps.WithLabelValues(h.counted(measure.StepLabel)...).Observe(took.Seconds())
		}
	})
}

func (h handler) Gauge(name string) client.MetricsGauge {
	return gauge(func(value float64) {
		if name != measure.DrainBlocked {
			return
		}
		labels := []string{h.tags[measure.ClusterLabel], h.tags[measure.NodeLabel], h.tags[measure.BlockerLabel]}
		if value == 0 {
			h.blocked.DeleteLabelValues(labels...)
		} else {
			h.blocked.WithLabelValues(labels...).Set(value)
		}
	})
}

type (
	counter func(int64)
	timer   func(time.Duration)
	gauge   func(float64)
)

func (c counter) Inc(n int64)             { c(n) }
func (t timer) Record(took time.Duration) { t(took) }
func (g gauge) Update(value float64)      { g(value) }
