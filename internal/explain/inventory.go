package explain

import (
	"fmt"
	"slices"
	"strings"

	"github.com/unseat/unseat/internal/model/hostinfo"
	"github.com/unseat/unseat/internal/model/op"
	"github.com/unseat/unseat/internal/model/reason"
	"github.com/unseat/unseat/internal/plumbing/english"
)

// InventoryStale is the state of a run that has done all but write its inventory.
const InventoryStale = "The cluster is changed for good. Only the inventory is left."

func (w Writer) inventoryRefusal(facts reason.Facts) *op.Refusal {
	switch f := facts.(type) {
	case reason.InventoryNotEditable:
		if f.Installer == hostinfo.Ansible {
			return say("%s; leave out --update-inventory, and the result says which lines to change", f.Error).
				Then("Run the same command without --update-inventory.")
		}
		return say("the inventory cannot be updated: %s", f.Error).
			Then("Name a file that you can replace with -c, or leave out --update-inventory and edit it yourself.")
	case reason.InventoryNotUpdated:
		return say("the cluster's part is done for %s, but the inventory is not updated: %s", f.Subject, f.Error).
			Then("Edit the inventory yourself, or run the same command again.")
	case reason.SANsNotUpdated:
		return say("spec.api.sans in %s on %s was not updated: %s", f.File, f.Host, f.Error).
			Then("Until it is, `k0sctl apply` restarts that controller. Look for the cause:\n%s", w.DoctorCommand())
	}
	return nil
}

func (w Writer) inventoryRemark(remark op.Remark) ([]string, bool) {
	switch r := remark.(type) {
	case reason.HostStaysInInventory:
		return w.stillListed(r), true
	case reason.ApplyRestartsControllers:
		return oneLine("Once the inventory has this change, `k0sctl apply` restarts all controllers at once, to change "+
			"their spec.api.sans. To make the change with no restart: %s", w.RemoveCommand(r.Again))
	}
	return nil, false
}

// stillListed says of k0sctl only what it has been seen to do.
func (w Writer) stillListed(r reason.HostStaysInInventory) []string {
	drop := fmt.Sprintf("Drop %s from the inventory", r.Host)
	switch onFleet := slices.Contains(w.Selector, "--cluster"); {
	case r.Updated && onFleet:
		return []string{drop + " that the workers read. No worker writes its own."}
	case r.Updated:
		return nil
	case r.Installer == "":
		return []string{drop + "."}
	case r.Installer == hostinfo.Ansible:
		return []string{drop + " before the next run of a playbook, which may start it or join it again."}
	case r.Installer != hostinfo.K0sctl || r.Fate == "":
		return []string{drop + " before the next `" + r.Installer + " apply`."}
	case r.Fate == reason.HostBlank:
		return []string{drop + ", or the next `k0sctl apply` joins it to the cluster again."}
	case r.Fate == reason.HostSilent:
		return []string{drop + ". `k0sctl apply` fails while it cannot reach a host."}
	}
	return []string{drop + ". Until then `k0sctl apply` fails, and asks you to start k0s there. Do not start it."}
}

func (w Writer) inventoryFinding(problem reason.Problem) *op.Finding {
	switch p := problem.(type) {
	case reason.RoleDiffers:
		is, listed := "a controller", "a worker"
		if p.IsWorker {
			is, listed = listed, is
		}
		return &op.Finding{
			Subject: p.Host.String(), Evidence: []string{}, Repair: "Correct its role in the inventory.",
			Message: fmt.Sprintf("host %s is %s, and the inventory lists it as %s", p.Host, is, listed),
		}
	case reason.WipedHostListed:
		repair := "Unless it is to join the cluster again, drop it:\n" + w.RemoveCommand(p.Removal)
		if p.Installer == hostinfo.Ansible {
			repair = "Unless it is to join the cluster again, delete it from every group of the Ansible inventory."
		}
		return &op.Finding{
			Subject: p.Host.String(), Evidence: []string{},
			Message: fmt.Sprintf("host %s was removed and is blank, and is still in the inventory", p.Host),
			Repair:  repair,
		}
	case reason.SANsDiffer:
		finding := &op.Finding{
			Subject: p.Hosts[0],
			Message: fmt.Sprintf("the next `k0sctl apply` restarts %s at once, since spec.api.sans there differs from "+
				"the inventory", english.Few(p.Hosts, 5)),
			Repair: fmt.Sprintf("Set spec.api.sans in %s on each of them to [%s]. That needs no restart. "+
				"If another name is still in use, add it to spec.api.sans in the inventory instead.",
				p.File, strings.Join(p.Wanted, ", ")),
		}
		for _, name := range p.Extra {
			finding.Evidence = append(finding.Evidence, name+" is in the list, and not in the inventory")
		}
		for _, name := range p.Missing {
			finding.Evidence = append(finding.Evidence, name+" is in the inventory, and not in the list")
		}
		return finding
	}
	return nil
}

// updateSANs adds the line of a plan's changes to the controllers' configuration.
func (l *actionList) updateSANs() {
	var hosts []string
	for _, host := range l.plan.Others {
		if slices.ContainsFunc(l.plan.SANs, func(change op.SANChange) bool { return change.Key == host.Key }) {
			hosts = append(hosts, host.String())
		}
	}
	l.add(Action{}, "Bring spec.api.sans in line with the inventory on %s, one at a time and with no restart.",
		strings.Join(hosts, ", "))
}

// editInventory adds the line of what the command line does once the run has ended.
func (l *actionList) editInventory() {
	switch plan := l.plan; {
	case !plan.UpdateInventory:
	case plan.Entry != "":
		l.add(Action{}, "Drop %s from the inventory that the command line has read.", plan.Subject.Name)
	case plan.Join != nil && !plan.Join.Host.Listed():
		l.add(Action{}, "Add %s to the inventory that the command line has read.", plan.Subject.Name)
	}
}
