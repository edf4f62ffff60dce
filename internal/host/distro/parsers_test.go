package distro

import (
	"encoding/hex"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"go.etcd.io/etcd/api/v3/etcdserverpb"
	"go.etcd.io/etcd/server/v3/storage/wal"
	"go.etcd.io/raft/v3/raftpb"
	"go.uber.org/zap"
	"google.golang.org/protobuf/proto"

	"github.com/unseat/unseat/internal/model/netname"
	"github.com/unseat/unseat/internal/model/raft"
)

var logged = raft.Identity{ClusterID: 0xfedcba9876543210, MemberID: 0xa1b2c3}

// logHeads has etcd write a log of several segments, and returns the head of each as the script prints it.
func logHeads(t testing.TB) (heads []string) {
	t.Helper()
	must := func(err error) {
		if err != nil {
			t.Fatal(err)
		}
	}
	wal.SegmentSizeBytes = 4 << 10
	dir := filepath.Join(t.TempDir(), "wal")
	metadata, err := proto.Marshal(&etcdserverpb.Metadata{
		NodeID: new(uint64(logged.MemberID)), ClusterID: new(uint64(logged.ClusterID)),
	})
	must(err)
	log, err := wal.Create(zap.NewNop(), dir, metadata)
	must(err)
	log.SetUnsafeNoFsync()
	for index := range uint64(3) {
		must(log.Save(&raftpb.HardState{Term: new(uint64(1))}, []*raftpb.Entry{
			{Index: new(index + 1), Data: make([]byte, 256<<10)},
		}))
	}
	must(log.Close())
	segments, _ := filepath.Glob(dir + "/*.wal")
	for _, segment := range segments {
		data, err := os.ReadFile(segment)
		must(err)
		heads = append(heads, hex.EncodeToString(data[:min(len(data), 96)]))
	}
	return heads
}

func TestEverySegmentOfALogHasItsIdentityAndOneStamp(t *testing.T) {
	heads := logHeads(t)
	if len(heads) < 3 {
		t.Fatalf("etcd cut %d segments, want several", len(heads))
	}
	_, first := readLogHead(heads[0])
	for i, head := range heads {
		if identity, stamp := readLogHead(head); identity != logged || stamp != first || !strings.Contains(head, stamp) {
			t.Errorf("segment %d gives %v and stamp %s, want %v and %s", i, identity, stamp, logged, first)
		}
	}
}

func TestADamagedLogHasAStampAndNoIdentity(t *testing.T) {
	head := logHeads(t)[0]
	for name, damaged := range map[string]string{
		"a flipped bit in the member ID": strings.Replace(head, "c3e58605", "c2e58605", 1),
		"cut short":                      head[:60],
		"zeros":                          strings.Repeat("00", 96),
	} {
		if identity, stamp := readLogHead(damaged); identity != (raft.Identity{}) || stamp == "" ||
			!strings.HasPrefix(damaged, stamp) {
			t.Errorf("%s: got %v and stamp %q", name, identity, stamp)
		}
	}
}

func FuzzLogHead(f *testing.F) {
	for _, head := range logHeads(f) {
		data, _ := hex.DecodeString(head)
		f.Add(data)
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		head := hex.EncodeToString(data)
		// The fence finds its data by this.
		if _, stamp := readLogHead(head); !strings.Contains(head, stamp) {
			t.Errorf("stamp %s is not part of %s", stamp, head)
		}
	})
}

func TestServiceCommand(t *testing.T) {
	for name, test := range map[string]struct {
		unit string
		want Flags
	}{
		"spaces as k0s install escapes them": {
			`ExecStart=/bin/k0s controller --kubelet-extra-args=--node-ip=192.0.2.3\x20--v=2 --data-dir=/srv/k0s\x20data`,
			Flags{"/bin/k0s", "controller", "--kubelet-extra-args=--node-ip=192.0.2.3 --v=2", "--data-dir=/srv/k0s data"},
		},
		"a character escaped byte by byte": {
			`ExecStart=k0s --data-dir=/srv/caf\xc3\xa9`, Flags{"k0s", "--data-dir=/srv/café"},
		},
		"quotes": {
			`ExecStart=/bin/k0s "--a=b c" '--d="e"' --f=\"g\" --h="é ü"`,
			Flags{"/bin/k0s", "--a=b c", `--d="e"`, `--f="g"`, "--h=é ü"},
		},
		"a drop-in that replaces the command": {
			"# /etc/systemd/system/k.service\n[Service]\nExecStart=/bin/k0s worker\nExecStartPre=/bin/true\n\n" +
				"# /etc/systemd/system/k.service.d/10.conf\n[Service]\nExecStart=\n#ExecStart=/bin/no\n" +
				"ExecStart = /bin/k0s controller\n",
			Flags{"/bin/k0s", "controller"},
		},
		"continued as k3s's installer does": {
			"ExecStart=/bin/k3s \\\n    server \\\n\t'--data-dir' \\\n\t'/srv/k3s' \\\n\nRestart=always\n",
			Flags{"/bin/k3s", "server", "--data-dir", "/srv/k3s"},
		},
		"comments within a continued line": {
			"# a note \\\nExecStart=/bin/k3s server \\\n#  --data-dir /old \\\n  ; --debug\n  --data-dir /new\n",
			Flags{"/bin/k3s", "server", "--data-dir", "/new"},
		},
		"saved on Windows": {"[Service]\r\nExecStart=/bin/k3s \\\r\n  server\r\n", Flags{"/bin/k3s", "server"}},
		"OpenRC by k0s": {
			"command=/bin/k0s\ncommand_args=\"'controller' '--data-dir=/srv/k0s data' \"\n",
			Flags{"controller", "--data-dir=/srv/k0s data"},
		},
		"OpenRC by k3s": {
			"command_args=\"agent \\\n\t'-d' \\\n\t'/srv/k3s' \\\n\n    >>/var/log/k3s.log 2>&1\"\n",
			Flags{"agent", "-d", "/srv/k3s"},
		},
	} {
		if got := ServiceCommand(test.unit); !slices.Equal(got, test.want) {
			t.Errorf("%s: got %q, want %q", name, got, test.want)
		}
	}
}

