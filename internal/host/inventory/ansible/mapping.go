package ansible

import (
	"slices"

	"go.yaml.in/yaml/v3"
)

const nullTag = "!!null"

// yamlFile is a file in YAML or JSON while it is read.
type yamlFile struct {
	*Inventory
	path string
}

// entry is a key of a mapping, and its value.
type entry struct {
	Place
	key   string
	value *yaml.Node
}

func isNull(n *yaml.Node) bool { return n.Kind == yaml.ScalarNode && n.Tag == nullTag }

func followed(n *yaml.Node) *yaml.Node {
	if n.Kind == yaml.AliasNode {
		return n.Alias
	}
	return n
}

// under returns the value of a key that is written in the mapping itself, or nil.
func under(mapping *yaml.Node, key string) *yaml.Node {
	for i := 0; mapping.Kind == yaml.MappingNode && i+1 < len(mapping.Content); i += 2 {
		if mapping.Content[i].Value == key {
			return followed(mapping.Content[i+1])
		}
	}
	return nil
}

// each visits a mapping's entries. As in Ansible, a key that is given twice has its first position and its last value.
func (f yamlFile) each(mapping *yaml.Node, what string, visit func(entry) error) error {
	entries, err := f.flatten(nil, mapping, what, 0)
	if err != nil {
		return err
	}
	last := make(map[string]entry, len(entries))
	for _, e := range entries {
		last[e.key] = e
	}
	for _, e := range entries {
		if winner, unvisited := last[e.key]; unvisited {
			delete(last, e.key)
			if err := visit(winner); err != nil {
				return err
			}
		}
	}
	return nil
}

// flatten appends what a mapping merges in with "<<", and then its own entries, so that the last of a key counts.
func (f yamlFile) flatten(entries []entry, mapping *yaml.Node, what string, depth int) (_ []entry, err error) {
	at := Place{f.path, mapping.Line}
	switch {
	case isNull(mapping):
		return entries, f.spend(1, at)
	case mapping.Kind != yaml.MappingNode:
		return nil, at.errorf("%s must be a mapping: names with a colon behind them, and no dashes", what)
	case depth > maxDepth:
		return nil, at.errorf("merges (<<) nest deeper than the limit of %d", maxDepth)
	}
	var own []entry
	for pair := range slices.Chunk(mapping.Content, 2) {
		key, value := followed(pair[0]), followed(pair[1])
		const entryCost = 5 // it is copied, and looked up twice
		if err := f.spend(entryCost+len(key.Value)/64, at); err != nil {
			return nil, err
		}
		if key.Tag != "!!merge" {
			own = append(own, entry{Place{f.path, pair[0].Line}, key.Value, value})
			continue
		}
		merged := []*yaml.Node{value}
		if value.Kind == yaml.SequenceNode {
			merged = value.Content
		}
		for _, m := range slices.Backward(merged) {
			if entries, err = f.flatten(entries, followed(m), "what is merged in with <<", depth+1); err != nil {
				return nil, err
			}
		}
	}
	return append(entries, own...), f.spend(1, at)
}

// vars returns the wanted variables of a mapping.
func (f yamlFile) vars(mapping *yaml.Node, what string) (vars Vars, err error) {
	entries, err := f.flatten(nil, mapping, what, 0)
	for _, e := range entries {
		if f.wanted[e.key] {
			if vars == nil {
				vars = Vars{}
			}
			vars[e.key] = e.variable()
		}
	}
	return vars, err
}

func (e entry) variable() *Value {
	n, value := e.value, &Value{Name: e.key, Place: e.Place, text: e.value.Value}
	// JSON has no tags, so Ansible writes a tagged value as an object with one key.
	only := func(key string) bool { return len(n.Content) == 2 && under(n, key) != nil }
	switch {
	case isNull(n):
		value.kind = null
	case n.Tag == "!vault", n.Tag == "!vault-encrypted", only("__ansible_vault"):
		value.kind = vault
	case only("__ansible_unsafe"):
		value.kind, value.text = unsafe, followed(n.Content[1]).Value
	case n.Kind == yaml.MappingNode && len(n.Content) == 2 && n.Content[0].Kind == yaml.MappingNode:
		value.kind = template // {{ name }} without quotes
	case n.Kind != yaml.ScalarNode:
		value.kind = collection
	case n.Tag == "!unsafe":
		value.kind = unsafe
	}
	return value
}
