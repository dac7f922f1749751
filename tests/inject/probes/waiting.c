/* Usage: waiting [FILTER]. A thread waits in each kind of call that a stop can fail or cut short. At the test's line
 * the calls are let finish, and each must give its whole result. */
#include "filter.h"

#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/epoll.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <sys/socket.h>
#include <sys/uio.h>

enum { SIZE = 3 << 20, HOUR = 3600 };

static char pattern[SIZE];

struct wait {
    void (*call)(int fd);
    void (*finish)(int fd);
    int ends[2];
    atomic_int thread_id;
    pthread_t thread;
};

static void call_epoll(int fd)
{
    struct epoll_event event = {.events = EPOLLIN};
    const int set = epoll_create1(0);
    CHECK(epoll_ctl(set, EPOLL_CTL_ADD, fd, &event) == 0 && epoll_wait(set, &event, 1, 1000 * HOUR) == 1);
}

static void call_poll(int fd)
{
    CHECK(poll(&(struct pollfd){.fd = fd, .events = POLLIN}, 1, 1000 * HOUR) == 1);
}

static void call_timed_recv(int fd)
{
    CHECK(setsockopt(fd, SOL_SOCKET, SO_RCVTIMEO, &(struct timeval){.tv_sec = HOUR}, sizeof(struct timeval)) == 0);
    CHECK(recv(fd, &(char){0}, 1, 0) == 1);
}

static sigset_t wanted_signals(void)
{
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGUSR1);
    return signals;
}

static void call_sigtimedwait(int fd)
{
    (void)fd;
    const sigset_t signals = wanted_signals();
    CHECK(sigtimedwait(&signals, NULL, &(struct timespec){.tv_sec = HOUR}) == SIGUSR1);
}

static void call_write(int fd)
{
    CHECK(write(fd, pattern, SIZE) == SIZE);
}

static void call_send(int fd)
{
    CHECK(send(fd, pattern, SIZE, MSG_NOSIGNAL) == SIZE);
}

#define THREE_PARTS(bytes) \
    ((struct iovec[]){{bytes, 1000}, {(bytes) + 1000, SIZE / 2}, {(bytes) + 1000 + SIZE / 2, SIZE / 2 - 1000}})

static void call_writev(int fd)
{
    CHECK(writev(fd, THREE_PARTS(pattern), 3) == SIZE);
}

static void call_sendmsg(int fd)
{
    CHECK(sendmsg(fd, &(struct msghdr){.msg_iov = THREE_PARTS(pattern), .msg_iovlen = 3}, 0) == SIZE);
}

static void call_sendfile(int fd)
{
    const int file = memfd_create("pattern", 0);
    CHECK(write(file, pattern, SIZE) == SIZE && sendfile(fd, file, &(off_t){0}, SIZE) == SIZE);
}

static void call_recv_all(int fd)
{
    static char got[SIZE];
    CHECK(recv(fd, got, SIZE, MSG_WAITALL) == SIZE && memcmp(got, pattern, SIZE) == 0);
}

static void call_recvmsg_all(int fd)
{
    static char got[SIZE];
    CHECK(recvmsg(fd, &(struct msghdr){.msg_iov = THREE_PARTS(got), .msg_iovlen = 3}, MSG_WAITALL) == SIZE);
    CHECK(memcmp(got, pattern, SIZE) == 0);
}

static void send_byte(int fd)
{
    CHECK(write(fd, "x", 1) == 1);
}

static void send_signal(int fd)
{
    (void)fd;
    CHECK(kill(getpid(), SIGUSR1) == 0);
}

enum { HEAD = 5000 };

static void send_rest(int fd)
{
    CHECK(write(fd, pattern + HEAD, SIZE - HEAD) == SIZE - HEAD);
}

static void take_all(int fd)
{
    static char got[SIZE];
    for (ssize_t done = 0, size; done < SIZE; done += size)
        CHECK((size = read(fd, got + done, (size_t)(SIZE - done))) > 0);
    CHECK(memcmp(got, pattern, SIZE) == 0);
}

static void *run(void *argument)
{
    struct wait *wait = argument;
    wait->thread_id = gettid();
    wait->call(wait->ends[1]);
    return NULL;
}

static void await_sleep(const struct wait *wait)
{
    for (char text[256] = ""; !strstr(text, ") S "); usleep(1000)) {
        snprintf(text, sizeof text, "/proc/self/task/%d/stat", wait->thread_id);
        const int fd = open(text, O_RDONLY);
        if (fd >= 0)
            CHECK(read(fd, text, sizeof text - 1) > 0 && close(fd) == 0);
    }
}

static void begin(struct wait *wait)
{
    CHECK((wait->call == call_write ? pipe(wait->ends) : socketpair(AF_UNIX, SOCK_STREAM, 0, wait->ends)) == 0);
    if (wait->finish == send_rest)
        CHECK(write(wait->ends[0], pattern, HEAD) == HEAD);
    CHECK(pthread_create(&wait->thread, NULL, run, wait) == 0);
    await_sleep(wait);
}

int main(int count, char **arguments)
{
    static struct wait waits[] = {
        {.call = call_epoll, .finish = send_byte},      {.call = call_poll, .finish = send_byte},
        {.call = call_timed_recv, .finish = send_byte}, {.call = call_sigtimedwait, .finish = send_signal},
        {.call = call_write, .finish = take_all},       {.call = call_send, .finish = take_all},
        {.call = call_writev, .finish = take_all},      {.call = call_sendmsg, .finish = take_all},
        {.call = call_sendfile, .finish = take_all},    {.call = call_recv_all, .finish = send_rest},
        {.call = call_recvmsg_all, .finish = send_rest}};
    const size_t all = sizeof waits / sizeof *waits;
    const sigset_t signals = wanted_signals();
    sigprocmask(SIG_BLOCK, &signals, NULL);
    for (size_t i = 0; i < SIZE; i++)
        pattern[i] = (char)(i % 251);

    /* The last one is the first that an attach tries, so each gets its turn. */
    const size_t last = getenv("LAST") ? strtoul(getenv("LAST"), NULL, 10) : 0;
    for (size_t i = 1; i <= all; i++)
        begin(&waits[(last + i) % all]);
    filter_by_name(count > 1 ? arguments[1] : NULL);
    probe_wait();
    for (size_t i = 0; i < all; i++) {
        waits[i].finish(waits[i].ends[0]);
        pthread_join(waits[i].thread, NULL);
    }
    probe_announce();
    return 0;
}
