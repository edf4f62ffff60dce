# Prints the sockets at a port.
port=$1
grep -h ":$(printf %04X "$port") [0-9A-F]*:" /proc/net/tcp /proc/net/tcp6 2>/dev/null
[ -r /proc/net/tcp ]
