tare-serve(1)

# NAME

tare-serve - export libtare regions to Prometheus

# SYNOPSIS

*tare serve* [*--listen* _ADDR_:_PORT_]

# DESCRIPTION

Serves */metrics* with the regions of all of the user's processes that use
libtare. Whoever can connect can read them. It prints its address, and exits 0
on SIGINT or SIGTERM, or 2 on an error.

# OPTIONS

*--listen* _ADDR_:_PORT_
	A numeric address. The default is 127.0.0.1:9747. A port alone is on
	loopback, and port 0 is any free one.

# SEE ALSO

*libtare*(3)
