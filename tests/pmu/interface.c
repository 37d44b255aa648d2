/* usage: interface [CASE...]  What perf_event_open promises a program that counts itself. The same
 * checks hold for the kernel's PMU and for the virtual one of tare count. */
#include <fcntl.h>
#include <pthread.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <unistd.h>

#include "pmu.h"
#include "wire/virtual_pmu.h"

#define MUST(condition) CHECK(condition, "%s", strerror(errno))
#define FAILS(call, error) MUST((call) == -1 && errno == (error))
#define COUNTS(value, units)                                                                       \
    do {                                                                                           \
        uint64_t seen = (value);                                                                   \
        CHECK(seen / UNIT == (units), "%s is %lu", #value, seen);                                  \
    } while (0)
#define EVENT(...) (&(struct perf_event_attr){.exclude_kernel = 1, .exclude_hv = 1, __VA_ARGS__})
#define SIZED .size = sizeof(struct perf_event_attr)
#define INSTRUCTIONS(...) EVENT(SIZED, .config = PERF_COUNT_HW_INSTRUCTIONS, __VA_ARGS__)
#define FAULTS(...)                                                                                \
    EVENT(SIZED, .type = PERF_TYPE_SOFTWARE, .config = PERF_COUNT_SW_PAGE_FAULTS, __VA_ARGS__)

/* All else that a case does, such as starting a program, takes less than one unit of work. */
enum {
    PASSES = 1000000,
    UNIT = PER_PASS * PASSES,
    TOUCHED = 50
};

static char *program;
static size_t page;

static int try_open(void *attr, int leader, unsigned long flags)
{
    return (int)syscall(SYS_perf_event_open, attr, 0, -1, leader, flags);
}

static int open_event(struct perf_event_attr *attr, int leader)
{
    int fd = try_open(attr, leader, 0);

    MUST(fd >= 0);
    return fd;
}

static uint64_t id_of(int fd)
{
    uint64_t id = 0;

    MUST(ioctl(fd, PERF_EVENT_IOC_ID, &id) == 0);
    return id;
}

static uint64_t value_of(int fd)
{
    uint64_t value = 0;

    MUST(read(fd, &value, sizeof value) == sizeof value);
    return value;
}

static void control(int fd, unsigned request, unsigned long flags)
{
    MUST(ioctl(fd, request, flags) == 0);
}

static void *work(void *unused)
{
    loop(PASSES);
    return unused;
}

static uint64_t after_work(int fd)
{
    work(NULL);
    return value_of(fd);
}

static void touch_pages(void)
{
    volatile char *memory =
        mmap(NULL, TOUCHED * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

    for (size_t i = 0; i < TOUCHED; i++)
        memory[i * page] = 1;
}

static void reap(pid_t child)
{
    int status = -1;

    CHECK(waitpid(child, &status, 0) == child && status == 0, "status %x", status);
}

static void in_child(void (*body)(void))
{
    pid_t child = fork();

    if (child == 0) {
        body();
        exit(0);
    }
    reap(child);
}

static void only_work(void)
{
    work(NULL);
}

static void work_and_exec_work(void)
{
    work(NULL);
    MUST(execl(program, program, "only_work", NULL) == 0);
}

static void in_thread(void *(*body)(void *), void *argument)
{
    pthread_t thread;

    MUST(pthread_create(&thread, NULL, body, argument) == 0 && pthread_join(thread, NULL) == 0);
}

static void switches(void)
{
    int fd = open_event(INSTRUCTIONS(.disabled = 1), -1);

    MUST(after_work(fd) == 0);
    control(fd, PERF_EVENT_IOC_ENABLE, 0);
    COUNTS(after_work(fd), 1);
    control(fd, PERF_EVENT_IOC_ENABLE, 0);
    COUNTS(after_work(fd), 2);
    control(fd, PERF_EVENT_IOC_DISABLE, 0);
    uint64_t stopped = value_of(fd);
    MUST(after_work(fd) == stopped);
    control(fd, PERF_EVENT_IOC_RESET, 0);
    MUST(after_work(fd) == 0);
    MUST(prctl(PR_TASK_PERF_EVENTS_ENABLE) == 0);
    COUNTS(after_work(fd), 1);
    control(fd, PERF_EVENT_IOC_RESET, 0);
    COUNTS(after_work(fd), 1);
    MUST(prctl(PR_TASK_PERF_EVENTS_DISABLE) == 0);
    COUNTS(after_work(fd), 1);
}

static void check_format(uint64_t format)
{
    struct perf_event_attr *attr = INSTRUCTIONS(.read_format = format);
    int leader = open_event(attr, -1);
    int fds[] = {leader, open_event(attr, leader)};
    uint64_t words[16];
    const uint64_t *next = words;
    bool grouped = format & PERF_FORMAT_GROUP;

    loop(1000);
    control(fds[0], PERF_EVENT_IOC_DISABLE, 0);
    ssize_t size = read(fds[0], words, sizeof words);
    MUST(grouped ? *next++ == 2 : *next++ >= 2000);
    MUST(!(format & PERF_FORMAT_TOTAL_TIME_ENABLED) || *next++ > 0);
    MUST(!(format & PERF_FORMAT_TOTAL_TIME_RUNNING) || *next++ > 0);
    for (int i = 0; i <= grouped; i++) {
        MUST(!grouped || *next++ >= 2000);
        MUST(!(format & PERF_FORMAT_ID) || *next++ == id_of(fds[i]));
        MUST(!(format & PERF_FORMAT_LOST) || *next++ == 0);
    }
    CHECK(size == (next - words) * 8, "format %lx gives %zd bytes", format, size);
    FAILS(read(fds[0], words, (size_t)size - 1), ENOSPC);
    MUST(readv(fds[0], &(struct iovec){words, sizeof words}, 1) == size);
    MUST(id_of(fds[0]) != id_of(fds[1]) && close(fds[1]) == 0 && close(fds[0]) == 0);
}

static void formats(void)
{
    for (uint64_t format = 0; format < 2 * PERF_FORMAT_LOST; format++)
        check_format(format);
}

static void groups(void)
{
    int leader = open_event(INSTRUCTIONS(.disabled = 1), -1);
    int member = open_event(INSTRUCTIONS(), leader);

    MUST(after_work(member) == 0);
    control(leader, PERF_EVENT_IOC_ENABLE, 0);
    COUNTS(after_work(member), 1);
    control(member, PERF_EVENT_IOC_DISABLE, 0);
    COUNTS(after_work(leader), 2);
    COUNTS(value_of(member), 1);
    control(leader, PERF_EVENT_IOC_RESET, 0);
    COUNTS(value_of(member), 1);
    control(member, PERF_EVENT_IOC_DISABLE, PERF_IOC_FLAG_GROUP);
    control(member, PERF_EVENT_IOC_RESET, PERF_IOC_FLAG_GROUP);
    MUST(after_work(leader) == 0 && value_of(member) == 0);
    control(leader, PERF_EVENT_IOC_ENABLE, PERF_IOC_FLAG_GROUP);
    COUNTS(after_work(member), 1);
    close(member);
    COUNTS(after_work(leader), 2);
}

static void check_mixed(bool software_leads)
{
    struct perf_event_attr attrs[] = {*INSTRUCTIONS(), *FAULTS()};
    struct {
        uint64_t count;
        struct {
            uint64_t value, id;
        } of[4];
    } data;
    int fds[4];

    for (int i = 0; i < 4; i++) {
        struct perf_event_attr attr = attrs[(i + software_leads) % 2];

        attr.read_format = PERF_FORMAT_GROUP | PERF_FORMAT_ID;
        attr.disabled = i == 0;
        fds[i] = open_event(&attr, i ? fds[0] : -1);
    }
    for (int on = 0; on < 3; on++) {
        control(fds[0], on == 1 ? PERF_EVENT_IOC_ENABLE : PERF_EVENT_IOC_DISABLE, 0);
        work(NULL);
        touch_pages();
    }
    for (int i = 0; i < 4; i++) {
        MUST(read(fds[i], &data, sizeof data) == sizeof data && data.count == 4);
        MUST(data.of[i].id == id_of(fds[i]));
        CHECK(data.of[i].value / ((i + software_leads) % 2 ? TOUCHED : UNIT) == 1, "%d: %lu", i,
              data.of[i].value);
    }
    /* A mapping keeps a member in the group. */
    MUST(mmap(NULL, page, PROT_READ, MAP_SHARED, fds[1], 0) != MAP_FAILED && close(fds[1]) == 0);
    MUST(read(fds[0], &data, sizeof data) == sizeof data && data.of[1].value >= TOUCHED);
    control(fds[0], PERF_EVENT_IOC_RESET, PERF_IOC_FLAG_GROUP);
    close(fds[2]);
    MUST(read(fds[0], &data, sizeof data) > 0 && data.count == 3);
    MUST(!data.of[0].value && !data.of[1].value && !data.of[2].value);
}

static void hardware_leads_software(void)
{
    check_mixed(false);
}

static void software_leads_hardware(void)
{
    check_mixed(true);
}

static void *read_in_thread(void *fd)
{
    COUNTS(after_work(*(int *)fd), 1);
    return NULL;
}

static void inheritance(void)
{
    int own = open_event(INSTRUCTIONS(), -1);
    int threads = open_event(INSTRUCTIONS(.inherit = 1, .inherit_thread = 1), -1);
    int all = open_event(INSTRUCTIONS(.inherit = 1), -1);
    int until_exec = open_event(INSTRUCTIONS(.inherit = 1, .remove_on_exec = 1), -1);

    in_thread(read_in_thread, &all);
    in_child(only_work);
    COUNTS(value_of(all), 2);
    in_child(work_and_exec_work);
    COUNTS(value_of(own), 0);
    COUNTS(value_of(threads), 1);
    COUNTS(value_of(all), 4);
    COUNTS(value_of(until_exec), 3);
    control(all, PERF_EVENT_IOC_DISABLE, 0);
    in_thread(work, NULL);
    in_child(only_work);
    COUNTS(value_of(all), 4);
}

static void enabled_by_exec_in_child(void)
{
    int leader = open_event(INSTRUCTIONS(.inherit = 1, .disabled = 1, .enable_on_exec = 1), -1);
    int member = open_event(
        INSTRUCTIONS(.inherit = 1, .read_format = PERF_FORMAT_TOTAL_TIME_RUNNING), leader);
    uint64_t words[2];

    in_child(work_and_exec_work);
    COUNTS(after_work(leader), 1);
    MUST(read(member, words, sizeof words) == sizeof words && words[1] > 0);
    COUNTS(words[0], 1);
}

enum {
    KEPT = 40,
    KEPT_MEMBER = 39,
    KEPT_STOPPED = 41
};

static void kept_over_exec(void)
{
    int leader = open_event(INSTRUCTIONS(.read_format = PERF_FORMAT_GROUP), -1);

    dup2(leader, KEPT);
    dup2(open_event(INSTRUCTIONS(), leader), KEPT_MEMBER);
    dup2(open_event(INSTRUCTIONS(.disabled = 1, .enable_on_exec = 1), -1), KEPT_STOPPED);
    work(NULL);
    MUST(execl(program, program, "after_exec", NULL) == 0);
}

static void after_exec(void)
{
    uint64_t words[3];

    COUNTS(after_work(KEPT_STOPPED), 1);
    control(KEPT, PERF_EVENT_IOC_DISABLE, 0);
    work(NULL);
    MUST(read(KEPT, words, sizeof words) == sizeof words && words[0] == 2);
    COUNTS(words[1], 2);
    COUNTS(words[2], 2);
}

static void descriptors(void)
{
    int fd = try_open(INSTRUCTIONS(), -1, PERF_FLAG_FD_CLOEXEC);
    int copies[] = {dup(fd), dup2(fd, 50), dup3(fd, 51, O_CLOEXEC), fcntl(fd, F_DUPFD, 60)};
    int zeros = open("/dev/zero", O_RDONLY);

    MUST(fcntl(fd, F_GETFD) == FD_CLOEXEC && close(fd) == 0);
    FAILS(read(fd, &(uint64_t){0}, 8), EBADF);
    work(NULL);
    for (int i = 0; i < 4; i++)
        COUNTS(value_of(copies[i]), 1);
    MUST(dup2(zeros, 50) == 50 && value_of(50) == 0);
    MUST(syscall(SYS_close_range, 60, 70, 0) == 0 && fcntl(zeros, F_DUPFD, 60) == 60);
    MUST(value_of(60) == 0);
    COUNTS(after_work(51), 2);
    for (int i = 0; i < 100; i++)
        MUST(close(open_event(INSTRUCTIONS(), -1)) == 0);
}

static void outlives_its_opener_s_descriptor(void)
{
    int fd = open_event(INSTRUCTIONS(.inherit = 1), -1);
    int closed[2];

    MUST(pipe(closed) == 0);
    pid_t child = fork();
    if (child == 0) {
        MUST(read(closed[0], &(char){0}, 1) == 1);
        COUNTS(after_work(fd), 1);
        exit(0);
    }
    MUST(close(fd) == 0 && write(closed[1], "", 1) == 1);
    reap(child);
}

static void *count_other_thread(void *tid)
{
    return (void *)syscall(SYS_perf_event_open, INSTRUCTIONS(), (long)tid, -1, -1, 0);
}

static void another_thread(void)
{
    pthread_t thread;
    void *fd = NULL;

    MUST(pthread_create(&thread, NULL, count_other_thread, (void *)(long)getpid()) == 0);
    pthread_join(thread, &fd);
    int counter = (int)(long)fd;
    work(NULL);
    in_thread(read_in_thread, &counter);
}

static void mapped_page(void)
{
    int fd = open_event(INSTRUCTIONS(), -1);
    volatile struct perf_event_mmap_page *mapped =
        mmap(NULL, 3 * page, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);

    MUST(mapped != MAP_FAILED && mapped->cap_bit0_is_deprecated);
    MUST(mapped->data_offset == page && mapped->data_size == 2 * page && !mapped->data_head);
    MUST(((volatile char *)mapped)[2 * page] == 0);
    uint32_t lock = mapped->lock;
    work(NULL);
    control(fd, PERF_EVENT_IOC_DISABLE, 0);
    MUST(mapped->lock != lock && mapped->index == 0);
    control(fd, PERF_EVENT_IOC_RESET, 0);
    MUST(mapped->offset == 0 && munmap((void *)mapped, 3 * page) == 0);
}

static void check_bad_attributes(const struct perf_event_attr *good)
{
    static union {
        struct perf_event_attr attr;
        char bytes[1024];
    } big;
    const uint32_t sizes[] = {1, PERF_ATTR_SIZE_VER0 - 1, sizeof big, 1 << 20};
    struct perf_event_attr attr = *good;

    FAILS(try_open(NULL, -1, 0), EFAULT);
    FAILS(try_open(&attr, -1, 1 << 20), EINVAL);
    big.bytes[sizeof big - 1] = 1;
    for (size_t i = 0; i < sizeof sizes / sizeof *sizes; i++) {
        big.attr = *good;
        big.attr.size = sizes[i];
        FAILS(try_open(&big, -1, 0), E2BIG);
        MUST(big.attr.size >= PERF_ATTR_SIZE_VER7 && big.attr.size < sizeof big);
    }
    big.bytes[sizeof big - 1] = 0;
    big.attr.size = sizeof big;
    close(open_event(&big.attr, -1));
    attr.size = 0;
    attr.pinned = 1;
    close(open_event(&attr, -1));

#define REFUSED(change) FAILS((attr = *good, change, try_open(&attr, -1, 0)), EINVAL)
    REFUSED(attr.read_format = 1 << 20);
    REFUSED(attr.sample_type = 1ULL << 60);
    REFUSED(attr.__reserved_1 = 1 << 20);
    REFUSED(attr.inherit_thread = 1);
    REFUSED(attr.sigtrap = 1);
    REFUSED(attr.remove_on_exec = attr.enable_on_exec = 1);
}

static void check_bad_groups(const struct perf_event_attr *good)
{
    struct perf_event_attr attr = *good;
    int leader = open_event(&attr, -1);

    FAILS(try_open(&attr, 99, 0), EBADF);
    FAILS(try_open(&attr, 1, 0), EBADF);
    FAILS(try_open(&attr, open_event(&attr, leader), 0), EINVAL);
    attr.pinned = 1;
    FAILS(try_open(&attr, leader, 0), EINVAL);
    attr = *good;
    attr.inherit = 1;
    FAILS(try_open(&attr, leader, 0), EINVAL);
    FAILS((long)mmap(NULL, page, PROT_READ, MAP_SHARED, open_event(&attr, -1), 0), EINVAL);
}

static void check_errors(struct perf_event_attr *good)
{
    int fd = open_event(good, -1);
    void *nowhere = mmap(NULL, page, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    uint64_t word = 1000;

    check_bad_attributes(good);
    check_bad_groups(good);
    FAILS(syscall(SYS_read, fd, nowhere, 8), EFAULT);
    FAILS(read(fd, &word, 7), ENOSPC);
    FAILS(write(fd, &word, 8), EINVAL);
    FAILS(pread(fd, &word, 8, 0), ESPIPE);
    FAILS(lseek(fd, 0, SEEK_SET), ESPIPE);
    FAILS(ioctl(fd, PERF_EVENT_IOC_ID, nowhere), EFAULT);
    FAILS(ioctl(fd, PERF_EVENT_IOC_PERIOD, nowhere), EFAULT);
    FAILS(ioctl(fd, PERF_EVENT_IOC_PERIOD, &word), EINVAL);
    FAILS(ioctl(fd, PERF_EVENT_IOC_REFRESH, 1), EINVAL);
    FAILS(ioctl(fd, _IO('$', 99), 0), ENOTTY);
    FAILS((long)mmap(NULL, page, PROT_READ, MAP_PRIVATE, fd, 0), EINVAL);
    FAILS((long)mmap(NULL, 4 * page, PROT_READ, MAP_SHARED, fd, 0), EINVAL);
    FAILS((long)mmap(NULL, page, PROT_READ, MAP_SHARED, fd, (off_t)page), EINVAL);
}

static void errors(void)
{
    check_errors(INSTRUCTIONS());
}

/* So that a kernel with no PMU can vouch for the errors too. */
static void software_errors(void)
{
    check_errors(FAULTS());
}

static __attribute__((noinline)) uint64_t around(int fd, uint64_t passes)
{
    uint64_t before = value_of(fd);

    loop(passes);
    return value_of(fd) - before;
}

static void doubling(void)
{
    int fd = open_event(INSTRUCTIONS(), -1);

    around(fd, 1);
    uint64_t added = around(fd, 2 * (uint64_t)PASSES) - around(fd, PASSES);
    CHECK(distance(added, UNIT) <= (is_virtual_event_id(id_of(fd)) ? 0 : UNIT / 1000), "%lu",
          added);
}

/* clang-format off */
#define CASE(function) {#function, function, true}
#define ON_REQUEST(function) {#function, function, false}
/* clang-format on */

static const struct {
    const char *name;
    void (*run)(void);
    bool by_default;
} cases[] = {
    CASE(doubling),
    CASE(switches),
    CASE(formats),
    CASE(groups),
    CASE(hardware_leads_software),
    CASE(software_leads_hardware),
    CASE(inheritance),
    CASE(enabled_by_exec_in_child),
    CASE(kept_over_exec),
    CASE(descriptors),
    CASE(outlives_its_opener_s_descriptor),
    CASE(another_thread),
    CASE(mapped_page),
    CASE(errors),
    ON_REQUEST(software_errors),
    ON_REQUEST(only_work),
    ON_REQUEST(after_exec),
};

static int run_named(char **names)
{
    for (; *names; names++) {
        size_t i = 0;

        while (strcmp(cases[i].name, *names) != 0)
            CHECK(++i < sizeof cases / sizeof *cases, "no case is named %s", *names);
        if (cases[i].by_default)
            in_child(cases[i].run);
        else
            cases[i].run();
    }
    return 0;
}

int main(int argc, char **argv)
{
    program = realpath("/proc/self/exe", NULL);
    page = (size_t)getpagesize();
    if (argc > 1)
        return run_named(argv + 1);
    int fd = try_open(INSTRUCTIONS(), -1, 0);
    if (fd < 0)
        skip("instructions cannot be counted here; see tare doctor");
    if (!is_virtual_event_id(id_of(fd)) && access("/sys/devices/cpu_atom", F_OK) == 0)
        skip("on a hybrid processor, an event counts on only one kind of core");
    close(fd);
    for (size_t i = 0; cases[i].by_default; i++)
        in_child(cases[i].run);
    return 0;
}
