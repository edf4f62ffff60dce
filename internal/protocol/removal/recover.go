package removal

import (
	"context"
	"crypto/rand"
	"slices"
	"time"

	"github.com/unseat/unseat/internal/decide/claim"
	"github.com/unseat/unseat/internal/decide/identify"
	"github.com/unseat/unseat/internal/decide/quorum"
	"github.com/unseat/unseat/internal/host/fence"
	"github.com/unseat/unseat/internal/model/claims"
	"github.com/unseat/unseat/internal/model/hostinfo"
	"github.com/unseat/unseat/internal/model/observed"
	"github.com/unseat/unseat/internal/model/op"
	"github.com/unseat/unseat/internal/model/reason"
	"github.com/unseat/unseat/internal/protocol"
)

// recoveryTime is how long a cluster that has its quorum back may take to serve its API again.
const recoveryTime = time.Minute

// Recovery repairs what abandoned runs have left in a cluster.
type Recovery struct {
	Cluster protocol.Cluster
	// Look collects the facts and takes a snapshot.
	Look func(context.Context, op.Request) (observed.Findings, error)
	// AbandonJoin undoes the join that holds the claim.
	AbandonJoin func(ctx context.Context, findings observed.Findings, by claims.Holder, force bool) (op.Report, error)
	// AbandonRecovery undoes the recovery of a lost quorum that holds some of the hosts.
	AbandonRecovery func(context.Context, observed.Findings) (op.Report, error)
	// Name is the cluster's.
	Name string
	Recorder
}

// Revive starts each host that a run has stopped, in a cluster that has since lost its quorum, and
// waits for the API to return. It works over SSH alone, since the claim cannot be read.
func (r Recovery) Revive(ctx context.Context, findings observed.Findings) (op.Report, error) {
	var report op.Report
	for _, host := range findings.Stranded() {
		// The epoch keeps a late command from undoing the stop of a later run.
		command := fence.Command{
			Action: fence.Revive, Host: host, Identity: host.Fence.Identity, Epoch: host.Fence.Epoch,
		}
		changes, err := revive(ctx, r.Cluster, command, findings.Snapshot.Etcd, r.Recorder)
		if report.Changes = append(report.Changes, changes...); err != nil {
			return report, err
		}
	}
	hosts := findings.Controllers()
	deadline := time.Now().Add(recoveryTime)
	for len(report.Changes) > 0 && time.Now().Before(deadline) && ctx.Err() == nil {
		if _, err := r.Cluster.Kubernetes.API(ctx, hosts); err == nil {
			break
		}
		time.Sleep(startPoll)
	}
	return report, ctx.Err()
}

// Restore puts back a host that an abandoned run has cordoned or stopped, and frees the claim.
func (r Recovery) Restore(ctx context.Context, request op.Request) (op.Report, error) {
	findings, revived, err := r.lookAndRevive(ctx, request)
	if slices.ContainsFunc(findings.Facts.Hosts, func(host hostinfo.Host) bool { return host.Recovering }) {
		return r.AbandonRecovery(ctx, findings) // it needs no quorum
	}
	if err != nil {
		return revived, err
	}
	match, refusal := identify.Locate(findings)
	hold := findings.Snapshot.Claim.Hold
	named := hold != nil && (namesSubject(request, hold.Subject) ||
		refusal == nil && hold.Subject.Is(claims.Subject{MemberID: match.MemberID, Names: match.Row.Names()}))
	var report op.Report
	switch {
	case named && !claim.Spent(findings.Snapshot.Claim, findings.Snapshot.Etcd.Membership):
		report, err = r.abandon(ctx, findings, claims.RestoreCommand, false)
	case refusal != nil && !named:
		err = refusal
	case match.Row.Member == nil && (match.MemberID != 0 || named):
		finish := op.Request{Host: request.Host, MemberID: match.MemberID, Reset: true}
		err = reason.Of(reason.TooLateToRestore{Subject: request.Subject(), Finish: finish})
	default:
		report, err = r.restoreUnclaimed(ctx, findings, match.Row)
	}
	report.Changes = slices.Concat(revived.Changes, report.Changes)
	if err == nil && len(report.Changes) == 0 {
		report.Notes = append(report.Notes, "no run has left "+request.Subject().String()+" stopped or cordoned")
	}
	return report, err
}

// namesSubject reports whether a request has one of the subject's names, and pins no other member.
func namesSubject(request op.Request, subject claims.Subject) bool {
	sameMember := request.MemberID == 0 || request.MemberID == subject.MemberID
	return sameMember && subject.Names.With(subject.Name).Has(request.Host)
}

// restoreUnclaimed goes by the fence and the Node alone, as it must after a forced unlock.
func (r Recovery) restoreUnclaimed(
	ctx context.Context, findings observed.Findings, row observed.Row,
) (report op.Report, err error) {
	if host := row.Host; host != nil && host.Fence != nil {
		report.Changes, err = r.Cluster.Hosts.Command(ctx, fence.Command{
			Action: fence.Restore, Host: *host, Identity: host.Fence.Identity, Epoch: host.Fence.Epoch, Boot: host.BootID,
		})
	}
	if err != nil || row.Node == nil {
		return report, err
	}
	server, err := r.Cluster.Kubernetes.API(ctx, findings.Controllers())
	if err != nil {
		return report, err
	}
	changed, err := server.Uncordon(ctx, row.Node.Object, func() error {
		current, err := server.Claim(ctx)
		if hold := current.Hold; err == nil && current.Epoch != findings.Snapshot.Claim.Epoch && hold != nil {
			err = reason.Of(reason.RemovalJustBegan{Holder: hold.Holder, Subject: hold.Subject})
		}
		return err
	})
	if changed {
		report.Changes = append(report.Changes, uncordoned(row.Node.Object))
	}
	return report, err
}

