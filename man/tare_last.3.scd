tare_last(3)

# NAME

tare_last - get the values of the pass that this thread ended last

# SYNOPSIS

```
struct tare_values values = {.size = sizeof values};
int tare_last(struct tare_values *values);
```

# DESCRIPTION

Fills in the fields that _tare.h_ lists. _disturbances_ is 0 for a clean pass.
_event_count_ is 0 if the pass was not counted throughout. The names last as
long as the library.

# RETURN VALUE

0; *-ENODATA* if no pass has ended; *-EINVAL* if _values_ or its size is unset.

# SEE ALSO

*libtare*(3)
