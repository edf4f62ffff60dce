//go:build lab && tools && linux

package remote

import (
	"bytes"
	"errors"
	"io"
	"net"
	"os"
	"testing"
	"time"
)

func mustDial(t testing.TB, conn *Conn, address string) net.Conn {
	t.Helper()
	tunnel, err := conn.Dial(t.Context(), address)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = tunnel.Close() })
	_ = tunnel.SetDeadline(time.Now().Add(patience))
	return tunnel
}

func checkTunnels(t *testing.T, conn *Conn, noticesCloseOnlyOnWrite bool) {
	t.Helper()
	for _, host := range []string{"127.0.0.1", "::1"} {
		ended := make(chan struct{})
		tunnel := mustDial(t, conn, serve(t, host, func(c net.Conn) { echo(c); close(ended) }).String())
		_ = tunnel.SetReadDeadline(time.Now().Add(time.Millisecond))
		if _, err := tunnel.Read(make([]byte, 1)); !errors.Is(err, os.ErrDeadlineExceeded) {
			t.Fatalf("read past the deadline: %v", err)
		}
		_ = tunnel.SetReadDeadline(time.Now().Add(patience))
		sent, _ := io.ReadAll(noise(1 << 20))
		go func() { _, _ = tunnel.Write(sent) }()
		if got, err := io.ReadAll(io.LimitReader(tunnel, 1<<20)); err != nil || !bytes.Equal(got, sent) {
			t.Fatalf("%d bytes came back: %v", len(got), err)
		}
		_ = tunnel.Close()
		select {
		case <-ended:
		case <-time.After(patience):
			t.Fatal("the server never saw the tunnel close")
		}
	}
	greeter := serve(t, "127.0.0.1", func(c net.Conn) { _, _ = io.WriteString(c, "hello and goodbye") })
	greeted := mustDial(t, conn, greeter.String())
	if got, err := io.ReadAll(io.LimitReader(greeted, 17)); string(got) != "hello and goodbye" {
		t.Errorf("from a server that hangs up: %q, %v", got, err)
	}
	if noticesCloseOnlyOnWrite {
		go func() { _, _ = io.Copy(greeted, noise(1<<20)) }()
	}
	if _, err := greeted.Read(make([]byte, 1)); !errors.Is(err, io.EOF) {
		t.Errorf("after the server hung up: %v", err)
	}
	if _, err := conn.Dial(t.Context(), "127.0.0.1:1"); !errors.Is(err, ErrRefused) {
		t.Errorf("closed port: %v", err)
	}
	// The sandbox has no route there.
	if _, err := conn.Dial(t.Context(), "198.18.0.1:1"); err == nil || errors.Is(err, ErrRefused) {
		t.Errorf("no route: %v", err)
	}
}

func TestTunnels(t *testing.T) {
	for name, config := range map[string][]string{
		"forwarding": nil,
		"PermitOpen": {"PermitOpen none"},
		"bash":       {"AllowTcpForwarding no", "$ hide socat busybox ncat nc"},
		"socat":      {"DisableForwarding yes", "$ hide bash busybox ncat nc"},
		"busybox":    {"AllowTcpForwarding no", "$ hide bash socat ncat nc"},
		"nc":         {"AllowTcpForwarding no", "$ hide bash socat busybox ncat"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			checkTunnels(t, startSSHD(t, config...).connect("noisy"), name == "nc")
		})
	}
	t.Run("localhost", func(t *testing.T) {
		pool := NewPool(Options{})
		defer pool.Close()
		checkTunnels(t, mustConnect(t, pool, Endpoint{Local: true}), false)
	})
}

func TestNoWayToForward(t *testing.T) {
	for _, obstacle := range []string{"$ hide bash socat busybox ncat nc", "MaxSessions 0", "ForceCommand true"} {
		_, err := startSSHD(t, "AllowTcpForwarding no", obstacle).connect("deploy").Dial(t.Context(), "127.0.0.1:1")
		wantKind(t, err, NoForwarding, "AllowTcpForwarding")
	}
}

func TestRelaysDoNotStarveScripts(t *testing.T) {
	conn := startSSHD(t, "AllowTcpForwarding no", "MaxSessions 2").connect("deploy")
	address := serve(t, "127.0.0.1", echo).String()
	var tunnels []net.Conn
	for range 5 {
		tunnels = append(tunnels, mustDial(t, conn, address))
	}
	wantOutput(t, conn, Script{Text: "echo room"}, "room\n")
	_ = conn.Close()
	for _, tunnel := range tunnels {
		if _, err := tunnel.Read(make([]byte, 1)); !errors.Is(err, io.EOF) {
			t.Errorf("a relay outlived its connection: %v", err)
		}
	}
}

// BenchmarkTunnel times a call that is answered in two parts, as gRPC's are.
func BenchmarkTunnel(b *testing.B) {
	address := serve(b, "127.0.0.1", func(c net.Conn) {
		for buffer := make([]byte, 1); ; {
			if _, err := c.Read(buffer); err != nil {
				return
			}
			_, _ = c.Write(buffer)
			time.Sleep(200 * time.Microsecond)
			_, _ = c.Write(buffer)
		}
	}).String()
	for name, dial := range map[string]func(*testing.B) net.Conn{
		"plain channel": func(b *testing.B) net.Conn {
			channel, err := startSSHD(b).connect("deploy").client.Dial("tcp", address)
			if err != nil {
				b.Fatal(err)
			}
			return channel
		},
		"forwarded": func(b *testing.B) net.Conn { return mustDial(b, startSSHD(b).connect("deploy"), address) },
		"relayed": func(b *testing.B) net.Conn {
			return mustDial(b, startSSHD(b, "AllowTcpForwarding no").connect("deploy"), address)
		},
		"bastion": func(b *testing.B) net.Conn {
			jump, s := startSSHD(b), startSSHD(b)
			e, bastion := s.endpoint("deploy"), jump.endpoint("locked")
			e.Bastion = &bastion
			return mustDial(b, mustConnect(b, s.pool(Options{KnownHosts: []string{jump.knownHosts}}), e), address)
		},
	} {
		b.Run(name, func(b *testing.B) {
			tunnel, buffer := dial(b), make([]byte, 2)
			for b.Loop() {
				_, _ = tunnel.Write(buffer[:1])
				if _, err := io.ReadFull(tunnel, buffer); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
