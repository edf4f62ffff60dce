package claim_test

import (
	"encoding/json"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/unseat/unseat/internal/claim"
	"github.com/unseat/unseat/internal/cluster"
)

var (
	all      = members(1, 2, 3)
	without3 = members(1, 2)
	a, b, c  = job("a", 3), job("b", 3), job("c", 2)
)

func members(ids ...cluster.ID) (m cluster.Membership) {
	for _, id := range ids {
		m.Members = append(m.Members, cluster.Member{ID: id})
	}
	return m
}

func job(run string, id cluster.ID) cluster.Job {
	name := "cp" + id.String()
	return cluster.Job{Holder: cluster.Holder{Workflow: "remove", Run: run}, Plan: cluster.Plan{
		Subject: cluster.Subject{Name: name, MemberID: id}, Membership: all, Health: cluster.Healthy,
		Host: &cluster.Host{Key: name}, Node: &cluster.Node{Object: cluster.Object{Name: name}},
	}}
}

// must is for steps that only set the scene.
func must(changed cluster.Claim, refusal *cluster.Refusal) cluster.Claim {
	if refusal != nil {
		panic(refusal)
	}
	return changed
}

func take(from cluster.Claim, by cluster.Job) (cluster.Claim, *cluster.Refusal) {
	return claim.Take(from, by, all, time.Time{})
}

func preparing() cluster.Claim { return must(claim.Stop(must(take(cluster.Claim{}, a)), a)) }

func leaving() cluster.Claim { return must(claim.Send(preparing(), a, "first")) }

func undoing() cluster.Claim {
	aborted, _ := claim.Abort(preparing(), a, all)
	return aborted
}

func TestAnotherMemberMustWait(t *testing.T) {
	for _, held := range []cluster.Claim{preparing(), leaving(), undoing()} {
		_, refusal := take(held, c)
		if refusal == nil || refusal.Code != cluster.Busy || !strings.Contains(refusal.Next, "unseat remove cp3 --member-id 3") {
			t.Fatalf("while %s: got %+v", held.Hold.Phase(), refusal)
		}
		if offered := strings.Contains(refusal.Next, "unseat restore"); offered == (held.Hold.Phase() == cluster.Leaving) {
			t.Errorf("while %s, the advice is: %s", held.Hold.Phase(), refusal.Next)
		}
	}
}

func TestATakeOverInheritsAllThereIsToUndo(t *testing.T) {
	heir := b
	heir.Plan.Host, heir.Plan.Node, heir.Plan.Health = nil, nil, cluster.Dead
	taken := must(take(leaving(), heir))
	if hold := taken.Hold; taken.Epoch != 2 || hold.Phase() != cluster.Leaving || hold.Host == nil || hold.Node == nil || !hold.WasHealthy {
		t.Errorf("epoch %d: %+v", taken.Epoch, hold)
	}
	if _, refusal := take(taken, a); refusal == nil {
		t.Error("the superseded run took the claim back")
	}
	if retracted := claim.Retract(taken, "first"); retracted.Hold.Phase() != cluster.Preparing {
		t.Error("the superseded run could not retract its request")
	}
}

func TestAHoldWithNoIDBlocksOthersOnlyForAWorker(t *testing.T) {
	for goal, blocks := range map[cluster.Goal]bool{cluster.RemoveWorker: true, cluster.CleanUp: false} {
		nameless := job("a", 0)
		nameless.Plan.Goal = goal
		if _, refusal := take(must(take(cluster.Claim{}, nameless)), b); (refusal != nil) != blocks {
			t.Errorf("%s: got %v", goal, refusal)
		}
	}
}

func TestTheEpochOutranksAFenceFromBeforeARestoredBackup(t *testing.T) {
	fenced := job("a", 3)
	fenced.Plan.Host.Fence = &cluster.Fence{Epoch: 7}
	if epoch := must(take(cluster.Claim{Epoch: 2}, fenced)).Epoch; epoch != 8 {
		t.Errorf("the epoch is %d, want 8", epoch)
	}
}

