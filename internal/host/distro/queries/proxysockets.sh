# Prints the sockets of the host's kube-proxy, and fails if none runs.
inodes=$(for pid in $(host_processes kube-proxy); do
	# shellcheck disable=SC2012 # the names are numbers, and one ls reads all the links
	ls -l "/proc/$pid/fd" | sed -n 's/.*socket:\[\(.*\)\].*/ \1 /p'
done)
[ -n "$inodes" ] || exit 1
grep -hF "$inodes" /proc/net/tcp /proc/net/tcp6 2>/dev/null || :
