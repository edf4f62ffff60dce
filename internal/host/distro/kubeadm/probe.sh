# Reads a kubeadm host.

service_names() { echo kubelet; }
has_data() { any_exists /etc/kubernetes/pki/ca.crt "$data/member/wal"; }

probe() {
	file etcd-ca /etc/kubernetes/pki/etcd/ca.crt
	file etcd-cert /etc/kubernetes/pki/etcd/healthcheck-client.crt
	file etcd-key /etc/kubernetes/pki/etcd/healthcheck-client.key
	file kubeconfig /etc/kubernetes/admin.conf

	file etcd-pod /etc/kubernetes/manifests/etcd.yaml
	file api-pod /etc/kubernetes/manifests/kube-apiserver.yaml
	file kubelet-config /var/lib/kubelet/config.yaml
	item pki && readlink -f /etc/kubernetes/pki
	item snapshots && ls -d /etc/kubernetes/tmp/kubeadm-backup-etcd* 2>/dev/null
	file kubelet-flags /var/lib/kubelet/kubeadm-flags.env
	item kubelet-settings &&
		grep -hs 'root.dir' /etc/default/kubelet /etc/sysconfig/kubelet /etc/kubernetes/kubelet.env
	kubelet_items kubelet /etc/kubernetes/kubelet.conf
	item api-address && setting_in /etc/kubernetes/admin.conf server
}
