//go:build lab && tools

package e2e

import (
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/unseat/unseat/internal/model/codes"
	"github.com/unseat/unseat/internal/model/op"
	"github.com/unseat/unseat/internal/testing/lab"
)

// toOpenRC gives a host Debian's OpenRC in place of systemd, and BusyBox before all other programs,
// as Alpine has them. The last line of the service is there for a hold to catch.
const toOpenRC = `set -e
systemctl disable --now k0scontroller
rm -r /etc/systemd/system/k0scontroller.service /run/systemd
for dir in bin sbin lib usr/bin usr/sbin usr/lib usr/libexec; do
	[ ! -d /opt/openrc/$dir ] || mount -t overlay overlay -o lowerdir=/opt/openrc/$dir:/$dir /$dir
done
busybox --install -s /usr/local/sbin
mkdir -p /etc/init.d /etc/runlevels/default /run/openrc
echo default >/run/openrc/softlevel
cat >/etc/init.d/k0scontroller <<'END'
#!/sbin/openrc-run
supervisor=supervise-daemon
command=/usr/local/bin/k0s
command_args="'controller' '--enable-worker=true' "
stop_post() { /usr/local/bin/k0s version; }
END
chmod +x /etc/init.d/k0scontroller
rc-status >&2
rc-update add k0scontroller default
rc-service k0scontroller start >&2`

func TestOpenRCAndBusyBox(t *testing.T) {
	s := newScene(t, lab.Spec{})
	program, err := exec.LookPath("lab-host")
	s.must(err)
	// `make test-tools` unpacks it beside the lab's programs. Installing it would change this machine's boot.
	s.must(exec.Command("cp", "-R", filepath.Join(filepath.Dir(program), "../openrc"),
		s.Host("cp3").Path("/opt/openrc")).Run())
	s.sh("cp3", toOpenRC)
	s.must(s.Host("cp3").AwaitReady())
	wantService := func(want string) {
		t.Helper()
		if got := s.sh("cp3", "set -f; echo $(rc-service k0scontroller status 2>&1) "+
			"$(ls /etc/runlevels/default)"); !strings.HasSuffix(got, want) {
			t.Fatalf("OpenRC says %q, want %q", got, want)
		}
	}

	learner, err := s.AddUnstartedMember(s.Address(99), true)
	s.must(err)
	hold := s.hold("cp3", "k0s version")
	run := s.start("remove", "cp3", "--yes")
	s.must(hold.Await())
	s.must(s.RemoveMember(learner))
	s.must(hold.Release())
	run.wait().refused(codes.MembershipChanged)
	wantService("status: started k0scontroller")

	s.remove("cp3", "--reset").is(op.Removed, s.id("cp3"))
	wantService("status: stopped")
	s.wantNothingRuns("cp3")
	s.wantNoObjects("cp3")
	s.wantData("cp3", false)
}
