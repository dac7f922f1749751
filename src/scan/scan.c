#include "scan/scan.h"

#include "base/clock.h"
#include "base/order.h"
#include "base/xalloc.h"
#include "scan/graph/big_array.h"
#include "scan/marking/holders.h"
#include "scan/marking/label_tree.h"
#include "scan/marking/paths.h"
#include "scan/marking/tangles.h"
#include "scan/reading/pointers.h"
#include "scan/reading/roots.h"

#include <stdlib.h>
#include <string.h>

/* Where each stage begins, in percent of a large scan's time. */
enum {
    AT_ROOTS = 34,
    AT_POINTERS = 35,
    AT_REACH = 60,
    AT_PATHS = 70,
    AT_DOMINATORS = 75,
    AT_HOLDERS = 95,
    AT_END = 100
};

#define MOST_BLOCKS (UINT32_C(1) << LABEL_INDEX_BITS)

struct scanner {
    const struct scan_request *request;
    struct job *job;
    struct error *error;
    struct marking marking;
    struct module_list modules;
    struct classes classes;
    struct root_pointers root_pointers;
    struct visits visits;
};

static struct stage stage_of(const struct scanner *scanner, unsigned from, unsigned to)
{
    return (struct stage){scanner->job, from, to};
}

static bool fail_as_cancelled(const struct scanner *scanner)
{
    return error_set(scanner->error, "the scan was cancelled");
}

static bool fail_as_too_large(const struct scanner *scanner)
{
    return error_set(scanner->error,
                     "the heap of process %d has over a billion blocks or pointers; scan it while it is smaller",
                     scanner->request->pid);
}

static bool read_memory(struct scanner *scanner, struct word_reader *reader)
{
    struct marking *marking = &scanner->marking;
    marking->block_count = (uint32_t)marking->blocks.count;
    marking->states = big_array_new(marking->block_count, sizeof *marking->states);
    marking->labels = big_array_new(marking->block_count, sizeof *marking->labels);
    module_list_find(&scanner->modules, reader->image, scanner->request->search_paths,
                     stage_of(scanner, AT_REACH, AT_REACH));
    struct block_index index;
    block_index_build(&index, &marking->blocks);
    const bool is_done =
        roots_read(&scanner->root_pointers, marking, scanner->request, reader, &index, &scanner->modules,
                   stage_of(scanner, AT_ROOTS, AT_POINTERS)) &&
        pointers_read(marking, reader, &index, &scanner->classes, stage_of(scanner, AT_POINTERS, AT_REACH));
    block_index_free(&index);
    free(marking->blocks.addresses);
    marking->blocks.addresses = NULL;
    return is_done || fail_as_cancelled(scanner);
}

static bool read_frozen(struct scanner *scanner, const struct image *image, const struct heap_layout *layout)
{
    struct scan *scan = scanner->marking.scan;
    scan->moment = image->frozen_at;
    if (image->why_no_copy)
        scan->why_no_copy = string_arena_keep(&scan->arena, image->why_no_copy, strlen(image->why_no_copy));
    if (!heap_blocks_read(&scanner->marking.blocks, layout, image, scanner->job, scanner->error))
        return false;
    if (scanner->marking.blocks.count >= MOST_BLOCKS)
        return fail_as_too_large(scanner);
    struct word_reader reader;
    word_reader_open(&reader, image);
    const bool is_read = read_memory(scanner, &reader);
    word_reader_close(&reader);
    return is_read;
}

/* All that needs the process is done here, so that it or its copy is let go as soon as can be. */
static bool read_process(struct scanner *scanner)
{
    const struct scan_request *request = scanner->request;
    struct image *image = image_open(request->pid, scanner->error);
    if (!image)
        return false;
    struct heap_layout *layout = heap_layout_find(image, request->map, scanner->error);
    bool is_read = false;
    if (layout) {
        const struct image_rules rules = heap_layout_rules(layout);
        is_read =
            image_freeze(image, &rules, !request->is_waiting, scanner->error) && read_frozen(scanner, image, layout);
    }
    /* Memory that has gone away is the cause of whatever else has failed. */
    is_read = (layout ? image_thaw(image, scanner->error) : image_check(image, scanner->error)) && is_read;
    scanner->marking.scan->pause = image_close(image);
    if (layout)
        heap_layout_free(layout);
    return is_read;
}

static int compare_origins(const void *left, const void *right)
{
    const struct block_origin *a = *(const struct block_origin *const *)left;
    const struct block_origin *b = *(const struct block_origin *const *)right;
    if (a->account != b->account)
        return COMPARE(a->account, b->account);
    return a->estimate != b->estimate ? COMPARE(a->estimate, b->estimate) : COMPARE(a, b);
}

/* That a block's stack was sampled is chance, and must not split a list into parts. */
static uint32_t *first_origins_of(const struct heap_blocks *blocks)
{
    const struct block_origin **order = xalloc(blocks->origin_count, sizeof(struct block_origin *));
    for (size_t i = 0; i < blocks->origin_count; i++)
        order[i] = &blocks->origins[i];
    qsort(order, blocks->origin_count, sizeof(struct block_origin *), compare_origins);
    uint32_t *firsts = xalloc(blocks->origin_count, sizeof *firsts);
    for (size_t i = 0, first = 0; i < blocks->origin_count; i++) {
        first = order[i]->account == order[first]->account ? first : i;
        firsts[order[i] - blocks->origins] = (uint32_t)(order[first] - blocks->origins);
    }
    free(order);
    return firsts;
}

