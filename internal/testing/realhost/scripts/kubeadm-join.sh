# Joins this host. keepalived starts afterwards, so that it cannot take the address with no API server behind it.
kubeadm join --config /root/kubeadm.yaml
[ ! -e /etc/keepalived/keepalived.conf ] || systemctl enable --now keepalived
