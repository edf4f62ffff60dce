package identify_test

import (
	"cmp"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	gocmp "github.com/google/go-cmp/cmp"

	"github.com/unseat/unseat/internal/decide/identify"
	"github.com/unseat/unseat/internal/explain"
	"github.com/unseat/unseat/internal/model/observed"
	"github.com/unseat/unseat/internal/model/op"
)

var rewrite = flag.Bool("rewrite", false, "write the present output into testdata, to be reviewed as a diff")

// TestScripts runs each story in testdata, from a healthy cluster of three. A line that starts with
// "unseat" asks a question, and the indented lines under it are the answer. Other lines change the
// cluster: see world.apply. Each removal that an answer suggests is tried, and "=>" says how it ends.
func TestScripts(t *testing.T) {
	paths := must(filepath.Glob("testdata/*.txt"))
	if len(paths) == 0 {
		t.Fatal("no scripts")
	}
	for _, path := range paths {
		t.Run(strings.TrimSuffix(filepath.Base(path), ".txt"), func(t *testing.T) {
			want := string(must(os.ReadFile(path)))
			got := run(want)
			if *rewrite {
				if err := os.WriteFile(path, []byte(got), 0o644); err != nil {
					t.Fatal(err)
				}
			} else if diff := gocmp.Diff(strings.Split(want, "\n"), strings.Split(got, "\n")); diff != "" {
				t.Errorf("%s (-want +got):\n%s", path, diff)
			}
		})
	}
}

// run returns the script with fresh answers.
func run(script string) string {
	var s session
	s.apply("controllers 3")
	for line := range strings.Lines(script) {
		if strings.HasPrefix(line, " ") {
			continue
		}
		s.out.WriteString(line)
		switch words := strings.Fields(line); {
		case len(words) == 0 || words[0] == "#":
		case words[0] == "unseat":
			s.findings, _ = s.observe()
			s.findings.Request = parseRequest(words[2:])
			map[string]func(){"remove": s.remove, "members": s.showMembers, "doctor": s.doctor}[words[1]]()
		default:
			s.apply(line)
		}
	}
	return s.out.String()
}

type session struct {
	world
	findings observed.Findings
	out      strings.Builder
}

func (s *session) say(format string, args ...any) { fmt.Fprintf(&s.out, "  "+format+"\n", args...) }

func (s *session) list(label string, lines []string) {
	for _, line := range lines {
		s.say("%s %s", label, line)
	}
}

func (s *session) remove() {
	plan, refusal := planWithDependants(s.findings)
	if refusal != nil {
		s.answer(string(refusal.Code), refusal.Message, refusal.Evidence, refusal.Next)
		return
	}
	s.say("%s", summary(plan))
	s.list("-", plan.Evidence)
	s.list("warning:", plan.Warnings)
	s.list("afterwards:", plan.FollowUps)
}

func (s *session) answer(kind, message string, evidence []string, next string) {
	s.say("%s: %s", kind, message)
	s.list("-", evidence)
	for line := range strings.SplitSeq(next, "\n") {
		s.say("> %s", line)
		if request, found := suggested(line); found {
			again := s.findings
			again.Request = request
			if plan, refusal := planInWords(again); refusal != nil {
				s.say("  => %s", refusal)
			} else {
				s.say("  => %s", summary(plan))
			}
		}
	}
}

func summary(plan op.Plan) string {
	parts := []string{strings.TrimSpace(fmt.Sprintf("%s %s", plan.Goal, plan.Subject.MemberID))}
	if plan.Idle {
		return parts[0] + "; nothing to do"
	}
	if plan.Order == op.LeaveFirst {
		parts = append(parts, "leaves first")
	}
	if plan.KubeletDead && plan.Host != nil && plan.Host.KubeletServer != "" {
		parts = append(parts, "waits for no pod")
	}
	switch {
	case plan.Host == nil:
		parts = append(parts, "touches no host")
	case plan.Wipe:
		parts = append(parts, "stops and wipes "+plan.Host.String())
	default:
		parts = append(parts, "stops "+plan.Host.String())
	}
	var objects []string
	for _, object := range plan.Objects {
		objects = append(objects, object.String())
	}
	return strings.Join(append(parts, "deletes "+cmp.Or(strings.Join(objects, ", "), "nothing")), "; ")
}

func (s *session) showMembers() {
	if s.findings.Request.Host == "" {
		for _, row := range identify.Join(s.findings.Snapshot.Hosts(s.findings.Facts), s.findings.Snapshot) {
			s.say("%s: %s", row, row.Verdict)
			s.list("-", explain.RowOf(row).Conflicts)
		}
		return
	}
	match, why := identify.Lookup(s.findings)
	if refusal := writer.Refusal(why); refusal != nil {
		s.answer(string(refusal.Code), refusal.Message, refusal.Evidence, refusal.Next)
		return
	}
	s.say("%s: %s", match.Row, match.Row.Verdict)
}

func (s *session) doctor() {
	problems := identify.Diagnose(s.findings)
	if len(problems) == 0 {
		s.say("nothing found")
	}
	for _, problem := range problems {
		finding := writer.Finding(problem)
		s.answer(string(finding.Kind), finding.Message, finding.Evidence, finding.Repair)
	}
}
