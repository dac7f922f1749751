#include "inject/load.h"

#include <string.h>

bool load_is_done(const struct image *image)
{
    for (size_t i = 0; i < image->smaps.count; i++)
        if (strncmp(smaps_file_name(&image->smaps, &image->smaps.vmas[i]), WIRE_LIBRARY, strlen(WIRE_LIBRARY)) == 0)
            return true;
    return false;
}

bool load_tracker(const struct image *image, const char *library, struct wire_attach *call, struct error *error)
{
    const struct load_request request = {image, library, call};
    struct tracer tracer;
    if (!tracer_start(&tracer, image, load_work, &request, error))
        return false;
    struct load_report report;
    const bool reported = tracer_receive(tracer.channel, &report, sizeof report);
    tracer_finish(&tracer);
    if (!reported)
        return error_set(error, "the tracer of process %d was killed", image->pid);
    *error = report.error;
    *call = report.call;
    return report.is_called;
}
