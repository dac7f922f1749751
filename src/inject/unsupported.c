/* Stands in for the folder `ptrace` on any processor but x86-64. */
#include "inject/freeze.h"
#include "inject/load.h"

void freeze_work(int channel, const void *context)
{
    (void)context;
    const struct freeze_report report = {.error = {"a scan works only on x86-64 so far"}};
    tracer_send(channel, &report, sizeof report);
}

void load_work(int channel, const void *context)
{
    (void)context;
    const struct load_report report = {.error = {"attach works only on x86-64 so far; use 'llmtop run -- PROGRAM'"}};
    tracer_send(channel, &report, sizeof report);
}
