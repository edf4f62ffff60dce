# Joins a kubeadm controller. It gets the CAs' keys as files, so that they are never uploaded to the cluster.

source_of() { echo "$1"; }

# A controller is asked for its kubelet's version, since its kubeadm may be that of the next upgrade.
installed_version() {
	of_kubelet=$(kubelet --version 2>/dev/null) && of_kubelet=${of_kubelet##* }
	[ ! -e /etc/kubernetes/admin.conf ] || { echo "$of_kubelet" && return; }
	of_kubeadm=$(kubeadm version -o short 2>/dev/null)
	if [ "$of_kubeadm" = "$of_kubelet" ]; then
		echo "$of_kubelet"
	else
		echo "kubeadm ${of_kubeadm:-missing} and kubelet ${of_kubelet:-missing}"
	fi
}

leftovers() {
	for path in /etc/kubernetes/pki/ca.crt /etc/kubernetes/kubelet.conf /etc/kubernetes/manifests/etcd.yaml "$data/member"; do
		[ ! -e "$path" ] || grep -qsxF "$path" "$record/written" || { echo "$path" && return; }
	done
}

configuration() { :; }

describe_installation() {
	item server && setting_in /etc/kubernetes/admin.conf server
	item kubelet-flags && cat /var/lib/kubelet/kubeadm-flags.env
	item socket && grep -hos 'unix://[^" ]*' /var/lib/kubelet/instance-config.yaml /var/lib/kubelet/kubeadm-flags.env
	for key in ca.crt ca.key sa.key sa.pub front-proxy-ca.crt front-proxy-ca.key etcd/ca.crt etcd/ca.key; do
		copy_item "/etc/kubernetes/pki/$key"
	done
	{
		ls -d /etc/kubernetes/manifests/*.y*ml /etc/default/kubelet /etc/sysconfig/kubelet
		# kubeadm makes the rest of the host's certificates and its kubeconfigs anew.
		cat /etc/kubernetes/manifests/*.y*ml | mentioned_paths |
			grep -vE '^/etc/kubernetes/([a-z-]*\.conf$|pki/(apiserver|front-proxy-client|etcd/))'
	} 2>/dev/null | copy_items
}

token_note() { echo "unseat-join-$join"; }

# Makes a token, and lists the checks of kubeadm that this controller fails.
invite() {
	item token && kubeadm token create --ttl "$lifetime" --description "$(token_note)" || exit 1
	item preflight && kubeadm init phase preflight --config /dev/stdin 2>&1 <<-EOF
		apiVersion: kubeadm.k8s.io/v1beta4
		kind: InitConfiguration
		localAPIEndpoint: {advertiseAddress: "$toward"}
		nodeRegistration: {imagePullPolicy: Never}
		---
		apiVersion: kubeadm.k8s.io/v1beta4
		kind: ClusterConfiguration
		kubernetesVersion: $(installed_version)
	EOF
	describe
}

revoke() {
	tokens=$(kubeadm token list) || exit 1
	for id in $(echo "$tokens" | grep -F " $(token_note) " | cut -d . -f 1); do
		must kubeadm token delete "$id"
		changed "revoked the join's token"
	done
}

install_service() { must service_enable kubelet; }

# kubeadm join cannot be run twice, so it must outlive our connection. It holds a lock for as long as it runs.
start_installation() {
	if [ ! -e "$record/running" ]; then
		each_file write_file
		exec 8>"$record/running" && flock 8 || exit 1
		# shellcheck disable=SC2016 # the inner shell expands these
		setsid sh -c 'kubeadm join --config "$1/join.yaml" >"$1/log" 2>&1; echo $? >"$1/status"' sh "$record" \
			9>&- </dev/null >/dev/null 2>&1 &
		exec 8>&-
	fi
	changed "started kubeadm join"
}

join_runs() { [ -e "$record/running" ] && ! flock -n "$record/running" true; }

installation_progress() {
	if join_runs; then
		echo busy
	elif [ ! -s "$record/status" ]; then
		echo "failure kubeadm join was cut short"
	elif [ "$(cat "$record/status")" != 0 ]; then
		echo "failure kubeadm join: $(sed -n '/^error\|\[ERROR/,$p' "$record/log" | head -n 8 | tr '\n\t' '  ' |
			sed 's/[a-z0-9]\{6\}\.[a-z0-9]\{16\}/(token)/g; s/To see the stack trace.*//')"
	fi
}

end_installation() {
	while join_runs; do
		# shellcheck disable=SC2046 # a list of IDs
		kill -9 $(processes "$record/" kubeadm) 2>/dev/null
		sleep 0.1 2>/dev/null || sleep 1
	done
}
