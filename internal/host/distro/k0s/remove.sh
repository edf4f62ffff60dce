# Stops and wipes a k0s host.

alongside=''
agents=''
restarted=false

shims() {
	if [ -n "$socket" ]; then kubernetes_shims; else shims_with /run/k0s/; fi
}

keep_down() { :; }

# Given a wrong data dir, k0s reset succeeds and deletes nothing. It only unmounts a disk of etcd's own,
# and behind a link it finds none of the kubelet's mounts.
wipe_data() {
	delete_linked "$data/pki" "$data/kubelet.conf" "$data/kubelet/pki" "$data/manifests" || return
	rm -rf "$data/etcd/member" || return
	pods=${kubelet:-$data/kubelet}
	[ "$(resolved "$pods")" = "$pods" ] || unmount_all "$pods"
	"${binary:-k0s}" reset --data-dir="$data" \
		${kubelet:+--kubelet-root-dir="$kubelet"} ${socket:+--cri-socket="$socket"} && return

	# It needs a valid configuration, a service manager and room on the disk. This does not.
	empty_folders "$pods" "$data" && rm -f "$unit_dir/$service.service" "/etc/init.d/${service:-k0scontroller}"
	service_reload
}

remains() {
	existing "$data/pki" "$data/etcd/member" "$data/kubelet.conf"
	[ ! -L "$data" ] || echo "$data"
}
