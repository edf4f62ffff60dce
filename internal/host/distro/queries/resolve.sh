# Prints the addresses of a name.
name=$1
getent ahosts "$name" | cut -d ' ' -f 1