static void list_origins(struct marking *marking)
{
    struct scan *scan = marking->scan;
    struct heap_blocks *blocks = &marking->blocks;
    scan->unused = blocks->unused;
    blocks->unused.pinned_by = NULL;
    scan->origin_count = blocks->origin_count;
    scan->origins = xalloc(scan->origin_count, sizeof *scan->origins);
    for (size_t i = 0; i < scan->origin_count; i++)
        scan->origins[i] = (struct origin_sum){.origin = blocks->origins[i],
                                               .pinned = scan->unused.pinned_by ? scan->unused.pinned_by[i] : 0};
    marking->first_origins = first_origins_of(blocks);
}

static void list_classes(struct scan *scan, const struct name_map *names)
{
    scan->class_count = names->count;
    scan->classes = xalloc(names->count, sizeof *scan->classes);
    for (size_t i = 0; i < names->count; i++)
        scan->classes[i].name =
            string_arena_keep(&scan->arena, name_map_name(names, i), strlen(name_map_name(names, i)));
}

static void label_and_sum(const struct marking *marking, const struct classes *classes)
{
    static const enum reach reaches[] = {[MARK_HELD] = REACH_HELD,
                                         [MARK_HELD_SIDEWAYS] = REACH_HELD,
                                         [MARK_HELD_WEAKLY] = REACH_HELD,
                                         [MARK_POSSIBLY_LOST] = REACH_POSSIBLY_LOST,
                                         [MARK_LOST_INDIRECTLY] = REACH_LOST_INDIRECTLY,
                                         [MARK_LOST] = REACH_LOST};
    const struct scan *scan = marking->scan;
    for (uint32_t block = 0; block < marking->block_count; block++) {
        const uint32_t origin = heap_block_origin(&marking->blocks, block), vtable = marking->labels[block];
        const uint32_t class = vtable != 0 ? classes->vtables[vtable - 1].class : 0;
        const uint64_t size = heap_block_size(&marking->blocks, block);
        const enum reach reach = reaches[marking->states[block].mark];
        block_sum_add(&scan->origins[origin].sums[reach], size);
        marking->labels[block] =
            class != 0 ? label_of(LABEL_CLASS, class - 1) : label_of(LABEL_ORIGIN, marking->first_origins[origin]);
        if (class != 0)
            block_sum_add(&scan->classes[class - 1].own, size);
        if (class != 0 && reach >= REACH_LOST_INDIRECTLY)
            block_sum_add(&scan->classes[class - 1].lost, size);
    }
}

static bool find_lost(struct scanner *scanner)
{
    struct marking *marking = &scanner->marking;
    if (!reach_mark(marking, &scanner->visits, stage_of(scanner, AT_REACH, AT_PATHS)))
        return fail_as_cancelled(scanner);
    list_origins(marking);
    list_classes(marking->scan, &scanner->classes.names);
    label_and_sum(marking, &scanner->classes);
    const bool is_done = paths_find(marking, &scanner->visits, stage_of(scanner, AT_PATHS, AT_DOMINATORS));
    free(marking->blocks.origin_of);
    marking->blocks.origin_of = NULL;
    return is_done || fail_as_cancelled(scanner);
}

static bool find_holders(struct scanner *scanner)
{
    struct marking *marking = &scanner->marking;
    tangles_keep(marking, &scanner->visits);
    if (marking->graph.has_overflowed)
        return fail_as_too_large(scanner);
    return (tangles_resolve(marking, &scanner->visits, stage_of(scanner, AT_DOMINATORS, AT_HOLDERS)) &&
            holders_find(marking, &scanner->visits, stage_of(scanner, AT_HOLDERS, AT_END))) ||
           fail_as_cancelled(scanner);
}

static void find_names(struct scanner *scanner)
{
    roots_add(&scanner->root_pointers, &scanner->marking, &scanner->modules);
    root_pointers_free(&scanner->root_pointers);
    classes_name(&scanner->classes);
}

static void free_scanner(struct scanner *scanner)
{
    struct marking *marking = &scanner->marking;
    visits_free(&scanner->visits);
    big_array_free(marking->states);
    big_array_free(marking->labels);
    graph_free(&marking->graph);
    heap_blocks_free(&marking->blocks);
    free(marking->roots);
    free(marking->first_origins);
    root_pointers_free(&scanner->root_pointers);
    classes_free(&scanner->classes);
    module_list_free(&scanner->modules);
}

struct scan *scan_process(const struct scan_request *request, struct job *job, struct error *error)
{
    const int64_t began = clock_now();
    struct scan *scan = xalloc(1, sizeof *scan);
    struct scanner scanner = {.request = request, .job = job, .error = error, .marking.scan = scan};
    scanner.classes.modules = &scanner.modules;
    graph_init(&scanner.marking.graph);
    bool is_done = read_process(&scanner);
    if (is_done) {
        find_names(&scanner);
        is_done = find_lost(&scanner) && find_holders(&scanner);
    }
    free_scanner(&scanner);
    if (!is_done) {
        scan_free(scan);
        return NULL;
    }
    scan->pid = request->pid;
    scan->duration = clock_now() - began;
    return scan;
}

void scan_free(struct scan *scan)
{
    if (!scan)
        return;
    free(scan->origins);
    free(scan->holders);
    free(scan->classes);
    free(scan->unused.pinned_by);
    string_arena_free(scan->arena);
    free(scan);
}
