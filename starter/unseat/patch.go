package main

import (
	"cmp"
	"maps"
	"slices"

	"github.com/unseat/unseat/internal/connect"
	"github.com/unseat/unseat/internal/explain"
	"github.com/unseat/unseat/internal/host/inventory"
	"github.com/unseat/unseat/internal/model/claims"
	"github.com/unseat/unseat/internal/model/joining"
	"github.com/unseat/unseat/internal/model/op"
	"github.com/unseat/unseat/internal/model/reason"
)

// checkEditable refuses, before anything changes, to promise an update that could not be written. On a fleet there
// is a file to update only with -c.
func (a *app) checkEditable() (err error) {
	if a.inventory == nil && len(a.flags.configs) > 0 {
		_, err = a.loadInventory()
	}
	if err != nil || a.inventory == nil {
		return err
	}
	if err := a.inventory.Editable(); err != nil {
		return reason.Of(reason.InventoryNotEditable{Error: err.Error(), Installer: a.inventory.Installer.Name})
	}
	return nil
}

// keepInventoryTrue writes a run's change of hosts into the inventory, or adds the patch that would to its result.
// While work is left, a removed host stays listed: the command that finishes it needs the login.
func (a *app) keepInventoryTrue(result *op.Result) {
	plan := result.Plan
	if a.inventory == nil || plan == nil || result.Refusal != nil || result.Outcome == op.Planned {
		return
	}
	// The file may have been edited during the run, or by another process that follows it.
	if plan.UpdateInventory {
		if now, err := inventory.Load(a.flags.configs, nil); err == nil {
			a.inventory = now
		}
	}
	var change inventory.Change
	for _, part := range append(slices.Clone(plan.Parts), *plan) {
		if entry, listed := connect.EntryOf(a.inventory, part.Entry); listed {
			change.Drop = append(change.Drop, entry)
		}
		if part.Join != nil {
			change.Add = append(change.Add, a.entriesFor(*part.Join)...)
		}
	}
	a.changeInventory(result, change, plan.UpdateInventory)
}

// entriesFor returns the entry of a newcomer that the inventory lacks. It is like the one whose login has reached it.
func (a *app) entriesFor(n joining.Newcomer) []inventory.Newcomer {
	listing := n.Host.Listing
	_, listed := connect.EntryOf(a.inventory, n.Host.Key)
	sibling, known := connect.EntryOf(a.inventory, listing.Sibling)
	if listed || !known || !n.Host.Reached() {
		return nil
	}
	entry := inventory.Newcomer{
		Like: sibling, Address: listing.Address, User: listing.User, Port: listing.Port,
		PrivateAddress: cmp.Or(n.Address(), listing.Address), Hostname: n.Host.Hostname, Renames: map[string]string{},
	}
	if listing.Sibling == n.Like.Key {
		maps.Copy(entry.Renames, n.Renames)
	}
	entry.Renames[cmp.Or(sibling.PrivateAddress, sibling.Endpoint.Address)] = entry.PrivateAddress
	return []inventory.Newcomer{entry}
}

// changeInventory writes a change of hosts, or else adds it to the result as a patch.
func (a *app) changeInventory(result *op.Result, change inventory.Change, write bool) {
	patch, err := a.inventory.Patch(change)
	if write && err == nil {
		err = patch.Write()
	}
	if !write || err != nil {
		result.InventoryPatch, _ = patch.Diff() // without one, the follow-up still says what to do
		result.FollowUps = append(result.FollowUps, ansibleEdits(change)...)
	}
	switch {
	case !write:
	case err != nil:
		subject := claims.Subject{Name: result.Host, MemberID: result.MemberID}
		result.Refusal = a.refuse(reason.InventoryNotUpdated{Subject: subject, Error: err.Error()})
		result.State = explain.InventoryStale
	default:
		for _, file := range patch {
			result.Changes = append(result.Changes, "updated the hosts in "+file.Path)
		}
	}
}
