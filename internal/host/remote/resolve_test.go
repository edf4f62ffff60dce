package remote

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
)

const (
	sampleConfig = `# comment
Host cp1 cp2
	HostName=%h.example.org  # trailing comment
	Include DIR/incl*
	IdentityFile "~/keys/my key"
	IdentityFile %d/%r@%h
Host cp3
	hostname "192.0.2.3"
	ProxyJump admin@[2001:db8::1]:2022
	HostKeyAlias three
Host *.prod !old.*
	Port 2200
	ProxyCommand connect "%h" %p # kept
Match host 192.0.2.? !originalhost cp3
	User numeric
Match exec "false"
	User never
Host late
	HostName late.example.net
Match final host *.example.net
	Port 2300
Host *
	User fallback
`
	sampleIncluded = "Port 2201\nHost cp2 cp3\n  User second\n"
)

func loadConfig(t *testing.T, text string) (*SSHConfig, error) {
	t.Helper()
	dir := t.TempDir()
	for name, text := range map[string]string{"config": text, "included": sampleIncluded} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(strings.ReplaceAll(text, "DIR", dir)), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return LoadSSHConfig(filepath.Join(dir, "config"))
}

func TestResolve(t *testing.T) {
	t.Setenv("HOME", "/home/op")
	config, err := loadConfig(t, "\ufeff"+strings.ReplaceAll(sampleConfig, "\n", "\r\n"))
	if err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct {
		given     Endpoint
		overrides []string
		want      Endpoint
	}{
		{given: Endpoint{Address: "cp2"}, want: Endpoint{Address: "cp2.example.org", Port: 2201, User: "second",
			Settings: &Settings{IdentityFiles: []string{"/home/op/keys/my key", "/home/op/second@cp2.example.org"}}}},
		{given: Endpoint{Address: "cp3"},
			want: Endpoint{Address: "192.0.2.3", Port: 22, User: "fallback", Settings: &Settings{HostKeyAlias: "three"},
				Bastion: &Endpoint{Address: "2001:db8::1", Port: 2022, User: "admin", Settings: &Settings{}}}},
		{given: Endpoint{Address: "DB.prod", User: "me"}, want: Endpoint{Address: "db.prod", Port: 2200, User: "me",
			Settings: &Settings{ProxyCommand: `connect "%h" %p # kept`}}},
		{given: Endpoint{Address: "db.prod"}, overrides: []string{"ProxyJump none", "Port 7"},
			want: Endpoint{Address: "db.prod", Port: 7, User: "fallback", Settings: &Settings{}}},
		{
			given: Endpoint{Address: "late"},
			want:  Endpoint{Address: "late.example.net", Port: 2300, User: "fallback", Settings: &Settings{}},
		},
	} {
		got, err := config.Resolve(c.given, "root", c.overrides)
		if diff := cmp.Diff(c.want, got); err != nil || diff != "" {
			t.Errorf("%s: %v\n%s", c.given.Address, err, diff)
		}
	}
}

func TestBadSSHConfig(t *testing.T) {
	for text, want := range map[string]string{
		"Include DIR/config":    "include itself",
		"\nPort":                "config:2: port has no value",
		"Port ssh":              "not between 1 and 65535",
		"ProxyJump jump":        "the jump host itself",
		"HostName a;reboot":     "neither a host name",
		"HostName -oForwardX11": "neither a host name",
	} {
		config, err := loadConfig(t, text)
		if err == nil {
			_, err = config.Resolve(Endpoint{Address: "cp1"}, "root", nil)
		}
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", text, err, want)
		}
	}
}

func TestMissingConfigFailsTheLoginAlone(t *testing.T) {
	path := filepath.Join(t.TempDir(), "absent")
	config, err := LoadSSHConfig(path)
	if err != nil {
		t.Fatal(err)
	}
	e, err := config.Resolve(Endpoint{Address: "127.0.0.1", Port: 1, KeyPath: path + ".key"}, "root", nil)
	if err != nil {
		t.Fatal(err)
	}
	pool := NewPool(Options{})
	defer pool.Close()
	t.Setenv("SSH_AUTH_SOCK", "")
	if _, err := pool.Connect(t.Context(), e); err == nil || !strings.Contains(err.Error(), path+" does not exist") {
		t.Errorf("got %v", err)
	}
}

func TestAtLeavesTheHostKeyBehind(t *testing.T) {
	first := Endpoint{
		Address: "a", Port: 2, User: "u", Settings: &Settings{HostKey: "k", HostKeyAlias: "a", IdentitiesOnly: true},
	}
	got := first.At("fd00::3")
	if got.String() != "u@[fd00::3]:2" || !cmp.Equal(got.Settings, &Settings{IdentitiesOnly: true}) ||
		first.Settings.HostKey != "k" {
		t.Errorf("got %s with %+v, from %+v", got, got.Settings, first.Settings)
	}
}

func FuzzSSHConfig(f *testing.F) {
	f.Add(strings.Replace(sampleConfig, "Include", "#", 1), "cp3")
	f.Add("Match\nHost\nUser \"\nHostName ''\nIdentityAgent '' x\nProxyJump ,", "a")
	f.Fuzz(func(t *testing.T, text, alias string) {
		config := &SSHConfig{byName: map[string][]int{}}
		// Without Include, the input cannot name files of this machine.
		if config.parse("config", strings.ReplaceAll(strings.ToLower(text), "include", "#"), "", nil) != nil {
			return
		}
		e, err := config.Resolve(Endpoint{Address: alias}, "root", nil)
		for hop := &e; err == nil && hop != nil; hop = hop.Bastion {
			if hop.Validate() != nil || hop.Port == 0 || hop.User == "" {
				t.Errorf("resolved to %+v", hop)
			}
		}
	})
}

func TestConnectTimeoutIsReadAsSSHReadsIt(t *testing.T) {
	resolve := func(text string) (Endpoint, error) {
		return new(SSHConfig).Resolve(Endpoint{Address: "cp1"}, "root", []string{"ConnectTimeout " + text})
	}
	for text, want := range map[string]time.Duration{
		"60": time.Minute, "1m30s": 90 * time.Second, "2M5": 125 * time.Second, "none": 0, "0": 0, "9w": 24 * time.Hour,
	} {
		if e, err := resolve(text); err != nil || e.settings().ConnectTimeout != want {
			t.Errorf("%s: got %s, %v", text, e.settings().ConnectTimeout, err)
		}
	}
	for _, text := range []string{"-1", "soon", "1.5"} {
		if _, err := resolve(text); err == nil {
			t.Errorf("%s is accepted", text)
		}
	}
}
