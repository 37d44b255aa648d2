tare-stat(1)

# NAME

tare-stat - read hardware and kernel counters over a run

# SYNOPSIS

*tare stat* [_FLAGS_] \-\- _PROGRAM_ [_ARGUMENTS_...]

*tare stat* [_FLAGS_] *-p* _PID_ [\-\- _PROGRAM_ [_ARGUMENTS_...]]

# DESCRIPTION

Runs a program at full speed, and counts events in it, its threads and its
children. What cannot be counted is shown as missing, with the cause and the
fix. Time, context switches, page faults and peak memory are always given, even
where *perf_event_open*(2) is refused. The summary goes to standard error.

# OPTIONS

*-e*, *--event* _EVENTS_
	Count these: portable names, perf's spellings, raw codes such as r01c4,
	_PMU_/_TERMS_/, or the vendor's names, with commas between. Braces make a
	group. Hardware events count user mode unless they end in :k or :uk.

*-m*, *--metric* _NAME_=_FORMULA_
	Add a formula over events and totals, or a metric by its name.

*-r*, *--runs* _N_
	Run _N_ times, and give the median and spread. Standard input is replayed,
	and only the first run's output is shown.

*-p*, *--pid* _PID_
	Count a running process until it ends, until Ctrl-C, or for as long as
	_PROGRAM_ runs.

*-I*, *--interval* _MS_
	Print and keep the counts of every _MS_ milliseconds, or as in *100ms* or
	*2s*. Not with *-r*.

*-o*, *--output* _FILE_
	Write the profile to _FILE_. The default is _tare.data_, and the previous
	one is kept as _tare.data.old_.

# EXIT STATUS

The program's (128+N for signal N), or the first that is not 0 among several
runs. 125 if tare failed or none of _EVENTS_ can be counted, 126 if the program
cannot be run, and 127 if it was not found.

# SEE ALSO

*tare-events*(1), *tare-doctor*(1), *tare-count*(1), *tare-diff*(1)
