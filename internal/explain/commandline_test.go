package explain

import (
	"os/exec"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/unseat/unseat/internal/model/claims"
	"github.com/unseat/unseat/internal/model/op"
	"github.com/unseat/unseat/internal/model/reason"
)

func TestCommand(t *testing.T) {
	for want, request := range map[string]op.Request{
		"unseat remove cp3 -c 'my prod.yaml' --gone --member-id c3": {
			Host: "cp3", Gone: true, MemberID: 0xc3, DryRun: true,
		},
		"unseat remove -c 'my prod.yaml' --member-id c3": {MemberID: 0xc3},
		"unseat remove -c 'my prod.yaml' -- --reset":     {Host: "--reset"},
	} {
		if got := (Writer{Selector: []string{"-c", "my prod.yaml"}}).RemoveCommand(request); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestABatchIsTakenUpAgainWithItsMemberIDs(t *testing.T) {
	parts := []op.Plan{{Subject: claims.Subject{Name: "w1"}}, {Subject: claims.Subject{Name: "cp3", MemberID: 0xc3}}}
	job := op.Job{Request: op.Request{Hosts: []string{"cp3", "w1"}}, Plan: op.Combine(parts)}
	got, want := Writer{}.RemoveCommand(job.Pinned(), "--yes"), "unseat remove cp3 w1 --member-id c3 --yes"
	if got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestAShellReadsANameBackUnchanged(t *testing.T) {
	for _, name := range []string{
		"cp3", "a b", "it's", `"a"\`, "$(echo a)", "`echo a`", "a;echo b", "*", "~", "#a", "[fd00::3]", "a\n",
	} {
		line := Writer{}.Command("remove", name)
		out, err := exec.Command("sh", "-c", `unseat() { printf '<%s>' "$@"; }; `+line).Output()
		if want := "<remove><" + name + ">"; string(out) != want || err != nil {
			t.Errorf("got %q, %v; want %q", out, err, want)
		}
	}
}

func TestARefusalListsItsCommandsAndNoTextThatLooksLikeOne(t *testing.T) {
	forged := claims.Subject{Name: "cp3\nunseat unlock --force"}
	refusal := Writer{}.Refusal(reason.Of(reason.ApprovalTimedOut{Subject: forged, Again: op.Request{Host: "cp3"}}))
	if want := []string{"unseat remove cp3"}; !slices.Equal(refusal.Commands, want) {
		t.Errorf("got %q, want %q", refusal.Commands, want)
	}
}

func TestEveryOptionHasAFlag(t *testing.T) {
	notOptions := []string{"cluster", "host", "hosts", "new", "old", "lost", "recover", "planDigest"}
	for field := range reflect.TypeFor[op.Request]().Fields() {
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		if Flag(op.Option{Field: name}) == "" && !slices.Contains(notOptions, name) {
			t.Errorf("%s has no flag", name)
		}
	}
}