// Unlock frees the claim of a run that has ended, and puts its host back. It refuses while the
// holder may run or a removal request may still commit, unless forced.
func (r Recovery) Unlock(
	ctx context.Context, force bool, running func(claims.Holder) (runs, known bool),
) (op.Report, error) {
	findings, revived, err := r.lookAndRevive(ctx, op.Request{Cluster: r.Name})
	if err != nil {
		return revived, err
	}
	held, members := findings.Snapshot.Claim, findings.Snapshot.Etcd.Membership
	if held.Hold == nil {
		return op.Report{Changes: revived.Changes, Notes: []string{"nobody holds the claim of cluster " + r.Name}}, nil
	}
	if claim.Spent(held, members) {
		return r.sweep(ctx, findings)
	}

	// A command that still runs is doing the same as this one, and loses nothing when it is taken over.
	runs, known := false, true
	if !held.Hold.Holder.IsCommand() {
		runs, known = running(held.Hold.Holder)
	}
	switch {
	case force:
	case runs:
		return revived, reason.Of(reason.HolderStillRuns{Hold: withoutFacts(*held.Hold)})
	case !known && held.Hold.Phase() != claims.Leaving:
		return revived, reason.Of(reason.HolderMayRun{Hold: withoutFacts(*held.Hold)})
	}
	report, err := r.abandon(ctx, findings, claims.UnlockCommand, force)
	report.Changes = slices.Concat(revived.Changes, report.Changes)
	if err == nil {
		report.Remarks = append(report.Remarks, reason.FreedHold{Hold: *held.Hold})
	}
	return report, err
}

func (r Recovery) sweep(ctx context.Context, findings observed.Findings) (op.Report, error) {
	hold := findings.Snapshot.Claim.Hold
	server, err := r.Cluster.Kubernetes.API(ctx, findings.Controllers())
	if err == nil {
		_, err = server.ChangeClaim(ctx, func(current claims.Claim) (claims.Claim, error) {
			// The findings' membership is older than their claim, and may lack a member that has just joined.
			etcd, err := r.Cluster.Members.Survey(ctx, findings.Controllers(), nil)
			stillSpent := etcd.Quorum && claim.Own(current, hold.Holder) != nil && claim.Spent(current, etcd.Membership)
			if err == nil && !stillSpent {
				err = reason.Of(reason.ClaimReadRaced{})
			}
			return claim.Sweep(current, etcd.Membership), err
		})
	}
	if err != nil {
		return op.Report{}, err
	}
	return op.Report{
		Changes: []string{freedClaim(*hold)},
		Remarks: []op.Remark{reason.SpentClaimFreed{Subject: hold.Subject}},
	}, nil
}

// lookAndRevive returns findings in which the claim is readable.
func (r Recovery) lookAndRevive(
	ctx context.Context, request op.Request,
) (findings observed.Findings, revived op.Report, err error) {
	if findings, err = r.Look(ctx, request); err == nil && len(findings.Stranded()) > 0 {
		if revived, err = r.Revive(ctx, findings); err == nil {
			findings, err = r.Look(ctx, request)
		}
	}
	if err != nil {
		return findings, revived, err
	}
	if refusal := identify.OneCluster(findings); refusal != nil {
		return findings, revived, refusal
	}
	if refusal := quorum.Writable(findings.Snapshot.Etcd); refusal != nil {
		return findings, revived, refusal
	}
	if problem := findings.Snapshot.APIProblem; problem != "" {
		err = reason.Of(reason.ClaimUnreadable{Problem: problem})
	}
	return findings, revived, err
}

// abandon undoes the claim's hold in place of its holder.
func (r Recovery) abandon(ctx context.Context, findings observed.Findings, by string, force bool) (op.Report, error) {
	state, hold := findings.Snapshot.Etcd, *findings.Snapshot.Claim.Hold
	if hold.Join != nil {
		return r.AbandonJoin(ctx, findings, claims.Holder{Workflow: by, Run: rand.Text()}, force)
	}
	plan := op.Plan{
		Cluster: r.Name,
		Subject: hold.Subject,
		Voting:  op.Voting{Membership: state.Membership},
		Hosts:   op.Hosts{Host: hold.Host},
	}
	for _, host := range findings.Controllers() {
		switch {
		// A worker has no ID, and nor has a host that serves only the API.
		case hold.Subject.MemberID == 0 && (hold.Host == nil || host.Key != hold.Host.Key),
			state.IdentityOf(host).MemberID != hold.Subject.MemberID:
			plan.Others = append(plan.Others, host)
		case hold.Host != nil:
			plan.Host = &host
		}
	}
	job := op.Job{Plan: plan, Holder: claims.Holder{Workflow: by, Run: rand.Text()}}
	return Removal{Cluster: r.Cluster, Job: job}.Abandon(ctx, hold, force)
}
