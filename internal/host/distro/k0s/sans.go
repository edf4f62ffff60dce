package k0s

import (
	"bytes"
	"errors"
	"io"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/unseat/unseat/internal/host/distro"
	"github.com/unseat/unseat/internal/model/hostinfo"
)

// readSANs returns nil where k0sctl does not list the controllers, as with a dynamic configuration.
func readSANs(found distro.Items, args distro.Flags) *hostinfo.SANs {
	_, list, err := findSANs([]byte(found["config"]))
	if err != nil || args.On("--enable-dynamic-config") {
		return nil
	}
	return &hostinfo.SANs{
		Names: valuesOf(list), File: found.Line("config-path"),
		Generated: strings.Contains(found["config"], " generated-by-k0sctl"),
	}
}

// errNoSANs stands for the parser's errors too, which quote the file.
var errNoSANs = errors.New("it has no plain list under spec.api.sans")

func findSANs(config []byte) (document, list *yaml.Node, err error) {
	var fields struct {
		Spec struct{ API struct{ SANs yaml.Node } }
	}
	document, decoder := &yaml.Node{}, yaml.NewDecoder(bytes.NewReader(config))
	if decoder.Decode(document) != nil || !errors.Is(decoder.Decode(&yaml.Node{}), io.EOF) ||
		document.Decode(&fields) != nil {
		return nil, nil, errNoSANs
	}
	if list = nodeLike(document, fields.Spec.API.SANs); list == nil || list.Anchor != "" {
		return nil, nil, errNoSANs
	}
	return document, list, nil
}

// nodeLike finds the list in a document of which the decoder has made a copy.
func nodeLike(in *yaml.Node, copied yaml.Node) *yaml.Node {
	if in.Kind == yaml.SequenceNode && in.Line == copied.Line && in.Column == copied.Column {
		return in
	}
	for _, child := range in.Content {
		if found := nodeLike(child, copied); found != nil {
			return found
		}
	}
	return nil
}

func valuesOf(list *yaml.Node) (values []string) {
	for _, item := range list.Content {
		values = append(values, item.Value)
	}
	return values
}

// withSANs implements [distro.Distribution.WithSANs].
func withSANs(config []byte, from, to []string) ([]byte, error) {
	document, list, err := findSANs(config)
	switch {
	case err != nil:
		return nil, err
	case slices.Equal(valuesOf(list), to):
		return config, nil
	case !slices.Equal(valuesOf(list), from):
		return nil, errors.New("someone has changed the list since the plan was made")
	}
	old := list.Content
	list.Content = nil
	for _, name := range to {
		item := &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: name}
		if i := slices.Index(from, name); i >= 0 {
			item = old[i]
		}
		list.Content = append(list.Content, item)
	}
	var edited bytes.Buffer
	encoder := yaml.NewEncoder(&edited)
	encoder.SetIndent(2)
	encoder.CompactSeqIndent() // as k0sctl writes it
	if encoder.Encode(document) != nil {
		return nil, errNoSANs
	}
	if _, list, err = findSANs(edited.Bytes()); err != nil || !slices.Equal(valuesOf(list), to) {
		return nil, errNoSANs
	}
	return edited.Bytes(), nil
}
