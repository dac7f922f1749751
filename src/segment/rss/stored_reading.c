/* A reading's form in the segment. The body is a list of entries in varints: a kind, an id, the number of fields, and
 * then the fields. Readers skip the kinds, ids and fields that they do not know. Where room is short, the smallest
 * files and accounts are left out. */
#include "segment/rss/rss_reading.h"

#include "base/hash.h"
#include "base/mem.h"
#include "base/varint.h"
#include "wire/ring.h"

#include <stddef.h>
#include <string.h>

enum entry_kind {
    ENTRY_METRIC,      /* the id is an enum rss_metric_id */
    ENTRY_TAG,         /* the id is a platform tag, and the fields are a metric's */
    ENTRY_ACCOUNT_RSS, /* the id is an account, as in the next two */
    ENTRY_UNTOUCHED,
    ENTRY_CALLER, /* of the file before it */
    ENTRY_FILE,   /* the id is an enum file_kind */
};

enum entry_field { FIELD_BYTES, FIELD_PEAK, FIELD_RESERVED, FIELD_MAPPINGS, FIELD_ESTIMATE, FIELD_COUNT };
enum account_rss_field { ACCOUNT_RSS_BYTES, ACCOUNT_RSS_TAG, ACCOUNT_RSS_ESTIMATE, ACCOUNT_RSS_FIELD_COUNT };
enum untouched_field { UNTOUCHED_BYTES, UNTOUCHED_TAG, UNTOUCHED_ASSET, UNTOUCHED_CLASS, UNTOUCHED_FIELD_COUNT };
enum caller_field { CALLER_BYTES, CALLER_MAPPINGS, CALLER_RESERVED, CALLER_FIELD_COUNT };

/* Each byte of a name is a field, less NAME_BIAS so that ASCII takes one byte. */
enum file_field { FILE_BYTES, FILE_PEAK, FILE_NAME, MOST_FIELDS = FILE_NAME + FILE_NAME_SIZE - 1 };
enum { NAME_BIAS = 64 };

enum { LARGEST_ENTRY = (3 + MOST_FIELDS) * VARINT_MAX_SIZE };

/* The lists that can be long take so many thirds of the room that is left at their turn. */
enum { THIRDS_FOR_UNTOUCHED = 1, THIRDS_FOR_FILES = 2 };

/* Has LARGEST_ENTRY bytes to spare past its end. */
struct writer {
    uint8_t *at, *end;
};

static uint32_t checksum_of(const uint8_t *stored, uint32_t body_size)
{
    const size_t first = offsetof(struct wire_reading, size);
    return hash_bytes(stored + first, sizeof(struct wire_reading) - first + body_size);
}

/* An UNAVAILABLE field would take ten bytes, so it is stored as -1, and a negative value as one less than it is. */
static uint8_t *put_field(uint8_t *out, int64_t value)
{
    return varint_put(out, value == UNAVAILABLE ? -1 : value < 0 ? value - 1 : value);
}

static int64_t get_field(struct varint_reader *in)
{
    const int64_t value = varint_get(in);
    return value == -1 ? UNAVAILABLE : value < 0 ? larger(value + 1, -LARGEST_VALUE) : bounded(value);
}

/* False if the entry does not fit. */
static bool put_fields(struct writer *writer, enum entry_kind kind, size_t id, const int64_t *fields, size_t count)
{
    uint8_t *out = varint_put(varint_put(varint_put(writer->at, kind), (int64_t)id), (int64_t)count);
    for (size_t i = 0; i < count; i++)
        out = put_field(out, fields[i]);
    if (out > writer->end)
        return false;
    writer->at = out;
    return true;
}

static bool put_metric(struct writer *writer, enum entry_kind kind, size_t id, const struct rss_metric *metric)
{
    const int64_t fields[FIELD_COUNT] = {metric->bytes, metric->peak, metric->reserved, metric->mappings,
                                         metric->estimate};
    return put_fields(writer, kind, id, fields, FIELD_COUNT);
}

