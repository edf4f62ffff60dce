package removal

import (
	"time"

	"github.com/unseat/unseat/internal/decide/quorum"
	"github.com/unseat/unseat/internal/model/hostinfo"
	"github.com/unseat/unseat/internal/model/observed"
	"github.com/unseat/unseat/internal/model/reason"
)

// leadersTurn outlasts the five seconds after any member connects, in which etcd rejects changes of membership.
const leadersTurn = 7 * time.Second

// Survivor returns the host of a healthy voter that stays, the leader's if it can.
func (r Removal) Survivor(etcd observed.Etcd) (hostinfo.Host, error) {
	return r.Recipient(etcd, time.Time{})
}

// Recipient returns the survivor to send a change of membership to. firstRejected is zero until one is rejected.
//
// A member judges the change by its own connections. If a request to a peer fails just after that peer has
// connected, etcd counts the healthy peer as lost until it connects again. So after the leader's turn, each of
// the others is asked for a second.
func (r Removal) Recipient(etcd observed.Etcd, firstRejected time.Time) (hostinfo.Host, error) {
	var hosts []hostinfo.Host
	for _, member := range quorum.Survivors(etcd, r.target()) {
		for _, host := range r.Plan.Others {
			if host.Key == etcd.Condition(member.ID).Host {
				hosts = append(hosts, host)
			}
		}
	}
	if len(hosts) == 0 {
		return hostinfo.Host{}, reason.Of(reason.NoHealthySurvivor{Subject: r.Plan.Subject})
	}
	others, overdue := hosts[1:], time.Since(firstRejected)-leadersTurn
	if firstRejected.IsZero() || overdue < 0 || len(others) == 0 {
		return hosts[0], nil
	}
	return others[int(overdue.Seconds())%len(others)], nil
}
