tare-memory(1)

# NAME

tare-memory - find how long a program waits for memory, and how much it moves

# SYNOPSIS

*tare memory* [_FLAGS_] \-\- _PROGRAM_ [_ARGUMENTS_...]

# DESCRIPTION

Gives the share of a program's user CPU time that would go if every data access
hit the L1 cache and the TLB, and its memory traffic against this machine's
peak: in total, by function and line, and over time. The summary goes to
standard error.

Unless the processor counts stalls on memory, *the program runs twice*: natively
for time, then through a cache model. Both runs get the same standard input, and
only the first one's output is shown. Its other effects happen twice.

If *tare-peak*(1) has kept no result, a quick measurement comes first.

# OPTIONS

*-o*, *--output* _FILE_
	Write the profile to _FILE_. The default is _tare.data_, and the previous
	one is kept as _tare.data.old_.

*--top* _N_
	List the _N_ functions that stalled most, or all for 0. The default is 10.

*--peak* _RATE_
	Hold the traffic against _RATE_, such as 6.4GB/s or 800MiB/s, in place of
	the measured peak.

*--model*
	Use the cache model even if the processor counts stalls. It gives each
	function's own fraction and traffic.

# EXIT STATUS

The program's, or 128+N if signal N ended it; 125 if tare failed, 126 if the
program cannot be run, and 127 if it was not found.

# EXAMPLES

```
tare memory -- ./solver input.dat
tare memory --peak 6.4GB/s -o before.tare -- ./solver input.dat
```

# SEE ALSO

*tare-peak*(1), *tare-report*(1), *tare-diff*(1)
