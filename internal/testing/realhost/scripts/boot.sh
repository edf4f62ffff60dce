# Becomes the parent of one host's systemd. It runs in a mount namespace of its own.
name=$1 disk=$2 layers=$3 images=$4
shift 4

for cgroup; do
	mkdir -p "$cgroup"
	echo $$ >"$cgroup/cgroup.procs"
done

mkdir -p "$disk/work" "$disk/root" "$disk/var-lib"
mount -t overlay overlay -o "lowerdir=$layers,upperdir=$disk/upper,workdir=$disk/work" "$disk/root"

# Of the kernel's settings, the host may change only those of its own network. runc needs system
# calls that nspawn would filter. containerd cannot keep its overlays on an overlay, so /var/lib is apart.
export SYSTEMD_NSPAWN_API_VFS_WRITABLE=network SYSTEMD_SECCOMP=0 SYSTEMD_NSPAWN_LOCK=0
exec systemd-nspawn --quiet --boot --directory "$disk/root" --machine "$name" --register=no --keep-unit \
	--network-namespace-path "/run/netns/$name" --capability CAP_NET_ADMIN,CAP_IPC_LOCK \
	--bind "$disk/var-lib:/var/lib" --bind-ro "$images:/opt/images" \
	--resolv-conf=off --timezone=off --link-journal=no --console=passive
