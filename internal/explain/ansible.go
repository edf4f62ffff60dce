package explain

import (
	"fmt"
	"strings"

	"github.com/unseat/unseat/internal/plumbing/english"
)

// AnsibleLine is a line of an Ansible inventory that names a host.
type AnsibleLine struct {
	// Place is the file and the line number.
	Place string
	// Range is set if the line names other hosts too.
	Range string
}

// AnsibleDrop says how to take a host out of an Ansible inventory.
func AnsibleDrop(name string, lines []AnsibleLine) string {
	var alone, steps []string
	for _, line := range lines {
		if line.Range == "" {
			alone = english.AppendNew(alone, []string{line.Place})
		} else {
			steps = english.AppendNew(steps, []string{
				fmt.Sprintf("split the range %s at %s so that it leaves %s out", line.Range, line.Place, name),
			})
		}
	}
	if len(alone) > 0 {
		steps = append([]string{fmt.Sprintf("delete %s at %s", name, strings.Join(alone, ", "))}, steps...)
	}
	return "In the Ansible inventory, " + strings.Join(steps, ", and ") + ". If a program writes that file, " +
		"change what the program reads."
}

// AnsibleNewcomer is a host that an Ansible inventory lacks.
type AnsibleNewcomer struct {
	Name string
	// Variables are each name=value.
	Variables []string
	// Like is the name of the host whose login has reached it, and Groups are that host's.
	Like   string
	Groups []string
}

// AnsibleAdd says how to list a newcomer. It goes last, since playbooks found the cluster on a group's first host.
func AnsibleAdd(n AnsibleNewcomer) string {
	where := "as the last host"
	if len(n.Groups) > 0 {
		where += " of " + strings.Join(n.Groups, " and of ")
	}
	return fmt.Sprintf("In the Ansible inventory, add %s %s, with %s. For the rest of its login, copy what %s has.",
		n.Name, where, strings.Join(n.Variables, " "), n.Like)
}
