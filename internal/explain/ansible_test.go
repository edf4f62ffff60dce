package explain

import (
	"strings"
	"testing"
)

func TestAHostInARangeIsNotDeletedWithItsLine(t *testing.T) {
	got := AnsibleDrop("cp2", []AnsibleLine{{Place: "hosts:9", Range: "cp[1:3]"}, {Place: "hosts:2"}, {Place: "hosts:2"}})
	const want = "In the Ansible inventory, delete cp2 at hosts:2, and split the range cp[1:3] at hosts:9 so that it " +
		"leaves cp2 out."
	if !strings.HasPrefix(got, want) {
		t.Errorf("got %q", got)
	}
}
