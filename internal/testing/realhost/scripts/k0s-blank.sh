# Leaves a new host with the k0s binary and no configuration. k0s brings its own containerd and keepalived.
systemctl disable --now containerd keepalived
rm -rf /var/lib/containerd /run/containerd /etc/k0s
