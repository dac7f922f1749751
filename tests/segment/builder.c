#include "builder.h"

#include "base/bounds.h"
#include "base/varint.h"

#include <fcntl.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

struct built *built_new(uint32_t names)
{
    const uint32_t tags = names < WIRE_MAX_TAGS ? names : WIRE_ID_FIRST + WIRE_MAX_TAGS;
    const struct {
        uint32_t stride, capacity, count;
    } shapes[WIRE_SECTION_COUNT] = {
        [WIRE_STRINGS] = {1, names * 32, 0},
        [WIRE_TAGS] = {sizeof(struct wire_tag), tags, WIRE_ID_FIRST},
        [WIRE_SUMMARIES] = {sizeof(struct wire_name), tags, WIRE_ID_FIRST},
        [WIRE_ACCOUNTS] = {sizeof(struct wire_account), names + 16, 1},
        [WIRE_THREADS] = {sizeof(struct wire_thread), 2, 0},
        [WIRE_RANGES] = {sizeof(struct wire_range), tags, 0},
        [WIRE_READING] = {1, WIRE_READING_ROOM(tags), WIRE_READING_ROOM(tags)},
        [WIRE_RING] = {1, BUILT_RING_SIZE, BUILT_RING_SIZE},
        [WIRE_ACCOUNT_RING] = {1, 256, 256},
        [WIRE_CODE_GAUGES] = {sizeof(struct wire_code_gauge), 4, 1},
        [WIRE_MODULES] = {sizeof(struct wire_module), tags / 4 + 1, 1},
        [WIRE_SITES] = {sizeof(struct wire_site), names, 1},
        [WIRE_STACKS] = {sizeof(struct wire_stack), names, 1},
        [WIRE_FRAMES] = {sizeof(uint32_t), 2 * names, 0},
        [WIRE_THREAD_NAMES] = {sizeof(struct wire_name), 8, WIRE_ID_FIRST},
        [WIRE_SET_SECTION + WIRE_SET_ASSETS] = {sizeof(struct wire_name), names, WIRE_ID_FIRST},
        [WIRE_HEAP_ADDRESSES] = {sizeof(uint64_t), 64, 0},
        /* As a later release might have it, with a field more. */
        [WIRE_SET_SECTION + WIRE_SET_ASSET_CLASSES] = {sizeof(struct wire_name) + 8, 8, WIRE_ID_FIRST},
    };
    struct wire_header header = {
        .version = WIRE_VERSION,
        .identity = {.pid = BUILT_PID, .began_wall = BUILT_AT_WALL, .allocator = "glibc", .program = "gamesrv"}};
    memcpy(header.magic, WIRE_MAGIC, sizeof header.magic);
    size_t size = sizeof header;
    for (size_t id = 0; id < WIRE_SECTION_COUNT; id++) {
        header.sections[id] = (struct wire_section){
            .offset = size, .stride = shapes[id].stride, .capacity = shapes[id].capacity, .count = shapes[id].count};
        size += (size_t)shapes[id].stride * shapes[id].capacity;
    }

    struct built *built = calloc(1, sizeof *built);
    built->size = size;
    built->header = memcpy(calloc(1, size), &header, sizeof header);
    for (uint32_t id = 0; id < WIRE_ID_FIRST; id++)
        built_tag_at(built, id)->summary = id;
    return built;
}

void built_free(struct built *built)
{
    segment_reader_close(built->reader);
    snapshot_free(&built->snapshot);
    free(built->header);
    free(built);
}

static bool read_bytes(void *context, uint64_t offset, void *bytes, size_t size)
{
    struct built *built = context;
    if (built->before_read)
        built->before_read(built, offset);
    return offset <= built->size && size <= built->size - offset && memcpy(bytes, (char *)built->header + offset, size);
}

static bool write_bytes(void *context, uint64_t offset, const void *bytes, size_t size)
{
    const struct built *built = context;
    return !built->read_only && offset <= built->size && size <= built->size - offset &&
           memcpy((char *)built->header + offset, bytes, size);
}

