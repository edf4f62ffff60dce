package inventory

import (
	"fmt"
	"slices"

	"github.com/unseat/unseat/internal/host/inventory/ansible"
	"github.com/unseat/unseat/internal/plumbing/english"
)

const (
	maxNotes = 20
	// mostNamed bounds how many files or lines one note names.
	mostNamed = 5
)

func (l *loader) notef(format string, args ...any) {
	if note := fmt.Sprintf(format, args...); len(l.Notes) < maxNotes && !slices.Contains(l.Notes, note) {
		l.Notes = append(l.Notes, note)
	}
}

// noteUnread names what may set a host's variables and was not read. The folders are those of the inventory's files.
func (l *loader) noteUnread(inv *ansible.Inventory, folders []string) {
	if len(inv.Encrypted) > 0 {
		l.notef("No variable is taken from a file that Ansible Vault has encrypted: %s.",
			english.Few(inv.Encrypted, mostNamed))
	}
	var skipped []string
	for _, key := range inv.Skipped {
		skipped = append(skipped, key.String())
	}
	if len(skipped) > 0 {
		l.notef("A key that is not a group, hosts, children or vars is ignored, as Ansible ignores it: %s.",
			english.Few(skipped, mostNamed))
	}
	if len(folders) == 0 {
		return
	}
	isHere := func(folder string) bool { return absolute(folder) == absolute(".") }
	if (exists(ansible.GroupVars) || exists(ansible.HostVars)) && !slices.ContainsFunc(folders, isHere) {
		l.notef("The group_vars and host_vars in the current folder are not read, only those beside the inventory. " +
			"The output of `ansible-inventory --playbook-dir . --list` has both.")
	}
	if exists("ansible.cfg") {
		l.notef("ansible.cfg is not read. If it sets the user, the key or SSH arguments, set them in the inventory " +
			"or in your SSH config.")
	}
}

// noteAccess names the ways to log in and to become root that a host's variables ask for and unseat does not have.
// They are no error, since a key or sudo may work too.
func (l *loader) noteAccess(vars ansible.Vars) {
	if value := vars.First(loginPasswordVariables...); value != nil {
		l.notef("%s is not used: unseat logs in with keys only.", value.Name)
	}
	if value := vars.First(sudoPasswordVariables...); value != nil {
		l.notef("%s is not used: if sudo wants a password, unseat asks for it or takes --sudo-password-file.", value.Name)
	}
	if value := vars.First(becomeMethodVariable); value != nil {
		method, _ := value.Text() // a template names no method that we know
		if !slices.Contains([]string{"sudo", "doas"}, shortPluginName(method)) {
			l.notef("%s is not used: unseat becomes root with sudo or doas.", value.Name)
		}
	}
}
