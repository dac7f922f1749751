#include "segment/section_cache.h"

#include "base/mem.h"
#include "wire/assets.h"
#include "wire/timing.h"
#include "wire/version1.h"

#include <stddef.h>
#include <string.h>

/* What a damaged count can make a reader allocate. */
#define LARGEST_SECTION (UINT64_C(256) << 20)
#define LATEST_TIME (INT64_C(1) << 62)

struct section_rule {
    uint32_t item_size, alignment;
    uint32_t v1_item_size; /* where it differs */
    uint32_t fewest, most; /* items; `most` is 0 where only the size limits them */
    bool immutable;
};

static const struct section_rule *rule_of(enum wire_section_id id)
{
    enum { TAGS = WIRE_ID_FIRST + WIRE_MAX_TAGS, SET_NAMES = WIRE_ID_FIRST + WIRE_MAX_SET_NAMES };
    static const struct section_rule rules[] = {
        [WIRE_STRINGS] = {.item_size = 1, .alignment = 1, .immutable = true},
        [WIRE_TAGS] = {.item_size = sizeof(struct wire_tag), .alignment = 8, .fewest = WIRE_ID_FIRST, .most = TAGS},
        [WIRE_SUMMARIES] = {.item_size = sizeof(struct wire_name),
                            .alignment = 8,
                            .fewest = WIRE_ID_FIRST,
                            .most = SET_NAMES},
        [WIRE_ACCOUNTS] = {.item_size = sizeof(struct wire_account),
                           .alignment = 8,
                           .v1_item_size = offsetof(struct wire_account, allocations)},
        [WIRE_THREADS] = {.item_size = sizeof(struct wire_thread),
                          .alignment = 8,
                          .v1_item_size = sizeof(struct wire_v1_thread)},
        [WIRE_RANGES] = {.item_size = sizeof(struct wire_range), .alignment = 8},
        [WIRE_READING] = {.item_size = 1, .alignment = 1},
        [WIRE_RING] = {.item_size = 1, .alignment = 1},
        [WIRE_MODULES] = {.item_size = sizeof(struct wire_module), .alignment = 1, .immutable = true},
        [WIRE_SITES] = {.item_size = sizeof(struct wire_site), .alignment = 8, .immutable = true},
        [WIRE_STACKS] = {.item_size = sizeof(struct wire_stack), .alignment = 4, .immutable = true},
        [WIRE_FRAMES] = {.item_size = sizeof(uint32_t), .alignment = 4, .immutable = true},
        [WIRE_THREAD_NAMES] = {.item_size = sizeof(struct wire_name),
                               .alignment = 8,
                               .most = SET_NAMES,
                               .immutable = true},
        [WIRE_SET_SECTION] = {.item_size = sizeof(struct wire_name), .alignment = 8, .most = SET_NAMES},
        [WIRE_LABELS] = {.item_size = sizeof(struct wire_name),
                         .alignment = 8,
                         .most = WIRE_ID_FIRST + WIRE_MAX_LABELS,
                         .immutable = true},
        [WIRE_STAT_GROUPS] = {.item_size = sizeof(struct wire_stat_group),
                              .alignment = 4,
                              .most = WIRE_MAX_STAT_GROUPS},
        [WIRE_STATS] = {.item_size = sizeof(struct wire_stat), .alignment = 8, .most = WIRE_MAX_STATS},
        [WIRE_PATHS] = {.item_size = sizeof(struct wire_path),
                        .alignment = 4,
                        .most = WIRE_MAX_PATHS,
                        .immutable = true},
        [WIRE_TRACKS] = {.item_size = sizeof(struct wire_track), .alignment = 4, .most = WIRE_MAX_TRACKS},
        [WIRE_NODES] = {.item_size = sizeof(struct wire_node), .alignment = 8, .most = WIRE_MAX_NODES},
        [WIRE_SPANS] = {.item_size = sizeof(struct wire_span_block), .alignment = 8},
        [WIRE_DEMANDS] = {.item_size = sizeof(struct wire_demand), .alignment = 8},
        [WIRE_WORLDS] = {.item_size = sizeof(struct wire_world), .alignment = 8, .most = WIRE_MAX_WORLDS},
        [WIRE_FRAME_RING] = {.item_size = 1, .alignment = 1},
        [WIRE_HITCH_RING] = {.item_size = 1, .alignment = 1},
        [WIRE_WORLD_RING] = {.item_size = 1, .alignment = 1},
        [WIRE_SYMBOLS] = {.item_size = 1, .alignment = 1, .immutable = true},
        [WIRE_CODE_GAUGES] = {.item_size = sizeof(struct wire_code_gauge), .alignment = 8},
        [WIRE_LISTED_BLOCKS] = {.item_size = sizeof(struct wire_listed_block), .alignment = 8},
        [WIRE_ACCOUNT_RING] = {.item_size = 1, .alignment = 1},
        [WIRE_HEAP_ADDRESSES] = {.item_size = sizeof(uint64_t), .alignment = 8, .immutable = true},
    };
    return &rules[id > WIRE_SET_SECTION && id < WIRE_SET_SECTION + WIRE_SET_COUNT ? WIRE_SET_SECTION : id];
}