struct segment_io built_io(struct built *built)
{
    return (struct segment_io){.read = read_bytes, .write = write_bytes, .context = built};
}

void *built_item(struct built *built, enum wire_section_id section, uint32_t index)
{
    const struct wire_section *shape = &built->header->sections[section];
    if (index >= shape->capacity)
        ck_abort_msg("section %d is full", section);
    return (char *)built->header + shape->offset + (size_t)index * shape->stride;
}

static uint32_t append(struct built *built, enum wire_section_id section)
{
    return built->header->sections[section].count++;
}

uint32_t built_name(struct built *built, enum wire_section_id section, const char *text)
{
    const uint32_t id = append(built, section);
    struct wire_name *name = built_item(built, section, id);
    name->text = built->header->sections[WIRE_STRINGS].count;
    for (; *text; text++, name->length++)
        *(char *)built_item(built, WIRE_STRINGS, append(built, WIRE_STRINGS)) = *text;
    return id;
}

struct wire_tag *built_tag_at(struct built *built, uint32_t id)
{
    return built_item(built, WIRE_TAGS, id);
}

static uint32_t find_or_add_tag(struct built *built, const char *path, uint32_t parent)
{
    for (uint32_t id = WIRE_ID_FIRST; id < built->header->sections[WIRE_TAGS].count; id++) {
        const struct wire_name *name = &built_tag_at(built, id)->name;
        if (name->length == strlen(path) && !memcmp(built_item(built, WIRE_STRINGS, name->text), path, name->length))
            return id;
    }
    const uint32_t id = built_name(built, WIRE_TAGS, path);
    built_tag_at(built, id)->parent = parent;
    built_tag_at(built, id)->summary =
        parent ? built_tag_at(built, parent)->summary : built_name(built, WIRE_SUMMARIES, path);
    return id;
}

uint32_t built_tag(struct built *built, const char *path, uint32_t uses)
{
    char prefix[WIRE_MAX_NAME + 1];
    uint32_t id = 0;
    for (const char *end = path; end == path || end[-1]; end++) {
        end += strcspn(end, "/");
        snprintf(prefix, sizeof prefix, "%.*s", (int)(end - path), path);
        id = find_or_add_tag(built, prefix, id);
        built_tag_at(built, id)->uses |= uses;
    }
    return id;
}

uint32_t built_heap(struct built *built, const char *path, int64_t bytes, int64_t blocks)
{
    const uint32_t id = built_tag(built, path, WIRE_USE_HEAP);
    built_tag_at(built, id)->name.heap.bytes += bytes;
    built_tag_at(built, id)->name.heap.blocks += blocks;
    return id;
}

uint32_t built_account(struct built *built, uint32_t tag, uint32_t asset)
{
    const uint32_t id = append(built, WIRE_ACCOUNTS);
    *(struct wire_account *)built_item(built, WIRE_ACCOUNTS, id) =
        (struct wire_account){.key = {.tag = tag, .names = {asset, WIRE_ID_OUTSIDE}}};
    return id;
}

struct wire_account *built_account_at(struct built *built, uint32_t id)
{
    return built_item(built, WIRE_ACCOUNTS, id);
}

uint32_t built_counted_account(struct built *built, struct wire_key key, int64_t bytes, int64_t blocks)
{
    const uint32_t id = append(built, WIRE_ACCOUNTS);
    *built_account_at(built, id) = (struct wire_account){.key = key, .bytes = bytes, .blocks = blocks};
    if (key.kind == WIRE_ACCOUNT_HEAP) {
        built_tag_at(built, key.tag)->name.heap.bytes += bytes;
        built_tag_at(built, key.tag)->name.heap.blocks += blocks;
    }
    return id;
}

