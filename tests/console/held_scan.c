/* Preloaded into llmtop: it takes no report from its tracer for as long as the working directory has a file "hold". The
 * tracer and the copy of the program stay meanwhile. */
#include <sys/socket.h>
#include <unistd.h>

ssize_t recv(int fd, void *buf, size_t n, int flags)
{
    while (n > 1 && access("hold", F_OK) == 0)
        usleep(10000);
    return recvfrom(fd, buf, n, flags, NULL, NULL);
}
