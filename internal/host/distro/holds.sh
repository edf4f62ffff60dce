# Prints "yes" as soon as this host has the address $1. It looks once, and then up to $2 times more.
tries=$2
until ip -o addr show | grep -vE '^[0-9]+: (dummyvip0|kube-ipvs0) ' | grep -qF " $1/"; do
	[ "$tries" -gt 0 ] || exit 0
	tries=$((tries - 1))
	sleep 0.02 2>/dev/null || { sleep 1 && tries=$((tries - 49)); }
done
echo yes