uint32_t built_module(struct built *built, const char *path, uint8_t build_id)
{
    const uint32_t id = append(built, WIRE_MODULES);
    struct wire_module *module = built_item(built, WIRE_MODULES, id);
    *module = (struct wire_module){.build_id_size = build_id != 0, .build_id = {build_id}};
    snprintf(module->path, sizeof module->path, "%s", path);
    return id;
}

uint32_t built_site(struct built *built, uint32_t module, uint64_t offset)
{
    const uint32_t id = append(built, WIRE_SITES);
    *(struct wire_site *)built_item(built, WIRE_SITES, id) = (struct wire_site){.offset = offset, .module = module};
    return id;
}

uint32_t built_stack(struct built *built, uint32_t inner_site, uint32_t outer_site)
{
    const uint32_t id = append(built, WIRE_STACKS), first = append(built, WIRE_FRAMES);
    *(uint32_t *)built_item(built, WIRE_FRAMES, first) = inner_site;
    *(uint32_t *)built_item(built, WIRE_FRAMES, append(built, WIRE_FRAMES)) = outer_site;
    *(struct wire_stack *)built_item(built, WIRE_STACKS, id) = (struct wire_stack){.first = first, .depth = 2};
    return id;
}

void built_mapping(struct built *built, uint64_t start, uint64_t end, uint32_t account)
{
    const uint32_t tag = built_account_at(built, account)->key.tag;
    *(struct wire_range *)built_item(built, WIRE_RANGES, append(built, WIRE_RANGES)) =
        (struct wire_range){.start = start, .end = end, .owner = WIRE_OWNER_TAG, .id = tag, .account = account};
}

struct wire_thread *built_thread(struct built *built)
{
    return built_item(built, WIRE_THREADS, append(built, WIRE_THREADS));
}

void built_delta(struct wire_thread *thread, size_t slot, uint32_t account, int64_t bytes, int64_t blocks)
{
    thread->accounts[slot] = account;
    thread->deltas[slot] = wire_delta_pack((struct wire_change){bytes, larger(blocks, 0), larger(-blocks, 0)});
}

void built_range(struct built *built, uint64_t start, uint64_t end, enum wire_owner owner, uint32_t id)
{
    *(struct wire_range *)built_item(built, WIRE_RANGES, append(built, WIRE_RANGES)) =
        (struct wire_range){.start = start, .end = end, .owner = owner, .id = id};
}

static void put_in_ring(struct built *built, uint64_t position, const void *bytes, size_t size)
{
    for (size_t i = 0; i < size; i++)
        memcpy(built_item(built, WIRE_RING, (position + i) % BUILT_RING_SIZE), (const char *)bytes + i, 1);
}

void built_record(struct built *built, uint16_t type, uint16_t flags, int64_t time, const void *body, size_t size)
{
    struct wire_header *header = built->header;
    const struct wire_record record = {.size = (uint32_t)size, .type = type, .flags = flags, .time = time};
    const uint64_t head = header->ring.head + wire_record_span(record.size);
    while (head - header->ring.tail > BUILT_RING_SIZE)
        header->ring.tail +=
            wire_record_span(*(uint32_t *)built_item(built, WIRE_RING, header->ring.tail % BUILT_RING_SIZE));
    put_in_ring(built, header->ring.head, &record, sizeof record);
    put_in_ring(built, header->ring.head + sizeof record, body, size);
    header->ring.head = head;
}

void built_sample(struct built *built, int64_t time, const int64_t *numbers, size_t count)
{
    uint8_t body[512], *end = body;
    for (size_t i = 0; i < count; i++)
        end = varint_put(end, numbers[i]);
    built_record(built, WIRE_RECORD_SAMPLE, WIRE_RECORD_ENDS_FRAME, time, body, (size_t)(end - body));
}

