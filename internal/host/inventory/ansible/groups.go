package ansible

import (
	"cmp"
	"encoding/binary"
	"maps"
	"slices"
	"strconv"
	"strings"
)

// The groups and the variables that Ansible itself gives a meaning to.
const (
	allGroup         = "all"
	ungrouped        = "ungrouped"
	portVariable     = "ansible_port"
	priorityVariable = "ansible_group_priority"
)

type group struct {
	name     string
	index    int
	parents  []parent
	vars     Vars
	priority int
	// depth is the length of the longest way down from all. It is zero until measure has found it.
	depth int
}

// parent is a group, and the line that makes another its child.
type parent struct {
	*group
	link Place
}

func (inv *Inventory) newGroup(name string) *group {
	g := &group{name: name, index: len(inv.groups), vars: Vars{}, priority: 1}
	inv.groups, inv.groupByName[name] = append(inv.groups, g), g
	return g
}

// group returns the group of that name, and makes it if it is new.
func (inv *Inventory) group(name string, at Place) (*group, error) {
	if g := inv.groupByName[name]; g != nil {
		return g, nil
	}
	if err := checkName("group", name); err != nil {
		return nil, at.errorf("%w", err)
	}
	if len(inv.groups) >= maxGroups {
		return nil, at.errorf("more than the limit of %d groups", maxGroups)
	}
	return inv.newGroup(name), nil
}

func (inv *Inventory) adopt(g, child *group, at Place) error {
	if child.name == allGroup {
		return at.errorf("the group all holds every group, so it cannot be a child of %s", g.name)
	}
	child.parents = append(child.parents, parent{g, at})
	// A link takes memory, and is followed more than once.
	const linkCost = 10
	return inv.spend(linkCost, at)
}

func (g *group) set(vars Vars) error {
	maps.Copy(g.vars, vars)
	if priority := vars[priorityVariable]; priority != nil && priority.kind != null {
		var err error
		if g.priority, err = strconv.Atoi(priority.text); err != nil {
			return priority.errorf("%s of group %s is not a whole number", priorityVariable, g.name)
		}
	}
	return nil
}

// measure finds the group's depth. The path is the children through which it was reached.
func (g *group) measure(path []string) error {
	if g.depth > 0 || g.name == allGroup {
		return nil
	}
	path, depth := append(path, g.name), 1
	for _, p := range g.parents {
		if start := slices.Index(path, p.name); start >= 0 {
			return p.link.errorf("a group cannot be within itself: %s", strings.Join(append(path[start:], p.name), " is in "))
		}
		if len(path) <= maxDepth {
			if err := p.measure(path); err != nil {
				return err
			}
		}
		if depth = max(depth, p.depth+1); depth > maxDepth || len(path) > maxDepth {
			return p.link.errorf("groups nest deeper than the limit of %d", maxDepth)
		}
	}
	g.depth = depth
	return nil
}

// lineage is all the groups of a host. Hosts that are listed in the same groups share one.
type lineage struct {
	groups []*group // in the order of precedence: the last wins
	names  map[string]bool
	vars   Vars // nil until a host needs them
}

// Hosts returns the hosts in the order of their first mention. Call it once all files are added.
func (inv *Inventory) Hosts() ([]*Host, error) {
	for _, g := range inv.groups {
		if err := g.measure(nil); err != nil {
			return nil, err
		}
	}
	shared := map[string]*lineage{}
	for _, host := range inv.hosts {
		direct := inv.groupsOf(host)
		var key []byte
		for _, g := range direct {
			key = binary.AppendUvarint(key, uint64(g.index))
		}
		if host.lineage = shared[string(key)]; host.lineage == nil {
			var err error
			if host.lineage, err = inv.lineageOf(direct, host.Mentions[0].Place); err != nil {
				return nil, err
			}
			shared[string(key)] = host.lineage
		}
	}
	return inv.hosts, nil
}

// groupsOf returns the groups that list a host. It is ungrouped only if no other does.
func (inv *Inventory) groupsOf(host *Host) (direct []*group) {
	for _, name := range host.Groups() {
		direct = append(direct, inv.groupByName[name])
	}
	if len(direct) == 0 {
		return []*group{inv.groupByName[ungrouped]}
	}
	return direct
}

// Groups returns the names of the groups that list the host themselves, other than all and ungrouped.
func (h *Host) Groups() (names []string) {
	for _, mention := range h.Mentions {
		if mention.Group != allGroup && mention.Group != ungrouped {
			names = append(names, mention.Group)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

func (inv *Inventory) lineageOf(direct []*group, at Place) (*lineage, error) {
	l := &lineage{names: map[string]bool{}}
	add := func(g *group) {
		if !l.names[g.name] {
			l.names[g.name], l.groups = true, append(l.groups, g)
		}
	}
	add(inv.groupByName[allGroup])
	for _, g := range direct {
		add(g)
	}
	for i := 0; i < len(l.groups); i++ {
		const groupCost = 4 // it is kept, sorted, and merged
		if err := inv.spend(groupCost+len(l.groups[i].parents), at); err != nil {
			return nil, err
		}
		for _, p := range l.groups[i].parents {
			add(p.group)
		}
	}
	slices.SortFunc(l.groups, func(a, b *group) int {
		return cmp.Or(cmp.Compare(a.depth, b.depth), cmp.Compare(a.priority, b.priority), cmp.Compare(a.name, b.name))
	})
	return l, nil
}
