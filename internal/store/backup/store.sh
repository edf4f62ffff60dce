# The arguments are one of the functions at the end, and its own. A NUL ends each field of the output.
set -e
umask 077

# nearest PATH sets $near to the path, or to the closest folder above it that exists.
nearest() {
	near=$1
	while [ ! -e "$near" ]; do
		case $near in /*/* | [!/]*/*) near=${near%/*} ;; /*) near=/ ;; *) near=. ;; esac
	done
}

# volatile PATH goes by the magic numbers of tmpfs, ramfs, overlay and aufs. The upper layer of the
# last two is in memory on a host with a read-only image, and cannot always be seen.
volatile() {
	case $(stat -f -c %t "$1" 2>/dev/null) in 1021994 | 858458f6 | 794c7630 | 61756673) ;; *) return 1 ;; esac
}

# choose DATA FOLDER... sets $dir to the first folder on a disk, or else to the first beside the data.
# A single folder is the user's own choice.
choose() {
	data=$1 medium=disk && shift
	for dir in "$@"; do
		nearest "$dir"
		if [ -w "$near" ] && ! volatile "$near"; then return; fi
	done
	if [ -n "$data" ]; then
		medium=data device=$(stat -L -c %d "$data")
		for dir in "$@"; do
			nearest "$dir"
			if [ -w "$near" ] && [ "$(stat -L -c %d "$near")" = "$device" ]; then return; fi
		done
	fi
	medium=volatile dir=$1
}

# receive SERIES NAME KILOBYTES DATA FOLDER... prints the folder, its medium, and the hash of what is on the disk.
receive() {
	series=$1 name=$2 needed=$3 && shift 3
	choose "$@"
	printf '%s\0%s\0' "$dir" "$medium"
	mkdir -p "$dir"
	# Their writers were killed, or will fail to keep them.
	rm -f "$dir/$series"-*.partial
	free=$(df -Pk "$dir" | awk 'NR == 2 { print $4 }')
	[ "$free" -ge "$needed" ] ||
		{ echo "it has $((free / 1024)) MiB free, and needs $((needed / 1024)) MiB" >&2; exit 1; }
	partial=$dir/$name.partial
	cat >"$partial"
	trap '[ -e "$partial" ] || exit 75' EXIT
	sync "$partial"
	if command -v sha256sum >/dev/null; then sha256sum; else shasum -a 256; fi <"$partial"
}

keep() {
	mv "$1.partial" "$1"
	sync "${1%/*}"
}

# list CLUSTER FOLDER... takes an empty CLUSTER for any.
list() {
	cluster=$1 && shift
	for dir in "$@"; do
		for file in "$dir"/*-"$cluster"*; do
			if [ -f "$file" ]; then printf '%s\0' "$file"; fi
		done
	done
}

delete() { rm -f -- "$@"; }

"$@"
