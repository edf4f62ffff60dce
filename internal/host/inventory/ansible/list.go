package ansible

import (
	"go.yaml.in/yaml/v3"
)

const metaKey = "_meta"

// IsList reports whether a document is the output of ansible-inventory --list.
func IsList(document *yaml.Node) bool {
	meta := under(document, metaKey)
	return meta != nil && under(meta, "hostvars") != nil
}

// AddList reads a document of which IsList is true. Its names are literal: no ranges, and no ports.
func (inv *Inventory) AddList(file string, document *yaml.Node) error {
	f := yamlFile{inv, file}
	err := f.each(document, "the inventory", func(top entry) error {
		if top.key == metaKey {
			return nil
		}
		return f.readListedGroup(top)
	})
	if err != nil {
		return err
	}
	return f.each(under(under(document, metaKey), "hostvars"), "hostvars", func(e entry) error {
		vars, err := f.vars(e.value, "what stands under a host")
		if host := inv.hostsByName[e.key]; host != nil {
			host.own = append(host.own, vars)
		}
		return err
	})
}

func (f yamlFile) readListedGroup(e entry) error {
	g, err := f.group(e.key, e.Place)
	if err != nil {
		return err
	}
	return f.each(e.value, "group "+g.name, func(section entry) error {
		what := section.key + " of group " + g.name
		switch section.key {
		case "vars":
			return f.readGroupVars(g, section, what)
		case "hosts":
			return f.eachItem(section, what, func(name string, at Place) error {
				_, err := f.addHost(name, Mention{Place: at, Group: g.name})
				return err
			})
		case "children":
			return f.eachItem(section, what, func(name string, at Place) error {
				child, err := f.group(name, at)
				if err != nil {
					return err
				}
				return f.adopt(g, child, at)
			})
		}
		return nil
	})
}

func (f yamlFile) eachItem(list entry, what string, visit func(name string, at Place) error) error {
	if list.value.Kind != yaml.SequenceNode {
		return list.errorf("%s must be a list", what)
	}
	for _, item := range list.value.Content {
		// A name that came from a plugin may be marked as unsafe.
		name := entry{value: followed(item)}.variable().text
		if err := visit(name, Place{f.path, item.Line}); err != nil {
			return err
		}
	}
	return nil
}
