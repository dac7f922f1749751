/* Preloaded into a program that waits for input: at SIGUSR2 it writes the bytes in use to the file in_use. */
#include "sums.h"

#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

static void tell(int signal)
{
    (void)signal;
    char text[32];
    /* NOLINTBEGIN(bugprone-signal-handler): the program is idle */
    const int length = snprintf(text, sizeof text, "%zu\n", bytes_in_use());
    const int fd = open("in_use", O_WRONLY | O_CREAT | O_TRUNC, 0600);
    if (write(fd, text, (size_t)length) != length)
        _exit(1);
    /* NOLINTEND(bugprone-signal-handler) */
    close(fd);
}

__attribute__((constructor)) static void start(void)
{
    sigaction(SIGUSR2, &(struct sigaction){.sa_handler = tell, .sa_flags = SA_RESTART}, NULL);
}
