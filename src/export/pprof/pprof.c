#include "export/pprof/pprof.h"

#include "base/name_map.h"
#include "base/text.h"
#include "base/xalloc.h"
#include "export/pprof/protobuf.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <zlib.h>

#define GZIP_MAGIC "\x1f\x8b"
#define GZIP_COMMENT "Written by llmtop"

enum { GZIP_HEADER_SIZE = 10, GZIP_WINDOW_BITS = MAX_WBITS + 16, GZIP_MEMORY_LEVEL = 8, GZIP_UNIX = 3 };

/* The numbers of the fields, by message. Ids count from 1, and text is an index into the table of strings. */
enum {
    PROFILE_SAMPLE_TYPE = 1,
    PROFILE_SAMPLE = 2,
    PROFILE_MAPPING = 3,
    PROFILE_LOCATION = 4,
    PROFILE_FUNCTION = 5,
    PROFILE_STRING_TABLE = 6,
    PROFILE_TIME_NANOS = 9,
    PROFILE_DURATION_NANOS = 10,
    PROFILE_PERIOD_TYPE = 11,
    PROFILE_PERIOD = 12,
    PROFILE_COMMENT = 13,
    PROFILE_DEFAULT_SAMPLE_TYPE = 14,
};
enum { VALUE_TYPE_TYPE = 1, VALUE_TYPE_UNIT = 2 };
enum { SAMPLE_LOCATION_ID = 1, SAMPLE_VALUE = 2, SAMPLE_LABEL = 3 };
enum { LABEL_KEY = 1, LABEL_STR = 2 };
enum {
    MAPPING_ID = 1,
    MAPPING_MEMORY_LIMIT = 3,
    MAPPING_FILENAME = 5,
    MAPPING_BUILD_ID = 6,
    MAPPING_HAS_FUNCTIONS = 7,
    MAPPING_HAS_FILENAMES = 8,
    MAPPING_HAS_LINE_NUMBERS = 9,
};
enum { LOCATION_ID = 1, LOCATION_MAPPING_ID = 2, LOCATION_ADDRESS = 3, LOCATION_LINE = 4 };
enum { LINE_FUNCTION_ID = 1, LINE_LINE = 2 };
enum { FUNCTION_ID = 1, FUNCTION_NAME = 2, FUNCTION_FILENAME = 4 };

struct writer {
    const struct profile *profile;
    struct buffer whole;
    struct buffer message, inner; /* one of the whole's, and one of that message's, while they are written */
    struct name_map strings, functions;
    bool *has_type;
};

static size_t string_index(struct writer *writer, const char *text)
{
    size_t index = 0;
    name_map_number(&writer->strings, text, &index);
    return index;
}

static void add_string(struct writer *writer, struct buffer *message, uint32_t field, const char *text)
{
    protobuf_add_number(message, field, string_index(writer, text));
}

static void add_value_type(struct writer *writer, uint32_t field, const struct profile_value_type *type)
{
    const char *unit = type->unit == QUANTITY_BYTES ? "bytes" : type->unit == QUANTITY_TIME ? "nanoseconds" : "count";
    add_string(writer, &writer->message, VALUE_TYPE_TYPE, type->name);
    add_string(writer, &writer->message, VALUE_TYPE_UNIT, unit);
    protobuf_move(&writer->whole, field, &writer->message);
}

static void add_sample_types(struct writer *writer)
{
    const struct profile *profile = writer->profile;
    bool has_default = false;
    for (size_t i = 0; i < profile->type_count; i++) {
        writer->has_type[i] = profile_is_complete(profile, &profile->types[i]);
        if (!writer->has_type[i])
            continue;
        add_value_type(writer, PROFILE_SAMPLE_TYPE, &profile->types[i]);
        if (!has_default)
            add_string(writer, &writer->whole, PROFILE_DEFAULT_SAMPLE_TYPE, profile->types[i].name);
        has_default = true;
    }
}

static void add_description(struct writer *writer)
{
    const struct profile *profile = writer->profile;
    protobuf_add_number(&writer->whole, PROFILE_TIME_NANOS, (uint64_t)profile->time);
    protobuf_add_number(&writer->whole, PROFILE_DURATION_NANOS, (uint64_t)profile->duration);
    protobuf_add_number(&writer->whole, PROFILE_PERIOD, (uint64_t)profile->period);
    if (profile->period_type.name)
        add_value_type(writer, PROFILE_PERIOD_TYPE, &profile->period_type);
    for (size_t i = 0; i < profile->comment_count; i++)
        add_string(writer, &writer->whole, PROFILE_COMMENT, profile->comments[i]);
}

static void add_sample(struct writer *writer, const struct profile_sample *sample)
{
    const struct profile *profile = writer->profile;
    for (size_t i = 0; i < sample->depth; i++)
        protobuf_add_varint(&writer->inner, sample->stack[i] + 1);
    protobuf_move(&writer->message, SAMPLE_LOCATION_ID, &writer->inner);

    for (size_t i = 0; i < profile->type_count; i++)
        if (writer->has_type[i])
            protobuf_add_varint(&writer->inner, (uint64_t)sample->values[i]);
    protobuf_move(&writer->message, SAMPLE_VALUE, &writer->inner);

    if (profile->label_name && *sample->label) {
        add_string(writer, &writer->inner, LABEL_KEY, profile->label_name);
        add_string(writer, &writer->inner, LABEL_STR, sample->label);
        protobuf_move(&writer->message, SAMPLE_LABEL, &writer->inner);
    }
    protobuf_move(&writer->whole, PROFILE_SAMPLE, &writer->message);
}

