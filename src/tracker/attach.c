/* Switches the tracker on and off in a process whose other threads run on. */
#include "tracker/heap/heap.h"
#include "tracker/heap/inherited.h"
#include "tracker/heap/listed_blocks.h"
#include "tracker/heap/manual_allocs.h"
#include "tracker/life.h"
#include "tracker/ranges.h"
#include "tracker/segment/ring_samples.h"

#include <errno.h>
#include <string.h>

static void forget_blocks(void)
{
    block_table_clear(&heap_blocks);
    manual_allocs_clear();
    listed_blocks_clear();
    inherited_forget();
    ranges_keep_only_tracker();
}

/* The state stays TRACKER_OFF until the end, so that the other threads pass through and none has to wait. */
enum wire_attach_result tracker_attach(struct wire_attach *request)
{
    if (tracker_is_on())
        return WIRE_ATTACH_DONE;
    if (!threads_await_calls())
        return WIRE_ATTACH_BUSY;
    tracker_become_busy();
    os_notice_locked_future();
    if (tracker_has_started()) {
        life_leave_segment();
        forget_blocks();
    }
    losses_clear();
    struct environment *environment = &life_setup.environment;
    options_read_environment(environment);
    if (*request->folder) {
        environment->folder_named = true;
        environment->folder_problem = wire_folder_path(environment->own_folder, request->folder, NULL);
    }
    request->problem = life.refused ? ECANCELED : life_start(request);
    memcpy(request->folder, environment->folder, sizeof request->folder);
    life.tried = true;
    life.gave_up = request->problem != 0;
    tracker_state_page.state = request->problem ? TRACKER_OFF : TRACKER_ON;
    tracker_leave();
    return request->problem ? WIRE_ATTACH_NO_SEGMENT : WIRE_ATTACH_DONE;
}

bool tracker_detach(void)
{
    if (!tracker_is_on())
        return false;
    tracker_become_busy();
    ring_samples_read_rss();
    life.gave_up = true;
    tracker_state_page.state = TRACKER_OFF;
    const bool is_quiet = threads_await_calls();
    segment_close();
    if (is_quiet)
        forget_blocks();
    tracker_leave();
    return true;
}
