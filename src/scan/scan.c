#include "scan/scan.h"

struct scan *scan_process(const struct scan_request *request, struct job *job, struct error *error)
{
    (void)request, (void)job;
    error_set(error, "this build cannot scan a heap");
    return NULL;
}

void scan_free(struct scan *scan)
{
    (void)scan;
}
