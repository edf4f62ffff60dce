# Stops and wipes an RKE2 or k3s host.

alongside=''
agents='rancher-system-agent elemental-system-agent'
restarted=false

# RKE2 uses this folder too.
shims() { shims_with /run/k3s/; }

keep_down() { :; }

# An uninstaller deletes itself even if it fails, and k3s's gives up beside any other unit named k3s*.
# So the data is deleted here too, and first the member's, which may be behind a link.
wipe_data() {
	storage=$(storage_folder)
	delete_linked "$data/server/tls" "$data/server/cred" "$data/server/token" "$data/server/manifests" \
		"$data/agent/"*".key" ${storage:+"$data/$storage"} || return
	: "${service:=$product}"
	rm -rf "$data/server/db/etcd/member" "$data/server/db/"etcd-old-* "$data/server/db/snapshots" || return
	for folder in $uninstaller_folders; do
		uninstaller=$folder/$(uninstaller_name)
		[ ! -x "$uninstaller" ] || { run_uninstaller "$uninstaller"; break; }
	done
	rm -rf "/etc/rancher/${product:?}" /etc/rancher/node /var/lib/rancher/agent/applied \
		"$data/server/db" "$data/agent" "$data/server" ${storage:+"$data/$storage"}
	[ ! -L "$data" ] || rm "$data"
}

remains() {
	existing "$data/server/db/etcd/member" "$data/server/tls" "$data/server/token" "$data/agent/server-ca.crt"
	[ ! -L "$data" ] || echo "$data"
}
