//go:build lab

package fence_test

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/unseat/unseat/internal/explain"
	"github.com/unseat/unseat/internal/host/distro"
	"github.com/unseat/unseat/internal/host/distro/catalog"
	"github.com/unseat/unseat/internal/host/fence"
	"github.com/unseat/unseat/internal/host/fence/fencetest"
	"github.com/unseat/unseat/internal/model/codes"
	"github.com/unseat/unseat/internal/model/hostinfo"
	"github.com/unseat/unseat/internal/testing/lab"
)

func TestMain(m *testing.M) { lab.Main(m) }

const (
	unit      = "/etc/systemd/system/k0scontroller.service"
	fenceFile = "/var/lib/unseat/fence"
)

// shells start a script. The tag tools adds BusyBox.
var shells = map[string]string{"sh": "sh"}

// controller is a lab's only host, with a copy of its installation to go back to.
type controller struct {
	*testing.T
	host  *lab.Host
	shell string
	facts hostinfo.Host
}

func newController(t *testing.T, shell string) controller {
	t.Parallel()
	l := lab.New(t, lab.Spec{Hosts: lab.Hosts(1), NoKubernetes: true})
	c := controller{T: t, host: l.Host("cp1"), shell: shell}
	if strings.Contains(shell, "busybox") {
		c.sh("mkdir /opt/busybox && busybox --install -s /opt/busybox")
	}
	c.sh("sed -i s/RestartSec=10/RestartSec=0/ " + unit)
	c.sh("systemctl stop k0scontroller && cp -a /var/lib/k0s " + unit + " /opt && systemctl start k0scontroller")
	reading, err := catalog.Read([]byte(c.script(catalog.FactsScript(distro.Hints{}))))
	lab.Must(t, err)
	if c.facts = reading.Host; c.facts.Logged.MemberID == 0 {
		t.Fatalf("the facts have no member ID: %+v", c.facts)
	}
	return c
}

func (c controller) sh(command string) string {
	c.Helper()
	output, err := c.host.Run(command)
	lab.Must(c, err)
	return output
}

func (c controller) script(text string) string {
	c.Helper()
	lab.Must(c, os.WriteFile(c.host.Path("/opt/script"), []byte(text), 0o600))
	return c.sh(c.shell + " /opt/script || echo " + fencetest.Fails)
}

func (c controller) command(action fence.Action, epoch int64) fence.Command {
	return fence.Command{Action: action, Host: c.facts, Identity: c.facts.Logged, Epoch: epoch}
}

func (c controller) execute(command fence.Command) string {
	c.Helper()
	text, err := command.Script()
	lab.Must(c, err)
	return c.script(text)
}

// unheard runs scripts whose output cannot be written, as when their connection has dropped.
func (c controller) unheard() controller {
	c.shell = "trap 'exit 0' EXIT; exec >/dev/full; " + c.shell
	return c
}

func (c controller) reinstall() {
	c.sh("[ -d /var/lib/k0s/etcd ] || { cp -a /opt/k0s /var/lib && cp /opt/k0scontroller.service " + unit +
		"; }; systemctl daemon-reload; rm -rf /var/lib/unseat /run/unseat /run/systemd/system/*")
	c.sh("systemctl enable --now k0scontroller")
}

// observe reads the host into the model's terms.
func (c controller) observe() (host fencetest.Host) {
	parts := strings.Split(c.sh(`echo $(systemctl is-active k0scontroller) $(ls /var/lib/k0s) `+
		`$(systemctl is-enabled k0scontroller); for file in `+fenceFile+` /run/unseat/fence `+
		`/proc/sys/kernel/random/boot_id; do printf "|"; cat $file; done 2>/dev/null`), "|")
	words := strings.Fields(parts[0])
	host.Active, host.Enabled = slices.Contains(words, "active"), slices.Contains(words, "enabled")
	if slices.Contains(words, "etcd") {
		host.Data = c.facts.Logged.MemberID
	}
	host.OnDisk, host.InMemory, host.Boot = recordIn(parts[1]), recordIn(parts[2]), parts[3]
	return host
}

func recordIn(text string) fencetest.Record {
	parsed := fence.Parse(text)
	if parsed == nil {
		return fencetest.Record{Damaged: text != ""}
	}
	fields := strings.Fields(text)
	return fencetest.Record{Fence: *parsed, WasActive: fields[5] == "yes", WasEnabled: fields[6] == "yes"}
}

