package raft

import (
	"fmt"
	"strconv"
	"strings"
)

// Identity is who an etcd is.
type Identity struct {
	ClusterID ID `json:"clusterID,omitempty"`
	MemberID  ID `json:"memberID,omitempty"`
}

// ID identifies an etcd member or cluster. Zero means none.
//
// It is written as unpadded hex everywhere: JSON tools round a 64-bit number, and a rounded ID
// reads as a member that is already gone.
type ID uint64

// ParseID reads an ID in hex, as etcdctl's tables and k0s print it.
func ParseID(text string) (ID, error) {
	digits := strings.TrimPrefix(strings.ToLower(strings.TrimSpace(text)), "0x")
	if id, err := strconv.ParseUint(digits, 16, 64); err == nil && id != 0 {
		return ID(id), nil
	}
	if id, err := strconv.ParseUint(digits, 10, 64); err == nil && id != 0 {
		return 0, fmt.Errorf("ID %q is too long for hex; if it is decimal, write %s", text, ID(id))
	}
	return 0, fmt.Errorf("ID %q is not a hex number of up to 16 digits other than zero", text)
}

// String returns unpadded lower-case hex, and nothing for zero.
func (id ID) String() string {
	if id == 0 {
		return ""
	}
	return strconv.FormatUint(uint64(id), 16)
}

// MarshalText writes the ID as String does.
func (id ID) MarshalText() ([]byte, error) { return []byte(id.String()), nil }

// UnmarshalText reads what MarshalText wrote, or any spelling that ParseID takes.
func (id *ID) UnmarshalText(text []byte) (err error) {
	if len(text) == 0 {
		*id = 0
		return nil
	}
	*id, err = ParseID(string(text))
	return err
}
