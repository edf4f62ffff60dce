package claim_test

import (
	"encoding/json"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/unseat/unseat/internal/decide/claim"
	"github.com/unseat/unseat/internal/explain"
	"github.com/unseat/unseat/internal/model/claims"
	"github.com/unseat/unseat/internal/model/codes"
	"github.com/unseat/unseat/internal/model/hostinfo"
	"github.com/unseat/unseat/internal/model/k8s"
	"github.com/unseat/unseat/internal/model/op"
	"github.com/unseat/unseat/internal/model/raft"
	"github.com/unseat/unseat/internal/model/reason"
)

var (
	all      = members(1, 2, 3)
	without3 = members(1, 2)
	a, b, c  = job("a", 3), job("b", 3), job("c", 2)
)

func members(ids ...raft.ID) (m raft.Membership) {
	for _, id := range ids {
		m.Members = append(m.Members, raft.Member{ID: id})
	}
	return m
}

func job(run string, id raft.ID) op.Job {
	name := "cp" + id.String()
	return op.Job{Holder: claims.Holder{Workflow: "remove", Run: run}, Plan: op.Plan{
		Subject:  claims.Subject{Name: name, MemberID: id},
		Voting:   op.Voting{Membership: all, Health: raft.Healthy},
		Hosts:    op.Hosts{Host: &hostinfo.Host{Key: name}},
		NodeWork: op.NodeWork{Node: &k8s.Node{Object: k8s.Object{Name: name}}},
	}}
}

// must is for steps that only set the scene.
func must(changed claims.Claim, refusal *reason.Reason) claims.Claim {
	if refusal != nil {
		panic(refusal)
	}
	return changed
}

func take(from claims.Claim, by op.Job) (claims.Claim, *reason.Reason) {
	return claim.Take(from, by, all, time.Time{})
}

func preparing() claims.Claim { return must(claim.Stop(must(take(claims.Claim{}, a)), a)) }

func leaving() claims.Claim { return must(claim.Send(preparing(), a, "first")) }

func undoing() claims.Claim {
	aborted, _ := claim.Abort(preparing(), a, all)
	return aborted
}

func TestAnotherMemberMustWait(t *testing.T) {
	for _, held := range []claims.Claim{preparing(), leaving(), undoing()} {
		_, why := take(held, c)
		refusal := explain.Writer{}.Refusal(why)
		const finish = "unseat remove cp3 --member-id 3"
		if refusal == nil || refusal.Code != codes.Busy || !strings.Contains(refusal.Next, finish) {
			t.Fatalf("while %s: got %+v", held.Hold.Phase(), refusal)
		}
		offered := strings.Contains(refusal.Next, "unseat restore")
		if offered == (held.Hold.Phase() == claims.Leaving) {
			t.Errorf("while %s, the advice is: %s", held.Hold.Phase(), refusal.Next)
		}
	}
}

func TestATakeOverInheritsAllThereIsToUndo(t *testing.T) {
	heir := b
	heir.Plan.Host, heir.Plan.Node, heir.Plan.Health = nil, nil, raft.Dead
	taken := must(take(leaving(), heir))
	hold := taken.Hold
	if taken.Epoch != 2 || hold.Phase() != claims.Leaving || hold.Host == nil || hold.Node == nil || !hold.WasHealthy {
		t.Errorf("epoch %d: %+v", taken.Epoch, hold)
	}
	if _, refusal := take(taken, a); refusal == nil {
		t.Error("the superseded run took the claim back")
	}
	if retracted := claim.Retract(taken, "first"); retracted.Hold.Phase() != claims.Preparing {
		t.Error("the superseded run could not retract its request")
	}
}

func TestAHoldWithNoIDBlocksOthersOnlyForAWorker(t *testing.T) {
	for goal, blocks := range map[op.Goal]bool{op.RemoveWorker: true, op.CleanUp: false} {
		nameless := job("a", 0)
		nameless.Plan.Goal = goal
		if _, refusal := take(must(take(claims.Claim{}, nameless)), b); (refusal != nil) != blocks {
			t.Errorf("%s: got %v", goal, refusal)
		}
	}
}

