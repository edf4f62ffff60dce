package removal

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/unseat/unseat/internal/decide/claim"
	"github.com/unseat/unseat/internal/host/distro/catalog"
	"github.com/unseat/unseat/internal/host/fence"
	"github.com/unseat/unseat/internal/model/hostinfo"
	"github.com/unseat/unseat/internal/model/op"
	"github.com/unseat/unseat/internal/model/raft"
	"github.com/unseat/unseat/internal/model/reason"
)

// UpdateSANs brings the controllers' configuration in line with the inventory, one at a time, and has the members
// prove their health before each. It restarts nothing: the installer compares only the files, and no client asks
// one controller for another's name.
func (r Removal) UpdateSANs(ctx context.Context, lastAttempt bool) (report op.Report, err error) {
	api, err := r.Cluster.Kubernetes.API(ctx, r.Plan.Others)
	if err != nil {
		return report, err
	}
	var edited []hostinfo.Host
	for _, change := range r.Plan.SANs {
		host := r.Plan.Others[slices.IndexFunc(r.Plan.Others, func(h hostinfo.Host) bool { return h.Key == change.Key })]
		if err = r.proveHealthy(ctx, edited); err == nil {
			err = r.updateSANs(ctx, host, change, r.permit(ctx, api, claim.CheckCleanup))
		}
		if _, final := errors.AsType[*reason.Reason](err); err != nil && !final && lastAttempt {
			err = reason.Of(reason.SANsNotUpdated{Host: host.String(), File: host.SANs.File, Error: err.Error()})
		}
		if err != nil {
			return report, err
		}
		edited = append(edited, host)
		report.Changes = append(report.Changes,
			fmt.Sprintf("set spec.api.sans to %s in %s on %s", strings.Join(change.To, ", "), host.SANs.File, host))
	}
	return report, nil
}

// proveHealthy fails unless the cluster has a quorum, and the members of these hosts are healthy.
func (r Removal) proveHealthy(ctx context.Context, hosts []hostinfo.Host) error {
	etcd, err := r.Cluster.Members.Survey(ctx, r.Plan.Others, func(raft.ID) bool { return true })
	if err != nil {
		return err
	}
	if !etcd.Quorum {
		return fmt.Errorf("cluster %s has no quorum", r.Plan.Cluster)
	}
	for _, host := range hosts {
		if etcd.Condition(etcd.Identities[host.Key].MemberID).Health != raft.Healthy {
			return fmt.Errorf("the member on %s has not proved its health since its own update", host)
		}
	}
	return nil
}

func (r Removal) updateSANs(ctx context.Context, host hostinfo.Host, change op.SANChange, permit func() error) error {
	distribution, err := catalog.Named(host.Distribution)
	if err != nil {
		return err
	}
	edit := r.edit(fence.Show, host, host.SANs.File)
	shown, err := r.Cluster.Mover.Edit(ctx, edit)
	if err != nil {
		return err
	}
	checksum, config, _ := bytes.Cut(shown, []byte("\n"))
	edit.Action, edit.Checksum = fence.Replace, string(checksum)
	if edit.Content, err = distribution.WithSANs(config, change.From, change.To); err != nil {
		return reason.Of(reason.SANsNotUpdated{Host: host.String(), File: edit.File, Error: err.Error()})
	}
	if err := permit(); err != nil || bytes.Equal(edit.Content, config) {
		return err
	}
	_, err = r.Cluster.Mover.Edit(ctx, edit)
	return err
}
