/* Requests to the host, written to the control block. Reading never calls these. */
#include "base/clock.h"
#include "base/text.h"
#include "segment/row_name.h"
#include "segment/section_cache.h"

#include <stddef.h>
#include <string.h>

#define FRAME_LEASE (3 * SECOND)

bool segment_reader_switch_set(struct segment_reader *reader, enum group_id set, bool on, struct error *error)
{
    if (set < GROUP_FIRST_SET || set >= GROUP_COUNT)
        return error_set(error, "only a tag set can be switched");
    set = group_heap_set(set);
    if (set >= GROUP_FIRST_SET + WIRE_SWITCHED_SET_COUNT)
        return on || error_set(error, "%s is always on; only its view can be hidden", group_name(set));
    if (!section_cache_update_header(segment_reader_sections(reader), error))
        return false;
    const uint32_t bit = 1U << (set - GROUP_FIRST_SET), before = segment_reader_sections(reader)->latest.control.sets;
    const uint32_t after = on ? before | bit : before & ~bit;
    return after == before ||
           section_cache_write(segment_reader_sections(reader), offsetof(struct wire_header, control.sets), &after,
                               sizeof after, error);
}

bool segment_reader_record_stacks(struct segment_reader *reader, const char *tag, struct error *error)
{
    struct section_cache *sections = segment_reader_sections(reader);
    char path[2 * TEXT_ESCAPED_SIZE(WIRE_MAX_NAME)] = "";
    memcpy(path, tag, strnlen(tag, sizeof path - 1));
    const size_t length = row_name_to_path(path);
    if (length > WIRE_MAX_NAME || memchr(path, '\0', length))
        return error_set(error, "no tag has such a name: it has at most %d bytes, and none is zero", WIRE_MAX_NAME);
    memset(path + length, 0, sizeof path - length);

    if (!section_cache_write(sections, offsetof(struct wire_header, control.stacks_tag), path,
                             sizeof sections->latest.control.stacks_tag, error) ||
        !section_cache_update_header(sections, error))
        return false;
    const uint32_t version = sections->latest.control.stacks_version + 1;
    return section_cache_write(sections, offsetof(struct wire_header, control.stacks_version), &version, sizeof version,
                               error);
}

bool segment_reader_request_frames(struct segment_reader *reader, struct error *error)
{
    const int64_t until = clock_now() + FRAME_LEASE;
    return section_cache_write(segment_reader_sections(reader),
                               offsetof(struct wire_header, control.sample_frames_until), &until, sizeof until, error);
}
