package distro

import (
	"fmt"
	"testing"
)

func TestReadSockets(t *testing.T) {
	for name, c := range map[string]struct{ output, want string }{
		"little-endian": {`     1
   0: 00000000:2809 00000000:0000 0A 00000000:00000000 00:00000000 00000000 0 0 11 1
   1: 0B00000A:2809 0100000A:C350 01 00000000:00000000 00:00000000 00000000 0 0 12 1
   2: 0B00000A:C351 0300000A:192B 02 00000000:00000000 00:00000000 00000000 0 0 13 1
   3: 0B00000A:C352 0200000A:192B 06 00000000:00000000 00:00000000 00000000 0 0 0 1
   0: 0000000000000000FFFF00000300000A:192B 000000FD000000000000000003000000:C353 01 0:0 0:0 0 0 0 14 1
`, "[{10.0.0.11:10249 10.0.0.1:50000 true true} {10.0.0.11:50001 10.0.0.3:6443 false false} " +
			"{10.0.0.3:6443 [fd00::3]:50003 false true}]"},
		"big-endian": {"   256\n 0: 0A00000B:C351 0A000003:192B 01 0:0\n 1: damaged: line 01\n",
			"[{10.0.0.11:50001 10.0.0.3:6443 false true}]"},
	} {
		if got := fmt.Sprint(ReadSockets([]byte(c.output))); got != c.want {
			t.Errorf("%s: got %s", name, got)
		}
	}
}
