# Gives a host that has never booted an identity of its own, and turns off what has no use in a container.
cd "$1"

tr -d - </proc/sys/kernel/random/uuid >etc/machine-id
mkdir -p etc/ssh
ssh-keygen -q -t ed25519 -N '' -C '' -f etc/ssh/ssh_host_ed25519_key
chmod 440 etc/sudoers.d/ops

cd etc/systemd/system
mkdir -p sysinit.target.wants
ln -s ../shared-kernel.service sysinit.target.wants/
for unit in apt-daily.timer apt-daily-upgrade.timer dpkg-db-backup.timer fstrim.timer e2scrub_all.timer \
	e2scrub_reap.service console-getty.service; do
	ln -s /dev/null $unit
done
