/* Stands in for the folder `ptrace` on any processor but x86-64. */
#include "inject/freeze.h"

void freeze_work(int channel, const void *context)
{
    (void)context;
    const struct freeze_report report = {.error = {"a scan works only on x86-64 so far"}};
    tracer_send(channel, &report, sizeof report);
}
