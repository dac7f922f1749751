/* The rows that keep rising, as the console would warn of them. The page works out other changes from the timeline. */
#include "base/clock.h"
#include "export/html/section.h"
#include "session/leaks.h"
#include "session/overlay.h"

struct growth {
    struct leaks leaks;
    struct overlay overlay;
};

static void see(void *state, const struct html_capture *capture)
{
    struct growth *growth = state;
    const struct snapshot *snapshot = overlay_show(&growth->overlay, &capture->snapshot);
    (snapshot->time < capture->end ? leaks_add_past : leaks_add)(&growth->leaks, snapshot);
}

static json_t *describe_leak(const struct leak *leak)
{
    struct code_row code_row;
    code_row_split(leak->name, &code_row);
    return json_pack("{so so so so* sf sf sb}", "group", html_group(leak->group), "tag", json_text(code_row.tag),
                     "code", json_text(*code_row.function ? code_row.function : code_row.module), "place",
                     leak->pid ? json_text(leak_place(leak).text) : NULL, "rate", leak->bytes_per_second, "duration",
                     (double)leak->duration / SECOND, "estimate", leak->estimate);
}

static json_t *describe(void *state, const struct html_capture *capture)
{
    (void)capture;
    const struct growth *growth = state;
    json_t *leaks = json_array();
    for (size_t i = 0; i < growth->leaks.count; i++)
        json_push(leaks, describe_leak(&growth->leaks.found[i]));
    return json_pack("{so}", "leaks", leaks);
}

static void release(void *state)
{
    struct growth *growth = state;
    leaks_clear(&growth->leaks);
    overlay_free(&growth->overlay);
}

const struct html_section html_growth = {
    .key = "growth", .state_size = sizeof(struct growth), .see = see, .describe = describe, .release = release};
