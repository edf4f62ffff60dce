# Shrinks a host's own file system to little more than is in use, and fills the rest.
disk=$1

mountpoint --quiet "$disk"
used=$(df --output=used --block-size=1M "$disk" | tail -n 1)
mount -o "remount,size=$((used + 4))M" "$disk"
cat /dev/zero 2>&1 >"$disk/var-lib/filler" | grep -q 'No space left'
