//go:build lab && tools && linux

package remote

import (
	"context"
	"encoding/binary"
	"errors"
	"io"
	"net"
	"testing"
	"time"

	"golang.org/x/net/dns/dnsmessage"

	"github.com/unseat/unseat/internal/model/hostinfo"
)

func TestASlowStartIsNotChargedToTheScript(t *testing.T) {
	t.Parallel()
	s := startSSHD(t, `ForceCommand sleep 4; eval "$SSH_ORIGINAL_COMMAND"`)
	wantOutput(t, s.connect("deploy"), Script{Text: "echo in time", Timeout: 3 * time.Second}, "in time\n")
}

func TestASessionThatPAMOpensSlowlyIsNotSilence(t *testing.T) {
	t.Parallel()
	if !realRoot {
		t.Skip("PAM needs root")
	}
	s := startSSHD(t, "UsePAM yes", `$ printf '%s\n' 'auth required pam_permit.so' 'account required pam_permit.so' `+
		`'session required pam_exec.so type=open_session /bin/sleep 6' >pam; mount --bind pam /etc/pam.d/sshd`)
	conn := mustConnect(t, s.pool(Options{ConnectTimeout: 2 * time.Second}), s.endpoint("deploy"))
	_ = mustDial(t, conn, serve(t, "127.0.0.1", echo).String()).Close()
}

func TestAHostsOwnConnectTimeoutComesFirst(t *testing.T) {
	t.Parallel()
	s := startSSHD(t)
	link := s.link()
	link.Lock()
	time.AfterFunc(2*time.Second, link.Unlock)
	pool := s.pool(Options{ConnectTimeout: 200 * time.Millisecond})
	link.endpoint.Settings.ConnectTimeout = time.Minute
	mustConnect(t, pool, link.endpoint)

	silent := s.endpoint("deploy")
	silent.Port = serve(t, "127.0.0.1", func(conn net.Conn) { _, _ = io.Copy(io.Discard, conn) }).Port
	silent.Settings = &Settings{ConnectTimeout: time.Second}
	_, err := s.pool(Options{ConnectTimeout: time.Hour}).Connect(t.Context(), silent)
	wantKind(t, err, Unreachable, "no answer in 1s")
}

func TestASlowNameServerIsNotASilentHost(t *testing.T) {
	s := startSSHD(t)
	nameServer := serve(t, "127.0.0.1", func(conn net.Conn) {
		query := make([]byte, 512)
		n, _ := conn.Read(query)
		time.Sleep(2 * time.Second)
		_, _ = conn.Write(loopbackAnswer(query[:n]))
	})
	usual := net.DefaultResolver
	t.Cleanup(func() { net.DefaultResolver = usual })
	net.DefaultResolver = &net.Resolver{PreferGo: true, Dial: func(context.Context, string, string) (net.Conn, error) {
		return net.Dial("tcp", nameServer.String())
	}}
	e := s.endpoint("deploy")
	e.Address, e.Settings = "slow.test", &Settings{HostKey: s.read("host.pub")}
	mustConnect(t, s.pool(Options{PortTimeout: time.Second}), e)
}

// loopbackAnswer answers a DNS query over TCP, in which two bytes of length come first.
func loopbackAnswer(query []byte) []byte {
	var message dnsmessage.Message
	if len(query) < 2 || message.Unpack(query[2:]) != nil {
		return nil
	}
	message.Response, message.Authoritative = true, true
	if question := message.Questions[0]; question.Type == dnsmessage.TypeA {
		message.Answers = []dnsmessage.Resource{{
			Header: dnsmessage.ResourceHeader{Name: question.Name, Class: question.Class},
			Body:   &dnsmessage.AResource{A: [4]byte{127, 0, 0, 1}},
		}}
	}
	packed, _ := message.Pack()
	return append(binary.BigEndian.AppendUint16(nil, uint16(len(packed))), packed...)
}

func TestAFailedLoginSaysWhatAnswered(t *testing.T) {
	s, other := startSSHD(t), startSSHD(t)
	at := func(port int) Endpoint { e := s.endpoint("deploy"); e.Port = port; return e }
	says := func(text string) Endpoint {
		return at(serve(t, "127.0.0.1", func(conn net.Conn) {
			_, _ = io.WriteString(conn, text)
			_, _ = conn.Read(make([]byte, 256))
		}).Port)
	}
	pinned, behind := s.endpoint("deploy"), at(1)
	pinned.Settings, behind.Bastion = &Settings{HostKey: other.read("host.pub")}, new(s.endpoint("stranger"))
	for name, c := range map[string]struct {
		endpoint Endpoint
		want     hostinfo.Answer
	}{
		"a closed port":           {at(1), ""},
		"another protocol":        {says("HTTP/1.1 400 Bad Request\r\n"), ""},
		"only the bastion":        {behind, ""},
		"an sshd that hangs up":   {says("SSH-2.0-OpenSSH_9.2\r\n"), hostinfo.Answered},
		"an sshd that refuses us": {s.endpoint("stranger"), hostinfo.Answered},
		"another key":             {pinned, hostinfo.OtherKey},
		"an unknown key":          {other.endpoint("deploy"), hostinfo.UnknownKey},
	} {
		_, err := s.pool(Options{}).Connect(t.Context(), c.endpoint)
		if failure, ok := errors.AsType[*Error](err); !ok || failure.Answer != c.want {
			t.Errorf("%s: got %#v, want the answer %q", name, err, c.want)
		}
	}
}
