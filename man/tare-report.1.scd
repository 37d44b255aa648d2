tare-report(1)

# NAME

tare-report - show a profile

# SYNOPSIS

*tare report* [_FLAGS_] [_FILE_]

# DESCRIPTION

Shows the profile in _FILE_, by default _tare.data_, on standard output. A
profile reads the same after the program is rebuilt or deleted.

# OPTIONS

*--annotate* _FUNC_
	Show a function's source lines and instructions, with their counts, as
	*text* or *json*.

*--format* _FORMAT_
	*text* (the default), *json* or *csv*; *html* for one self-contained page;
	*callgrind* for KCachegrind; or *folded* for flame graph tools. The last two
	need a profile from *tare count*, at best with *--stacks*.

*--top* _N_
	List the _N_ costliest functions, or all for 0. The default is 25 for text,
	and otherwise all. *callgrind* and *folded* always hold them all.

# EXIT STATUS

0, or 2 after an error.

# EXAMPLES

```
tare report --annotate main
tare report before.tare --format html > before.html
```

# SEE ALSO

*tare-count*(1), *tare-diff*(1)
