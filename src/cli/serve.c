/* tare serve */
#include <dlfcn.h>
#include <errno.h>
#include <microhttpd.h>
#include <netdb.h>
#include <signal.h>
#include <string.h>

#include "cli/flags.h"
#include "collect/live_regions.h"
#include "render/regions.h"

#define HTTP_LIBRARY "libmicrohttpd.so.12"
#define DEFAULT_HOST "127.0.0.1"
#define DEFAULT_ADDRESS DEFAULT_HOST ":9747"

enum {
    IDLE_SECONDS = 120,
    MOST_CONNECTIONS = 256
};

#define HTTP_FUNCTIONS(each)                                                                       \
    each(start_daemon) each(stop_daemon) each(create_response_from_buffer)                         \
        each(add_response_header) each(queue_response) each(destroy_response)

/* Loaded, not linked: its TLS libraries would slow the start of every other command. */
static struct {
#define DECLARE(name) __typeof__(MHD_##name) *(name);
    HTTP_FUNCTIONS(DECLARE)
} http;

static bool load_http(struct error *error)
{
    void *library = dlopen(HTTP_LIBRARY, RTLD_NOW);
#define LOAD(name) &&(http.name = dlsym(library, "MHD_" #name))
    return (library HTTP_FUNCTIONS(LOAD)) ||
           fail(error, "cannot load " HTTP_LIBRARY " (%s); install the package libmicrohttpd12",
                dlerror());
}

/* NULL if memory runs out. */
static char *gather_metrics(void)
{
    char *text = NULL;
    size_t size;
    FILE *out = open_memstream(&text, &size);
    if (!out)
        return NULL;
    profile_array profiles = live_regions_of_user();
    regions_prometheus(out, profiles.items, profiles.count);
    array_each (profile, &profiles)
        profile_free(profile);
    array_free(&profiles);
    if (fclose(out) == 0)
        return text;
    free(text);
    return NULL;
}

static enum MHD_Result reply(struct MHD_Connection *connection, unsigned status, char *text)
{
    struct MHD_Response *response =
        http.create_response_from_buffer(strlen(text), text, MHD_RESPMEM_MUST_COPY);
    if (!response)
        return MHD_NO;
    http.add_response_header(response, "Content-Type", "text/plain; version=0.0.4; charset=utf-8");
    if (status == MHD_HTTP_METHOD_NOT_ALLOWED)
        http.add_response_header(response, "Allow", "GET, HEAD");
    enum MHD_Result result = http.queue_response(connection, status, response);
    http.destroy_response(response);
    return result;
}

static enum MHD_Result answer(void *context, struct MHD_Connection *connection, const char *path,
                              const char *method, const char *version, const char *upload,
                              size_t *upload_size, void **request)
{
    (void)context, (void)version, (void)upload, (void)upload_size, (void)request;
    if (strcmp(method, "GET") != 0 && strcmp(method, "HEAD") != 0)
        return reply(connection, MHD_HTTP_METHOD_NOT_ALLOWED, "Use GET.\n");
    if (strcmp(path, "/metrics") != 0)
        return reply(connection, strcmp(path, "/") == 0 ? MHD_HTTP_OK : MHD_HTTP_NOT_FOUND,
                     "tare's metrics are at /metrics\n");
    char *metrics = gather_metrics();
    enum MHD_Result result = metrics ? reply(connection, MHD_HTTP_OK, metrics) : MHD_NO;
    free(metrics);
    return result;
}

