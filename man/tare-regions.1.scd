tare-regions(1)

# NAME

tare-regions - show a running service's libtare regions

# SYNOPSIS

*tare regions* [_FLAGS_] _PID_

# DESCRIPTION

Shows the regions of a process since it started, and says why their passes
differ. The process is not paused. Exits 0, or 2 on an error.

# OPTIONS

*-p*, *--pid* _PID_
	Another way to give the _PID_, as for *tare stat* and *tare sample*.

*-w*, *--watch*
	Show them again and again, until the process ends.

*--interval* _SECONDS_
	How often *--watch* looks, or as in *100ms* or *2s*. The default is 1.

*--format* _FORMAT_
	*text* (the default), *json*, *csv* or *prometheus*.

*--top* _N_
	In text, the N regions with most time. The default is 25; 0 is all.

*-o*, *--output* _FILE_
	Also save them as a profile.

# SEE ALSO

*libtare*(3)
