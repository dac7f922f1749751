#include "tracker/segment/plan.h"

#include "tracker/os/os.h"
#include "wire/assets.h"
#include "wire/ring.h"
#include "wire/timing.h"

enum {
    ALL_SUMMARIES = WIRE_ID_FIRST + 2 * WIRE_MAX_TAGS, /* each tag may start in one group and then name another */
    ALL_SET_NAMES = WIRE_ID_FIRST + WIRE_MAX_SET_NAMES,
    ALL_THREAD_NAMES = WIRE_ID_FIRST + 16384,
    ALL_TEXT = (WIRE_ALL_TAGS + ALL_SUMMARIES + WIRE_SET_COUNT * ALL_SET_NAMES) * WIRE_MAX_NAME +
               ALL_THREAD_NAMES * OS_THREAD_NAME_SIZE,
    MAX_HALVINGS = 8,
    HALVINGS_IF_VAST = 2,
    MOST_PACKED_BYTES = 64 << 10, /* of one section */
};

enum {
    ELASTIC = 1 << 0, /* it shrinks under a tight limit on file size or address space */
    INHERITED = 1 << 1,
    VAST = 1 << 2, /* only the recording of every stack needs all of its capacity */
};

/* This is a sparse file of 207 MiB, or 409 for stacks. The packed items are what a program such as sed needs. A section
 * that packs none is one array. */
static const struct rule {
    uint32_t stride, capacity, packed, flags;
} rules[WIRE_SECTION_COUNT] = {
    [WIRE_STRINGS] = {1, ALL_TEXT, 256, ELASTIC | INHERITED},
    [WIRE_TAGS] = {sizeof(struct wire_tag), WIRE_ALL_TAGS, 4, INHERITED},
    [WIRE_SUMMARIES] = {sizeof(struct wire_name), ALL_SUMMARIES, 4, INHERITED},
    [WIRE_ACCOUNTS] = {sizeof(struct wire_account), 1 << WIRE_ACCOUNT_BITS, 48, VAST | ELASTIC | INHERITED},
    [WIRE_THREADS] = {sizeof(struct wire_thread), 4096, 1, ELASTIC},
    [WIRE_RANGES] = {sizeof(struct wire_range), 1 << 18, 32, ELASTIC | INHERITED},
    [WIRE_READING] = {1, WIRE_READING_ROOM(WIRE_ALL_TAGS), 0, 0},
    [WIRE_RING] = {1, 1 << 20, 1024, ELASTIC},
    [WIRE_MODULES] = {sizeof(struct wire_module), 4096, 4, ELASTIC | INHERITED},
    [WIRE_SITES] = {sizeof(struct wire_site), 1 << 18, 112, ELASTIC | INHERITED},
    [WIRE_STACKS] = {sizeof(struct wire_stack), WIRE_MAX_STACKS, 16, VAST | ELASTIC | INHERITED},
    [WIRE_FRAMES] = {sizeof(uint32_t), 1 << 23, 128, VAST | ELASTIC | INHERITED},
    [WIRE_THREAD_NAMES] = {sizeof(struct wire_name), ALL_THREAD_NAMES, 4, ELASTIC | INHERITED},
    [WIRE_SET_SECTION + WIRE_SET_ASSETS] = {sizeof(struct wire_name), ALL_SET_NAMES, 4, ELASTIC | INHERITED},
    [WIRE_SET_SECTION + WIRE_SET_ASSET_CLASSES] = {sizeof(struct wire_name), ALL_SET_NAMES, 4, ELASTIC | INHERITED},
    [WIRE_LABELS] = {sizeof(struct wire_name), WIRE_ID_FIRST + WIRE_MAX_LABELS, 0, ELASTIC | INHERITED},
    [WIRE_STAT_GROUPS] = {sizeof(struct wire_stat_group), WIRE_MAX_STAT_GROUPS, 0, 0},
    [WIRE_STATS] = {sizeof(struct wire_stat), WIRE_MAX_STATS, 0, ELASTIC | INHERITED},
    [WIRE_PATHS] = {sizeof(struct wire_path), WIRE_MAX_PATHS, 0, ELASTIC | INHERITED},
    [WIRE_TRACKS] = {sizeof(struct wire_track), WIRE_MAX_TRACKS, 0, ELASTIC},
    [WIRE_NODES] = {sizeof(struct wire_node), WIRE_MAX_NODES, 0, ELASTIC},
    [WIRE_SPANS] = {sizeof(struct wire_span_block), WIRE_SPAN_BLOCKS, 0, ELASTIC},
    [WIRE_DEMANDS] = {sizeof(struct wire_demand), WIRE_MAX_DEMANDS, 0, ELASTIC},
    [WIRE_WORLDS] = {sizeof(struct wire_world), WIRE_MAX_WORLDS, 0, ELASTIC},
    [WIRE_FRAME_RING] = {1, 1 << 20, 0, ELASTIC},
    [WIRE_HITCH_RING] = {1, 1 << 20, 0, ELASTIC},
    [WIRE_WORLD_RING] = {1, 1 << 20, 0, ELASTIC},
    [WIRE_SYMBOLS] = {1, 1 << 21, 0, ELASTIC | INHERITED},
    [WIRE_CODE_GAUGES] = {sizeof(struct wire_code_gauge), 1 << 16, 24, ELASTIC | INHERITED},
    [WIRE_LISTED_BLOCKS] = {sizeof(struct wire_listed_block), 1 << 16, 4, ELASTIC | INHERITED},
    [WIRE_ACCOUNT_RING] = {1, 1 << 21, 0, ELASTIC},
    [WIRE_HEAP_ADDRESSES] = {sizeof(uint64_t), 1 << 17, 8, ELASTIC | INHERITED},
};

