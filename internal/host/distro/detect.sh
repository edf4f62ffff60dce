# The facts script's main part: it finds the host's distribution, and prints the items.
# For each name in $distributions, load_NAME defines that one's functions and sets $usual_data.

# shellcheck disable=SC2046 # lists of names
has_service_in_use() { find_service in_use $(service_names); }
# shellcheck disable=SC2046
has_service() { find_service true $(service_names); }

# Sets $distribution, $data and $service, and leaves the distribution's functions loaded. A service in use
# outranks one that is only installed, and that outranks the data of some earlier installation.
find_distribution() {
	for evidence in has_service_in_use has_service has_data; do
		for distribution in $distributions; do
			"load_$distribution"
			data=${data_hint:-$usual_data}
			if present && "$evidence"; then return 0; fi
		done
	done
	data=
	return 1
}

system_items
if find_distribution; then
	item distribution && echo "$distribution"
	item data && printf %s "$data"
	service_items
	disk_items
	item stamp && authority_stamp
	item wal && log_head
	item authority && authority
	probe
fi
backup_items
item end
