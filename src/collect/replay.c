/* Piped input may never end, so it is recorded only as fast as a run takes it. A helper process
 * does that, and drains the hidden output, while tare is busy measuring. */
#include "collect/replay.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/io.h"
#include "collect/launch.h"

enum {
    STREAMS = 3,
    CHUNK = 1 << 16,
    LARGEST_PIPE = 1 << 20,
    PATIENCE_MS = 100, /* for input before the first run */
};

struct replay {
    off_t input_start; /* in a file, or -1 */
    int recording;     /* of piped input, or -1 */
    bool input_ended;
    off_t fed;
    int theirs[STREAMS], ours[STREAMS]; /* this run's ends of each stream, or -1 */
    pid_t helper;
    int helper_link;
};

static void close_one(int *fd)
{
    if (*fd >= 0)
        close(*fd);
    *fd = -1;
}

static mode_t kind_of(int fd)
{
    struct stat status;

    return fstat(fd, &status) == 0 ? status.st_mode & S_IFMT : 0;
}

static bool is_piped(int fd)
{
    return kind_of(fd) == S_IFIFO || kind_of(fd) == S_IFSOCK;
}

static int scratch_file(void)
{
    const char *directory = getenv("TMPDIR");
    int fd = open(directory ? directory : P_tmpdir, O_TMPFILE | O_RDWR | O_CLOEXEC, 0600);

    return fd >= 0 ? fd : memfd_create("tare", MFD_CLOEXEC);
}

static off_t recorded(const struct replay *replay)
{
    return lseek(replay->recording, 0, SEEK_END);
}

static void record_more(struct replay *replay)
{
    char chunk[CHUNK];
    ssize_t size = read(STDIN_FILENO, chunk, sizeof chunk);

    if (size < 0 && (errno == EAGAIN || errno == EINTR))
        return;
    replay->input_ended = size <= 0;
    if (size > 0 && !write_fully(replay->recording, chunk, (size_t)size)) {
        perror("tare: standard input is cut short, for want of room in TMPDIR");
        replay->input_ended = true;
    }
}

struct replay *replay_new(void)
{
    struct replay *replay = xmalloc(sizeof *replay);

    *replay = (struct replay){.input_start = -1,
                              .recording = -1,
                              .theirs = {-1, -1, -1},
                              .ours = {-1, -1, -1},
                              .helper_link = -1};
    if (kind_of(STDIN_FILENO) == S_IFREG)
        replay->input_start = lseek(STDIN_FILENO, 0, SEEK_CUR);
    return replay;
}

/* With its input waiting in the pipe, every run's reads come out the same size. */
static bool start_recording(struct replay *replay)
{
    struct pollfd input = {STDIN_FILENO, POLLIN, 0};

    replay->recording = scratch_file();
    if (replay->recording < 0)
        return false;
    while (!replay->input_ended && recorded(replay) < LARGEST_PIPE &&
           poll(&input, 1, PATIENCE_MS) > 0)
        record_more(replay);
    return true;
}

/* Fills the pipe from the recording, and closes it at the end of the input. */
static void feed(struct replay *replay)
{
    char chunk[CHUNK];
    ssize_t size;

    while ((size = pread(replay->recording, chunk, sizeof chunk, replay->fed)) > 0) {
        size = write(replay->ours[STDIN_FILENO], chunk, (size_t)size);
        if (size < 0)
            return;
        replay->fed += size;
    }
    if (replay->input_ended)
        close_one(&replay->ours[STDIN_FILENO]);
}

static bool open_pipe(int *read_end, int *write_end)
{
    int ends[2];

    if (pipe2(ends, O_CLOEXEC) != 0)
        return false;
    *read_end = ends[0];
    *write_end = ends[1];
    return true;
}

static bool prepare_input(struct replay *replay, bool first)
{
    int *theirs = &replay->theirs[STDIN_FILENO], *ours = &replay->ours[STDIN_FILENO];

    if (replay->input_start >= 0)
        return lseek(STDIN_FILENO, replay->input_start, SEEK_SET) >= 0;
    /* What is typed cannot be replayed, and a hidden run must not wait for it. */
    if (!first && isatty(STDIN_FILENO))
        return (*theirs = open("/dev/null", O_RDONLY | O_CLOEXEC)) >= 0;
    if (!is_piped(STDIN_FILENO))
        return true;
    if ((replay->recording < 0 && !start_recording(replay)) || !open_pipe(theirs, ours))
        return false;
    if (recorded(replay) > CHUNK)
        fcntl(*ours, F_SETPIPE_SZ, LARGEST_PIPE);
    fcntl(*ours, F_SETFL, O_NONBLOCK);
    replay->fed = 0;
    feed(replay);
    return true;
}

