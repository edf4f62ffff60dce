# What the commands of a removal and of a recovery share: how they report, and how they know their data.

# A late command has often lost its connection, so nothing may depend on an echo having worked.
changed() { echo "changed $*" || :; }
refuse() { printf '%s' "$undone"; printf 'refused %s\n' "$*"; exit 0; }
# A failure that is worth another attempt.
fail() { printf '%s\n' "$*" >&2; exit 1; }
# A program that we start must not inherit the locks, or write into our report.
run() { "$@" >&2 8<&- 9<&- </dev/null; }

# give_up WHAT [WHY] ends the command. A stop that fails is made up for after the leave.
give_up() {
	case $action in yield | stop) refuse postponed "$1: ${2-$failure}" ;; esac
	refuse failed "$1: ${2-$failure}"
}

# fall_short WHAT goes on without something, once nothing will be undone any more.
fall_short() {
	[ $for_good = yes ] || give_up "$1"
	undone="${undone}undone $1: $(printf %s "$failure" | tr '\n' ' ')
"
}

# Sets $data_is to "same" if the host has the data that the plan pinned, "absent" if all or a part of
# that is gone, and "other" if it has another cluster's keys or another member's log.
compare_data() {
	authority_now=$(authority_stamp) log_now=$(log_head)
	data_is=same
	if [ -z "$authority_now" ] && [ -n "$authority" ]; then data_is=absent; fi
	if [ -z "$log_now" ] && [ -n "$log" ]; then data_is=absent; fi
	if [ -n "$authority_now" ] && [ "$authority_now" != "$authority" ]; then data_is=other; fi
	case $log_now in "" | *"${log:-none}"*) ;; *) data_is=other ;; esac
}

# A trap waits for the running command, so the lock is kept until that has ended. A signal may have
# killed that command too, and then its silence must not be taken for an answer.
trap : PIPE
trap 'exit 1' HUP TERM
