package ansible

import (
	"strings"

	"go.yaml.in/yaml/v3"
)

// IsYAML reports whether a document has a group with hosts, children or vars at its top.
func IsYAML(document *yaml.Node) bool {
	if document.Kind != yaml.MappingNode {
		return false
	}
	for i := 1; i < len(document.Content); i += 2 {
		if g := document.Content[i]; under(g, "hosts") != nil || under(g, "children") != nil || under(g, "vars") != nil {
			return true
		}
	}
	return false
}

// IsPlugin reports whether a document configures a plugin, which fetches or builds the hosts.
func IsPlugin(document *yaml.Node) bool {
	plugin := under(document, "plugin")
	return plugin != nil && plugin.Kind == yaml.ScalarNode && !isNull(plugin)
}

// AddYAML reads an inventory in the YAML format. It passes over one key at the top, which is the caller's own.
func (inv *Inventory) AddYAML(file string, document *yaml.Node, ownKey string) error {
	f := yamlFile{inv, file}
	return f.each(document, "the inventory", func(top entry) error {
		if strings.EqualFold(top.key, ownKey) {
			return nil
		}
		if top.value.Kind != yaml.MappingNode && !isNull(top.value) {
			f.skip(top)
			return nil
		}
		_, err := f.readGroup(top, 0)
		return err
	})
}

// SkippedKey is a key that means nothing to Ansible, which warns of it.
type SkippedKey struct {
	Place
	Name string
}

func (f yamlFile) skip(e entry) {
	if !f.skipped[e.value] {
		f.skipped[e.value], f.Skipped = true, append(f.Skipped, SkippedKey{e.Place, e.key})
	}
}

func (f yamlFile) readGroup(e entry, depth int) (*group, error) {
	if depth > maxDepth {
		return nil, e.errorf("groups nest deeper than the limit of %d", maxDepth)
	}
	g, err := f.group(e.key, e.Place)
	if err != nil {
		return nil, err
	}
	return g, f.each(e.value, "group "+g.name, func(section entry) error {
		what := section.key + " of group " + g.name
		switch section.key {
		case "vars":
			return f.readGroupVars(g, section, what)
		case "hosts":
			return f.eachName(section, what, func(host entry) error { return f.readHost(host, g) })
		case "children":
			return f.eachName(section, what, func(e entry) error {
				child, err := f.readGroup(e, depth+1)
				if err != nil {
					return err
				}
				return f.adopt(g, child, e.Place)
			})
		}
		f.skip(section)
		return nil
	})
}

// eachName is each, but also takes a single name in place of a mapping.
func (f yamlFile) eachName(section entry, what string, visit func(entry) error) error {
	if name := section.value; name.Kind == yaml.ScalarNode && !isNull(name) {
		return visit(entry{Place{f.path, name.Line}, name.Value, &yaml.Node{Kind: yaml.ScalarNode, Tag: nullTag}})
	}
	return f.each(section.value, what, visit)
}

func (f yamlFile) readHost(host entry, g *group) error {
	vars, err := f.vars(host.value, "what stands under a host")
	if err != nil {
		return err
	}
	return f.addPattern(host.key, vars, Mention{Place: host.Place, Group: g.name})
}

func (f yamlFile) readGroupVars(g *group, section entry, what string) error {
	vars, err := f.vars(section.value, what)
	if err != nil {
		return err
	}
	return g.set(vars)
}
