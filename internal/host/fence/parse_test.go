package fence_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/unseat/unseat/internal/explain"
	"github.com/unseat/unseat/internal/host/fence"
	"github.com/unseat/unseat/internal/model/hostinfo"
)

func FuzzParse(f *testing.F) {
	for _, seed := range []string{
		"1 abc c3 7 stopped yes yes\n", "1 abc - 2 closed no no", "2 abc c3 7 stopped yes yes",
		"1 abc c3 99999999999 left no no", "",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		parsed := fence.Parse(text)
		if parsed == nil {
			return
		}
		member := parsed.MemberID.String()
		if member == "" {
			member = "-"
		}
		again := fence.Parse(fmt.Sprintln(1, parsed.ClusterID, member, parsed.Epoch, parsed.State, "no no"))
		if strings.Fields(text)[0] != "1" || again == nil || *again != *parsed {
			t.Errorf("%q gave %+v, and that written out gave %+v", text, parsed, again)
		}
	})
}

func FuzzRead(f *testing.F) {
	for _, seed := range []string{
		"changed stopped k0s\n", "refused mounted /a\n/b\n", "changed disabled k0s\nrefused newer\n", "refused something new",
		"", "undone disable k0s: read-only\n", "undone disable k0s: no\nrefused failed delete /a: no\n",
		"refused postponed stop k0s: no bus\n", "refused forgot 1234\n",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, output string) {
		command := fence.Command{Action: fence.Stop, Host: hostinfo.Host{Listing: hostinfo.Listing{Address: "192.0.2.3"}}}
		_, why := command.Read(output)
		refusal, refused := explain.Writer{}.Refusal(why), strings.Contains("\n"+output, "\nrefused ")
		refused = refused || slices.ContainsFunc(strings.Split(output, "\n"), func(line string) bool {
			return strings.HasPrefix(strings.TrimSpace(line)+" ", "undone ")
		})
		if refused != (refusal != nil) || refused && !strings.Contains(refusal.Message, "192.0.2.3") {
			t.Errorf("%q gave the refusal %v", output, refusal)
		}
	})
}
