/* A preloaded library, as an overlay is. It wraps getppid through RTLD_NEXT, which depends on who calls dlsym: from
 * any library before this one, it would find itself. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <stdio.h>
#include <unistd.h>

pid_t getppid(void)
{
    pid_t (*const next)(void) = (pid_t(*)(void))dlsym(RTLD_NEXT, "getppid");
    fputs(next == getppid ? "found itself\n" : "found the next\n", stderr);
    return 1;
}
