tare(1)

# NAME

tare - take the noise off a performance count, or say what the noise is

# SYNOPSIS

*tare* _COMMAND_ [_FLAGS_] [_ARGUMENTS_...]

# DESCRIPTION

tare measures a program, stores the result in a profile, and explains it. It
needs no hardware counters, no root and no rebuild. Every figure names its
source. A figure that cannot be had is shown as missing, with the cause and the
fix.

# COMMANDS

These run a program, print a summary on standard error and write a profile:

*tare-count*(1)
	Count instructions exactly, by function.

*tare-stat*(1)
	Read hardware and kernel counters over a run.

*tare-sample*(1)
	Find where native time goes, by function.

*tare-memory*(1)
	Find how long a program waits for memory, and how much it moves.

*tare-vary*(1)
	Find why a count differs between runs.

These read profiles, or a running process that uses *libtare*(3):

*tare-report*(1)
	Show a profile.

*tare-diff*(1)
	Say why two profiles differ, and gate CI on it.

*tare-regions*(1)
	Show a running service's regions.

*tare-serve*(1)
	Export regions to Prometheus.

These describe the machine:

*tare-peak*(1)
	Measure memory bandwidth, latency and cache sizes.

*tare-doctor*(1)
	Say what works here, and what would fix the rest.

*tare-events*(1)
	List and search the events that can be counted.

*tare-calibrate*(1)
	Measure how far the counters are off.

# OPTIONS

*-h*, *--help*
	List the commands. After a command, describe it and its flags.

*-V*, *--version*
	Print the version.

# EXIT STATUS

A command that writes a program's profile returns the program's status, or 128+N
if signal N ended it; 125 if tare failed, 126 if the program cannot be run, and
127 if it was not found. *tare diff* returns 1 when a limit is exceeded.
Otherwise the status is 0, or 2 on an error.

# ENVIRONMENT

*NO_COLOR*
	Turns colour and progress off. They appear only on a terminal.

*COLUMNS*
	The width that tables fit when there is no terminal.

# FILES

_tare.data_, _tare.data.old_
	The last profile written in this directory, and the one before it.

# EXAMPLES

```
tare count -- ./old
tare count -- ./new
tare diff
```
