# Writes an image archive with one program, and with iptables from a Debian root under the names that follow.
archive=$1 reference=$2 program=$3 debian=$4
shift 4

work=$archive.work
name=${archive##*/} && name=${name%.tar}
install -D "$program" "$work/layer/usr/local/bin/$name"
cd "$work/layer"
mkdir -m 1777 tmp

command='"'$name'"'
if [ "$name" = busybox ]; then
	for applet in sh sleep httpd wget; do ln -s busybox usr/local/bin/$applet; done
	# It is also the sandbox image, which must end at once when it is told to.
	command='"sh", "-c", "trap exit TERM; sleep 1000000 & wait"'
fi

# Some builds of Kubernetes need the C library and its loader, which come with any program of Debian's.
files=/usr/bin/true
# The names that are asked for are all those of iptables, which loads its extensions as it needs them.
[ $# = 0 ] || files=$(chroot "$debian" sh -c 'ls /usr/sbin/xtables-nft-multi /usr/lib/*/xtables/*.so')
libraries=$(echo "$files" | xargs chroot "$debian" ldd | grep -o '/[^ ]* (0x' | cut -d ' ' -f 1 | sort -u)
printf '%s\n' "$files" "$libraries" | cut -c 2- | chroot "$debian" tar -c --dereference --files-from - | tar -x
for link; do ln -s xtables-nft-multi "usr/sbin/$link"; done

tar -cf ../layer.tar .
cd ..
cat >config.json <<END
{
	"architecture": "$(dpkg --print-architecture)",
	"os": "linux",
	"config": {"Env": ["PATH=/usr/local/bin:/usr/sbin"], "Cmd": [$command]},
	"rootfs": {"type": "layers", "diff_ids": ["sha256:$(sha256sum <layer.tar | cut -d ' ' -f 1)"]}
}
END
echo '[{"Config": "config.json", "RepoTags": ["'"$reference"'"], "Layers": ["layer.tar"]}]' >manifest.json
tar -cf "$archive" config.json manifest.json layer.tar
rm -rf "$work"
