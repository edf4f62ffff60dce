package op

import (
	"slices"

	"github.com/unseat/unseat/internal/model/claims"
	"github.com/unseat/unseat/internal/model/netname"
)

// RecoverQuorum is the goal of a plan that wins back a lost quorum, and Recovered its outcome.
const (
	RecoverQuorum Goal    = "RecoverQuorum"
	Recovered     Outcome = "Recovered"
)

// The steps of a recovery.
const (
	PlanRecovery  Step = "PlanRecovery"
	StopSurvivors Step = "StopSurvivors"
	RebuildData   Step = "RebuildData"
	ReplaceData   Step = "ReplaceData"
	StartMembers  Step = "StartMembers"
	ResetClaim    Step = "ResetClaim"
	UndoRecovery  Step = "UndoRecovery"
)

// UpToReplace lists in order the steps of a recovery that are undone if one of them fails.
var UpToReplace = []Step{StopSurvivors, RebuildData, ReplaceData}

// HasReplaced is what the undo of a recovery finds past the point of no return.
const HasReplaced Standing = "HasReplaced"

// LostQuorum is the target of a recovery, with the controllers that are lost for good.
type LostQuorum struct{ Lost []string }

// Subject implements [Target].
func (LostQuorum) Subject() claims.Subject {
	return claims.Subject{Name: "the quorum", Change: claims.Recovery}
}

// Pinned implements [Target]. That hosts are lost is a person's judgement of one moment.
func (LostQuorum) Pinned() bool { return false }

// Recovers reports whether the target is a [LostQuorum].
func (r Request) Recovers() bool { return r.Recover || len(r.Lost) > 0 || r.FromBackup != "" }

// AsRecovery returns the request as a recovery reads it, where hosts is another word for lost.
func (r Request) AsRecovery() Request {
	if len(r.Lost) == 0 {
		r.Lost, r.Hosts = r.Hosts, nil
	}
	r.Recover = true
	return r
}

// Silent returns how many hosts the request expects not to answer.
func (r Request) Silent() int {
	if r.Gone {
		return 1
	}
	return len(r.Lost)
}

// SameLost reports whether two requests give up the same hosts.
func (r Request) SameLost(other Request) bool {
	return slices.Equal(netname.NamesOf(r.Lost...), netname.NamesOf(other.Lost...))
}

// CleanUps returns the requests that delete what the lost hosts of a recovery's plan have left in Kubernetes.
func (p Plan) CleanUps() (requests []Request) {
	for _, lost := range p.Recovery.Lost {
		answers := lost.Host != nil && lost.Host.Reached()
		requests = append(requests, Request{Cluster: p.Cluster, Host: lost.Argument, Gone: !answers})
	}
	return requests
}

// recoveryNeeds reports whether the plan of a recovery has this step.
func (p Plan) recoveryNeeds(step Step) bool {
	return step == StartMembers || step == ResetClaim || slices.Contains(UpToReplace, step) && p.Recovery.Finishes == nil
}
