libtare(3)

# NAME

libtare - times, counters and disturbances between two places in a program

# SYNOPSIS

*\#include <tare.h>*

Compile and link with *pkg-config --cflags --libs tare*.

# DESCRIPTION

*tare_region_get* names a region, and *tare_begin*(3) and *tare_end* mark
a pass through it. *tare_pass_begin*(3) starts a pass that can pause.
*tare_last*(3) gives a pass's values, *tare_configure*(3) sets options and
*tare_save*(3) writes a profile. In C++, _tare.hpp_ has *TARE_SCOPE*(_name_),
*tare::scope* and *tare::pass*. With *TARE_OFF* defined, all calls are empty.

No call prints, exits, starts a thread, takes a signal or changes _errno_. After
a thread's first pass, markers take no lock and allocate nothing. Misuse is
counted, and shown in reports. A forked child starts with no passes, and its
regions stay valid. The first call of a process takes a few milliseconds.

To count allocations, link *-ltare-alloc* or preload *libtare-alloc.so.0*.

# ENVIRONMENT

Set-user-ID programs ignore these.

*TARE_EVENTS*
	Up to eight events, separated by commas, or *none*. See *tare-events*(1).

*TARE_OUTPUT*
	A file for a profile at exit, readable only by its owner. *%p* is the process
	id. Without it, a forked child adds a dot and its id; programs started by
	*exec* need *%p* to keep their files apart.

*TARE_DISABLE*=1
	Measures nothing.

*TARE_PERF_EVENT*=0
	Never calls *perf_event_open*(2), for sandboxes that kill a process for it.

# SEE ALSO

*tare-regions*(1), *tare-serve*(1), *tare-report*(1), *tare-diff*(1)
