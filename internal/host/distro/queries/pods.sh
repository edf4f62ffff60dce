# Prints text with the UID of each pod that has a process or a mount on the host.
cat /proc/self/mountinfo /proc/[0-9]*/cgroup 2>/dev/null | tr _ - | grep -oE 'pod(s/)?[0-9a-f-]{36}' | sort -u
