//go:build linux

package lab

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"

	"go.etcd.io/etcd/api/v3/etcdserverpb"
	"go.yaml.in/yaml/v3"
)

// dqliteServer is go-dqlite's example server. It joins, deals out roles and hands over with the same
// library code as MicroK8s's.
const dqliteServer = "dqlite-demo"

type dqliteMember struct {
	ID      uint64 `yaml:"ID"`
	Address string `yaml:"Address"`
	Role    int    `yaml:"Role"`
}

func (h *Host) dqliteAddress() string { return h.Address().String() + ":19001" }

func (dqliteStore) program() string { return dqliteServer }

func (l dqliteStore) found(founders []*Host) error {
	if _, err := exec.LookPath(dqliteServer); err != nil {
		return fmt.Errorf("%w; install Debian's go-dqlite", err)
	}
	for _, h := range l.Hosts() {
		err := h.writeImage()
		if err == nil && slices.Contains(founders, h) {
			err = l.admit(h, false)
		} else if err == nil {
			err = h.installAndBoot(nil)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// admit leaves the new member's role to dqlite.
func (l dqliteStore) admit(h *Host, _ bool) error {
	var flags []string
	if first := l.controllers()[0]; h != first {
		flags = []string{"--join=" + first.dqliteAddress()}
	}
	if err := h.installAndBoot(flags); err != nil {
		return err
	}
	return Await(h.Name()+" to join dqlite", func(ctx context.Context) error {
		var own dqliteMember
		text, err := os.ReadFile(h.Path(h.EtcdDir() + "/info.yaml"))
		if err := errors.Join(err, yaml.Unmarshal(text, &own)); err != nil {
			return err
		}
		h.setMemberID(own.ID)
		return l.serves(ctx, h)
	})
}

// ask runs a command of dqlite's client on the leader, which it finds through the first controller.
func (l dqliteStore) ask(command string) (string, error) {
	var addresses string
	for _, h := range l.controllers() {
		addresses += " -s " + h.dqliteAddress()
	}
	return l.controllers()[0].Run("timeout 5 dqlite -f json" + addresses + " k8s '" + command + "'")
}

func (l dqliteStore) list() (members []dqliteMember, err error) {
	text, err := l.ask(".cluster")
	if err == nil {
		err = json.Unmarshal([]byte(text), &members)
	}
	return members, err
}

// serves waits for the roles to settle, too.
func (l dqliteStore) serves(_ context.Context, h *Host) error {
	members, err := l.list()
	if err != nil {
		return err
	}
	voters := slices.DeleteFunc(slices.Clone(members), func(m dqliteMember) bool { return m.Role != 0 })
	if !slices.ContainsFunc(members, func(m dqliteMember) bool { return m.ID == h.MemberID() }) ||
		len(members) >= 3 && len(voters) < 3 {
		return fmt.Errorf("the members are %v", members)
	}
	// The server opens its own port once it has taken its role.
	conn, err := h.Dial(context.Background(), dqliteReady)
	if err != nil {
		return err
	}
	return conn.Close()
}

const dqliteReady = "127.0.0.1:19000"

func (l dqliteStore) members() (members []*etcdserverpb.Member, err error) {
	err = Await("dqlite's member list", func(context.Context) error {
		listed, err := l.list()
		for _, m := range listed {
			members = append(members, &etcdserverpb.Member{ID: m.ID, PeerURLs: []string{m.Address}, IsLearner: m.Role != 0})
		}
		return err
	})
	return members, err
}

// moveLeader restarts each leader in turn, which then hands over to a voter of its own choice.
func (l dqliteStore) moveLeader(to *Host) error {
	return Await(to.Name()+" to lead", func(context.Context) error {
		leader, err := l.ask(".leader")
		if err != nil || leader == to.dqliteAddress() {
			return err
		}
		for _, h := range l.controllers() {
			if h.dqliteAddress() == leader {
				_, err = h.Run("systemctl restart " + microK8sDaemon + "k8s-dqlite")
				err = errors.Join(err, Await(h.Name()+" to serve", func(ctx context.Context) error { return l.serves(ctx, h) }))
			}
		}
		return errors.Join(err, fmt.Errorf("%s led", leader))
	})
}