bool section_cache_damaged(struct error *error, const char *what)
{
    return error_set(error, "the segment is damaged (%s); use another copy of it, or track the program again", what);
}

bool section_cache_out_of_memory(struct error *error)
{
    return error_set(error, "out of memory while reading the segment");
}

static bool cut_off(struct error *error)
{
    return error_set(error, "the segment is cut off; copy the whole file again, or track the program again");
}

static bool is_sound(const struct wire_section *section, enum wire_section_id id, uint32_t version)
{
    if (section->stride == 0 && section->capacity == 0)
        return true;
    const struct section_rule *rule = rule_of(id);
    const uint32_t item_size = version == 1 && rule->v1_item_size ? rule->v1_item_size : rule->item_size;
    const bool stride_fits = item_size == 1 ? section->stride == 1 : section->stride >= item_size;
    return stride_fits && section->stride % rule->alignment == 0 && section->stride <= 1U << 16 &&
           section->offset >= sizeof(struct wire_header) && section->offset <= UINT64_C(1) << 48;
}

bool section_cache_load_header(struct segment_io io, struct wire_header *header, struct error *error)
{
    /* Another version's header may be shorter, and deserves the better message. */
    if (!io.read(io.context, 0, header, offsetof(struct wire_header, state)))
        return cut_off(error);
    if (memcmp(header->magic, WIRE_MAGIC, sizeof header->magic) != 0)
        return error_set(error, "this is not a segment of libllm's");
    if (header->version > WIRE_VERSION)
        return error_set(error, "the segment has version %u, and this llmtop reads up to version %d; upgrade llmtop",
                         header->version, WIRE_VERSION);
    if (!io.read(io.context, 0, header, sizeof *header))
        return cut_off(error);

    const struct wire_identity *identity = &header->identity;
    if (header->version == 0)
        return section_cache_damaged(error, "no such version");
    if (header->state > WIRE_DETACHED)
        return section_cache_damaged(error, "no such state");
    if (identity->pid <= 0 || identity->began < 0 || identity->began >= LATEST_TIME || identity->began_wall < 0 ||
        identity->began_wall >= LATEST_TIME)
        return section_cache_damaged(error, "an impossible PID or start time");
    for (enum wire_section_id id = 0; id < WIRE_SECTION_COUNT; id++)
        if (!is_sound(&header->sections[id], id, header->version))
            return section_cache_damaged(error, "an impossible section");
    return true;
}

bool section_cache_open(struct section_cache *sections, struct segment_io io, struct error *error)
{
    sections->io = io;
    return section_cache_load_header(io, &sections->opened, error) && section_cache_update_header(sections, error);
}

void section_cache_close(struct section_cache *sections)
{
    for (size_t id = 0; id < WIRE_SECTION_COUNT; id++)
        mem_free(sections->copies[id].bytes);
}

