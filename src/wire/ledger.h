/* The memory that tare shares with every engine of one run: one sparse file, cut into extents.
 * Extent 0 is this header. Any other is a record (record.h) or one thread's counters. */
#ifndef TARE_WIRE_LEDGER_H
#define TARE_WIRE_LEDGER_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/socket.h>
#include <sys/un.h>

#include "wire/pin.h"
#include "wire/virtual_pmu.h"

#define EXTENT_SIZE (UINT64_C(64) << 20)
#define MAX_EXTENTS 65536

enum extent_state {
    EXTENT_FREE,
    EXTENT_CLAIMED,
    EXTENT_RECORD
};

struct engine_options {
    uint32_t cache_size; /* bytes; 0 for the default */
    bool stacks, only;
    uint32_t cache_lines[3]; /* of each level of the cache model */
    bool addresses;          /* go through that model: see misses.h */
    bool eager;              /* recompile after a few runs */
    bool never_hot;          /* never recompile */
    bool baseline;           /* assume the oldest x86-64 */
    bool trace;              /* print each translation */
};

enum origin_kind {
    ORIGIN_FILE,
    ORIGIN_VDSO,
    ORIGIN_GENERATED
};

/* Where mapped code came from. */
struct code_origin {
    uint64_t start, file_offset;
    uint64_t device, inode, file_size, modified_ns;
    uint64_t kind;
};

enum request_kind {
    REQUEST_ENGINE,
    REQUEST_KEEP_FILE,    /* comes with a descriptor */
    REQUEST_KEEP_REGIONS, /* comes with the descriptor of libtare's segment */
    REQUEST_FUNCTIONS,    /* is answered with a file of struct function_start */
};

/* The one message that an engine sends on a connection to tare. It ends with its path. */
struct request {
    uint8_t token[16];
    enum request_kind kind;
    struct code_origin origin;
    char path[4096];
};

/* The descriptors that answer REQUEST_ENGINE. */
enum {
    ENGINE_FD,
    LEDGER_FD,
    ZYDIS_FD,
    ENGINE_FD_COUNT
};

struct ledger {
    struct engine_options options;
    struct sockaddr_un address; /* where tare listens */
    socklen_t address_size;
    uint8_t token[16];
    _Atomic bool closed;     /* tare has read all that it will */
    _Atomic bool overflowed; /* some counts found no extent */
    _Atomic bool failed;     /* an engine stopped, and `failure` says why */
    char failure[512];
    _Atomic uint32_t starting; /* processes between a fork or exec and their first record */
    uint32_t extent_count;
    _Atomic uint32_t extents_used; /* no extent from here on was ever claimed */
    _Atomic uint8_t extents[MAX_EXTENTS];
    struct pin_ledger pins;
    struct virtual_pmu pmu;
};

#endif
