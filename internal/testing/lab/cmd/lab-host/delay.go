//go:build linux

package main

import (
	"net"
	"time"
)

// delayed returns a socket that stands in for outer, with each direction late by oneWay. It is on
// outer's own address, so the server still sees the address that it was called at.
func delayed(outer *net.TCPConn, oneWay time.Duration) (*net.TCPConn, error) {
	listener, err := net.ListenTCP("tcp4", &net.TCPAddr{IP: outer.LocalAddr().(*net.TCPAddr).IP})
	if err != nil {
		return nil, err
	}
	defer listener.Close()
	relay, err := net.Dial("tcp4", listener.Addr().String())
	if err != nil {
		return nil, err
	}
	go copyLate(relay, outer, oneWay)
	go copyLate(outer, relay, oneWay)
	return listener.AcceptTCP()
}

// copyLate adds latency without limiting throughput: it reads on while earlier bytes wait.
func copyLate(to, from net.Conn, delay time.Duration) {
	type chunk struct {
		data []byte
		due  time.Time
	}
	inFlight := make(chan chunk, 1024)
	go func() {
		defer close(inFlight)
		buffer := make([]byte, 64<<10)
		for {
			n, err := from.Read(buffer)
			if err != nil {
				return
			}
			inFlight <- chunk{append([]byte(nil), buffer[:n]...), time.Now().Add(delay)}
		}
	}()
	defer to.Close()
	for c := range inFlight {
		time.Sleep(time.Until(c.due))
		if _, err := to.Write(c.data); err != nil {
			from.Close()
		}
	}
}
