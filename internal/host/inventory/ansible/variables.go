package ansible

import (
	"errors"
	"fmt"
	"maps"
	"strings"
	"unicode"
)

const maxValueBytes = 4096

type valueKind int

const (
	plain  valueKind = iota
	unsafe           // marked as no template, whatever it looks like
	null
	template
	vault
	collection
)

// Value is a variable as one line sets it.
type Value struct {
	Name string
	Place

	kind valueKind
	text string
}

// Text returns the value. Its error ends a sentence that starts with the variable, and never quotes the value.
func (v *Value) Text() (string, error) {
	switch {
	case v.kind == vault:
		return "", errors.New("is encrypted with Ansible Vault, which unseat does not open; write the plain value")
	case v.kind == template, v.kind == plain && isTemplate(v.text):
		return "", errors.New("is a template, which unseat does not evaluate; write the plain value")
	case v.kind == collection:
		return "", errors.New("must be a single value")
	case len(v.text) > maxValueBytes:
		return "", fmt.Errorf("is longer than the limit of %d bytes", maxValueBytes)
	case strings.ContainsFunc(v.text, func(r rune) bool { return invisible(r) && !unicode.IsSpace(r) }):
		return "", errors.New("holds an invisible character, or bytes that are not UTF-8")
	}
	return strings.TrimSpace(v.text), nil
}

func isTemplate(text string) bool {
	text = text[:min(len(text), maxValueBytes)]
	return strings.Contains(text, "{{") || strings.Contains(text, "{%") || strings.Contains(text, "{#")
}

func invisible(r rune) bool { return !unicode.IsGraphic(r) || r == unicode.ReplacementChar }

func printable(text string) bool { return !strings.ContainsFunc(text, invisible) }

// Vars are variables by name.
type Vars map[string]*Value

// First returns the first of the variables that is set and not null, or nil.
func (vars Vars) First(names ...string) *Value {
	for _, name := range names {
		if value := vars[name]; value != nil && value.kind != null {
			return value
		}
	}
	return nil
}

// Vars returns a host's variables. From the weakest to the strongest they come from its groups in the inventory,
// from group_vars, from its own lines in the inventory, and from host_vars.
func (inv *Inventory) Vars(host *Host) (Vars, error) {
	if host.lineage.vars == nil {
		vars, err := inv.groupVars(host.lineage.groups)
		if err != nil {
			return nil, err
		}
		host.lineage.vars = vars
	}
	vars := maps.Clone(host.lineage.vars)
	for _, own := range host.own {
		maps.Copy(vars, own)
	}
	for _, folder := range inv.folders {
		if err := inv.overlay(vars, folder.hosts, host.Name); err != nil {
			return nil, err
		}
	}
	return vars, nil
}

// groupVars takes groups in the order of precedence, which starts with all.
func (inv *Inventory) groupVars(groups []*group) (Vars, error) {
	vars := Vars{}
	for _, g := range groups {
		maps.Copy(vars, g.vars)
	}
	// No folder's group_vars/all beats another group's file. Otherwise a later folder wins, whatever the group.
	for _, part := range [][]*group{groups[:1], groups[1:]} {
		for _, folder := range inv.folders {
			for _, g := range part {
				if err := inv.overlay(vars, folder.groups, g.name); err != nil {
					return nil, err
				}
			}
		}
	}
	return vars, nil
}
