package remote

// OpenSSH's sshd sets TCP_NODELAY only once it has run a command. Until then, each packet that follows
// another waits 40 ms for our delayed acknowledgement of the first.

// acknowledge answers whatever arrives before the first command, such as the host's notices after the login.
func (c *Conn) acknowledge() {
	for !c.hadSession.Load() {
		select {
		case <-c.ctx.Done():
			return
		case <-c.wire.arrived:
			_, _, _ = c.client.SendRequest(keepalive, false, nil)
		}
	}
}

// disableNagle runs an empty command, on a connection that may only ever carry tunnels.
func (c *Conn) disableNagle() {
	if c.hadSession.Swap(true) {
		return
	}
	go func() {
		if session, err := c.client.NewSession(); err == nil {
			_ = session.Start("exit")
			_ = session.Close()
		}
	}()
}