/* Takes HOST:PORT, [IPV6]:PORT, :PORT or PORT. The last two are on loopback. */
static struct addrinfo *resolve(const struct command *command, const char *text)
{
    const char *colon = strrchr(text, ':'), *port = colon ? colon + 1 : text;
    int length = colon ? (int)(colon - text) : 0;
    bool bracketed = length >= 2 && text[0] == '[' && text[length - 1] == ']';
    if (!*port || port[strspn(port, "0123456789")] || strtoul(port, NULL, 10) > UINT16_MAX)
        command_misused(command, "--listen needs ADDR:PORT, such as " DEFAULT_ADDRESS ", not '%s'",
                        text);
    char *host = xasprintf("%.*s", length - 2 * bracketed, text + bracketed);
    bool local = !*host || strcmp(host, "localhost") == 0;
    struct addrinfo *address = NULL, hints = {.ai_flags = AI_NUMERICHOST | AI_NUMERICSERV,
                                              .ai_socktype = SOCK_STREAM};
    int failure = getaddrinfo(local ? DEFAULT_HOST : host, port, &hints, &address);
    free(host);
    if (failure)
        command_misused(command,
                        "--listen needs a numeric address, such as " DEFAULT_ADDRESS
                        " or [::1]:9747, not '%s'",
                        text);
    return address;
}

static int listen_at(const struct command *command, const char *text, struct error *error)
{
    struct addrinfo *address = resolve(command, text);
    int fd = socket(address->ai_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (fd < 0 || setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int)) != 0 ||
        bind(fd, address->ai_addr, address->ai_addrlen) != 0 || listen(fd, SOMAXCONN) != 0) {
        fail(error, "cannot listen on %s: %s; choose another with --listen ADDR:PORT", text,
             strerror(errno));
        fd = -1;
    }
    freeaddrinfo(address);
    return fd;
}

static void announce(int fd)
{
    struct sockaddr_storage address = {0};
    socklen_t size = sizeof address;
    char host[NI_MAXHOST], port[NI_MAXSERV];
    if (getsockname(fd, (struct sockaddr *)&address, &size) != 0 ||
        getnameinfo((struct sockaddr *)&address, size, host, sizeof host, port, sizeof port,
                    NI_NUMERICHOST | NI_NUMERICSERV) != 0)
        return;
    printf(strchr(host, ':') ? "Serving http://[%s]:%s/metrics\n"
                             : "Serving http://%s:%s/metrics\n",
           host, port);
    fflush(stdout);
}

static bool serve_until_stopped(int fd, struct error *error)
{
    sigset_t endings;
    sigemptyset(&endings);
    sigaddset(&endings, SIGINT);
    sigaddset(&endings, SIGTERM);
    sigprocmask(SIG_BLOCK, &endings, NULL);
    signal(SIGPIPE, SIG_IGN);
    struct MHD_Daemon *daemon =
        http.start_daemon(MHD_USE_AUTO_INTERNAL_THREAD, 0, NULL, NULL, answer, NULL,
                          MHD_OPTION_LISTEN_SOCKET, fd, MHD_OPTION_CONNECTION_TIMEOUT, IDLE_SECONDS,
                          MHD_OPTION_CONNECTION_LIMIT, MOST_CONNECTIONS, MHD_OPTION_END);
    if (!daemon)
        return fail(error, "cannot start the HTTP server: %s; check ulimit -n and -u",
                    strerror(errno));
    announce(fd);
    sigwait(&endings, &(int){0});
    http.stop_daemon(daemon);
    return true;
}

static int run(const struct command *command, char **arguments)
{
    const char *address = DEFAULT_ADDRESS;
    const struct flag flags[] = {
        {"listen", 0, "ADDR:PORT", "where to listen (default: " DEFAULT_ADDRESS "; port 0 for any)",
         .text = &address},
        {0},
    };
    flags_among_operands(command, flags, arguments, 0);
    struct error error = {0};
    int fd = listen_at(command, address, &error);
    return fd >= 0 && load_http(&error) && serve_until_stopped(fd, &error)
               ? 0
               : command_failed(command, &error);
}

const struct command serve_command = {
    .name = "serve",
    .summary = "export libtare regions to Prometheus",
    .usage = "[FLAGS]",
    .description = "Serves /metrics with the regions of all of your processes that use libtare,\n"
                   "until it is interrupted. Whoever can connect can read them.\n",
    .examples = "  tare serve\n"
                "  tare serve --listen 127.0.0.1:9800\n",
    .failure_status = STATUS_ERROR,
    .run = run,
};
