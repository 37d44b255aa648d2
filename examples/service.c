/* A threaded HTTP service with regions. docs/regions.md finds out why its requests vary.
 *
 * usage: service [PORT]   It listens on loopback, and answers GET /NUMBER with a checksum. */
#include <netinet/in.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include <tare.h>

enum {
    THREADS = 4,
    SMALL = 16 << 10,
    LARGE = 256 << 10
};

static int listener;

/* Every tenth page is a large one, which gets fresh memory. */
static unsigned render(unsigned page)
{
    static __thread unsigned char reused[SMALL];
    struct tare_region *region = tare_region_get("render");
    tare_begin(region);
    void *fresh =
        page % 10 ? MAP_FAILED
                  : mmap(NULL, LARGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    unsigned char *buffer = fresh == MAP_FAILED ? reused : fresh;
    size_t stride = fresh == MAP_FAILED ? 1 : LARGE / SMALL;
    unsigned sum = page;
    for (size_t i = 0; i < SMALL; i++) {
        buffer[i * stride] = (unsigned char)sum;
        sum = sum * 31 + buffer[i / 2 * stride];
    }
    if (fresh != MAP_FAILED)
        munmap(fresh, LARGE);
    tare_end(region);
    return sum;
}

/* The waits for the client are not the request's own time, so its pass pauses around them. */
static void handle(int client)
{
    char request[1024] = "", reply[128];
    struct tare_pass pass;
    tare_pass_begin(&pass, tare_region_get("request"));
    for (size_t size = 0; !strstr(request, "\r\n\r\n");) {
        tare_pass_pause(&pass);
        ssize_t more = read(client, request + size, sizeof request - 1 - size);
        tare_pass_resume(&pass);
        if (more <= 0)
            break;
        size += (size_t)more;
    }
    unsigned page = (unsigned)strtoul(request + strlen("GET /"), NULL, 10);
    int length = snprintf(reply, sizeof reply, "HTTP/1.0 200 OK\r\n\r\n%u\n", render(page));
    tare_pass_end(&pass);
    send(client, reply, (size_t)length, MSG_NOSIGNAL);

    struct tare_values last = {.size = sizeof last};
    if (tare_last(&last) == 0 && last.nanoseconds > 100000000)
        fprintf(stderr, "slow request: page %u, %lu switches\n", page,
                (unsigned long)last.context_switches);
}

static void *work(void *unused)
{
    for (int client; (client = accept(listener, NULL, NULL)) >= 0; close(client))
        handle(client);
    return unused;
}

int main(int argc, char **argv)
{
    struct sockaddr_in address = {
        .sin_family = AF_INET,
        .sin_port = htons(argc > 1 ? (uint16_t)strtoul(argv[1], NULL, 10) : 8080),
        .sin_addr.s_addr = htonl(INADDR_LOOPBACK),
    };
    socklen_t size = sizeof address;
    listener = socket(AF_INET, SOCK_STREAM, 0);
    if (bind(listener, (struct sockaddr *)&address, size) != 0 || listen(listener, 128) != 0 ||
        getsockname(listener, (struct sockaddr *)&address, &size) != 0) {
        perror("service: cannot listen");
        return 1;
    }
    printf("http://127.0.0.1:%d/\n", ntohs(address.sin_port));
    fflush(stdout);
    pthread_t thread;
    for (int i = 1; i < THREADS; i++)
        pthread_create(&thread, NULL, work, NULL);
    work(NULL);
    return 1;
}
