tare-doctor(1)

# NAME

tare-doctor - say what works on this machine, and what would fix the rest

# SYNOPSIS

*tare doctor* [*--format* _FORMAT_]

# DESCRIPTION

Tries each way of measuring, as the user who runs it, and changes nothing. It
tells apart a virtual machine with no PMU, each level of
kernel.perf_event_paranoid, a container's seccomp filter, the NMI watchdog,
disabled user-space reads, and counters that open but stay at 0.

# OPTIONS

*--format* _FORMAT_
	*text* (the default) or *json*.

# EXIT STATUS

0 whatever it finds, or 2 on an error.

# SEE ALSO

*tare-stat*(1), *tare-events*(1), *tare-count*(1)
