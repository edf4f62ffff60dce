// Command etcd is the real etcd server, at the version that go.mod pins, for lab hosts to run.
package main

import (
	"os"

	"go.etcd.io/etcd/server/v3/etcdmain"
	"go.etcd.io/etcd/server/v3/storage/wal"
)

func main() {
	// etcd preallocates two log segments of 64 MB, and a lab keeps its files in memory.
	wal.SegmentSizeBytes = 4 << 20
	etcdmain.Main(os.Args)
}
