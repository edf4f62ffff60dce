# Adds the user ops, with a public key.
useradd --create-home --shell /bin/bash ops
install -d -o ops -g ops -m 700 /home/ops/.ssh
printf %s "$1" >/home/ops/.ssh/authorized_keys
