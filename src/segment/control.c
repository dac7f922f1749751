/* What a sampler asks of the host, through the control block. */
#include "base/clock.h"
#include "base/text.h"
#include "segment/row_name.h"
#include "segment/section_cache.h"

#include <stddef.h>
#include <string.h>

#define FRAME_LEASE (3 * SECOND)

bool sampler_switch_set(struct sampler *sampler, enum group_id set, bool on, struct error *error)
{
    if (set < GROUP_FIRST_SET || set >= GROUP_COUNT)
        return error_set(error, "only a tag set can be switched");
    set = group_heap_twin(set);
    if (set >= GROUP_FIRST_SET + WIRE_SWITCHED_SET_COUNT)
        return on || error_set(error, "%s is always on; only its view can be hidden", group_name(set));
    if (!reader_update_header(sampler_reader(sampler), error))
        return false;
    const uint32_t bit = 1U << (set - GROUP_FIRST_SET), before = sampler_reader(sampler)->latest.control.sets;
    const uint32_t after = on ? before | bit : before & ~bit;
    return after == before || reader_write(sampler_reader(sampler), offsetof(struct wire_header, control.sets), &after,
                                           sizeof after, error);
}

bool sampler_record_stacks(struct sampler *sampler, const char *tag, struct error *error)
{
    struct reader *reader = sampler_reader(sampler);
    char path[2 * TEXT_ESCAPED_SIZE(WIRE_MAX_NAME)] = "";
    memcpy(path, tag, strnlen(tag, sizeof path - 1));
    const size_t length = row_name_to_path(path);
    if (length > WIRE_MAX_NAME || memchr(path, '\0', length))
        return error_set(error, "no tag has such a name: it has at most %d bytes, and none is zero", WIRE_MAX_NAME);
    memset(path + length, 0, sizeof path - length);

    if (!reader_write(reader, offsetof(struct wire_header, control.stacks_tag), path,
                      sizeof reader->latest.control.stacks_tag, error) ||
        !reader_update_header(reader, error))
        return false;
    const uint32_t version = reader->latest.control.stacks_version + 1;
    return reader_write(reader, offsetof(struct wire_header, control.stacks_version), &version, sizeof version, error);
}

bool sampler_request_frames(struct sampler *sampler, struct error *error)
{
    const int64_t until = clock_now() + FRAME_LEASE;
    return reader_write(sampler_reader(sampler), offsetof(struct wire_header, control.sample_frames_until), &until,
                        sizeof until, error);
}
