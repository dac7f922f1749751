#include "scan/reading/roots.h"

#include "base/order.h"
#include "base/text.h"
#include "base/xalloc.h"
#include "scan/reading/threads.h"
#include "symbols/short_name.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum { WORD = sizeof(uint64_t), NAMELESS_REACH = 4 * WORD };

struct root_reader {
    struct root_pointers *pointers;
    struct marking *marking;
    struct word_reader *words;
    const struct block_index *index;
    const struct module_list *modules;
    struct stage stage;
    struct range_list skipped;

    /* Of the memory that is being read. */
    uint32_t root;
    bool is_module;
};

static const char *keep(struct marking *marking, const char *text)
{
    return text ? xcheck((void *)string_arena_keep(&marking->scan->arena, text, strlen(text))) : NULL;
}

/* Namesakes in one module are one root, since nobody could tell them apart. */
static uint32_t root_named(struct root_pointers *pointers, struct marking *marking, enum holder_kind kind,
                           const char *name, const char *module)
{
    size_t root;
    char *key = xformat("%s/%s", module ? module : "", name);
    name_map_number(&pointers->roots, key, &root);
    free(key);
    if (root == marking->root_count) {
        XRESERVE(marking->roots, marking->root_capacity, ++marking->root_count);
        marking->roots[root] =
            (struct holder){.kind = kind, .name = keep(marking, name), .module = keep(marking, module), .parent = -1};
    }
    return (uint32_t)root;
}

static uint32_t root_of_thread(const struct root_reader *reader, enum holder_kind kind, size_t index)
{
    const struct image_thread *thread = &reader->words->image->threads[index];
    char name[TEXT_ESCAPED_SIZE(sizeof thread->name)];
    text_escape(name, sizeof name, thread->name, strnlen(thread->name, sizeof thread->name));
    const struct text title = text_format("%s of %s (%d)", kind == HOLDER_STACK ? "stack" : "TLS", name, thread->id);
    return root_named(reader->pointers, reader->marking, kind, title.text, NULL);
}

static uint32_t root_of_part(const struct root_reader *reader, const struct thread_part *part)
{
    if (part->kind == THREAD_PART_KEPT)
        return root_named(reader->pointers, reader->marking, HOLDER_TLS, "ended threads", NULL);
    return root_of_thread(reader, part->kind == THREAD_PART_TLS ? HOLDER_TLS : HOLDER_STACK, part->thread);
}

/* The kernel splits and merges anonymous mappings as it likes, so they are one root. */
static uint32_t root_of_mapping(const struct root_reader *reader, const struct vma *vma)
{
    const char *raw = smaps_file_name(&reader->words->image->smaps, vma);
    struct text file;
    text_escape(file.text, sizeof file.text, raw, strlen(raw));
    const struct text name = *raw ? text_format("mapping of %s", file.text) : text_format("anonymous mappings");
    return root_named(reader->pointers, reader->marking, HOLDER_MAPPING, name.text, NULL);
}

static void add_pointer(const struct root_reader *reader, uint64_t place, uint64_t address)
{
    const uint32_t block =
        block_index_may_hold(reader->index, address) ? block_index_find(reader->index, address) : NO_BLOCK;
    if (block == NO_BLOCK || block_index_find(reader->index, place) != NO_BLOCK)
        return;
    struct root_pointers *pointers = reader->pointers;
    XRESERVE(pointers->items, pointers->capacity, pointers->count + 1);
    pointers->items[pointers->count++] =
        (struct root_pointer){.place = reader->is_module ? place : 0,
                              .root = reader->root,
                              .edge = {block, may_be_next_header(&reader->marking->blocks, block, address)}};
}

static bool read_words(uint64_t address, const uint64_t *words, size_t count, void *context)
{
    const struct root_reader *reader = context;
    for (size_t i = 0; i < count; i++)
        add_pointer(reader, address + i * WORD, words[i]);
    return stage_report(reader->stage, 0, 1);
}

static void read_registers(struct root_reader *reader, size_t index)
{
    const struct image_thread *thread = &reader->words->image->threads[index];
    reader->root = root_of_thread(reader, HOLDER_STACK, index);
    reader->is_module = false;
    for (size_t i = 0; i < thread->register_count; i++)
        add_pointer(reader, 0, thread->registers[i]);
}

static void read_user_data(struct root_reader *reader)
{
    const struct user_data *data = &reader->words->image->user_data;
    reader->root = root_named(reader->pointers, reader->marking, HOLDER_KERNEL, "epoll sets and timers", NULL);
    reader->is_module = false;
    for (size_t i = 0; i < data->count; i++)
        add_pointer(reader, 0, data->words[i]);
}

/* Ends `*range` where `other` begins or ends, and tells whether it then lies inside. */
static bool cut_at(struct address_range *range, struct address_range other)
{
    const bool is_inside = other.start <= range->start;
    const uint64_t limit = is_inside ? other.end : other.start;
    range->end = limit < range->end ? limit : range->end;
    return is_inside;
}

static bool is_skipped(const struct root_reader *reader, struct address_range *range)
{
    const struct range_list *skipped = &reader->skipped;
    const size_t at = PARTITION_POINT(i, skipped->count, skipped->items[i].end <= range->start);
    return at < skipped->count && cut_at(range, skipped->items[at]);
}

/* Shortens the range to what has one owner, and notes that root. False if it is none. A live thread's parts count even
 * in the tracker's memory, where the thread of -LLMCSV has its stack. */
