# Moves the floating addresses in $addresses off this host. A keeper is a keepalived or a kube-vip.

# holding ADDRESS prints "ADDRESS/LENGTH DEVICE" for each real device that has the address.
holding() {
	ip -o addr show | address=$1/ awk '
		$2 !~ /^(lo|dummyvip0|kube-ipvs0)$/ && index($4, ENVIRON["address"]) == 1 { print $4, $2 }'
}

# A survivor takes up to some seconds to notice that an address is free. Until then clients still send
# to this host, which goes on answering from its loopback. The kernel ends that by itself if we do not.
bridge_addresses() {
	for address in $addresses; do
		[ -n "$(holding "$address")" ] || continue
		ip addr replace "$address" dev lo scope host valid_lft 45 preferred_lft 45 2>/dev/null
		changed "gave up the floating address $address"
	done
}

remove_bridges() {
	[ -n "$addresses" ] || return 0
	for bridge in $(ip -o addr show dev lo | addresses=" $addresses " awk '
		{ split($4, parts, "/") } / dynamic / && index(ENVIRON["addresses"], " " parts[1] " ") { print $4 }'); do
		ip addr del "$bridge" dev lo
	done
}

# A keeper that was killed has left its address behind.
delete_addresses() {
	for address in $addresses; do
		holding "$address" | while read -r prefix device; do ip addr del "$prefix" dev "$device" 2>/dev/null; done
	done
}

# kube-vip serves only the cluster. keepalived is left alone unless it shares an address with a survivor.
keeper_names="kube-vip${addresses:+ keepalived}"

# Each keeper tells its peers as it ends, so that they need not wait for a time-out. keepalived gives its
# addresses up at once and then takes a second to exit, which is not waited for.
give_up_addresses() {
	if [ -n "$addresses" ] && service_installed keepalived; then stop_other keepalived service_begin_stop; fi
	# shellcheck disable=SC2086 # lists of names and of IDs
	if find_processes $keeper_names; then kill $found 2>/dev/null; fi
	end_keepers 2 kube-vip
}

# end_keepers SECONDS NAME... also deletes the addresses that they leave.
end_keepers() {
	patience=$1 && shift
	if find_processes "$@"; then end_processes "$patience" host_processes "$@"; fi
	delete_addresses
}