// executeWith runs a command while the host is sick.
func (c controller) executeWith(sickness fencetest.Sickness, command fence.Command) string {
	c.Helper()
	repair, err := func() error { return nil }, error(nil)
	switch sickness {
	case fencetest.ReadOnlyDisk:
		repair, err = c.host.MakeReadOnly(lab.Disk...)
	case fencetest.NothingWritable:
		c.sh("mkdir -p /run/unseat") // the rest of /run stays writable, or the service could not start
		repair, err = c.host.MakeReadOnly(append([]string{"/run/unseat", "/dev"}, lab.Disk...)...)
	case fencetest.NoManager:
		repair, err = c.host.FailSystemctl()
	}
	lab.Must(c, err)
	output := c.execute(command)
	lab.Must(c, repair())
	return output
}

// damages are what a crash or a failing disk can leave of a fence.
var damages = []string{
	`\0\0\0\0\0\0`, `1 abc c3 7 stop`, `\377garbage\n`, `1 abc c3 x stopped yes yes\n`, `\n`,
	`7`, `20270104 a line of some log\n`,
}

// gist keeps the first two words of each line: what kind of change, or which refusal. The model
// does not know by which means a service is stopped without its manager.
func gist(output string) (kinds []string) {
	for line := range strings.Lines(output) {
		if kind := strings.Join(strings.Fields(line)[:2], " "); kind != "changed kept" && kind != "changed ended" {
			kinds = append(kinds, kind)
		}
		if strings.HasPrefix(line, "refused ") {
			break // its detail may have several lines
		}
	}
	return kinds
}

// TestTheScriptDoesWhatItsModelDoes is what lets the model check speak for the real fence.
func TestTheScriptDoesWhatItsModelDoes(t *testing.T) {
	sequences := 8
	if os.Getenv("UNSEAT_TEST_FULL") != "" {
		sequences = 60
	}
	actions := []fence.Action{
		fence.Yield, fence.Stop, fence.Stop, fence.Stop, fence.Stop, fence.Restore, fence.Restore, fence.Restore,
		fence.Revive, fence.Revive, fence.Retire, fence.Wipe,
	}
	sicknesses := []fencetest.Sickness{fencetest.ReadOnlyDisk, fencetest.NothingWritable, fencetest.NoManager}
	for name, shell := range shells {
		t.Run(name, func(t *testing.T) {
			c, seen := newController(t, shell), map[string]bool{}
			for seed := range sequences {
				random := rand.New(rand.NewPCG(uint64(seed), uint64(len(name))))
				c.reinstall()
				if random.IntN(4) == 0 {
					c.sh(fmt.Sprintf("mkdir /var/lib/unseat && echo 1 %s beef 9 stopped yes yes >%s",
						c.facts.Logged.ClusterID, fenceFile))
				}
				model, story := c.observe(), ""
				for step := range 14 {
					if model.Data != 0 && random.IntN(6) == 0 {
						verb := []string{"start", "stop", "enable", "disable"}[random.IntN(4)]
						c.sh("systemctl " + verb + " k0scontroller")
						model, story = c.observe(), story+"systemctl "+verb+"\n"
					}
					if model.Data != 0 && random.IntN(10) == 0 {
						damage := damages[random.IntN(len(damages))]
						c.sh("mkdir -p /var/lib/unseat && printf '" + damage + "' >" + fenceFile)
						model, story = c.observe(), story+"the fence is damaged: "+damage+"\n"
					}
					// A wipe ends all that is interesting, so it comes late.
					command := c.command(actions[random.IntN(len(actions)-2+min(step/5, 2))], int64(1+step/5+random.IntN(2)))
					if command.Action == fence.Revive && random.IntN(2) == 0 {
						command.Epoch = 0
					}
					if random.IntN(8) == 0 {
						command.Identity.MemberID, command.Host.Stamp.Log = 0xbeef, "beefbeef"
					}
					command.Ran = random.IntN(2) == 0
					command.Boot = []string{"", model.Boot, model.Boot, model.Boot + "-damaged"}[random.IntN(4)]
					var sickness fencetest.Sickness
					if model.Data != 0 && random.IntN(3) == 0 {
						sickness = sicknesses[random.IntN(len(sicknesses))]
					}
					story += fmt.Sprintf("%s member %s at epoch %d (boot %q, ran %t) %s\n",
						command.Action, command.Identity.MemberID, command.Epoch, command.Boot, command.Ran, sickness)
					model.Sickness = sickness
					want, through := gist(model.Run(command)), c
					model.Sickness = ""
					if random.IntN(4) == 0 {
						want, through, story = nil, c.unheard(), story+"  (its connection is gone)\n"
					}
					got := gist(through.executeWith(sickness, command))
					if actual := c.observe(); actual != model || !slices.Equal(got, want) {
						t.Fatalf("seed %d:\n%sscript: %v, %+v\nmodel:  %v, %+v", seed, story, got, actual, want, model)
					}
					for _, kind := range got {
						seen[kind] = true
					}
				}
			}
			for _, kind := range []string{
				"changed stopped", "changed started", "refused newer", "refused closed", "refused data",
				"refused forgot", "refused postponed",
			} {
				if !seen[kind] {
					t.Errorf("no sequence led to %q", kind)
				}
			}
		})
	}
}

