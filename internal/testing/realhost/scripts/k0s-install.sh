# Installs and starts k0s. The first controller has no token.
role=$1 address=$2 token=$3

if [ ! -d /var/lib/k0s/bin ]; then
	# k0s brings its own containerd and keepalived.
	systemctl disable --now containerd keepalived
	rm -rf /var/lib/containerd /run/containerd
	stage-k0s "$role"
fi

set -- --kubelet-extra-args="--node-ip=$address"
if [ -n "$token" ]; then
	(umask 077 && echo "$token" >/etc/k0s/k0stoken)
	set -- "$@" --token-file=/etc/k0s/k0stoken
fi
if [ "$role" = controller ]; then
	set -- "$@" --config=/etc/k0s/k0s.yaml --enable-worker --no-taints \
		--disable-components=update-prober,konnectivity-server,coredns,metrics-server,network-provider,helm,windows-node
fi
case $(k0s version) in
v1.34.*) ;;
*)
	# A later k0s asks for cgroup v2, and would configure a newer containerd than Debian's.
	set -- "$@" --ignore-pre-flight-checks
	cp /etc/k0s/containerd.d/shared-kernel.toml /etc/k0s/containerd.toml
	;;
esac
k0s install "$role" "$@"
k0s start
