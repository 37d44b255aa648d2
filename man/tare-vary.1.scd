tare-vary(1)

# NAME

tare-vary - find why a program's count differs between runs

# SYNOPSIS

*tare vary* [_FLAGS_] \-\- _PROGRAM_ [_ARGUMENTS_...]

# DESCRIPTION

Counts several runs exactly, and lists the functions and lines whose counts
differ. If any do, it runs the program again with sources of variation pinned,
and names the causes that matter: *random*, *layout*, *clock*, *pid*, *threads*,
*spin* (a loop that waits for another thread) or *other* (input, files, short
reads). In those runs random numbers, keys included, are predictable.

Every run gets the same standard input, and only the first one's output is
shown. The summary goes to standard error. *tare-diff*(1) does not count a change
inside the spread that the profile holds.

# OPTIONS

*-r*, *--runs* _N_
	Count _N_ runs, and about as many for each cause. The default is 10.

*-o*, *--output* _FILE_
	Write the profile to _FILE_. The default is _tare.data_.

*--top* _N_
	List the _N_ functions and lines that vary most, or all for 0.

*--only*, *--repeatable*, *--seed*, *--env*, *--isa*
	As for *tare-count*(1), in every run.

# EXIT STATUS

The first of the program's that is not 0, leaving out runs in which tare pinned
more than was asked. Otherwise as for *tare-count*(1).

# EXAMPLES

```
tare vary -- python3 work.py
tare vary -r 20 --repeatable -o new.tare -- ./server --self-test
```

# SEE ALSO

*tare-count*(1), *tare-diff*(1), *tare-report*(1)
