# The kernel prints addresses in its own byte order. This prints 1 if that is little-endian.
printf '\001\000' | od -An -tu2