/* Callers go by a section's offset, as if none of its items were packed. */
static bool read_unpacked(const struct section_cache *sections, uint64_t offset, uint8_t *bytes, size_t size)
{
    const struct segment_io *io = &sections->io;
    const struct wire_section *all = sections->opened.sections;
    size_t done = 0;
    for (uint32_t id = 0; done == 0 && id < WIRE_SECTION_COUNT; id++) {
        const uint64_t inside = offset - all[id].offset, packed = (uint64_t)all[id].packed * all[id].stride;
        if (inside >= packed)
            continue;
        done = packed - inside < size ? (size_t)(packed - inside) : size;
        if (!io->read(io->context, wire_packed_offset(all, id) + inside, bytes, done))
            return false;
    }
    return done == size || io->read(io->context, offset + done, bytes + done, size - done);
}

bool section_cache_read(const struct section_cache *sections, uint64_t offset, void *bytes, size_t size,
                        struct error *error)
{
    if (size > 0 && !read_unpacked(sections, offset, bytes, size))
        return cut_off(error);
    /* Epochs, counts and the ring all rest on reads happening in the order in which they are written. */
    atomic_thread_fence(memory_order_acquire);
    return true;
}

bool section_cache_write(const struct section_cache *sections, uint64_t offset, const void *bytes, size_t size,
                         struct error *error)
{
    atomic_thread_fence(memory_order_release); /* a setting is written before its version */
    return sections->io.write(sections->io.context, offset, bytes, size) ||
           error_set(error, "the segment of process %d cannot be written; run llmtop as its owner",
                     sections->opened.identity.pid);
}

bool section_cache_update_header(struct section_cache *sections, struct error *error)
{
    if (!section_cache_read(sections, 0, &sections->latest, sizeof sections->latest, error))
        return false;
    /* Not the whole identity: in the host, a failed exec moves the mapping to a copy that began a moment later. */
    const bool same = sections->latest.identity.pid == sections->opened.identity.pid &&
                      memcmp(sections->latest.magic, WIRE_MAGIC, sizeof sections->latest.magic) == 0;
    return same || section_cache_damaged(error, "its header was overwritten");
}

bool section_cache_count(const struct section_cache *sections, enum wire_section_id id, uint32_t *count,
                         struct error *error)
{
    const uint64_t place = offsetof(struct wire_header, sections) + id * sizeof(struct wire_section);
    if (!section_cache_read(sections, place + offsetof(struct wire_section, count), count, sizeof *count, error))
        return false;
    const struct wire_section *section = &sections->opened.sections[id];
    const struct section_rule *rule = rule_of(id);
    if (*count > section->capacity || *count < rule->fewest || (rule->most && *count > rule->most) ||
        (uint64_t)*count * section->stride > LARGEST_SECTION)
        return section_cache_damaged(error, "an impossible count");
    return true;
}

bool section_cache_copy_to(const struct section_cache *sections, enum wire_section_id id, struct section_copy *copy,
                           struct error *error)
{
    const struct wire_section *section = &sections->opened.sections[id];
    uint32_t count;
    if (!section_cache_count(sections, id, &count, error))
        return false;
    const size_t size = (size_t)count * section->stride;
    const size_t kept = rule_of(id)->immutable ? (size_t)copy->count * section->stride : 0;
    if (kept > size)
        return section_cache_damaged(error, "a count went down");
    if (!MEM_RESERVE(copy->bytes, copy->capacity, size))
        return section_cache_out_of_memory(error);
    if (size > kept && !section_cache_read(sections, section->offset + kept, copy->bytes + kept, size - kept, error))
        return false;
    copy->count = count;
    copy->stride = section->stride;
    return true;
}

bool section_cache_copy(struct section_cache *sections, enum wire_section_id id, struct error *error)
{
    return section_cache_copy_to(sections, id, &sections->copies[id], error);
}

int64_t section_cache_wall_time(const struct section_cache *sections, int64_t time)
{
    const struct wire_identity *identity = &sections->opened.identity;
    return identity->began_wall + smaller(larger(time, identity->began) - identity->began, LATEST_TIME / 2);
}
