# Where kubeadm keeps things.

present() { [ -e /etc/kubernetes/pki/ca.crt ] || [ -e /etc/kubernetes/admin.conf ]; }

authority() { cat /etc/kubernetes/pki/ca.crt 2>/dev/null; }
log_path() { echo "${wal:-$data/member/wal}"; }

main_processes() { static_pods kubelet; }
static_pods() { processes "=/etc/kubernetes/" "$@"; }
service_mark() { :; }