static bool put_metrics(struct writer *writer, const struct rss_reading *reading)
{
    bool fits = true;
    for (enum rss_metric_id id = 0; id < METRIC_COUNT; id++)
        if (rss_metric_is_android(id) ? reading->metrics[id].peak > 0
                                      : !rss_metric_is_cgroup_usage(id) || reading->metrics[id].peak != UNAVAILABLE)
            fits &= put_metric(writer, ENTRY_METRIC, id, &reading->metrics[id]);
    for (size_t id = 0; id < reading->tag_count; id++)
        if (reading->tags[id].peak > 0 || reading->tags[id].reserved > 0)
            fits &= put_metric(writer, ENTRY_TAG, id, &reading->tags[id]);
    return fits;
}

/* Each of these writes a list's entries of `least` to `most` bytes, and returns whether they fit. */
typedef bool list_writer(struct writer *writer, const struct rss_reading *reading, int64_t least, int64_t most);

static bool put_mapping_rss(struct writer *writer, const struct rss_reading *reading, int64_t least, int64_t most)
{
    for (size_t i = 0; i < reading->mapping_rss.count; i++) {
        const struct account_rss *entry = &reading->mapping_rss.items[i];
        const int64_t fields[ACCOUNT_RSS_FIELD_COUNT] = {entry->bytes, entry->tag, entry->estimate};
        if (entry->bytes >= least && entry->bytes <= most &&
            !put_fields(writer, ENTRY_ACCOUNT_RSS, entry->account, fields, ACCOUNT_RSS_FIELD_COUNT))
            return false;
    }
    return true;
}

static bool put_untouched(struct writer *writer, const struct rss_reading *reading, int64_t least, int64_t most)
{
    for (size_t i = 0; i < reading->untouched.count; i++) {
        const struct untouched_account *entry = &reading->untouched.items[i];
        const int64_t fields[UNTOUCHED_FIELD_COUNT] = {entry->bytes, entry->tag, entry->names[WIRE_SET_ASSETS],
                                                       entry->names[WIRE_SET_ASSET_CLASSES]};
        if (entry->bytes >= least && entry->bytes <= most &&
            !put_fields(writer, ENTRY_UNTOUCHED, entry->account, fields, UNTOUCHED_FIELD_COUNT))
            return false;
    }
    return true;
}

static bool put_file(struct writer *writer, const struct file_rss *file)
{
    int64_t fields[MOST_FIELDS] = {file->bytes, file->peak};
    size_t count = FILE_NAME;
    for (const char *at = file->name; *at; at++)
        fields[count++] = (uint8_t)*at - NAME_BIAS;
    bool fits = put_fields(writer, ENTRY_FILE, file->kind, fields, count);
    for (const struct file_caller *caller = file->callers; fits && caller < file->callers + file->caller_count;
         caller++)
        fits = put_fields(writer, ENTRY_CALLER, caller->account,
                          (const int64_t[]){caller->bytes, caller->mappings, caller->reserved}, CALLER_FIELD_COUNT);
    return fits;
}

static bool put_files(struct writer *writer, const struct rss_reading *reading, int64_t least, int64_t most)
{
    for (size_t i = 0; i < reading->files.count; i++) {
        const struct file_rss *file = &reading->files.items[i];
        if (file->bytes >= least && file->bytes <= most && !put_file(writer, file))
            return false;
    }
    return true;
}

static void put_largest(struct writer *writer, const struct rss_reading *reading, list_writer *put, ptrdiff_t thirds)
{
    struct writer share = {writer->at, writer->at + (writer->end - writer->at) * thirds / 3};
    int64_t least = LARGEST_VALUE;
    while (least > 0 && put(&share, reading, least, 2 * least - 1))
        least /= 2;
    writer->at = share.at;
}

static bool can_have_mappings(const struct tag_names *names, int64_t tag)
{
    return tag >= 0 && tag < (int64_t)names->tags.count && tag != WIRE_ID_OUTSIDE &&
           !names->tags.items[tag].is_allocator;
}

