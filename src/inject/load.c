#include "inject/load.h"
#include "inject/dynamic_module.h"

#include <string.h>

bool load_is_done(const struct image *image)
{
    for (size_t i = 0; i < image->smaps.count; i++)
        if (strncmp(smaps_file_name(&image->smaps, &image->smaps.vmas[i]), WIRE_LIBRARY, strlen(WIRE_LIBRARY)) == 0)
            return true;
    return false;
}

static bool has_malloc_in_executable(const struct image *image)
{
    struct remote_module first = {0};
    return remote_next_module(image, &(size_t){0}, &first) && first.is_executable &&
           dynamic_module_lookup(image, &first, "malloc");
}

bool load_tracker(const struct image *image, const char *library, struct wire_attach *call, struct error *error)
{
    if (library && has_malloc_in_executable(image)) { /* dlopen would call it, and the tracker would then refuse */
        call->result = WIRE_ATTACH_OUT_OF_REACH;
        return true;
    }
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
