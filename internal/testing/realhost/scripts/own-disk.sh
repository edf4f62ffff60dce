# Lays a file system with a copy of a host's disk over that disk.
disk=$1

mkdir "$disk.own"
mount -t tmpfs -o mode=755 tmpfs "$disk.own"
cp --archive "$disk/." "$disk.own"
mount --bind "$disk.own" "$disk"
umount "$disk.own"
rmdir "$disk.own"
