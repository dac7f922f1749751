/* What a program tells the tracker by hand: blocks, mappings, marks and frames. */
#include "tracker/frames/frames.h"
#include "tracker/heap/manual_allocs.h"
#include "tracker/mappings.h"
#include "tracker/names.h"
#include "tracker/ranges.h"
#include "tracker/segment/losses.h"
#include "tracker/segment/ring_samples.h"
#include "tracker/tracker.h"

#include <llm/llm.h>

/* No machine has this much, and sums of such sizes still fit in a gauge. */
#define MAX_REPORTED_SIZE (UINT64_C(1) << 56)

static bool is_reported_by_hand(llm_kind kind)
{
    return kind == LLM_KIND_POOL || kind == LLM_KIND_EXTERNAL;
}

/* As with malloc and free, NULL is a failed allocation and a free of nothing. */
void llm_report_alloc(llm_kind kind, const void *address, uint64_t size, llm_tag default_tag)
{
    if (address && tracker_enter_if(is_reported_by_hand(kind) && size <= MAX_REPORTED_SIZE)) {
        manual_allocs_add(kind, (uintptr_t)address, size, names_check_tag(default_tag), CALLER_FRAME());
        tracker_leave();
    }
}

void llm_report_free(llm_kind kind, const void *address)
{
    if (address && tracker_enter_if(is_reported_by_hand(kind))) {
        manual_allocs_remove(kind, (uintptr_t)address);
        tracker_leave();
    }
}

void llm_report_move(llm_kind kind, const void *from, const void *to)
{
    if (tracker_enter_if(is_reported_by_hand(kind) && from && to)) {
        manual_allocs_move(kind, (uintptr_t)from, (uintptr_t)to);
        tracker_leave();
    }
}

void llm_estimate_set(const void *handle, uint64_t size, llm_tag tag)
{
    if (handle && tracker_enter_if(size <= MAX_REPORTED_SIZE)) {
        manual_allocs_estimate((uintptr_t)handle, size, names_check_tag(tag), CALLER_FRAME());
        tracker_leave();
    }
}

void llm_estimate_remove(const void *handle)
{
    if (handle && tracker_enter()) {
        manual_allocs_remove_estimate((uintptr_t)handle);
        tracker_leave();
    }
}

static bool takes_pages(uintptr_t start, size_t size)
{
    if (!start || size == 0 || !tracker_is_on())
        return false;
    const bool valid =
        start % os_page_size() == 0 && size <= MAX_REPORTED_SIZE && start + size + os_page_size() > start;
    if (!valid)
        losses_count(WIRE_LOSS_BAD_CALLS);
    return valid;
}

void llm_report_map(const void *start, size_t size)
{
    if (takes_pages((uintptr_t)start, size))
        mappings_add(start, size, false, CALLER_FRAME());
}

void llm_report_unmap(const void *start, size_t size)
{
    if (takes_pages((uintptr_t)start, size))
        ranges_remove(start, size, ranges_ticket());
}

void llm_mark(const char *name)
{
    if (tracker_enter_if(name != NULL)) {
        ring_samples_mark(name);
        tracker_leave();
    }
}

static void end_frame(void)
{
    if (tracker_enter()) {
        frames_end();
        ring_samples_end_frame();
        tracker_leave();
    }
}

static atomic_bool program_ends_frames;

void llm_frame(void)
{
    atomic_store_explicit(&program_ends_frames, true, memory_order_relaxed);
    end_frame();
}

void llm_present(void)
{
    if (!atomic_load_explicit(&program_ends_frames, memory_order_relaxed))
        end_frame();
}