func TestAbortFindsTheStanding(t *testing.T) {
	for name, test := range map[string]struct {
		held    cluster.Claim
		members cluster.Membership
		want    cluster.Standing
	}{
		"never claimed":            {cluster.Claim{}, all, cluster.Undone},
		"nothing sent":             {preparing(), all, cluster.Undone},
		"someone else removed it":  {preparing(), without3, cluster.Undone},
		"sent and rejected":        {claim.Retract(leaving(), "first"), all, cluster.Undone},
		"one of two rejected":      {claim.Retract(claim.Retract(must(claim.Send(leaving(), a, "second")), "second"), "second"), all, cluster.InFlight},
		"sent and gone":            {leaving(), without3, cluster.HasLeft},
		"gone, and swept by other": {must(claim.Take(leaving(), c, without3, time.Time{})), without3, cluster.HasLeft},
		"superseded":               {must(take(preparing(), b)), all, cluster.TakenOver},
	} {
		aborted, got := claim.Abort(test.held, a, test.members)
		if got != test.want {
			t.Errorf("%s: got %s, want %s", name, got, test.want)
		}
		_, lateTake := take(aborted, a)
		_, lateSend := claim.Send(aborted, a, "late")
		if got == cluster.Undone && (lateTake == nil || lateSend == nil) {
			t.Errorf("%s: a late activity can go on after the undo", name)
		}
	}
}

func TestOnlyAnUndoneHoldIsReleased(t *testing.T) {
	if claim.Release(leaving(), a.Holder).Hold == nil || claim.Release(undoing(), b.Holder).Hold == nil || claim.Sweep(leaving(), all).Hold == nil {
		t.Error("a hold that guards something was freed")
	}
	if claim.Release(undoing(), a.Holder).Hold != nil {
		t.Error("an undone hold stays")
	}
}

func TestTheClaimStaysSmall(t *testing.T) {
	var held cluster.Claim
	for n := range 500 {
		each := job(strconv.Itoa(n), cluster.ID(n+10))
		held = claim.Finish(must(take(held, each)), each.Holder)
	}
	if held.Epoch != 500 || len(held.Retired) != 64 || len(held.Removed) != 64 || held.Removed[63].MemberID != 509 {
		t.Errorf("epoch %d, %d retired, %d removed", held.Epoch, len(held.Retired), len(held.Removed))
	}
}

func TestEveryChangeCanBeRepeatedAndLeavesItsInputAlone(t *testing.T) {
	first := func(changed cluster.Claim, _ any) cluster.Claim { return changed }
	text := func(held cluster.Claim) string {
		encoded, _ := json.Marshal(held)
		return string(encoded)
	}
	for seed := range uint64(300) {
		random := rand.New(rand.NewPCG(seed, 0))
		var held cluster.Claim
		for range 30 {
			by, token := []cluster.Job{a, b, c}[random.IntN(3)], strconv.Itoa(random.IntN(2))
			by.Holder.Round = random.IntN(2)
			change := []func() cluster.Claim{
				func() cluster.Claim { return first(take(held, by)) },
				func() cluster.Claim { return first(claim.Stop(held, by)) },
				func() cluster.Claim { return first(claim.Send(held, by, token)) },
				func() cluster.Claim { return claim.Retract(held, token) },
				func() cluster.Claim { return first(claim.Abort(held, by, all)) },
				func() cluster.Claim { return claim.Release(held, by.Holder) },
			}[random.IntN(6)]
			was, before := held, text(held)
			if held = change(); text(was) != before || text(change()) != text(held) || held.Epoch < was.Epoch {
				t.Fatalf("seed %d: %s became %s, then %s", seed, before, text(held), text(change()))
			}
			if was.Hold != nil && was.Hold.Phase() == cluster.Leaving && (held.Hold == nil || !held.Hold.Subject.Is(was.Hold.Subject)) {
				t.Fatalf("seed %d: a request is in flight, and %s became %s", seed, before, text(held))
			}
		}
	}
}
