/* Preloaded into a host case, which then waits for the test before its main. The programs that it starts do not. */
#include "../../tracker/probes/probe.h"

__attribute__((constructor)) static void wait_before_main(void)
{
    unsetenv("LD_PRELOAD");
    probe_wait();
}
