package saved

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/unseat/unseat/internal/model/raft"
)

// membershipOf reads etcd's member list, as etcdctl or the gRPC gateway prints it.
func membershipOf(list map[string]any) (raft.Membership, error) {
	entries, isList := field(list, "members").([]any)
	switch {
	case !isList:
		return raft.Membership{}, errors.New(
			"this member list, like that of `k0s etcd member-list`, has no member IDs; save `etcdctl member list -w json`")
	case len(entries) == 0 || len(entries) > maxMembers:
		return raft.Membership{}, fmt.Errorf("its member list has %d members, and not from 1 to %d", len(entries), maxMembers)
	}
	members := make([]raft.Member, len(entries))
	var written []any
	for i, entry := range entries {
		fields, _ := entry.(map[string]any)
		members[i] = raft.Member{
			Name: textOf(field(fields, "name")), Learner: isTrue(field(fields, "isLearner")),
			PeerURLs: textsOf(field(fields, "peerURLs")), ClientURLs: textsOf(field(fields, "clientURLs")),
		}
		if tooLong(slices.Concat(members[i].PeerURLs, members[i].ClientURLs, []string{members[i].Name})) {
			return raft.Membership{}, fmt.Errorf("entry %d of its member list has a name or URLs of over %d bytes", i+1, maxName)
		}
		if written = append(written, field(fields, "ID")); written[i] == nil || len(members[i].PeerAddresses()) == 0 {
			return raft.Membership{}, fmt.Errorf("entry %d of its member list lacks an ID or a peer URL", i+1)
		}
	}
	header, _ := field(list, "header").(map[string]any)
	if id := field(header, "cluster_id"); id != nil {
		written = append(written, id)
	}
	ids, err := readIDs(written)
	if err != nil {
		return raft.Membership{}, err
	}
	for i := range members {
		if members[i].ID = ids[i]; slices.Contains(ids[:i], ids[i]) {
			return raft.Membership{}, fmt.Errorf("its member list has the ID %s twice", ids[i])
		}
	}
	var clusterID raft.ID
	if len(ids) > len(members) {
		clusterID = ids[len(members)]
	}
	return raft.NewMembership(clusterID, members), nil
}

// tooLong reports whether texts would not fit one cell of a table.
func tooLong(texts []string) bool { return len(strings.Join(texts, " ")) > maxName }

func textsOf(value any) []string {
	items, isList := value.([]any)
	if !isList {
		items = []any{value}
	}
	var texts []string
	for _, item := range items {
		if text := textOf(item); text != "" {
			texts = append(texts, text)
		}
	}
	return texts
}

const hexDigits = 16

// readIDs reads all IDs of one list in one base. etcdctl writes decimal as numbers and hex as strings;
// the gRPC gateway writes decimal as strings, which are too long for hex.
func readIDs(written []any) ([]raft.ID, error) {
	isString := func(id any) bool { _, ok := id.(string); return ok }
	overlong := func(id any) bool { return len(strings.TrimPrefix(strings.ToLower(textOf(id)), "0x")) > hexDigits }
	hex := slices.ContainsFunc(written, isString) && !slices.ContainsFunc(written, overlong)

	ids := make([]raft.ID, len(written))
	var rounded int
	for i, id := range written {
		text := textOf(id)
		if hex {
			var err error
			if ids[i], err = raft.ParseID(text); err != nil {
				return nil, err
			}
			continue
		}
		number, err := strconv.ParseUint(text, 10, 64)
		if _, isNumber := id.(json.Number); err != nil && isNumber && strings.ContainsAny(text, ".eE") {
			return nil, roundedError(text)
		}
		if err != nil || number == 0 {
			return nil, fmt.Errorf(
				"ID %.40q is not a decimal number of 64 bits other than zero, in a list that is not in hex", text)
		}
		// A float64 is printed with at most 17 significant digits. One ID in a thousand looks so by chance.
		if ids[i] = raft.ID(number); len(text) > 17 && strconv.FormatFloat(float64(number), 'f', -1, 64) == text {
			rounded++
		}
	}
	if rounded >= 2 && 2*rounded > len(ids) {
		return nil, roundedError(textOf(written[0]))
	}
	return ids, nil
}

func roundedError(id string) error {
	return fmt.Errorf(
		"its IDs, such as %.40s, have been rounded by a JSON tool; save etcdctl's output as it is, or with --hex", id)
}
