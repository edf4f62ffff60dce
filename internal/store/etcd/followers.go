package etcd

import (
	"context"
	"encoding/json"
	"io"
	"net/http"
	"time"

	"github.com/unseat/unseat/internal/model/raft"
)

const (
	// followBeats is for how many of the leader's heartbeats a follower may ignore a proposal before
	// it counts as dead. A live one takes milliseconds.
	followBeats = 6
	followPoll  = 25 * time.Millisecond
)

// raftStatus is the leader's account of its followers. It is no stable API, so any failure to read
// it leaves their health unknown.
type raftStatus struct {
	Commit   uint64 `json:"commit"`
	Term     uint64 `json:"term"`
	Progress map[raft.ID]struct {
		Match uint64 `json:"match"`
	} `json:"progress"`
}

// Followers says who has taken the proposal that this member, the leader, has just committed. It waits
// only for the watched ones.
func (c *Client) Followers(ctx context.Context, watched []raft.Member) map[raft.ID]raft.Following {
	ctx, cancel := context.WithTimeout(ctx, c.patience())
	defer cancel()
	watch := raft.Membership{Members: watched}.Has
	first, ok := c.raftStatus(ctx)
	if !ok {
		return nil
	}
	following := map[raft.ID]raft.Following{}
	deadline := time.Now().Add(followBeats * c.config.Heartbeat)
	for now, late := first, false; ok && now.Term == first.Term; now, ok = c.raftStatus(ctx) {
		waiting := false
		for id, progress := range now.Progress {
			switch {
			// One that is catching up is alive too.
			case progress.Match >= first.Commit, progress.Match > first.Progress[id].Match:
				following[id] = raft.Follows
			case watch(id) && late:
				following[id] = raft.Ignores
			case watch(id):
				waiting = true
			}
		}
		if !waiting {
			break
		}
		time.Sleep(followPoll)
		late = time.Now().After(deadline)
	}
	return following
}

func (c *Client) raftStatus(ctx context.Context) (raftStatus, bool) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, "https://"+c.config.HTTPAddress+"/debug/vars", nil)
	if err != nil {
		return raftStatus{}, false
	}
	response, err := c.http.Do(request)
	if err != nil {
		return raftStatus{}, false
	}
	defer response.Body.Close()
	var vars struct {
		Raft raftStatus `json:"raft.status"`
	}
	body, err := io.ReadAll(io.LimitReader(response.Body, 1<<20))
	ok := err == nil && json.Unmarshal(body, &vars) == nil && len(vars.Raft.Progress) > 0
	return vars.Raft, ok
}
