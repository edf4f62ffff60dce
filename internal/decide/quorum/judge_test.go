package quorum_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/unseat/unseat/internal/decide/quorum"
	"github.com/unseat/unseat/internal/model/codes"
	"github.com/unseat/unseat/internal/model/observed"
	"github.com/unseat/unseat/internal/model/op"
	"github.com/unseat/unseat/internal/model/raft"
	"github.com/unseat/unseat/internal/model/reason"
)

// etcdOf builds a cluster from a letter per member: a healthy, dead or unknown voter, or a Learner.
// Member IDs count from 1.
func etcdOf(letters string) observed.Etcd {
	etcd := observed.Etcd{Quorum: true, Conditions: map[raft.ID]raft.Condition{}}
	healths := map[rune]raft.Health{'h': raft.Healthy, 'd': raft.Dead, 'u': raft.Unknown, 'L': raft.Healthy}
	for i, letter := range letters {
		id := raft.ID(i + 1)
		etcd.Members = append(etcd.Members, raft.Member{ID: id, Name: fmt.Sprint("cp", id), Learner: letter == 'L'})
		etcd.Conditions[id] = raft.Condition{Health: healths[letter]}
	}
	return etcd
}

// commits counts a vote in which only the healthy say yes.
func commits(letters string) bool {
	return strings.Count(letters, "h") > strings.Count(letters, "d")+strings.Count(letters, "u")
}

// playOut judges the removal of the first member by acting out both orders, with no arithmetic of majorities.
func playOut(letters string, request op.Request) string {
	target, rest := letters[0], strings.ReplaceAll(letters[1:], "L", "")
	var order op.Order
	switch {
	case target == 'L':
		return string(op.StopFirst)
	case rest == "":
		return string(codes.LastVoter)
	case commits("d"+rest) && commits(rest):
		order = op.StopFirst
	case commits(letters) && commits(rest):
		order = op.LeaveFirst
	default:
		return string(codes.WouldLoseQuorum)
	}
	switch {
	case target != 'd' && strings.ContainsAny(rest, "du") && !request.AllowDegraded:
		return string(codes.OtherVoterDown)
	case len(rest) == 1 && !request.AllowSingle:
		return string(codes.SingleVoterLeft)
	}
	return string(order)
}

// everyCluster returns each cluster of up to size members.
func everyCluster(size int) []string {
	all := []string{""}
	for i := 0; len(all[i]) < size; i++ {
		for _, letter := range "hduL" {
			all = append(all, all[i]+string(letter))
		}
	}
	return all[1:]
}

func TestJudgeAgreesWithPlayingItOut(t *testing.T) {
	consents := []op.Request{{}, {AllowSingle: true}, {AllowDegraded: true}, {AllowSingle: true, AllowDegraded: true}}
	for _, letters := range everyCluster(7) {
		etcd := etcdOf(letters)
		for _, request := range consents {
			order, refusal := quorum.Case{Etcd: etcd, Target: 1, WasDead: letters[0] == 'd', Request: request}.Judge()
			got := string(order)
			if refusal != nil {
				got = string(refusal.Code)
			}
			if want := playOut(letters, request); got != want {
				t.Fatalf("%s with %v: got %s, want %s", letters, request.Options(), got, want)
			}
			for _, voter := range votersInTheWay(refusal) {
				if voter.Removal != nil && letters[voter.Removal.MemberID-1] != 'd' {
					t.Fatalf("%s: offers to remove a member that is not dead: %+v", letters, voter)
				}
			}
		}
	}
}

func votersInTheWay(why *reason.Reason) []reason.UnhealthyVoter {
	if why == nil {
		return nil
	}
	switch facts := why.Facts.(type) {
	case reason.TooFewHealthyVoters:
		return facts.Unhealthy
	case reason.AnotherVoterUnhealthy:
		return facts.Unhealthy
	}
	return nil
}

func TestToleranceIsTheFailuresThatAVoteSurvives(t *testing.T) {
	for _, letters := range everyCluster(6) {
		survived := -1
		for rest := letters[1:]; commits(rest); rest = strings.Replace(rest, "h", "d", 1) {
			survived++
		}
		if got := quorum.Tolerance(etcdOf(letters), 1).Spare; max(got, -1) != survived {
			t.Fatalf("%s without its first member: got %d, want %d", letters, got, survived)
		}
	}
}

func TestJudgeRefusesAMemberThatIsNotListed(t *testing.T) {
	_, refusal := quorum.Case{Etcd: etcdOf("hhhhh"), Target: 9}.Judge()
	if refusal == nil || refusal.Code != codes.MembershipChanged {
		t.Errorf("got %v, want MembershipChanged", refusal)
	}
}