void built_account_sample(struct built *built, uint16_t type, int64_t time, const int64_t *numbers, size_t count)
{
    uint8_t *start = built_item(built, WIRE_ACCOUNT_RING, (uint32_t)built->header->account_ring.head);
    uint8_t *body = start + sizeof(struct wire_record), *end = body;
    for (size_t i = 0; i < count; i++)
        end = varint_put(end, numbers[i]);
    const struct wire_record record = {.size = (uint32_t)(end - body), .type = type, .time = time};
    memcpy(start, &record, sizeof record);
    built->header->account_ring.head += wire_record_span(record.size);
}

void built_record_reading(struct built *built)
{
    const struct wire_reading *stored = built_item(built, WIRE_READING, 0);
    built_record(built, WIRE_RECORD_READING, 0, stored->time, stored, sizeof *stored + stored->size);
}

const struct snapshot *built_now(struct built *built, const char *proc)
{
    struct error error = {""};
    if (!built->reader)
        built->reader = segment_reader_open(built_io(built), &error);
    ck_assert_msg(built->reader && segment_reader_now(built->reader, proc, &built->snapshot, &error), "%s", error.text);
    expect_sound(&built->snapshot);
    expect_sound_site_usages(&built->snapshot, segment_reader_stacks(built->reader));
    return &built->snapshot;
}

void built_change_reader(struct built *built)
{
    segment_reader_close(built->reader);
    built->reader = NULL;
}

const char *path_of(const char *name)
{
    static char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/%s", test_folder(), name);
    return path;
}

static FILE *open_file(const char *name, const char *mode)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/%s", test_folder(), name);
    for (char *slash = strchr(path + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        mkdir(path, 0700);
        *slash = '/';
    }
    FILE *file = fopen(path, mode);
    ck_assert_ptr_nonnull(file);
    return file;
}

void write_file(const char *name, const char *format, ...)
{
    FILE *file = open_file(name, "w");
    va_list arguments;
    va_start(arguments, format);
    vfprintf(file, format, arguments);
    va_end(arguments);
    fclose(file);
}

const char *proc_new(void)
{
    static char proc[PATH_MAX];
    write_file("proc/status", "Name:\tgamesrv\nVmSize:\t 9000000 kB\nVmHWM:\t  800000 kB\nVmRSS:\t    7000 kB\n"
                              "RssAnon:\t    5000 kB\nVmSwap:\t     300 kB\n");
    write_file("proc/smaps", "%s", "");
    unlink(path_of("proc/pagemap"));
    unlink(path_of("proc/stat"));
    return memcpy(proc, path_of("proc"), sizeof proc);
}

void proc_map(const char *heading, int64_t resident, const char *flags)
{
    FILE *smaps = open_file("proc/smaps", "a");
    fprintf(smaps, "%s\nKernelPageSize:        4 kB\nRss:            %8lld kB\nPss:  1 kB\nVmFlags: mr mw me %s \n",
            heading, (long long)(resident / KIB), flags);
    fclose(smaps);
}

void proc_pages(uint64_t start, size_t count, uint64_t entry)
{
    const int fd = open(path_of("proc/pagemap"), O_WRONLY | O_CREAT, 0600);
    for (uint64_t page = start / (uint64_t)getpagesize(); count-- > 0; page++)
        if (pwrite(fd, &entry, sizeof entry, (off_t)(page * sizeof entry)) != sizeof entry)
            ck_abort_msg("cannot write the pagemap");
    close(fd);
}

/* Check's own assertions cost a system call each, which 100,000 rows cannot afford. */
#define REQUIRE(condition, row) ((condition) ? (void)0 : ck_abort_msg("row '%s' breaks %s", (row)->name, #condition))

