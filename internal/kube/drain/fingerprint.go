package drain

import (
	"encoding/binary"
	"hash/crc32"
	"maps"
	"slices"
)

// maxFingerprints keeps a heartbeat small. Past it a retry remembers nothing, which costs only one
// more eviction for each pod that has come back.
const maxFingerprints = 4096

// fingerprints is a set of pod UIDs and owner names, at four bytes each.
type fingerprints map[uint32]struct{}

func fingerprint(text string) uint32 { return crc32.ChecksumIEEE([]byte(text)) }

func (f fingerprints) add(text string) { f[fingerprint(text)] = struct{}{} }

func (f fingerprints) has(text string) bool {
	_, ok := f[fingerprint(text)]
	return ok
}

func (f fingerprints) encode() []byte {
	if len(f) > maxFingerprints {
		return nil
	}
	var data []byte
	for _, sum := range slices.Sorted(maps.Keys(f)) {
		data = binary.BigEndian.AppendUint32(data, sum)
	}
	return data
}

func decodeFingerprints(data []byte) fingerprints {
	f := fingerprints{}
	for ; len(data) >= 4; data = data[4:] {
		f[binary.BigEndian.Uint32(data)] = struct{}{}
	}
	return f
}