func TestTheEpochOutranksAFenceFromBeforeARestoredBackup(t *testing.T) {
	fenced := job("a", 3)
	fenced.Plan.Host.Fence = &hostinfo.Fence{Epoch: 7}
	if epoch := must(take(claims.Claim{Epoch: 2}, fenced)).Epoch; epoch != 8 {
		t.Errorf("the epoch is %d, want 8", epoch)
	}
}

func TestAbortFindsTheStanding(t *testing.T) {
	sentTwice := must(claim.Send(leaving(), a, "second"))
	for name, test := range map[string]struct {
		held    claims.Claim
		members raft.Membership
		want    op.Standing
	}{
		"never claimed":            {claims.Claim{}, all, op.Undone},
		"nothing sent":             {preparing(), all, op.Undone},
		"someone else removed it":  {preparing(), without3, op.Undone},
		"sent and rejected":        {claim.Retract(leaving(), "first"), all, op.Undone},
		"one of two rejected":      {claim.Retract(claim.Retract(sentTwice, "second"), "second"), all, op.InFlight},
		"sent and gone":            {leaving(), without3, op.HasLeft},
		"gone, and swept by other": {must(claim.Take(leaving(), c, without3, time.Time{})), without3, op.HasLeft},
		"superseded":               {must(take(preparing(), b)), all, op.TakenOver},
	} {
		aborted, got := claim.Abort(test.held, a, test.members)
		if got != test.want {
			t.Errorf("%s: got %s, want %s", name, got, test.want)
		}
		_, lateTake := take(aborted, a)
		_, lateSend := claim.Send(aborted, a, "late")
		if got == op.Undone && (lateTake == nil || lateSend == nil) {
			t.Errorf("%s: a late activity can go on after the undo", name)
		}
	}
}

func TestOnlyAnUndoneHoldIsReleased(t *testing.T) {
	if claim.Release(leaving(), a.Holder).Hold == nil || claim.Release(undoing(), b.Holder).Hold == nil ||
		claim.Sweep(leaving(), all).Hold == nil {
		t.Error("a hold that guards something was freed")
	}
	if claim.Release(undoing(), a.Holder).Hold != nil {
		t.Error("an undone hold stays")
	}
}

func TestTheClaimStaysSmall(t *testing.T) {
	var held claims.Claim
	for n := range 500 {
		each := job(strconv.Itoa(n), raft.ID(n+10))
		held = claim.Finish(must(take(held, each)), each.Holder)
	}
	if held.Epoch != 500 || len(held.Retired) != 64 || len(held.Removed) != 64 || held.Removed[63].MemberID != 509 {
		t.Errorf("epoch %d, %d retired, %d removed", held.Epoch, len(held.Retired), len(held.Removed))
	}
}

func TestEveryChangeCanBeRepeatedAndLeavesItsInputAlone(t *testing.T) {
	first := func(changed claims.Claim, _ any) claims.Claim { return changed }
	text := func(held claims.Claim) string {
		encoded, _ := json.Marshal(held)
		return string(encoded)
	}
	for seed := range uint64(300) {
		random := rand.New(rand.NewPCG(seed, 0))
		var held claims.Claim
		for range 30 {
			by, token := []op.Job{a, b, c}[random.IntN(3)], strconv.Itoa(random.IntN(2))
			by.Holder.Round = random.IntN(2)
			change := []func() claims.Claim{
				func() claims.Claim { return first(take(held, by)) },
				func() claims.Claim { return first(claim.Stop(held, by)) },
				func() claims.Claim { return first(claim.Send(held, by, token)) },
				func() claims.Claim { return claim.Retract(held, token) },
				func() claims.Claim { return first(claim.Abort(held, by, all)) },
				func() claims.Claim { return claim.Release(held, by.Holder) },
			}[random.IntN(6)]
			was, before := held, text(held)
			if held = change(); text(was) != before || text(change()) != text(held) || held.Epoch < was.Epoch {
				t.Fatalf("seed %d: %s became %s, then %s", seed, before, text(held), text(change()))
			}
			inFlight := was.Hold != nil && was.Hold.Phase() == claims.Leaving
			if inFlight && (held.Hold == nil || !held.Hold.Subject.Is(was.Hold.Subject)) {
				t.Fatalf("seed %d: a request is in flight, and %s became %s", seed, before, text(held))
			}
		}
	}
}
