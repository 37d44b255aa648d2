tare-calibrate(1)

# NAME

tare-calibrate - measure how far this machine's counters are off

# SYNOPSIS

*tare calibrate* [_FLAGS_] [-- _PROGRAM_ [_ARGUMENTS_...]]

# DESCRIPTION

Runs loops of known count at several lengths and numbers of page faults, fits
each counter's error to them, and gives a verdict: exact, constant offset, grows
with interrupts, or noisy. It also checks the translator against
single-stepping, the kernel's counts against known numbers, and the clocks'
noise.

With a _PROGRAM_, it sets the PMU's counts beside the exact ones. The program
runs twice on the same input, and its first run's output goes to standard error.

# OPTIONS

*--format* _FORMAT_
	_text_, the default, or _json_.

# EXIT STATUS

0, or 2 on an error.

# SEE ALSO

*tare-stat*(1), *tare-doctor*(1), *tare-count*(1)
