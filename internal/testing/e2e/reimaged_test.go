//go:build lab

package e2e

import (
	"strings"
	"testing"

	"github.com/unseat/unseat/internal/model/codes"
	"github.com/unseat/unseat/internal/model/op"
	"github.com/unseat/unseat/internal/testing/lab"
)

func (s scene) wantNoOfferOfGone(advice string) {
	s.t.Helper()
	if strings.Contains(advice, "--gone") {
		s.t.Fatalf("a host that answers is offered as gone:\n%s", advice)
	}
}

func TestAReimagedHostGoesWhetherOrNotItsNewKeyIsTrusted(t *testing.T) {
	s := newScene(t, lab.Spec{Hosts: lab.Hosts(4)})
	t.Run("a new key alone removes no live member", func(t *testing.T) {
		s := scene{s.Lab, t}
		s.must(s.Host("cp4").ReplaceHostKey())
		s.remove("cp4", "--member-id", s.id("cp4").String()).refused(codes.AccessDenied, "host key has changed")
		s.remove("cp4", "--gone").refused(codes.HostAlive)
	})
	t.Run("untrusted, by ID", func(t *testing.T) {
		s, id := scene{s.Lab, t}, s.id("cp4")
		s.must(s.Host("cp4").Reimage())
		s.unseat("plan", "cp4", "--member-id", id.String()).succeeded().says("neither stopped nor wiped")
		refusal := s.remove("cp4").refused(codes.AccessDenied, "host key has changed", "--member-id "+id.String())
		s.wantNoOfferOfGone(refusal.Next)
		s.follow(refusal).is(op.Removed, id)
		s.follow(refusal).is(op.AlreadyRemoved, id)
		s.wantNoObjects("cp4")
	})
	t.Run("trusted, as gone", func(t *testing.T) {
		s, cp3 := scene{s.Lab, t}, s.Host("cp3")
		s.must(cp3.ReplaceHostKey())
		s.must(cp3.Reimage())
		s.unseat("plan", "cp3", "--gone").succeeded()
		s.must(cp3.TrustHostKey())
		s.remove("cp3", "--gone").is(op.Removed, s.id("cp3"))
		s.wantNoObjects("cp3")
	})
	s.wantMembers("cp1", "cp2")
	s.wantUntouched("cp3", "cp4")
}
