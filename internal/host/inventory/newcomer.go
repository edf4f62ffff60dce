package inventory

import (
	"cmp"
	"errors"
	"maps"
	"regexp"
	"strconv"

	"go.yaml.in/yaml/v3"
)

// entry returns the newcomer's entry, which is a copy of another.
func (n Newcomer) entry(like *yaml.Node) (*yaml.Node, error) {
	entry, err := expand(like)
	if err != nil {
		return nil, err
	}
	login := cmp.Or(valueAt(entry, "ssh"), valueAt(entry, "openSSH"))
	if login == nil || valueAt(login, "address") == nil {
		return nil, errors.New("the entry of " + n.Like.Alias + " has no SSH login that a new host could share")
	}
	n.renameIn(entry, login)
	address := valueAt(login, "address")
	replace := func(mapping *yaml.Node, key, text string) {
		if old := valueAt(mapping, key); old != nil && text != "" {
			setKey(mapping, key, textNode(text, old))
		} else {
			setKey(mapping, key, nil)
		}
	}
	replace(login, "address", n.Address)
	replace(login, "hostKey", n.HostKey)
	replace(entry, "privateAddress", n.PrivateAddress)
	replace(entry, "hostname", n.Hostname)
	setKey(entry, "reset", nil) // k0sctl would wipe the newcomer

	// What the SSH config says of an alias does not apply to another address.
	aliased := n.Like.Alias != n.Like.Endpoint.Address
	if n.User != "" && (aliased || n.User != n.Like.Endpoint.User) {
		setKey(login, "user", textNode(n.User, address))
	}
	if n.Port != 0 && (aliased || n.Port != cmp.Or(n.Like.Endpoint.Port, 22)) {
		setKey(login, "port", &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!int", Value: strconv.Itoa(n.Port)})
	}
	return entry, nil
}

// setting is the value in the likes of --node-ip=192.0.2.3 or --labels=name=cp3,zone=a.
var setting = regexp.MustCompile(`[= ,"'][^= ,"']+`)

// renameIn changes the other host's names where they are the value of a flag. The login, with its bastion, is spared.
func (n Newcomer) renameIn(entry, login *yaml.Node) {
	renames := map[string]string{n.Like.PrivateAddress: n.PrivateAddress, n.Like.Hostname: n.Hostname}
	renames[n.Like.Alias] = n.Address
	maps.Copy(renames, n.Renames)
	for key, section := range pairsOf(entry) {
		if section == login || key.Value == "role" {
			continue
		}
		for value := range below(section) {
			value.Value = setting.ReplaceAllStringFunc(" "+value.Value, func(text string) string {
				return text[:1] + cmp.Or(renames[text[1:]], text[1:])
			})[1:]
		}
	}
}