// A cancelled command is sent SIGTERM, which timeout(1) passes on to all that the script runs.
func TestASignalCannotFalsifyWhatIsRecorded(t *testing.T) {
	c := newController(t, "sh")
	question, err := c.host.Hold("systemctl show")
	lab.Must(t, err)
	background := c
	background.shell = `start() { cp /opt/script /opt/own; timeout 600 sh /opt/own >/dev/null 2>&1 & echo $!; }; start`
	pid := background.execute(c.command(fence.Stop, 1))
	lab.Must(t, question.Await())
	c.sh("kill " + pid)

	c.execute(c.command(fence.Restore, 1))
	lab.Must(t, question.Release())
	if host := c.observe(); !host.Active || !host.Enabled {
		t.Errorf("the host was not put back: %+v", host)
	}
}

func TestTheWipeRefuses(t *testing.T) {
	const volume = "/var/lib/k0s/kubelet/pods/a/volumes/kubernetes.io~csi/my data"
	for name, shell := range shells {
		t.Run(name, func(t *testing.T) {
			c := newController(t, shell)
			for _, refusal := range []struct {
				name, prepare, tidy string
				edit                func(*hostinfo.Host)
				code                codes.Code
				mention             string
			}{
				{
					name:    "another machine",
					edit:    func(h *hostinfo.Host) { h.MachineID = "0123" },
					code:    codes.HostChanged,
					mention: "another machine",
				},
				{
					name:    "another host name",
					edit:    func(h *hostinfo.Host) { h.Hostname = "cp9" },
					code:    codes.HostChanged,
					mention: "another machine",
				},
				{
					name:    "another cluster's data",
					edit:    func(h *hostinfo.Host) { h.Stamp.Authority = "1 2" },
					code:    codes.HostChanged,
					mention: "no longer holds",
				},
				{
					name:    "another member's data",
					edit:    func(h *hostinfo.Host) { h.Stamp.Log = "beefbeef" },
					code:    codes.HostChanged,
					mention: "no longer holds",
				},
				{
					name:    "a wrong data dir",
					edit:    func(h *hostinfo.Host) { h.DataDir = "/opt/it's $(empty)" },
					code:    codes.HostChanged,
					mention: "no longer holds",
				},
				{
					name:    "a newer fence",
					prepare: "mkdir -p /var/lib/unseat && echo 2 x >" + fenceFile,
					tidy:    "rm " + fenceFile,
					code:    codes.Unsupported,
					mention: "newer unseat",
				},
				{
					name: "a mounted volume", code: codes.VolumeMounted, mention: volume,
					prepare: fmt.Sprintf("mkdir -p '%[1]s' /srv/volume && touch /srv/volume/precious && "+
						"mount --bind /srv/volume '%[1]s'", volume),
					tidy: fmt.Sprintf("test -f '%[1]s/precious' && umount '%[1]s'", volume),
				},
				{
					name: "a volume that is a folder of an overlay", code: codes.VolumeMounted, mention: volume,
					prepare: fmt.Sprintf("mount -t overlay overlay -o lowerdir=/srv:/opt /mnt && "+
						"mount --bind /mnt/volume '%s'", volume),
					tidy: fmt.Sprintf("umount '%s' /mnt", volume),
				},
			} {
				command := c.command(fence.Wipe, 1)
				if refusal.edit != nil {
					refusal.edit(&command.Host)
				}
				c.sh(cmp.Or(refusal.prepare, ":"))
				c.unheard().execute(command)
				_, why := command.Read(c.execute(command))
				got := explain.Writer{}.Refusal(why)
				if got == nil || got.Code != refusal.code ||
					!strings.Contains(got.Message+strings.Join(got.Evidence, " "), refusal.mention) {
					t.Fatalf("%s: got %v, want %s with %q", refusal.name, got, refusal.code, refusal.mention)
				}
				if host := c.observe(); host.Data == 0 || !host.Active && refusal.code != codes.VolumeMounted {
					t.Fatalf("%s: the host was changed: %+v", refusal.name, host)
				}
				c.sh(cmp.Or(refusal.tidy, ":"))
			}

			// With nothing in its way it wipes, and a second time does nothing.
			for _, want := range [][]string{{"changed wiped"}, nil} {
				got := gist(c.execute(c.command(fence.Wipe, 1)))
				if !slices.Equal(got, want) || c.observe() != (fencetest.Host{Boot: c.facts.BootID}) {
					t.Fatalf("got %v and %+v, want %v and a bare host", got, c.observe(), want)
				}
			}
		})
	}
}

