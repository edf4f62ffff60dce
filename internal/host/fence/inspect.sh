# The actions of a join that leave the host as it is. They print items, as the facts script does.

# copy_item PATH prints a small file with its mode and its owner. One that is not there is left out.
copy_item() {
	[ -f "$1" ] && [ "$(stat -L -c %s "$1")" -le 1048576 ] || return 0
	item "file $1" && stat -L -c '%a %U' "$1" && base64 <"$1"
}

# copy_items prints each file of its input, which has a path on each line.
copy_items() { while IFS= read -r path; do copy_item "$path"; done; }

# Lists the paths that its input mentions, other than those of programs and of the kernel.
mentioned_paths() {
	grep -oE '(^|[ ="'"'"':,])/[A-Za-z0-9._/-]+' | sed 's,^[^/],,' | grep -vE '^/(proc|sys|dev|run|var/log|usr/s?bin|s?bin)/' |
		sort -u
}

keepalived_files() {
	service_installed keepalived && service_active keepalived || return 0
	item runs-keepalived
	find /etc/keepalived -type f 2>/dev/null | copy_items
}

# What both the newcomer and the controller that it is to be like are asked.
inspect() {
	item clock && date +%s
	item architecture && uname -m
	source=$(ip route get "$toward" 2>/dev/null | sed -n 's/.* src \([^ ]*\).*/\1/p')
	item source && echo "$source"
	item addresses && ip -o addr show 2>/dev/null
	item version && installed_version
	item occupied && leftovers
	if service_installed keepalived; then item has-keepalived; fi
	keepalived_files
	configuration
	read_record
	item last-join && echo "$last_join"
	item end
}

# Prints all that a newcomer gets from this controller.
describe() {
	keepalived_files
	describe_installation
	item end
}

checksum() { sha256sum <"$(source_of "$path")"; }
send() { cat "$(source_of "$path")"; }

# Lists those of the large files, each a line "SIZE PATH", that this host does not have.
lacks() {
	echo "$files" | while read -r size path; do
		[ "$(stat -L -c %s "$path" 2>/dev/null)" = "$size" ] || echo "$path"
	done
}
