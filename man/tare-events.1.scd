tare-events(1)

# NAME

tare-events - list and search the events that can be counted here

# SYNOPSIS

*tare events* [_FLAGS_] [_WORDS_...]

# DESCRIPTION

Opens each portable event, and lists those that work, with the metrics that they
allow. With _WORDS_, it searches names and meanings, the vendor's included, and
says why a match does not open.

# OPTIONS

*--all*
	Add what does not open, and the vendor's and sysfs's names.

*--model* _NAME_
	Show another processor's events, without opening them.

*--models*
	List the processors that tare has tables for.

*--format* _FORMAT_
	*text* (the default) or *json*.

# EXIT STATUS

0, or 2 on an error.

# SEE ALSO

*tare-stat*(1), *tare-doctor*(1)
