# Stops and wipes an OpenShift master or arbiter.
#
# Stopping the kubelet first freezes the status of the etcd pod. The etcd operator adds a member back
# only for a pod that it sees running and not ready.

alongside=''
agents=''
restarted=true # by the machine config daemon

shims() { kubernetes_shims; }

keep_down() { :; }

# OpenShift has no uninstaller. This takes the member's data and the keys to the cluster.
wipe_data() {
	crictl rmp --all --force
	rm -rf "$data/member" /etc/kubernetes/manifests/* /etc/kubernetes/kubeconfig \
		/var/lib/kubelet/kubeconfig /var/lib/kubelet/pki &&
		rm -rf /var/lib/etcd-backup /var/lib/etcd-auto-backup /etc/kubernetes/cluster-backup \
			/etc/kubernetes/static-pod-resources
}

remains() { existing "$data/member" /etc/kubernetes/static-pod-resources /var/lib/kubelet/pki; }