bool plan_is_inherited(enum wire_section_id id)
{
    return rules[id].flags & INHERITED;
}

static uint32_t at_most(uint32_t count, uint32_t limit)
{
    return count < limit ? count : limit;
}

static struct wire_section size_section(const struct rule *rule, uint32_t expected, unsigned halvings, bool for_stacks)
{
    if (rule->flags & VAST && (halvings > 0 || !for_stacks))
        halvings += HALVINGS_IF_VAST;
    const uint32_t capacity = rule->capacity >> (rule->flags & ELASTIC ? halvings : 0);
    const uint32_t with_room = at_most(expected + rule->packed / 2, MOST_PACKED_BYTES / rule->stride);
    const uint32_t packed = rule->packed > 0 && with_room > rule->packed ? with_room : rule->packed;
    return (struct wire_section){.stride = rule->stride, .capacity = capacity, .packed = at_most(packed, capacity)};
}

/* READING is written as one run of bytes, so it packs nothing. It comes first instead, next to the packed items. */
static void place_sections(struct segment_plan *plan)
{
    plan->size = os_whole_pages((size_t)wire_packed_offset(plan->sections, WIRE_SECTION_COUNT));
    plan->first_part = plan->size + os_page_size();
    for (size_t i = 0; i < WIRE_SECTION_COUNT; i++) {
        struct wire_section *section = &plan->sections[(WIRE_READING + i) % WIRE_SECTION_COUNT];
        section->offset = plan->size;
        plan->size += os_whole_pages((size_t)section->stride * section->capacity);
    }
}

void plan_segment(struct segment_plan *plan, const uint32_t expected[WIRE_SECTION_COUNT], bool for_stacks,
                  uint64_t limit)
{
    for (unsigned halvings = 0; halvings <= MAX_HALVINGS; halvings++) {
        for (size_t id = 0; id < WIRE_SECTION_COUNT; id++)
            plan->sections[id] = size_section(&rules[id], expected[id], halvings, for_stacks);
        place_sections(plan);
        if (plan->size <= limit)
            return;
    }
}
