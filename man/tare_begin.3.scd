tare_begin(3)

# NAME

tare_region_get, tare_begin, tare_end - measure a pass through a region

# SYNOPSIS

```
struct tare_region *tare_region_get(const char *name);
void tare_begin(struct tare_region *region);
void tare_end(struct tare_region *region);
```

# DESCRIPTION

*tare_region_get* finds or creates a region, on any thread, and copies its name.
It never returns NULL: past 1024 names or 255 bytes, passes through the region
that it returns are ignored.

*tare_end* ends the calling thread's latest pass through _region_. Regions may
nest, overlap and recurse, 256 deep. A pass includes the regions inside it, but
not their markers. An end with no begin, or a null region, is counted and
ignored.

# SEE ALSO

*libtare*(3)
