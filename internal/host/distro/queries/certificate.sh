# Prints the certificate files, in the folders $2..., that have the line $1.
line=$1 && shift
for dir in "$@"; do grep -lsF -e "$line" "$dir"/*.crt "$dir"/*.pem || :; done
