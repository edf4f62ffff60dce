# Where k0s keeps things.

present() { true; }

# A worker has the CA's certificate only in its kubeconfig.
authority() { cat "$data/pki/ca.crt" 2>/dev/null || certificate_in "$data/kubelet.conf" certificate-authority; }
log_path() { echo "${wal:-$data/etcd/member/wal}"; }

main_processes() { processes "k0s ${service#k0s}" k0s; }
static_pods() { :; }
# Its unit has KillMode=process, so all that it started outlives a crash.
service_mark() { echo _K0S_MANAGED=yes; }
