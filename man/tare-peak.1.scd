tare-peak(1)

# NAME

tare-peak - measure this machine's memory bandwidth, latency and cache sizes

# SYNOPSIS

*tare peak* [_FLAGS_]

# DESCRIPTION

Measures how fast one thread, and up to all, can load, store, copy and run a
triad through memory, with ordinary and non-temporal stores. Rates include
write-allocate reads. It also measures the time of a load by the size of the
working set, and from that the cache sizes that a program really gets.

It keeps within a cgroup's memory and CPU limits. The result is kept for
*tare-memory*(1), so run it while the machine is idle.

# OPTIONS

*--format* _FORMAT_
	_text_, the default, or _json_.

*--quick*
	Take a second or two: fewer passes, on one thread and on all.

# FILES

_$XDG_CACHE_HOME/tare_, or else _~/.cache/tare_
	The last result for each kind of machine. *tare-report*(1) shows one again.

# EXIT STATUS

0, or 2 on an error.

# SEE ALSO

*tare-memory*(1)
