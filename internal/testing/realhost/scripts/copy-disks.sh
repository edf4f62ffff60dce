# Replaces a folder of disks with a copy of another. Large programs and images never change, so the two share them.
from=$1 to=$2

rm -rf "$to"
cp --archive --link "$from" "$to"
cd "$from"
find . -type f ! \( -size +1M \( -perm -u+x -o -path '*/blobs/*' -o -name '*.tar' \) \) -print0 |
	xargs -0 cp --archive --remove-destination --parents --target-directory "$to"
