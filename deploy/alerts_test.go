//go:build tools

package deploy

import (
	"os"
	"os/exec"
	"regexp"
	"testing"

	"sigs.k8s.io/yaml"
)

func TestPromtoolAcceptsTheRulesAndRendersThemAsExpected(t *testing.T) {
	for _, args := range [][]string{{"check", "config", "prometheus.yml"}, {"test", "rules", "alerts_test.yml"}} {
		if output, err := exec.Command("promtool", args...).CombinedOutput(); err != nil {
			t.Errorf("promtool %v: %v\n%s", args, err, output)
		}
	}
}

func read[T any](t *testing.T, path string, into *T) {
	t.Helper()
	text, err := os.ReadFile(path)
	if err == nil {
		err = yaml.Unmarshal(text, into)
	}
	if err != nil {
		t.Fatal(err)
	}
}

// Prometheus renders a label that an expression has dropped as nothing. promtool holds each alert
// to the labels that its test expects, and this holds those labels to the alert's text.
func TestEveryAlertIsRenderedWithNoBlankName(t *testing.T) {
	var rules struct {
		Groups []struct {
			Rules []struct {
				Alert       string
				Annotations map[string]string
			}
		}
	}
	var tests struct {
		Tests []struct {
			Checks []struct {
				AlertName string
				Alerts    []struct {
					Labels map[string]string `json:"exp_labels"`
				} `json:"exp_alerts"`
			} `json:"alert_rule_test"`
		}
	}
	read(t, "alerts.yml", &rules)
	read(t, "alerts_test.yml", &tests)
	rendered := map[string]map[string]string{}
	for _, test := range tests.Tests {
		for _, check := range test.Checks {
			for _, alert := range check.Alerts {
				rendered[check.AlertName] = alert.Labels
			}
		}
	}
	for _, rule := range rules.Groups[0].Rules {
		labels, found := rendered[rule.Alert]
		if !found {
			t.Errorf("no test renders %s", rule.Alert)
		}
		for _, text := range rule.Annotations {
			for _, name := range regexp.MustCompile(`labels\.(\w+)`).FindAllStringSubmatch(text, -1) {
				if labels[name[1]] == "" {
					t.Errorf("%s renders a blank %s", rule.Alert, name[1])
				}
			}
		}
	}
}
