# Prints "yes" as soon as this host has the address. It looks once, and then up to $tries times more.
address=$1 tries=$2
until ip -o addr show | grep -vE '^[0-9]+: (dummyvip0|kube-ipvs0) ' | grep -qF " $address/"; do
	[ "$tries" -gt 0 ] || exit 0
	tries=$((tries - 1))
	sleep 0.02 2>/dev/null || { sleep 1 && tries=$((tries - 49)); }
done
echo yes
