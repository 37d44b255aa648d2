#include "collect/translated_ledger.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/random.h>
#include <sys/resource.h>
#include <unistd.h>

#include <Zydis/Zydis.h>

#include "base/io.h"
#include "base/map.h"
#include "collect/launch.h"
#include "collect/memory_model_misses.h"
#include "wire/channel.h"

#define MAX_CONNECTIONS 256U
#define BYTES_PER_BLOCK 160U /* that counting one will take */
#define STARTING_NAPS 500
#define STARTING_NAP_NS 500000L

static bool open_engine(struct ledger_keeper *keeper, struct error *error)
{
    char *path = launch_own_program("tare-engine");
    Dl_info zydis;

    keeper->fds[ENGINE_FD] = open(path, O_PATH | O_CLOEXEC);
    if (keeper->fds[ENGINE_FD] < 0)
        fail(error, "cannot open the translator, %s: %s; %s", path, strerror(errno),
             strncmp(path, "/proc/", strlen("/proc/")) == 0 ? "mount /proc" : "install tare again");
    free(path);
    if (keeper->fds[ENGINE_FD] < 0)
        return false;
    if (dladdr((void *)ZydisDecoderDecodeFull, &zydis))
        keeper->fds[ZYDIS_FD] = open(zydis.dli_fname, O_RDONLY | O_CLOEXEC);
    return keeper->fds[ZYDIS_FD] >= 0 ||
           fail(error, "cannot open the Zydis library for the translator; install it again");
}

/* The file is all holes, but a limit on file sizes still applies to it. */
static bool open_ledger(struct ledger_keeper *keeper, struct error *error)
{
    struct rlimit limit = {RLIM_INFINITY, RLIM_INFINITY};
    int fd = keeper->fds[LEDGER_FD] = memfd_create("tare", MFD_CLOEXEC);
    uint64_t extents;
    bool sized;
    void *memory;

    getrlimit(RLIMIT_FSIZE, &limit);
    extents =
        limit.rlim_max / EXTENT_SIZE < MAX_EXTENTS ? limit.rlim_max / EXTENT_SIZE : MAX_EXTENTS;
    if (extents < 8)
        return fail(error,
                    "the limit on file sizes leaves no room for the counts; raise ulimit -f");
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){limit.rlim_max, limit.rlim_max});
    sized = fd >= 0 && ftruncate(fd, (off_t)(extents * EXTENT_SIZE)) == 0;
    setrlimit(RLIMIT_FSIZE, &limit);
    memory = sized ? mmap(NULL, sizeof *keeper->ledger, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0)
                   : MAP_FAILED;
    if (memory == MAP_FAILED)
        return fail(error, "cannot make shared memory for the counts: %s", strerror(errno));
    keeper->ledger = memory;
    keeper->ledger->extent_count = (uint32_t)extents;
    return true;
}

/* The kernel picks an abstract address, which leaves no file behind. Anyone can connect to one, so
 * requests must bring the token, which only the ledger has. */
static bool open_socket(struct ledger_keeper *keeper, struct error *error)
{
    struct ledger *ledger = keeper->ledger;
    int fd = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);

    array_push(&keeper->sockets, (struct pollfd){.fd = fd, .events = POLLIN});
    ledger->address.sun_family = AF_UNIX;
    ledger->address_size = sizeof ledger->address;
    if (fd < 0 || bind(fd, (struct sockaddr *)&ledger->address, sizeof(sa_family_t)) < 0 ||
        getsockname(fd, (struct sockaddr *)&ledger->address, &ledger->address_size) < 0 ||
        listen(fd, SOMAXCONN) < 0 ||
        getrandom(ledger->token, sizeof ledger->token, 0) != sizeof ledger->token)
        return fail(error, "cannot open a Unix socket for the translator: %s", strerror(errno));
    return true;
}

bool keeper_open(struct ledger_keeper *keeper, const struct engine_options *options,
                 struct error *error)
{
    for (int i = 0; i < ENGINE_FD_COUNT; i++)
        keeper->fds[i] = -1;
    if (!open_engine(keeper, error) || !open_ledger(keeper, error) || !open_socket(keeper, error))
        return false;
    keeper->ledger->options = *options;
    return true;
}

static void close_sockets(struct ledger_keeper *keeper)
{
    array_each (socket, &keeper->sockets)
        close(socket->fd);
    array_free(&keeper->sockets);
}

