package plan_test

import (
	"testing"

	"github.com/unseat/unseat/internal/decide/plan"
	"github.com/unseat/unseat/internal/model/hostinfo"
	"github.com/unseat/unseat/internal/model/observed"
	"github.com/unseat/unseat/internal/model/raft"
)

func TestFactsAreDoubtedOnlyIfNoHostWasHeardFrom(t *testing.T) {
	silent, denied := hostinfo.Host{Problem: "no answer"}, hostinfo.Host{Problem: "wrong key", Denied: true}
	for name, test := range map[string]struct {
		hosts   []hostinfo.Host
		doubted bool
	}{
		"no hosts":    {},
		"one answers": {hosts: []hostinfo.Host{silent, {}}},
		"one denies":  {hosts: []hostinfo.Host{silent, denied}},
		"all silent":  {hosts: []hostinfo.Host{silent, silent}, doubted: true},
	} {
		if err := plan.DoubtFacts(observed.Facts{Hosts: test.hosts}); (err != nil) != test.doubted {
			t.Errorf("%s: the doubt is %v", name, err)
		}
	}
}

func TestASnapshotIsDoubtedOnlyIfNothingExplainsWhatItLacks(t *testing.T) {
	answers := map[string]raft.Identity{"cp1": {}}
	for name, test := range map[string]struct {
		etcd    observed.Etcd
		doubted bool
	}{
		"etcd ran, and does not answer": {doubted: true},
		"no quorum":                     {etcd: observed.Etcd{Identities: answers}},
		"an alarm":                      {etcd: observed.Etcd{Identities: answers, Quorum: true, Alarms: []raft.Alarm{{}}}},
		"etcd is well":                  {etcd: observed.Etcd{Identities: answers, Quorum: true}, doubted: true},
	} {
		findings := observed.Findings{Snapshot: observed.Snapshot{Etcd: test.etcd, APIProblem: "no API server answers"}}
		findings.Facts.Hosts = []hostinfo.Host{{MemberData: hostinfo.MemberData{EtcdRunning: true}}}
		if err := plan.DoubtSnapshot(findings); (err != nil) != test.doubted {
			t.Errorf("%s: the doubt is %v", name, err)
		}
	}
}
