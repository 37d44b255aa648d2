tare-diff(1)

# NAME

tare-diff - say why two profiles differ, and gate CI on it

# SYNOPSIS

*tare diff* [_FLAGS_] [_OLD_ _NEW_]

# DESCRIPTION

Compares two profiles, by default _tare.data.old_ and _tare.data_. It needs
neither program. Totals are compared only where both come from the same source.
Differences in arguments, environment, processor, kernel and libc are named.

For profiles from *tare count*, each function's change is split exactly into the
part from its number of calls and the part from its work in each call, and gets
one of these causes:

*calls*
	The number of calls changed. The callers responsible are named.

*path*
	The same code does other work in a call. The loop or branch is named.

*code*
	Its machine code differs, apart from addresses and padding.

*added*, *removed*
	It ran in only one profile.

*inlined*
	Cost moved between it and a callee. The row shows the net change.

Functions are matched across file names, library versions, endings such as
_.isra.0_ and Rust's hashes. Stripped functions are matched by their code.

# OPTIONS

*--fail-above* [_NAME_=]_AMOUNT_[%]
	Exit with status 1 on growth above the amount. _NAME_ is a total, such as
	*loads*, or a function; the default is total instructions. May be repeated.

*--format* _FORMAT_
	*text* (the default), *json*, *markdown* or *html*.

*--top* _N_
	List the _N_ largest changes, or all for 0. The default is 15 for text and
	Markdown, and otherwise all.

# EXIT STATUS

0 if the profiles were compared and no limit was exceeded, 1 if one was, and 2
if they cannot be compared or a limit has no data to be held against.

# EXAMPLES

```
tare count -- ./old; tare count -- ./new; tare diff
tare diff main.tare branch.tare --fail-above 1% --format markdown
```

# SEE ALSO

*tare-count*(1), *tare-report*(1)
