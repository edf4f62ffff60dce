package inventory

import (
	"iter"
	"reflect"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// withoutUseOf returns the text in which nothing refers to an anchor in one host's entry. People define their
// shared settings at the first host, so each such anchor moves to its next use.
func (o *outline) withoutUseOf(i int) (*outline, error) {
	for {
		uses := o.usesOf(o.entries[i].node())
		if len(uses) == 0 {
			return o, nil
		}
		alias := uses[0].alias
		moved, err := expand(alias)
		if err != nil {
			return nil, err
		}
		// The host's own address must not live on in settings that the others merge into theirs.
		for _, key := range keysOf(moved) {
			if !slices.ContainsFunc(uses, func(u use) bool { return u.alias.Alias == alias.Alias && !u.overrides(key) }) {
				setKey(moved, key, nil)
			}
		}
		moved.Anchor = alias.Value
		text, err := encode(inline(moved))
		if err == nil {
			o, err = o.with(splice{o.start(alias), o.start(alias) + len("*"+alias.Value), text})
		}
		if err != nil || len(o.entries) <= i || len(o.usesOf(o.entries[i].node())) >= len(uses) {
			return nil, errLayout
		}
	}
}

// use is an alias, and the mapping into which it is merged, if it is.
type use struct{ alias, into *yaml.Node }

func (u use) overrides(key string) bool { return u.into != nil && slices.Contains(keysOf(u.into), key) }

// usesOf lists in order the aliases outside a node that refer to something in it.
func (o *outline) usesOf(owner *yaml.Node) (uses []use) {
	inside, into := map[*yaml.Node]bool{}, map[*yaml.Node]*yaml.Node{}
	for n := range below(owner) {
		inside[n] = true
	}
	for n := range below(&yaml.Node{Content: o.documents}) {
		for key, value := range pairsOf(n) {
			if key.Tag == "!!merge" {
				into[value] = n
			}
		}
		if inside[n.Alias] && !inside[n] {
			uses = append(uses, use{n, into[n]})
		}
	}
	return uses
}

// below visits a node and all that is written in it.
func below(top *yaml.Node) iter.Seq[*yaml.Node] {
	var visit func(*yaml.Node, func(*yaml.Node) bool) bool
	visit = func(n *yaml.Node, yield func(*yaml.Node) bool) bool {
		return yield(n) && !slices.ContainsFunc(n.Content, func(child *yaml.Node) bool { return !visit(child, yield) })
	}
	return func(yield func(*yaml.Node) bool) { visit(top, yield) }
}

// pairsOf visits the keys and values of a mapping, and nothing of any other node.
func pairsOf(n *yaml.Node) iter.Seq2[*yaml.Node, *yaml.Node] {
	return func(yield func(key, value *yaml.Node) bool) {
		for i := 0; n.Kind == yaml.MappingNode && i+1 < len(n.Content); i += 2 {
			if !yield(n.Content[i], n.Content[i+1]) {
				return
			}
		}
	}
}

func keysOf(mapping *yaml.Node) (keys []string) {
	for key := range pairsOf(mapping) {
		keys = append(keys, key.Value)
	}
	return keys
}

// valueAt returns the value of a key in any capitals, or nil.
func valueAt(mapping *yaml.Node, wanted string) *yaml.Node {
	for key, value := range pairsOf(mapping) {
		if strings.EqualFold(strings.TrimSpace(key.Value), wanted) {
			return value
		}
	}
	return nil
}

// setKey gives a key a value, or with nil deletes it. A new key is quoted as the first is, which JSON needs.
func setKey(mapping *yaml.Node, key string, value *yaml.Node) {
	switch i := slices.Index(mapping.Content, valueAt(mapping, key)); {
	case i >= 0 && value == nil:
		mapping.Content = slices.Delete(mapping.Content, i-1, i+1)
	case i >= 0:
		mapping.Content[i] = value
	case value != nil:
		mapping.Content = append(mapping.Content, textNode(key, mapping.Content[0]), value)
	}
}

func textNode(text string, like *yaml.Node) *yaml.Node {
	return &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: text, Style: like.Style & quoted}
}

const quoted = yaml.DoubleQuotedStyle | yaml.SingleQuotedStyle

// expand returns a copy with no aliases, merges, anchors or comments.
func expand(top *yaml.Node) (*yaml.Node, error) {
	const deepest = 1000 // an anchor can hold its own alias
	budget := 4 * maxEntries
	var copyOf func(n *yaml.Node, depth int) *yaml.Node
	copyOf = func(n *yaml.Node, depth int) *yaml.Node {
		if n.Kind == yaml.AliasNode {
			n = n.Alias
		}
		copied := &yaml.Node{Kind: n.Kind, Style: n.Style, Tag: n.Tag, Value: n.Value}
		if budget--; depth > deepest {
			budget = -1
		}
		for _, child := range n.Content {
			if budget >= 0 {
				copied.Content = append(copied.Content, copyOf(child, depth+1))
			}
		}
		merge(copied)
		return copied
	}
	if copied := copyOf(top, 0); budget >= 0 {
		return copied, nil
	}
	return nil, errLayout
}

// merge replaces each "<<" of a mapping with those of its keys that the mapping lacks.
func merge(mapping *yaml.Node) {
	if !slices.Contains(keysOf(mapping), "<<") {
		return
	}
	var content []*yaml.Node
	taken := keysOf(mapping)
	for key, value := range pairsOf(mapping) {
		sources := []*yaml.Node{value}
		if key.Tag != "!!merge" {
			content, sources = append(content, key, value), nil
		} else if value.Kind == yaml.SequenceNode {
			sources = value.Content
		}
		for _, source := range sources {
			for key, value := range pairsOf(source) {
				if !slices.Contains(taken, key.Value) {
					content, taken = append(content, key, value), append(taken, key.Value)
				}
			}
		}
	}
	mapping.Content = content
}

// sameMeaning compares two documents, whatever their styles and the order of their keys.
func sameMeaning(a, b *yaml.Node) bool {
	normal := func(document *yaml.Node) *yaml.Node {
		document, err := expand(document)
		if err != nil {
			return nil
		}
		for n := range below(document) {
			if n.Style = 0; n.Kind == yaml.MappingNode {
				pairs := slices.Collect(slices.Chunk(n.Content, 2))
				slices.SortStableFunc(pairs, func(a, b []*yaml.Node) int { return strings.Compare(a[0].Value, b[0].Value) })
				n.Content = slices.Concat(pairs...)
			}
			if n.Tag == "!!null" || n.Kind != yaml.ScalarNode && len(n.Content) == 0 {
				*n = yaml.Node{} // a list with dashes that has lost its last entry is no list any more
			}
		}
		return document
	}
	a, b = normal(a), normal(b)
	return a != nil && reflect.DeepEqual(a, b)
}

// inline makes a node fit on one line.
func inline(top *yaml.Node) *yaml.Node {
	for n := range below(top) {
		switch {
		case n.Kind != yaml.ScalarNode:
			n.Style = yaml.FlowStyle
		case n.Tag == "!!null":
			n.Value = "null"
		case strings.Contains(n.Value, "\n") || n.Style&(yaml.LiteralStyle|yaml.FoldedStyle) != 0:
			n.Style = yaml.DoubleQuotedStyle
		}
	}
	return top
}

func encode(n *yaml.Node) (string, error) {
	var text strings.Builder
	encoder := yaml.NewEncoder(&text)
	encoder.SetIndent(2)
	err := encoder.Encode(n)
	return strings.TrimSuffix(text.String(), "\n"), err
}
