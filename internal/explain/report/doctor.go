package report

import (
	"github.com/unseat/unseat/internal/explain"
	"github.com/unseat/unseat/internal/model/nodedrain"
	"github.com/unseat/unseat/internal/model/op"
	"github.com/unseat/unseat/internal/plumbing/english"
)

// Diagnosis is all that is wrong with a cluster.
type Diagnosis struct {
	Cluster string `json:"cluster"`
	// KubernetesOnly means that no host was reached, so that etcd was not examined.
	KubernetesOnly bool         `json:"kubernetesOnly,omitempty"`
	Findings       []op.Finding `json:"findings"`
	// Unseen says what could not be examined.
	Unseen []string `json:"unseen,omitempty"`
	// Drains holds a forecast for each cordoned node.
	Drains []nodedrain.Forecast `json:"drains"`
}

// Text lists the findings, each with its repair, and then what holds each cordoned node.
func (d Diagnosis) Text(style Style) string {
	p := page{style: style}
	problems := len(d.Findings)
	for _, drain := range d.Drains {
		if drain.Blocked() {
			problems++
		}
	}
	summary := span{wary, english.Count(problems, "finding")}
	if problems == 0 && (d.KubernetesOnly || len(d.Unseen) > 0) {
		summary = span{plain, "nothing to repair in what could be examined"}
	} else if problems == 0 {
		summary = span{good, "nothing to repair"}
	}
	p.spans(span{strong, "Cluster " + d.Cluster + ": "}, summary)
	if d.KubernetesOnly {
		p.line(plain, "Only Kubernetes was examined. For etcd's members, give an inventory with -c.")
	}
	for _, finding := range d.Findings {
		p.gap()
		p.spans(span{wary, string(finding.Kind) + ": "}, span{strong, finding.Message})
		for _, line := range finding.Evidence {
			p.line(plain, "  - %s", line)
		}
		p.advice("  ", finding.Repair)
	}
	for _, drain := range d.Drains {
		if drain.Blocked() {
			p.section(wary, "Node "+drain.Node+" is cordoned, and its drain is blocked", explain.DrainWarnings(drain)...)
		} else {
			p.section(strong, "Node "+drain.Node+" is cordoned, and nothing blocks its drain", explain.DrainWarnings(drain)...)
		}
	}
	p.section(wary, "Not examined", d.Unseen...)
	return p.String()
}
