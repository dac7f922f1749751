/* Signals that the only thread blocks stay pending for sigwait and signalfd, and no handler or timer is installed
 * behind its back. */
#include "case.h"

#include <signal.h>
#include <sys/signalfd.h>
#include <sys/time.h>
#include <time.h>

int main(void)
{
    static const int sigs[] = {SIGTERM, SIGINT, SIGHUP, SIGUSR1, SIGUSR2, SIGALRM, SIGPROF};
    struct timespec limit = {2, 0}, nap = {0, 150000000};
    struct itimerval timer;
    struct sigaction sa;
    sigset_t set;
    churn(1000);
    for (int s = 1; s < 32; s++)
        CHECK(sigaction(s, NULL, &sa) || sa.sa_handler == SIG_DFL || sa.sa_handler == SIG_IGN);
    CHECK(!getitimer(ITIMER_PROF, &timer) && !timer.it_interval.tv_sec && !timer.it_interval.tv_usec);
    CHECK(nanosleep(&nap, NULL) == 0);
    sigemptyset(&set);
    for (int i = 0; i < 7; i++)
        sigaddset(&set, sigs[i]);
    CHECK(!sigprocmask(SIG_BLOCK, &set, NULL));
    int fd = signalfd(-1, &set, SFD_NONBLOCK);
    CHECK(fd >= 0);
    for (int i = 0; i < 7; i++) {
        struct signalfd_siginfo info;
        CHECK(!kill(getpid(), sigs[i]));
        churn(100);
        usleep(2000);
        CHECK(sigtimedwait(&set, NULL, &limit) == sigs[i]);
        CHECK(!kill(getpid(), sigs[i]));
        usleep(2000);
        CHECK(read(fd, &info, sizeof info) == sizeof info && (int)info.ssi_signo == sigs[i]);
    }
    return pass();
}
