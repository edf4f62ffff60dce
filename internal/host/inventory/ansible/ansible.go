// Package ansible reads Ansible's static inventories as Ansible does: which hosts there are, in which groups, and
// which value of a variable wins. It evaluates no template and runs nothing. It knows nothing of clusters.
//
// The one Go library for the job, relex/aini, reads INI alone, lacks ansible_group_priority, keeps no line numbers,
// and expands a range of any size.
package ansible

import (
	"fmt"
	"slices"
	"strconv"

	"go.yaml.in/yaml/v3"
)

// Limits on an inventory. Whoever reads its files limits their size.
const (
	MaxHosts  = 50_000
	maxGroups = 50_000
	// maxMentions counts a host once for each line that names it, and so bounds what ranges expand to.
	maxMentions = 500_000
	// maxDepth bounds groups within groups, merges within merges, and folders within group_vars.
	maxDepth     = 32
	maxNameBytes = 255
	// maxSteps bounds the keys and the groups looked at, which aliases and shared parents can multiply.
	maxSteps     = 5_000_000
	maxVarsFiles = 100_000
)

// Place is a line of a file.
type Place struct {
	File string
	Line int
}

func (p Place) String() string { return p.File + ":" + strconv.Itoa(p.Line) }

func (p Place) errorf(format string, args ...any) error {
	return fmt.Errorf("%s: %w", p, fmt.Errorf(format, args...))
}

// Mention is a line that puts a host in a group.
type Mention struct {
	Place
	Group string
	// Range is the pattern, such as cp[1:3], if the host is one of those that it stands for.
	Range string
}

// Host is a host, under its name in the inventory.
type Host struct {
	Name     string
	Mentions []Mention

	own     []Vars // what its lines say of it; the last wins
	lineage *lineage
}

// In reports whether the host is in one of the groups, directly or through a child of it.
func (h *Host) In(groups ...string) bool {
	return slices.ContainsFunc(groups, func(name string) bool { return h.lineage.names[name] })
}

// Inventory gathers hosts and groups from files, in the order in which Ansible would be given them.
type Inventory struct {
	// Encrypted lists the files of variables that were passed over, because Ansible Vault has encrypted them.
	Encrypted []string
	Skipped   []SkippedKey

	wanted   map[string]bool
	readYAML ReadYAML

	hosts       []*Host
	hostsByName map[string]*Host
	groups      []*group
	groupByName map[string]*group
	folders     []varsFolder
	skipped     map[*yaml.Node]bool // an alias can lead to one key many times

	mentions, steps, varsFiles int
}

// ReadYAML returns the documents of a file in group_vars or host_vars.
type ReadYAML func(path string) ([]*yaml.Node, error)

// New returns an empty inventory that keeps only the named variables.
func New(variables []string, readYAML ReadYAML) *Inventory {
	inv := &Inventory{
		wanted: map[string]bool{priorityVariable: true}, readYAML: readYAML,
		hostsByName: map[string]*Host{}, groupByName: map[string]*group{}, skipped: map[*yaml.Node]bool{},
	}
	for _, name := range variables {
		inv.wanted[name] = true
	}
	inv.newGroup(allGroup)
	inv.newGroup(ungrouped)
	return inv
}

// spend fails once the inventory has caused more work than any real one does.
func (inv *Inventory) spend(steps int, at Place) error {
	if inv.steps += steps; inv.steps > maxSteps {
		return at.errorf("aliases and groups expand to more than the limit of %d values", maxSteps)
	}
	return nil
}

// addPattern adds the hosts that a pattern such as cp[1:3]:2222 stands for.
func (inv *Inventory) addPattern(text string, vars Vars, mention Mention) error {
	hosts, err := parsePattern(text)
	if err != nil {
		return mention.errorf("%w", err)
	}
	if len(hosts.names) > 1 {
		mention.Range = text
	}
	var port Vars
	if hosts.port != "" {
		port = Vars{portVariable: {Name: portVariable, Place: mention.Place, text: hosts.port}}
	}
	for _, name := range hosts.names {
		host, err := inv.addHost(name, mention)
		if err != nil {
			return err
		}
		// Ansible takes such a port only from the first line that names a host.
		if port != nil && len(host.Mentions) == 1 {
			host.own = append(host.own, port)
		}
		// It also gives a host's variables to the group of the same name, if there is one by now.
		if namesake := inv.groupByName[name]; namesake != nil {
			if err := namesake.set(vars); err != nil {
				return err
			}
		} else if len(vars) > 0 {
			host.own = append(host.own, vars)
		}
	}
	return nil
}

func (inv *Inventory) addHost(name string, mention Mention) (*Host, error) {
	if inv.mentions++; inv.mentions > maxMentions {
		return nil, mention.errorf("hosts are named more than the limit of %d times, with ranges expanded", maxMentions)
	}
	host := inv.hostsByName[name]
	if host == nil {
		if err := checkName("host", name); err != nil {
			return nil, mention.errorf("%w", err)
		}
		if len(inv.hosts) == MaxHosts {
			return nil, mention.errorf("more than the limit of %d hosts", MaxHosts)
		}
		host = &Host{Name: name}
		inv.hosts, inv.hostsByName[name] = append(inv.hosts, host), host
	}
	host.Mentions = append(host.Mentions, mention)
	return host, nil
}

func checkName(of, name string) error {
	switch {
	case name == "":
		return fmt.Errorf("a %s has no name", of)
	case len(name) > maxNameBytes:
		return fmt.Errorf("the name of a %s is longer than the limit of %d bytes", of, maxNameBytes)
	case !printable(name):
		return fmt.Errorf("the name of a %s holds an invisible character, or bytes that are not UTF-8", of)
	}
	return nil
}
