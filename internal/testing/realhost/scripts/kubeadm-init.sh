# Makes the first controller. Its argument is etcd's version.
sed -i "s/ETCD_VERSION/$1/" /root/kubeadm.yaml
# Alone on the network, keepalived takes the floating address before the API server needs it.
systemctl enable --now keepalived
kubeadm init --config /root/kubeadm.yaml --upload-certs
