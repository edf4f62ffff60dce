# Stops and wipes a MicroK8s host.

# The first two restart the others. Before 1.21, dqlite ran inside the API server.
alongside="$daemon-apiserver-kicker $daemon-cluster-agent $daemon-k8s-dqlite $daemon-apiserver $daemon-apiserver-proxy"
agents=''
restarted=false

shims() { shims_with /var/snap/microk8s/; }

# A refresh restarts the services, even disabled ones. snapd before 2.58 cannot hold it.
keep_down() { run snap refresh --hold microk8s && changed "held the refreshes of microk8s"; }

# Without --purge, snapd would keep an archive of the keys.
wipe_data() { snap remove --purge microk8s; }

remains() { existing "$data/certs" "$data/credentials" "$data/var/kubernetes/backend"; }
