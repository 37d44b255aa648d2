tare_pass_begin(3)

# NAME

tare_pass_begin, tare_pass_pause, tare_pass_resume, tare_pass_end - measure a pass that waits

# SYNOPSIS

```
void tare_pass_begin(struct tare_pass *pass, struct tare_region *region);
void tare_pass_pause(struct tare_pass *pass);
void tare_pass_resume(struct tare_pass *pass);
void tare_pass_end(struct tare_pass *pass);
```

# DESCRIPTION

The caller owns _pass_, which needs no initial value. Nothing between a pause
and a resume is counted. A running pass is paused or ended on its own thread; a
paused one may be resumed or ended on any, once the caller has handed it over
with the usual synchronisation. A call out of order is counted and ignored.

# SEE ALSO

*libtare*(3)
