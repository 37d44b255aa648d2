tare-count(1)

# NAME

tare-count - count a program's instructions exactly, by function

# SYNOPSIS

*tare count* [_FLAGS_] \-\- _PROGRAM_ [_ARGUMENTS_...]

# DESCRIPTION

Runs a program, with its threads and child processes, and counts its
instructions, loads, stores and branches in user mode. It needs no hardware
counters, no root and no rebuild. The program's standard streams are left alone,
and the summary goes to standard error.

# OPTIONS

*-o*, *--output* _FILE_
	Write the profile to _FILE_. The default is _tare.data_, and the previous
	one is kept as _tare.data.old_.

*--top* _N_
	List the _N_ costliest functions, or all for 0. The default is 10.

*--stacks*
	Also record call stacks. They give inclusive counts, flame graphs, and the
	callers of functions that are called through pointers.

*--only* _FUNC_
	Count only inside _FUNC_ and what it calls. _FUNC_ is a symbol, or a
	demangled name with or without its parameters.

*--repeatable*[=_LIST_]
	Pin *random*, *layout*, *clock* and *environment*, or those in _LIST_, so that
	every run gives the same count. *all* adds *pid*, which can break programs.
	Random numbers, keys included, become predictable.

*--seed* _N_
	The seed of the pinned random numbers. The default is 0.

*--env* _NAME_[=_VALUE_]
	Add a variable to the program's environment; without a value, tare's own.

*--isa* _LEVEL_
	Show the program one fixed processor: *x86-64-v2*, *x86-64-v3* or *x86-64-v4*.
	A level that the host lacks is refused.

*--no-virtual-pmu*
	Leave the program's own hardware counters to the kernel. Without this, a
	program that counts its own instructions, branches, loads or stores with
	*perf_event_open*(2), as PAPI and libtare do, reads exact values even on a
	machine with no PMU.

*--step*
	Count by single-stepping with ptrace: very slow, for checking. On arm64 it
	is the only way to count, and has been run under emulation only. It cannot
	be combined with *--stacks*, *--only* or pinning.

# EXIT STATUS

The program's, or 128+N if signal N ended it; 125 if tare failed, 126 if the
program cannot be run, and 127 if it was not found.

# EXAMPLES

```
tare count -- sqlite3 :memory: '.read work.sql'
tare count --stacks --only parse -- ./parser input.json
```

# SEE ALSO

*tare-report*(1), *tare-diff*(1), *tare-vary*(1)
