# Succeeds if this host's keepalived has seen its API server well, and holds the address if it has the highest priority.
# k0s's own is settled once its balancer serves. If k0s is stopped just as that begins, it hangs until it is killed.
if [ -e /run/k0s/keepalived.conf ]; then
	# The first controller of a new cluster shows no rule, so age will do there.
	iptables --table nat --list-rules PREROUTING | grep -qF "$1/32" ||
		[ "$(ps -o etimes= -p "$(systemctl show --value --property MainPID k0scontroller)")" -ge 30 ]
	exit
fi

config=/etc/keepalived/keepalived.conf
[ -e $config ] || exit 0

journalctl --boot --unit keepalived --grep VRRP_Script --output cat | tail -n 1 | grep -q succeeded
if grep -q 'priority 101' $config; then [ -n "$(ip -oneline address show to "$1")" ]; fi