/* To pprof, a mapping of the whole address space says that addresses are already as the file counts them. It then also
 * matches the same build in another process. With functions, it is not looked up again unless the user asks. */
static void add_mapping(struct writer *writer, uint32_t id, bool has_lines)
{
    const struct profile_mapping *mapping = &writer->profile->mappings[id - 1];
    struct buffer *message = &writer->message;
    protobuf_add_number(message, MAPPING_ID, id);
    protobuf_add_number(message, MAPPING_MEMORY_LIMIT, UINT64_MAX);
    add_string(writer, message, MAPPING_FILENAME, mapping->path);
    add_string(writer, message, MAPPING_BUILD_ID, mapping->build_id);
    protobuf_add_number(message, MAPPING_HAS_FUNCTIONS, true);
    protobuf_add_number(message, MAPPING_HAS_FILENAMES, has_lines);
    protobuf_add_number(message, MAPPING_HAS_LINE_NUMBERS, has_lines);
    protobuf_move(&writer->whole, PROFILE_MAPPING, message);
}

static void add_mappings(struct writer *writer)
{
    const struct profile *profile = writer->profile;
    bool *has_lines = xalloc(profile->mapping_count + 1, sizeof *has_lines);
    for (size_t i = 0; i < profile->frame_count; i++)
        has_lines[profile->frames[i].mapping] |= *profile->frames[i].file != '\0';
    for (uint32_t id = 1; id <= profile->mapping_count; id++)
        add_mapping(writer, id, has_lines[id]);
    free(has_lines);
}

/* Adds the function if it is new. It gets no system name, or pprof would shorten its name once more. */
static size_t function_id(struct writer *writer, const struct profile_frame *frame)
{
    const size_t name = string_index(writer, frame->function), file = string_index(writer, frame->file);
    const size_t known = writer->functions.count;
    size_t index = 0;
    name_map_number(&writer->functions, text_format("%zx %zx", name, file).text, &index);
    if (index == known) {
        protobuf_add_number(&writer->message, FUNCTION_ID, index + 1);
        protobuf_add_number(&writer->message, FUNCTION_NAME, name);
        protobuf_add_number(&writer->message, FUNCTION_FILENAME, file);
        protobuf_move(&writer->whole, PROFILE_FUNCTION, &writer->message);
    }
    return index + 1;
}

static void add_location(struct writer *writer, size_t id)
{
    const struct profile_frame *frame = &writer->profile->frames[id - 1];
    protobuf_add_number(&writer->inner, LINE_FUNCTION_ID, function_id(writer, frame));
    protobuf_add_number(&writer->inner, LINE_LINE, frame->line);
    protobuf_add_number(&writer->message, LOCATION_ID, id);
    protobuf_add_number(&writer->message, LOCATION_MAPPING_ID, frame->mapping);
    protobuf_add_number(&writer->message, LOCATION_ADDRESS, frame->address);
    protobuf_move(&writer->message, LOCATION_LINE, &writer->inner);
    protobuf_move(&writer->whole, PROFILE_LOCATION, &writer->message);
}

static void encode(struct writer *writer)
{
    const struct profile *profile = writer->profile;
    string_index(writer, ""); /* must be the first */
    add_sample_types(writer);
    add_description(writer);
    for (size_t i = 0; i < profile->sample_count; i++)
        add_sample(writer, &profile->samples[i]);
    add_mappings(writer);
    for (size_t id = 1; id <= profile->frame_count; id++)
        add_location(writer, id);
    for (size_t i = 0; i < writer->strings.count; i++)
        protobuf_add_text(&writer->whole, PROFILE_STRING_TABLE, name_map_name(&writer->strings, i));
}

/* With room for the worst case, only memory can fail. No protocol buffer may exceed INT_MAX bytes. */
static void gzip(struct buffer *out, const struct buffer *plain)
{
    Bytef comment[] = GZIP_COMMENT;
    z_stream stream = {.next_in = (Bytef *)plain->bytes, .avail_in = (uInt)plain->size};
    gz_header header = {.os = GZIP_UNIX, .comment = comment};
    if (plain->size > INT_MAX || deflateInit2(&stream, Z_BEST_SPEED, Z_DEFLATED, GZIP_WINDOW_BITS, GZIP_MEMORY_LEVEL,
                                              Z_DEFAULT_STRATEGY) != Z_OK)
        xalloc_fail();
    deflateSetHeader(&stream, &header);
    stream.avail_out = (uInt)deflateBound(&stream, plain->size);
    stream.next_out = (Bytef *)buffer_extend(out, stream.avail_out);
    if (deflate(&stream, Z_FINISH) != Z_STREAM_END)
        xalloc_fail();
    out->size -= stream.avail_out;
    deflateEnd(&stream);
}

void pprof_write(struct buffer *out, const struct profile *profile)
{
    struct writer writer = {.profile = profile, .has_type = xalloc(profile->type_count, sizeof *writer.has_type)};
    encode(&writer);
    gzip(out, &writer.whole);
    buffer_free(&writer.whole);
    buffer_free(&writer.message);
    buffer_free(&writer.inner);
    name_map_free(&writer.strings);
    name_map_free(&writer.functions);
    free(writer.has_type);
}

bool pprof_is_own_file(const char *head, size_t size)
{
    return size >= GZIP_HEADER_SIZE + sizeof GZIP_COMMENT && memcmp(head, GZIP_MAGIC, strlen(GZIP_MAGIC)) == 0 &&
           memcmp(head + GZIP_HEADER_SIZE, GZIP_COMMENT, sizeof GZIP_COMMENT) == 0;
}