static bool take_account_rss(struct rss_reading *reading, const struct tag_names *names, int64_t account,
                             const int64_t *fields)
{
    const struct account_rss account_rss = {.tag = (uint32_t)fields[ACCOUNT_RSS_TAG],
                                            .account = (uint32_t)account,
                                            .bytes = fields[ACCOUNT_RSS_BYTES],
                                            .estimate = fields[ACCOUNT_RSS_ESTIMATE] == 1};
    return can_have_mappings(names, fields[ACCOUNT_RSS_TAG]) && account_rss.bytes >= 0 &&
           mapping_rss_add(&reading->mapping_rss, &account_rss);
}

static bool take_untouched(struct rss_reading *reading, int64_t account, const int64_t *fields)
{
    const struct untouched_account entry = {.account = (uint32_t)account,
                                            .tag = (uint32_t)fields[UNTOUCHED_TAG],
                                            .names = {[WIRE_SET_ASSETS] = (uint32_t)fields[UNTOUCHED_ASSET],
                                                      [WIRE_SET_ASSET_CLASSES] = (uint32_t)fields[UNTOUCHED_CLASS]},
                                            .bytes = fields[UNTOUCHED_BYTES]};
    return untouched_add(&reading->untouched, &entry);
}

static bool take_file(struct rss_reading *reading, enum file_kind kind, const int64_t *fields, int64_t count)
{
    char name[FILE_NAME_SIZE] = "";
    for (int64_t i = FILE_NAME; i < count && i < MOST_FIELDS; i++)
        name[i - FILE_NAME] = (char)(fields[i] + NAME_BIAS);
    struct file_rss *file = file_list_provide(&reading->files, kind, name);
    if (!file || reading->files.count > (size_t)FILE_KIND_COUNT * (FILE_MAX_NAMED + 1))
        return false;
    file->bytes = bounded(fields[FILE_BYTES]);
    file->peak = larger(fields[FILE_PEAK], file->bytes);
    return true;
}

static bool take_caller(struct file_list *files, int64_t account, const int64_t *fields)
{
    if (files->count == 0 || fields[CALLER_BYTES] > files->items[files->count - 1].bytes)
        return false;
    file_rss_add_caller(&files->items[files->count - 1],
                        &(struct file_caller){(uint32_t)account, fields[CALLER_BYTES], fields[CALLER_MAPPINGS],
                                              fields[CALLER_RESERVED]});
    return true;
}

static bool get_entry(struct rss_reading *reading, const struct tag_names *names, struct varint_reader *in)
{
    const int64_t kind = varint_get(in), id = varint_get(in), count = varint_get(in);
    int64_t fields[MOST_FIELDS] = {UNAVAILABLE, UNAVAILABLE, UNAVAILABLE, UNAVAILABLE, 0};
    for (int64_t i = 0; i < count && !in->failed; i++) {
        const int64_t value = get_field(in);
        if (i < MOST_FIELDS)
            fields[i] = value;
    }
    if (in->failed || id < 0)
        return false;
    if (kind == ENTRY_ACCOUNT_RSS)
        return take_account_rss(reading, names, id, fields);
    if (kind == ENTRY_UNTOUCHED)
        return take_untouched(reading, id, fields);
    if (kind == ENTRY_CALLER)
        return take_caller(&reading->files, id, fields);
    if (kind == ENTRY_FILE && id < FILE_KIND_COUNT)
        return take_file(reading, (enum file_kind)id, fields, count);

    const struct rss_metric metric = {fields[FIELD_BYTES], fields[FIELD_PEAK], fields[FIELD_RESERVED],
                                      fields[FIELD_MAPPINGS], fields[FIELD_ESTIMATE] == 1};
    if (kind == ENTRY_METRIC && id < METRIC_COUNT)
        reading->metrics[id] = metric;
    if (kind != ENTRY_TAG)
        return true;
    if (!can_have_mappings(names, id) || metric.bytes < 0 || metric.reserved < 0 || metric.mappings < 0 ||
        !rss_reading_grow_tags(reading, (size_t)id + 1))
        return false;
    reading->tags[id] = metric;
    return true;
}

