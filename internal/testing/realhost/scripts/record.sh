# Prints the names of the files in some folders, a service's unit, and the processes. It prints no file but the unit.
service=$1 && shift

echo '== files: type (d, f, l, s or p), path, and "-> target" for a link'
# What containers and pods keep differs with each start, so those folders are named and not entered.
find "$@" \( -name pods -o -name 'io.containerd.*' -o -name containers -o -name sandboxes \) -prune -printf '%y %p\n' \
	-o -type l -printf '%y %p -> %l\n' -o -printf '%y %p\n' 2>/dev/null | sort -k 2

echo "== units: systemctl cat $service"
systemctl cat "$service"

echo '== processes: name, systemd unit or cgroup, command line'
for process in /proc/[0-9]*; do
	unit=$(sed -n 's,^0::.*/,,p' "$process/cgroup" 2>/dev/null) || continue
	case $(cat "$process/cgroup" 2>/dev/null) in
	*/kubepods*) unit=kubepods ;;
	*"/$service.service"* | */containerd.service* | */keepalived.service*) ;;
	*) continue ;;
	esac
	name=$(cat "$process/comm" 2>/dev/null) || continue
	echo "$name $unit $(tr '\0' ' ' <"$process/cmdline")"
done | sed -E 's/ +$//; s/[0-9a-f]{64}/ID/g' | sort -u