func FuzzWords(f *testing.F) {
	f.Add("--data-dir=/srv/k0s data", `a"b\`)
	f.Add("é\t'", "\\x20\n")
	f.Fuzz(func(t *testing.T, first, second string) {
		ServiceCommand(first + second)
		if first == "" || second == "" {
			return
		}
		if got := Words(strconv.Quote(first) + " " + strconv.Quote(second)); !slices.Equal(got, Flags{first, second}) {
			t.Errorf("%q and %q came back as %q", first, second, got)
		}
	})
}

const addressList = `1: lo    inet 127.0.0.1/8 scope host lo\       valid_lft forever preferred_lft forever
1: lo    inet 192.0.2.99/32 scope global lo\       valid_lft forever preferred_lft forever
2: eth0    inet 192.0.2.3/24 brd 192.0.2.255 scope global dynamic eth0\       valid_lft 3599sec preferred_lft 3599sec
2: eth0    inet 192.0.2.100/32 scope global eth0\       valid_lft forever preferred_lft forever
2: eth0    inet 192.0.2.101/24 scope global secondary eth0\       valid_lft forever preferred_lft forever
2: eth0    inet6 2001:DB8::3/64 scope global \       valid_lft forever preferred_lft forever
2: eth0    inet6 fe80::1/64 scope link \       valid_lft forever preferred_lft forever
3: ens4    inet 198.51.100.3/32 scope global dynamic ens4\       valid_lft 3599sec preferred_lft 3599sec
4: tun0    inet 203.0.113.3 peer 203.0.113.4/32 scope global tun0\       valid_lft forever preferred_lft forever
5: kube-ipvs0    inet 10.96.0.1/32 scope global kube-ipvs0\       valid_lft forever preferred_lft forever
9: vrrp.51    inet 192.0.2.102/24 scope global vrrp.51\       valid_lft forever preferred_lft forever
2: eth0    inet6 2001:db8::100/128 scope global nodad deprecated \       valid_lft forever preferred_lft 0sec
`

func TestAddressesThatIdentifyAHostAndThoseThatFloat(t *testing.T) {
	all, floating := readAddresses(addressList)
	want := "192.0.2.100, 192.0.2.101, 192.0.2.102, 192.0.2.3, 198.51.100.3, 2001:db8::100, 2001:db8::3, 203.0.113.3"
	if all.String() != want {
		t.Errorf("all: got %s, want %s", all, want)
	}
	if want := "192.0.2.100, 192.0.2.101, 192.0.2.102, 2001:db8::100"; floating.String() != want {
		t.Errorf("floating: got %s, want %s", floating, want)
	}
}

func FuzzAddresses(f *testing.F) {
	f.Add(addressList)
	f.Fuzz(func(t *testing.T, text string) {
		all, floating := readAddresses(text)
		for _, address := range slices.Concat(all, floating) {
			if !netname.IsIP(address) || !all.Has(address) {
				t.Errorf("%q is not one of the addresses %s", address, all)
			}
		}
	})
}

func TestLocalAddress(t *testing.T) {
	for listen, want := range map[string]string{
		"https://192.0.2.3:2379,https://127.0.0.1:2379": "127.0.0.1:2379",
		"https://[::1]:2379,https://[2001:db8::3]:2379": "[::1]:2379",
		"https://0.0.0.0:12379":                         "127.0.0.1:12379",
		"https://192.0.2.3:2379":                        "192.0.2.3:2379",
		"":                                              "",
	} {
		if got := LocalAddress(listen); got != want {
			t.Errorf("%s: got %q, want %q", listen, got, want)
		}
	}
}
