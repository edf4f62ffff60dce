# Prints the names of the running programs that can take over a floating address.
grep -hxE 'keepalived|kube-vip|pacemakerd|corosync|ucarp|vip-manager|vrrpd' /proc/[0-9]*/comm 2>/dev/null || :
