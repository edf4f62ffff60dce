# Runs the command $2 with this session's terminal as its controlling one, and with the streams of process $1.

# Like one without a terminal, the command goes on when the connection is lost.
trap : HUP TERM
/bin/sh -c "$2" <"/proc/$1/fd/0" >"/proc/$1/fd/1" 2>"/proc/$1/fd/2"
status=$?
kill "$1"
exit "$status"
