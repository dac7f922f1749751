/* A program starts under small address-space and file-size limits, and running out of address space is a clean,
 * recoverable ENOMEM. */
#include "case.h"

#include <errno.h>
#include <sys/resource.h>

#ifdef __BIONIC__
/* scudo reserves 33 regions of 256 MiB as it starts, and blocks up to 64 KiB come out of those, whatever the limit.
 * Under so high a limit the tracker takes all of its own 256 MiB or so. */
#define RESERVED (33 * 256 * MIB)
#define ADDRESS_SPACE (RESERVED + 512 * MIB)
#define SMALLEST (256 * KIB)
#else
#define RESERVED 0
#define ADDRESS_SPACE (256 * MIB)
#define SMALLEST 64
#endif

#define SECOND_LIBRARY (12 * MIB) /* musl loads a linked libllm beside a preloaded copy */

static void limit(int what, rlim_t value)
{
    struct rlimit r = {value, value};
    CHECK(!setrlimit(what, &r));
}

static size_t exhaust(void)
{
    void **head = NULL, **p;
    size_t total = 0;
    for (size_t n = 1 << 20; n >= SMALLEST; n /= 4) {
        while ((p = malloc(n))) {
            *p = head;
            head = p;
            total += n;
            CHECK(total < ADDRESS_SPACE + SECOND_LIBRARY - RESERVED);
        }
        CHECK(errno == ENOMEM);
    }
    for (; head; head = p) {
        p = *head;
        free(head);
    }
    churn(100);
    return total;
}

int main(int argc, char **argv)
{
    if (argc == 2) {
        churn(1000);
        if (argv[1][0] == 'a')
            CHECK(exhaust() > (size_t)128 << 20);
        return 0;
    }
    for (int i = 0; i < 2; i++) {
        pid_t pid = fork();
        if (pid == 0) {
            if (i == 0) {
                limit(RLIMIT_AS, ADDRESS_SPACE);
            } else { /* growing a file past it raises SIGXFSZ */
                limit(RLIMIT_CORE, 0);
                limit(RLIMIT_FSIZE, 65536);
            }
            execl(argv[0], argv[0], i == 0 ? "address-space" : "file-size", (char *)NULL);
            _exit(1);
        }
        CHECK(reap(pid) == 0);
    }
    limit(RLIMIT_AS, ADDRESS_SPACE + SECOND_LIBRARY); /* lowered while running, too */
    CHECK(exhaust() > (size_t)32 << 20);
    return pass();
}
