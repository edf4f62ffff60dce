# Prints the archive that `microk8s dbctl restore` takes.
dir=$(mktemp -d /var/snap/microk8s/common/unseat.XXXXXX) && cd "$dir" || exit 1
trap 'rm -rf "$dir"' EXIT
trap 'exit 1' HUP PIPE TERM
/snap/bin/microk8s dbctl backup -o backup >&2 && gzip -t backup.tar.gz && cat backup.tar.gz
