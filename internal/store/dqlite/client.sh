# The arguments: the seconds that a request may take, the client program, the member's folder, and
# then one of the functions below with its own.
seconds=$1 program=$2 dir=$3
shift 3

# From go-dqlite 1.22 on, the program gives a request up after 2 s unless it is told otherwise. Before, it has no such flag.
case $("$program" --help 2>&1 </dev/null) in
*--timeout*) longer=--timeout=$((seconds + 1))000 ;;
*) longer= ;;
esac

# ask FORMAT ADDRESS COMMANDS starts from the member at that address, and from no other.
ask() {
	timeout -k 1 "$seconds" "$program" -c "$dir/cluster.crt" -k "$dir/cluster.key" \
		${longer:+"$longer"} -f "$1" -s "$2" k8s "$3" 2>&1 </dev/null
}

# remove ADDRESS ID looks the ID up at the last moment, since the program removes by address.
remove() {
	list=$(ask tabular "$1" .cluster) || { status=$? && echo "$list" && exit $status; }
	address=$(echo "$list" | sed -n "s/^$2|\([^|]*\)|.*/\1/p")
	[ -z "$address" ] || { echo sending && ask tabular "$1" ".remove $address"; }
}

kilobytes() { du -sk "$dir/" | cut -f 1; }

"$@"