/* The sums rest on a total, and on all of the owners or none. */
static bool is_complete(const struct rss_reading *reading)
{
    for (enum rss_metric_id id = 0; id < METRIC_COUNT; id++) {
        const int64_t bytes = reading->metrics[id].bytes;
        if (rss_metric_is_owner(id) && (rss_reading_has_owners(reading) ? bytes < 0 : bytes != UNAVAILABLE))
            return false;
    }
    return reading->metrics[METRIC_RSS].bytes >= 0;
}

/* The files that found no room count among the others. */
static bool complete_files(struct rss_reading *reading)
{
    for (enum file_kind kind = 0; kind < FILE_KIND_COUNT; kind++) {
        const int64_t listed = file_list_sum(&reading->files, kind);
        const int64_t missing = bounded(reading->metrics[rss_metric_of_files(kind)].bytes) - listed;
        if (listed == 0 || missing == 0)
            continue;
        struct file_rss *others = file_list_provide(&reading->files, kind, "");
        if (!others || missing < 0)
            return false;
        others->bytes += missing;
    }
    return true;
}

bool rss_reading_decode(struct rss_reading *reading, const struct tag_names *names, const uint8_t *bytes, size_t size)
{
    struct wire_reading head;
    if (size < sizeof head)
        return false;
    memcpy(&head, bytes, sizeof head);
    if (head.size == 0 || head.size > size - sizeof head || head.time < 0 ||
        head.checksum != checksum_of(bytes, head.size) || !rss_reading_reset(reading, 0))
        return false;

    struct varint_reader in = {.at = bytes + sizeof head, .end = bytes + sizeof head + head.size};
    while (in.at < in.end)
        if (!get_entry(reading, names, &in))
            return false;
    for (enum rss_metric_id id = 0; id < METRIC_COUNT && rss_reading_has_owners(reading); id++)
        if (rss_metric_is_android(id) && reading->metrics[id].bytes == UNAVAILABLE)
            reading->metrics[id].bytes = 0;
    reading->time = head.time;
    rss_reading_add_up(reading, names);
    return is_complete(reading) && complete_files(reading);
}

bool rss_reading_load(struct rss_reading *reading, const struct tag_names *names, const struct section_cache *sections)
{
    const uint64_t offset = sections->opened.sections[WIRE_READING].offset;
    struct error ignored;
    struct wire_reading head;
    uint32_t room;
    if (!section_cache_count(sections, WIRE_READING, &room, &ignored) || room < sizeof head ||
        !section_cache_read(sections, offset, &head, sizeof head, &ignored) || head.size > room - sizeof head)
        return false;
    const size_t size = sizeof head + head.size;
    return MEM_RESERVE(reading->stored, reading->stored_capacity, size) &&
           section_cache_read(sections, offset, reading->stored, size, &ignored) &&
           rss_reading_decode(reading, names, reading->stored, size);
}

void rss_reading_store(struct rss_reading *reading, const struct section_cache *sections)
{
    struct wire_reading head = {.time = reading->time};
    struct error ignored;
    uint32_t room;
    if (!section_cache_count(sections, WIRE_READING, &room, &ignored) || room < sizeof head ||
        !MEM_RESERVE(reading->stored, reading->stored_capacity, (size_t)room + LARGEST_ENTRY))
        return;

    uint8_t *const stored = reading->stored;
    struct writer writer = {stored + sizeof head, stored + room};
    if (!put_metrics(&writer, reading))
        return;
    put_largest(&writer, reading, put_untouched, THIRDS_FOR_UNTOUCHED);
    put_largest(&writer, reading, put_files, THIRDS_FOR_FILES);
    put_largest(&writer, reading, put_mapping_rss, 3);
    const size_t size = (size_t)(writer.at - stored);

    head.size = (uint32_t)(size - sizeof head);
    memcpy(stored, &head, sizeof head);
    head.checksum = checksum_of(stored, head.size);
    memcpy(stored, &head, sizeof head);
    sections->io.write(sections->io.context, sections->opened.sections[WIRE_READING].offset, stored, size);
}
