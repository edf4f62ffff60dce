package connect

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"time"

	"github.com/unseat/unseat/internal/host/distro"
	"github.com/unseat/unseat/internal/host/fence"
	"github.com/unseat/unseat/internal/host/remote"
	"github.com/unseat/unseat/internal/model/hostinfo"
)

// AwaitHolder returns the first of the hosts to have an address, or nil if none has it within the time.
// It fails only if no host could be asked.
func (c *Cluster) AwaitHolder(
	ctx context.Context, hosts []hostinfo.Host, address string, within time.Duration,
) (*hostinfo.Host, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	script := remote.Script{
		Text: distro.HoldsScript, Args: []string{address, strconv.Itoa(int(within / distro.HoldsInterval))},
		Timeout: within + factsTimeout,
	}
	type answer struct {
		host  hostinfo.Host
		holds bool
		err   error
	}
	answers := make(chan answer, len(hosts))
	for _, host := range hosts {
		go func() {
			var output []byte
			l, err := c.link(ctx, host)
			if err == nil {
				output, err = l.conn.Run(ctx, script)
			}
			answers <- answer{host, len(output) > 0, err}
		}()
	}
	var failures []error
	for range hosts {
		switch a := <-answers; {
		case a.err != nil:
			failures = append(failures, a.err)
		case a.holds:
			return &a.host, nil
		}
	}
	if len(failures) < len(hosts) {
		return nil, nil
	}
	return nil, asRefusal(errors.Join(failures...))
}

// commandTimeout outlasts systemd's 90 seconds before it kills a service, and a wipe after that.
const commandTimeout = 8 * time.Minute

// Command runs a fenced command on a host, and returns what it changed.
func (c *Cluster) Command(ctx context.Context, command fence.Command) ([]string, error) {
	text, err := command.Script()
	if err != nil {
		return nil, err
	}
	l, err := c.link(ctx, command.Host)
	if err != nil {
		return nil, asRefusal(err)
	}
	output, err := l.conn.Run(ctx, remote.Script{Text: text, Timeout: commandTimeout, MaxOutput: 1 << 20})
	changes, refusal := command.Read(string(output))
	switch {
	case refusal != nil:
		return changes, refusal
	case err != nil:
		return changes, asRefusal(fmt.Errorf("%s host %s: %w", command.Action, command.Host, err))
	}
	return changes, nil
}