func TestEveryDamageIsToldFromANewerFormat(t *testing.T) {
	c := newController(t, "sh")
	c.sh("mkdir /var/lib/unseat")
	prepare := []string{": >" + fenceFile, "rm " + fenceFile + " && mkdir " + fenceFile}
	for _, damage := range damages {
		prepare = append(prepare, "printf '"+damage+"' >"+fenceFile)
	}
	for _, damage := range prepare {
		c.sh(damage)
		command := c.command(fence.Yield, 1)
		command.Boot = c.facts.BootID
		if got := c.execute(command); got != "refused forgot "+command.Boot+"-damaged" {
			t.Fatalf("%s: got %q", damage, got)
		}
		command.Boot += "-damaged"
		if got := c.execute(command); got != "" || c.observe().OnDisk.State != hostinfo.FenceStopped {
			t.Fatalf("%s: got %q and %+v", damage, got, c.observe())
		}
	}
}

func TestALateStopIsRefusedThoughItsUndoCouldNotWriteToDisk(t *testing.T) {
	withRun := append([]string{"/run"}, lab.Disk...)
	for name, readOnly := range map[string][]string{"disk": lab.Disk, "disk and run": withRun} {
		t.Run(name, func(t *testing.T) {
			c := newController(t, "sh")
			late := c.command(fence.Stop, 1)
			late.Boot = c.facts.BootID
			repair, err := c.host.MakeReadOnly(readOnly...)
			lab.Must(t, err)
			c.execute(c.command(fence.Restore, 1))

			lab.Must(t, repair())
			if got := gist(c.execute(late)); !slices.Equal(got, []string{"refused closed"}) {
				t.Errorf("once the disk is repaired, got %v", got)
			}
			lab.Must(t, c.host.Reboot())
			if got := gist(c.execute(late)); !slices.Equal(got, []string{"refused forgot"}) || !c.observe().Active {
				t.Errorf("after a reboot, got %v and %+v", got, c.observe())
			}
		})
	}
}

// The manager restarts what is killed, unless it reads a block, for which there is no room here.
func TestAServiceThatComesBackIsNotCalledStopped(t *testing.T) {
	c := newController(t, "sh")
	c.sh("sed -i s/RestartSec=0/RestartSec=0.5/ " + unit + " && systemctl restart k0scontroller")
	lab.Must(t, c.host.AwaitReady())
	_, err := c.host.FailSystemctl()
	lab.Must(t, err)
	_, err = c.host.MakeReadOnly("/run/systemd/system")
	lab.Must(t, err)
	command := c.command(fence.Wipe, 1)
	_, why := command.Read(c.execute(command))
	if got := (explain.Writer{}).Refusal(why); got == nil ||
		!strings.Contains(got.Message, "could not keep k0scontroller stopped") {
		t.Errorf("got %v", got)
	}
	c.sh("test -d /var/lib/k0s/etcd/member")
}