static bool choose_root(struct root_reader *reader, const struct thread_parts *parts, const struct vma *vma,
                        struct address_range *range)
{
    const size_t part = thread_parts_after(parts, range->start);
    reader->is_module = false;
    if (part < parts->count && cut_at(range, parts->items[part].range)) {
        if (parts->items[part].kind >= THREAD_PART_DEAD)
            return false;
        reader->root = root_of_part(reader, &parts->items[part]);
        return true;
    }
    if (is_skipped(reader, range))
        return false;
    const size_t module = module_list_after(reader->modules, range->start);
    reader->is_module =
        module < reader->modules->code.module_count && cut_at(range, reader->modules->items[module].range);
    if (!reader->is_module)
        reader->root = root_of_mapping(reader, vma);
    return true;
}

/* What is read-only now may have been written before, as the loader's data is. */
static bool may_hold_roots(const struct vma *vma)
{
    return !(vma->flags & VMA_SHARED) || vma->kind == VMA_ANONYMOUS;
}

static bool read_mapping(struct root_reader *reader, const struct thread_parts *parts, const struct vma *vma)
{
    for (struct address_range range = {vma->start, vma->end}; range.start < vma->end;) {
        if (choose_root(reader, parts, vma, &range) && !words_visit(reader->words, range, read_words, reader))
            return false;
        range = (struct address_range){range.end, vma->end};
    }
    return true;
}

static void list_skipped(struct root_reader *reader, const struct scan_request *request)
{
    const struct heap_blocks *blocks = &reader->marking->blocks;
    for (size_t i = 0; i < blocks->allocator_ranges.count; i++)
        range_list_append(&reader->skipped, blocks->allocator_ranges.items[i]);
    for (const struct wire_range *range = request->ranges; range < request->ranges + request->range_count; range++)
        if (range->owner == WIRE_OWNER_TRACKER || (range->owner == WIRE_OWNER_ALLOCATOR && !blocks->is_glibc))
            range_list_append(&reader->skipped, (struct address_range){range->start, range->end});
    range_list_sort(&reader->skipped);
}

static void note_dead_tls(const struct root_reader *reader, const struct thread_parts *parts)
{
    for (const struct thread_part *part = parts->items; part < parts->items + parts->count; part++) {
        const uint32_t block =
            part->kind == THREAD_PART_DEAD_TLS ? block_index_find(reader->index, part->range.start) : NO_BLOCK;
        if (block != NO_BLOCK)
            reader->marking->states[block].is_dead_tls = true;
    }
}

bool roots_read(struct root_pointers *pointers, struct marking *marking, const struct scan_request *request,
                struct word_reader *words, const struct block_index *index, const struct module_list *modules,
                struct stage stage)
{
    const struct image *image = words->image;
    struct root_reader reader = {
        .pointers = pointers, .marking = marking, .words = words, .index = index, .modules = modules, .stage = stage};
    struct thread_parts parts;
    thread_parts_find(&parts, image);
    note_dead_tls(&reader, &parts);
    list_skipped(&reader, request);
    for (size_t i = 0; i < image->thread_count; i++)
        read_registers(&reader, i);
    read_user_data(&reader);
    bool goes_on = true;
    for (size_t i = 0; goes_on && i < image->smaps.count; i++)
        goes_on = !may_hold_roots(&image->smaps.vmas[i]) || read_mapping(&reader, &parts, &image->smaps.vmas[i]);
    free(parts.items);
    free(reader.skipped.items);
    return goes_on;
}

/* Without a symbol, pointers that lie close together are taken for one variable, which is named by its offset. */
static void name_globals(struct root_pointers *pointers, struct marking *marking, struct module_list *modules)
{
    const struct root_pointer *previous = NULL;
    uint64_t reach = 0; /* of the previous pointer's variable, if it has a symbol */
    for (struct root_pointer *pointer = pointers->items; pointer < pointers->items + pointers->count; pointer++) {
        size_t module;
        if (!module_list_at(modules, pointer->place, &module))
            continue;
        const struct function_range *variable = module_list_variable(modules, module, pointer->place);
        const char *file = modules->code.modules[module].name;
        if (previous &&
            (reach != 0 ? pointer->place < reach : !variable && pointer->place - previous->place <= NAMELESS_REACH)) {
            pointer->root = previous->root;
        } else {
            struct text name = text_format("%s+0x%" PRIx64, file, pointer->place - modules->items[module].bias);
            if (variable)
                short_name(name.text, variable->symbol);
            pointer->root = root_named(pointers, marking, HOLDER_GLOBAL, name.text, file);
        }
        previous = pointer;
        reach = variable ? modules->items[module].bias + variable->start + variable->size : 0;
    }
}

/* A counting sort, since an interpreter's own heap has millions. For the caller to free. */
static uint32_t *order_by_root(const struct root_pointers *pointers, size_t root_count)
{
    uint32_t *starts = xalloc(root_count + 1, sizeof *starts), *order = xalloc(pointers->count, sizeof *order);
    for (size_t i = 0; i < pointers->count; i++)
        starts[pointers->items[i].root + 1]++;
    for (size_t root = 0; root < root_count; root++)
        starts[root + 1] += starts[root];
    for (size_t i = 0; i < pointers->count; i++)
        order[starts[pointers->items[i].root]++] = (uint32_t)i;
    free(starts);
    return order;
}

void roots_add(struct root_pointers *pointers, struct marking *marking, struct module_list *modules)
{
    name_globals(pointers, marking, modules);
    uint32_t *order = order_by_root(pointers, marking->root_count);
    for (size_t i = 0; i < pointers->count; i++) {
        const struct root_pointer *pointer = &pointers->items[order[i]];
        graph_add(&marking->graph, marking->block_count + pointer->root, pointer->edge);
    }
    graph_extend(&marking->graph, marking->block_count + (uint32_t)marking->root_count);
    free(order);
}

void root_pointers_free(struct root_pointers *pointers)
{
    free(pointers->items);
    name_map_free(&pointers->roots);
    *pointers = (struct root_pointers){0};
}