void keeper_close(struct ledger_keeper *keeper)
{
    close_sockets(keeper);
    array_free(&keeper->readers);
    for (int i = 0; i < ENGINE_FD_COUNT; i++)
        close(keeper->fds[i]);
    if (keeper->ledger)
        munmap(keeper->ledger, sizeof *keeper->ledger);
}

static void send_functions(struct ledger_keeper *keeper, int connection,
                           const struct request *request)
{
    uint32_t mapping = add_origin(keeper->builder, &request->origin, request->path, 0);
    struct function_start *starts = NULL;
    size_t count = count_builder_function_starts(keeper->builder, mapping, keeper->only, &starts);
    int fd = memfd_create("tare-functions", MFD_CLOEXEC);

    if (fd >= 0 && write_fully(fd, starts, count * sizeof *starts))
        channel_send(connection, "", 1, &fd, 1);
    close(fd);
    free(starts);
}

/* Returns false if the request has yet to come. */
static bool answer(struct ledger_keeper *keeper, int connection)
{
    struct request request;
    int fds[CHANNEL_MAX_FDS];
    long size = channel_receive(connection, &request, sizeof request, fds);

    if (size == -EAGAIN)
        return false;
    if (size > (long)offsetof(struct request, path) && !((char *)&request)[size - 1] &&
        memcmp(request.token, keeper->ledger->token, sizeof request.token) == 0) {
        if (request.kind == REQUEST_ENGINE) {
            channel_send(connection, "", 1, keeper->fds, ENGINE_FD_COUNT);
        } else if (request.kind == REQUEST_FUNCTIONS) {
            send_functions(keeper, connection, &request);
        } else if (request.kind == REQUEST_KEEP_FILE && fds[0] >= 0) {
            count_builder_offer_file(keeper->builder, fds[0]);
            fds[0] = -1;
        } else if (request.kind == REQUEST_KEEP_REGIONS && fds[0] >= 0) {
            segments_keep(&keeper->segments, fds[0], keeper->profile);
            fds[0] = -1;
        }
    }
    channel_close_all(fds);
    close(connection);
    return true;
}

static void answer_all(struct ledger_keeper *keeper)
{
    int connection;

    for (size_t i = keeper->sockets.count; i-- > 1;)
        if (answer(keeper, keeper->sockets.items[i].fd))
            keeper->sockets.items[i] = keeper->sockets.items[--keeper->sockets.count];
    while ((connection = accept4(keeper->sockets.items[0].fd, NULL, NULL,
                                 SOCK_CLOEXEC | SOCK_NONBLOCK)) >= 0) {
        if (answer(keeper, connection))
            continue;
        if (keeper->sockets.count < MAX_CONNECTIONS)
            array_push(&keeper->sockets, (struct pollfd){.fd = connection, .events = POLLIN});
        else
            close(connection);
    }
}

void keeper_serve(struct ledger_keeper *keeper, long nanoseconds, const sigset_t *mask)
{
    if (ppoll(keeper->sockets.items, keeper->sockets.count, &(struct timespec){0, nanoseconds},
              mask) > 0)
        answer_all(keeper);
}

static void free_extent(struct ledger_keeper *keeper, uint32_t extent)
{
    fallocate(keeper->fds[LEDGER_FD], FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE,
              (off_t)(extent * EXTENT_SIZE), (off_t)EXTENT_SIZE);
    keeper->is_read[extent] = false;
    keeper->ledger->extents[extent] = EXTENT_FREE;
}

static void free_record(struct ledger_keeper *keeper, const struct record_reader *reader)
{
    struct map extents = {0};

    array_each (thread, &reader->threads)
        map_put(&extents, (*thread)->extent);
    for (struct map_entry *entry = NULL; (entry = map_next(&extents, entry));)
        if (entry->key)
            free_extent(keeper, (uint32_t)entry->key);
    map_free(&extents);
    free_extent(keeper, reader->extent);
}