static bool open_terminal(int like, int *ours, int *theirs)
{
    struct winsize size;

    *ours = posix_openpt(O_RDWR | O_NOCTTY | O_CLOEXEC);
    if (*ours < 0 || unlockpt(*ours) != 0)
        return false;
    if (ioctl(like, TIOCGWINSZ, &size) == 0)
        ioctl(*ours, TIOCSWINSZ, &size);
    *theirs = ioctl(*ours, TIOCGPTPEER, O_RDWR | O_NOCTTY | O_CLOEXEC);
    return *theirs >= 0;
}

static bool hide_output(struct replay *replay, int stream)
{
    int *theirs = &replay->theirs[stream], *ours = &replay->ours[stream];

    if (kind_of(stream) == S_IFREG)
        return (*theirs = scratch_file()) >= 0;
    if (!is_piped(stream) && !isatty(stream))
        return true;
    if (isatty(stream) && open_terminal(stream, ours, theirs))
        return true;
    close_one(ours);
    return open_pipe(ours, theirs);
}

static void drain(int *fd)
{
    char chunk[CHUNK];

    if (read(*fd, chunk, sizeof chunk) <= 0)
        close_one(fd);
}

/* Ends when tare says so or dies, and never between reading input and recording it. */
static _Noreturn void help(struct replay *replay, int link)
{
    int *ours = replay->ours;

    for (;;) {
        bool starved = ours[STDIN_FILENO] >= 0 && replay->fed == recorded(replay);
        struct pollfd waits[] = {
            {starved ? STDIN_FILENO : ours[STDIN_FILENO], starved ? POLLIN : POLLOUT, 0},
            {ours[STDOUT_FILENO], POLLIN, 0},
            {ours[STDERR_FILENO], POLLIN, 0},
            {link, POLLIN, 0},
        };
        if (poll(waits, LENGTH(waits), -1) < 0 || waits[STREAMS].revents)
            _exit(replay->input_ended);
        if (waits[STDIN_FILENO].revents && starved)
            record_more(replay);
        if (waits[STDIN_FILENO].revents)
            feed(replay);
        for (int stream = STDOUT_FILENO; stream < STREAMS; stream++)
            if (waits[stream].revents)
                drain(&ours[stream]);
    }
}

static bool start_helper(struct replay *replay)
{
    sigset_t all, usual;
    int link[2];

    if (replay->ours[0] < 0 && replay->ours[1] < 0 && replay->ours[2] < 0)
        return true;
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, link) != 0)
        return false;
    sigfillset(&all);
    sigprocmask(SIG_SETMASK, &all, &usual);
    replay->helper = fork();
    if (replay->helper == 0) {
        close(link[0]);
        help(replay, link[1]);
    }
    sigprocmask(SIG_SETMASK, &usual, NULL);
    close(link[1]);
    replay->helper_link = link[0];
    for (int stream = 0; stream < STREAMS; stream++)
        close_one(&replay->ours[stream]);
    return replay->helper > 0;
}

bool replay_start_run(struct replay *replay, bool show_output)
{
    if (!prepare_input(replay, show_output) ||
        !(show_output ||
          (hide_output(replay, STDOUT_FILENO) && hide_output(replay, STDERR_FILENO))) ||
        !start_helper(replay))
        return false;
    launch_set_streams(replay->theirs);
    return true;
}

void replay_end_run(struct replay *replay)
{
    int status;

    launch_set_streams(NULL);
    if (replay->helper > 0) {
        shutdown(replay->helper_link, SHUT_WR);
        if (TEMP_FAILURE_RETRY(waitpid(replay->helper, &status, 0)) > 0 && WIFEXITED(status))
            replay->input_ended = WEXITSTATUS(status);
    }
    replay->helper = 0;
    close_one(&replay->helper_link);
    for (int stream = 0; stream < STREAMS; stream++) {
        close_one(&replay->theirs[stream]);
        close_one(&replay->ours[stream]);
    }
}

void replay_free(struct replay *replay)
{
    replay_end_run(replay);
    close_one(&replay->recording);
    free(replay);
}
