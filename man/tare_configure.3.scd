tare_configure(3)

# NAME

tare_configure, tare_save - set options; write a profile

# SYNOPSIS

```
int tare_configure(const struct tare_options *options);
int tare_save(const char *path);
```

# DESCRIPTION

*tare_configure* sets the _events_ and _output_ to use where *TARE_EVENTS* and
*TARE_OUTPUT* are not set. Set _size_ to the structure's size, and call it
before any thread makes another call.

*tare_save* writes the passes so far, as at exit. It replaces a file only with a
whole new one.

# RETURN VALUE

0, or a negative errno value. *tare_configure* gives *-EBUSY* when it is too
late, *-E2BIG* for an option from a later release, *-ENAMETOOLONG* or *-EINVAL*.
*tare_save* gives *-ENODATA* when measuring is off, or the error of the write.

# SEE ALSO

*libtare*(3)