static void count_record(struct ledger_keeper *keeper, struct record_reader *reader)
{
    struct profile *profile = keeper->profile;

    reader->counted = true;
    record_reader_count(reader, keeper->fds[LEDGER_FD], &keeper->ledger->options, keeper->builder);
    if (keeper->memory)
        misses_collect(reader, keeper->fds[LEDGER_FD], keeper->builder, keeper->memory);
    array_each (warning, &reader->warnings)
        if ((*warning)->text[0])
            profile_warn(profile, "%s", (*warning)->text);
    if (reader->damaged) {
        profile->partial = true;
        profile_warn(profile, "process %d overwrote its own counts, which are left out",
                     reader->record->pid);
    }
}

static void open_new_records(struct ledger_keeper *keeper)
{
    uint32_t used = keeper->ledger->extents_used;

    for (uint32_t extent = 1; extent < used && extent < MAX_EXTENTS; extent++) {
        struct record_reader reader;

        if (keeper->ledger->extents[extent] != EXTENT_RECORD || keeper->is_read[extent])
            continue;
        keeper->is_read[extent] = true;
        if (record_reader_open(&reader, keeper->fds[LEDGER_FD], extent))
            array_push(&keeper->readers, reader);
        else
            keeper->ledger->overflowed = true;
    }
}

/* An engine hands over a file before it names it in its record, so the builder hears in that order.
 */
static void catch_up(struct ledger_keeper *keeper, struct record_reader *reader)
{
    uint32_t end = reader->record->log_size;

    if (end == reader->position)
        return;
    answer_all(keeper);
    record_reader_catch_up(reader, end, keeper->builder);
}

/* A round later than counting it: if the command has ended by then, nobody need wait for this. */
static void retire_record(struct ledger_keeper *keeper, struct record_reader *reader)
{
    count_builder_compact(keeper->builder);
    if (!reader->damaged)
        free_record(keeper, reader);
    record_reader_close(reader);
}

bool keeper_collect(struct ledger_keeper *keeper)
{
    size_t kept = 0;
    size_t blocks = 0;
    bool counted = false;

    open_new_records(keeper);
    array_each (reader, &keeper->readers) {
        bool finished = reader->record->state == RECORD_FINISHED;

        if (reader->counted) {
            retire_record(keeper, reader);
            continue;
        }
        catch_up(keeper, reader);
        if (finished) {
            count_record(keeper, reader);
            counted = true;
        } else {
            record_reader_tend_pages(reader);
            ready_tidy(&reader->ready);
            blocks += reader->blocks.count;
        }
        keeper->readers.items[kept++] = *reader;
    }
    keeper->readers.count = kept;
    heap_prepare(blocks * BYTES_PER_BLOCK);
    segments_collect(&keeper->segments, keeper->profile);
    return counted;
}

static void warn_unfinished(struct profile *profile, int pid)
{
    profile->partial = true;
    if (kill(pid, 0) == 0 || errno == EPERM)
        profile_warn(profile,
                     "process %d had not ended when the command did, so only its counts "
                     "until then are included",
                     pid);
    else
        profile_warn(profile,
                     "process %d was killed without notice, as by SIGKILL, so its counts "
                     "may be off by a few blocks",
                     pid);
}

/* A process that has no record yet would otherwise go unmentioned. */
static void await_starting(struct ledger_keeper *keeper)
{
    for (int naps = 0; keeper->ledger->starting && !keeper->ledger->failed; naps++) {
        if (naps == STARTING_NAPS) {
            keeper->profile->partial = true;
            profile_warn(keeper->profile,
                         "a process was stopped or killed as it started, and is not counted");
            return;
        }
        keeper_serve(keeper, STARTING_NAP_NS, NULL);
    }
}

void keeper_collect_all(struct ledger_keeper *keeper)
{
    bool overflowed;

    await_starting(keeper);
    overflowed = keeper->ledger->overflowed;
    keeper->ledger->closed = true;
    open_new_records(keeper);
    array_each (reader, &keeper->readers) {
        if (reader->record->state == RECORD_OPEN)
            warn_unfinished(keeper->profile, reader->record->pid);
        catch_up(keeper, reader);
        if (!reader->counted)
            count_record(keeper, reader);
        record_reader_close(reader);
    }
    keeper->readers.count = 0;
    answer_all(keeper);
    segments_collect_all(&keeper->segments, keeper->profile);
    close_sockets(keeper);
    if (overflowed) {
        keeper->profile->partial = true;
        profile_warn(keeper->profile, "some threads or processes found no room for their counts "
                                      "and are left out; raise ulimit -v and ulimit -f");
    }
}
