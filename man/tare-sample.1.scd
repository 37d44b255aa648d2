tare-sample(1)

# NAME

tare-sample - find where a program's native time goes, by function

# SYNOPSIS

*tare sample* [_FLAGS_] -- _PROGRAM_ [_ARGUMENTS_...]

*tare sample* [_FLAGS_] *-p* _PID_ [-- _PROGRAM_ [_ARGUMENTS_...]]

# DESCRIPTION

Runs a program natively and notes where its threads and children are in user
mode: on cycles if there is a PMU, else on the CPU clock, else by ptrace. Each
function's share comes with a 95% confidence interval.

# OPTIONS

*-e*, *--event* _EVENT_
	Sample on this event, or by _ptrace_.

*-F*, *--frequency* _HZ_
	Samples a second of each running thread: 3989 by default, 1000 by ptrace.

*-p*, *--pid* _PID_
	Sample a running process, until it or _PROGRAM_ ends, or Ctrl-C.

*-o*, *--output* _FILE_
	Write the profile to _FILE_, and not to _tare.data_.

*--top* _N_
	List the _N_ costliest functions, or all for 0.

# EXIT STATUS

The program's (128+N for signal N); 125 if tare failed, 126 if the program
cannot be run, and 127 if it was not found.

# SEE ALSO

*tare-report*(1), *tare-diff*(1), *tare-count*(1)
