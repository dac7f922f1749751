/* Preloaded into llmtop: its clock stands still, and moves on by 2.5 s for each byte of the file "clock" in the working
 * directory. Its work takes no processor time either, so that it never slows its refreshes down. */
#include <stdint.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#define SECOND INT64_C(1000000000)
#define STEP (5 * SECOND / 2)

static struct timespec start;

__attribute__((constructor)) static void note_start(void)
{
    syscall(SYS_clock_gettime, CLOCK_BOOTTIME, &start);
}

int clock_gettime(clockid_t clock_id, struct timespec *tp)
{
    struct stat file = {0};
    if (clock_id != CLOCK_BOOTTIME && clock_id != CLOCK_THREAD_CPUTIME_ID)
        return (int)syscall(SYS_clock_gettime, clock_id, tp);
    if (clock_id == CLOCK_BOOTTIME)
        stat("clock", &file);
    const int64_t now = start.tv_sec * SECOND + start.tv_nsec + file.st_size * STEP;
    *tp = (struct timespec){now / SECOND, now % SECOND};
    return 0;
}
