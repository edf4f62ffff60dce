package main

import (
	"cmp"
	"strconv"

	"github.com/unseat/unseat/internal/explain"
	"github.com/unseat/unseat/internal/host/inventory"
)

// ansibleEdits says in words what to change in an Ansible inventory, for which there is no patch.
func ansibleEdits(change inventory.Change) (edits []string) {
	for _, host := range change.Drop {
		if host.Ansible == nil {
			continue
		}
		var lines []explain.AnsibleLine
		for _, mention := range host.Ansible.Mentions {
			lines = append(lines, explain.AnsibleLine{Place: mention.String(), Range: mention.Range})
		}
		edits = append(edits, explain.AnsibleDrop(host.Ansible.Name, lines))
	}
	for _, newcomer := range change.Add {
		if like := newcomer.Like.Ansible; like != nil {
			edits = append(edits, explain.AnsibleAdd(explain.AnsibleNewcomer{
				Name: cmp.Or(newcomer.Hostname, newcomer.Address), Variables: ansibleVariablesOf(newcomer),
				Like: like.Name, Groups: like.Groups,
			}))
		}
	}
	return edits
}

func ansibleVariablesOf(n inventory.Newcomer) []string {
	variables := []string{"ansible_host=" + n.Address}
	if n.Port != 0 {
		variables = append(variables, "ansible_port="+strconv.Itoa(n.Port))
	}
	if n.User != "" {
		variables = append(variables, "ansible_user="+n.User)
	}
	if n.Like.PrivateAddress != "" {
		variables = append(variables, "ip="+n.PrivateAddress)
	}
	return variables
}