static void expect_sound_group(const struct snapshot *snapshot, enum group_id id)
{
    const struct group *group = &snapshot->groups[id];
    int64_t sum = 0;
    for (size_t i = 0; i < group->count; i++) {
        const struct row *row = &group->rows[i];
        REQUIRE(row->kind != ROW_TAG || row->bytes == UNAVAILABLE || (row->bytes >= 0 && row->peak >= row->bytes), row);
        if (row->parent != NO_PARENT) {
            REQUIRE(row->parent < i, row);
            const char *parent = group->rows[row->parent].name;
            REQUIRE(strncmp(row->name, parent, strlen(parent)) == 0 && row->name[strlen(parent)] == '/', row);
        } else if (row->kind == ROW_TAG || row->kind == ROW_RESIDENT) {
            sum = sum == UNAVAILABLE || row->bytes == UNAVAILABLE ? UNAVAILABLE : sum + row->bytes;
        }
    }
    const struct row *heap = snapshot_find(snapshot, GROUP_DEFAULT, "Heap");
    if (id >= GROUP_THREADS && id <= GROUP_MODULES && group->on)
        REQUIRE(heap->bytes == sum, heap);
    if (id > GROUP_OVERHEAD)
        return;
    const struct row *total = snapshot_find(snapshot, id, "Total");
    const struct row *tracked = id == GROUP_OVERHEAD ? total : snapshot_find(snapshot, id, "TrackedTotal");
    REQUIRE(tracked->bytes == sum, tracked);
    if (sum != UNAVAILABLE && id != GROUP_OVERHEAD)
        REQUIRE(total->bytes == sum + snapshot_bytes(snapshot, id, "Untracked"), total);
}

void expect_sound(const struct snapshot *snapshot)
{
    for (enum group_id id = 0; id < GROUP_COUNT; id++)
        expect_sound_group(snapshot, id);
}

static void expect_sound_code(const struct stack_table *code)
{
    bool sound = code->module_count > 0 && code->site_count > 0 && code->stack_count > 0;
    for (size_t i = 0; i < code->site_count; i++)
        sound &= code->sites[i].module < code->module_count;
    for (size_t i = 0; i < code->frame_count; i++)
        sound &= code->frames[i] < code->site_count;
    for (size_t i = 0; i < code->stack_count; i++)
        sound &= (size_t)code->stacks[i].first + code->stacks[i].depth <= code->frame_count;
    if (!sound)
        ck_abort_msg("an id in the code tables is out of range");
}

void expect_sound_site_usages(const struct snapshot *snapshot, const struct stack_table *code)
{
    const struct group *heap = &snapshot->groups[GROUP_DEFAULT];
    struct {
        int64_t bytes, blocks;
    } *sums = calloc(heap->count, sizeof *sums);
    expect_sound_code(code);
    for (size_t i = 0; i < snapshot->site_usage_count; i++) {
        const struct site_usage *usage = &snapshot->site_usages[i];
        const struct group *group = usage->kind == USAGE_MAPPING ? &snapshot->groups[GROUP_PLATFORM] : heap;
        if (usage->row >= group->count)
            ck_abort_msg("charge %zu has no row", i);
        const struct row *row = &group->rows[usage->row];
        REQUIRE(row->kind == ROW_TAG && usage->site < code->site_count && usage->stack < code->stack_count, row);
        REQUIRE(usage->blocks >= 0 && (usage->bytes >= 0 || (group != heap && usage->bytes == UNAVAILABLE)), row);
        for (uint32_t at = usage->row; usage->kind == USAGE_HEAP && at != NO_PARENT; at = heap->rows[at].parent) {
            sums[at].bytes += usage->bytes;
            sums[at].blocks += usage->blocks;
        }
    }
    for (size_t i = 0; i < heap->count; i++) {
        const struct row *row = &heap->rows[i];
        REQUIRE(row->kind != ROW_TAG || (row->bytes == sums[i].bytes && row->blocks == sums[i].blocks), row);
    }
    free(sums);
}

const struct row *row_of(const struct snapshot *snapshot, enum group_id group, const char *name)
{
    const struct row *row = snapshot_find(snapshot, group, name);
    ck_assert_msg(row, "no row '%s' in %s", name, group_name(group));
    return row;
}

bool warns(const struct snapshot *snapshot, const char *words)
{
    for (size_t i = 0; i < snapshot->warning_count; i++)
        if (strstr(snapshot->warnings[i], words))
            return true;
    return false;
}
