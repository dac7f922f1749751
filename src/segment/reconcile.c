#include "segment/reconcile.h"

#include "base/mem.h"
#include "segment/row_name.h"

/* A built-in row that shows one measured value. */
struct figure_row {
    enum builtin_row id;
    enum rss_metric_id figure;
    bool no_peak;
    bool optional; /* left out where it is unavailable */
    bool needs_tracker;
};

static const struct figure_row default_rows[] = {
    {BUILTIN_TOTAL, .figure = METRIC_OWN_RSS},
    {BUILTIN_TRACKED_TOTAL, .figure = METRIC_OWN_TRACKED, .needs_tracker = true},
    {BUILTIN_UNTRACKED, .figure = METRIC_UNTRACKED, .needs_tracker = true},
    {BUILTIN_FMALLOC_UNUSED, .figure = METRIC_UNUSED, .needs_tracker = true},
    {BUILTIN_PROGRAM_SIZE, .figure = METRIC_PROGRAM},
    {BUILTIN_THREAD_STACK, .figure = METRIC_STACKS},
    {BUILTIN_MMIO, .figure = METRIC_FILES},
    {BUILTIN_MAPPINGS, .figure = METRIC_MAPPINGS, .needs_tracker = true},
};

static const struct figure_row platform_rows[] = {
    {BUILTIN_TOTAL, .figure = METRIC_RSS},
    {BUILTIN_TRACKED_TOTAL, .figure = METRIC_TRACKED},
    {BUILTIN_UNTRACKED, .figure = METRIC_UNTRACKED},
    {BUILTIN_FMALLOC, .figure = METRIC_ALLOCATOR},
    {BUILTIN_PROGRAM_SIZE, .figure = METRIC_PROGRAM},
    {BUILTIN_THREAD_STACK, .figure = METRIC_STACKS},
    {BUILTIN_MMIO, .figure = METRIC_FILES},
    {BUILTIN_OVERHEAD, .figure = METRIC_OVERHEAD},
};

/* In Default and Platform alike. */
static const struct figure_row android_rows[] = {
    {BUILTIN_DALVIK_HEAP, .figure = METRIC_DALVIK_HEAP}, {BUILTIN_DALVIK_OTHER, .figure = METRIC_DALVIK_OTHER},
    {BUILTIN_ART_CODE, .figure = METRIC_ART_CODE},       {BUILTIN_ASHMEM, .figure = METRIC_ASHMEM},
    {BUILTIN_GFX_DEV, .figure = METRIC_GRAPHICS},
};

static const struct figure_row system_rows[] = {
    {BUILTIN_OS_AVAILABLE, .figure = METRIC_AVAILABLE, .no_peak = true},
    {BUILTIN_VIRTUAL_MEMORY, .figure = METRIC_VIRTUAL},
    {BUILTIN_WORKING_SET, .figure = METRIC_WORKING_SET},
    {BUILTIN_PAGEFILE, .figure = METRIC_PAGEFILE},
    {BUILTIN_SWAP, .figure = METRIC_SWAP},
    {BUILTIN_CGROUP_LIMIT, .figure = METRIC_CGROUP_LIMIT, .no_peak = true, .optional = true},
};

static const struct figure_row overhead_rows[] = {
    {BUILTIN_TOTAL, .figure = METRIC_OVERHEAD},
    {BUILTIN_OVERHEAD_MAP, .figure = METRIC_PART_MAP + WIRE_PART_MAP},
    {BUILTIN_OVERHEAD_TABLES, .figure = METRIC_PART_MAP + WIRE_PART_TABLES},
    {BUILTIN_OVERHEAD_THREADS, .figure = METRIC_PART_MAP + WIRE_PART_THREADS},
    {BUILTIN_OVERHEAD_SEGMENT, .figure = METRIC_PART_MAP + WIRE_PART_SEGMENT},
    {BUILTIN_OVERHEAD_LIBRARY, .figure = METRIC_PART_MAP + WIRE_PART_LIBRARY},
    {BUILTIN_OVERHEAD_CSV, .figure = METRIC_PART_MAP + WIRE_PART_CSV},
};

struct builder {
    const struct moment *moment;
    struct snapshot *snapshot;
    uint32_t *row_of_tag; /* in the group at hand; NO_PARENT for a tag without a row */
    struct row spare;     /* takes the writes once memory has run out */
};

static struct row *or_spare(struct builder *builder, struct row *row)
{
    return row ? row : &builder->spare;
}

static struct row *add_row(struct builder *builder, enum group_id group, const char *name, enum row_kind kind)
{
    return or_spare(builder, snapshot_add_row(builder->snapshot, group, name, kind));
}

static struct row *add_builtin(struct builder *builder, enum group_id group, enum builtin_row id)
{
    return or_spare(builder, snapshot_add_builtin(builder->snapshot, group, id));
}

static void show_figure(struct row *row, const struct rss_metric *figure)
{
    row->bytes = figure->bytes;
    row->peak = larger(figure->peak, figure->bytes);
    row->blocks = figure->mappings;
    row->reserved = figure->reserved;
    row->estimate = figure->estimate;
}

static void show_total(struct row *row, const struct tag_total *total)
{
    row->bytes = total->bytes;
    row->peak = total->peak;
    row->blocks = total->blocks;
    row->allocated = total->allocated;
}

/* Two figures also depend on what is newer than the reading. */
static struct rss_metric figure_of(const struct moment *moment, enum rss_metric_id id)
{
    const struct rss_metric *metrics = moment->measured->metrics;
    struct rss_metric figure = metrics[id];
    if (id == METRIC_UNUSED) {
        const struct rss_metric *held = &metrics[METRIC_ALLOCATOR];
        figure.bytes = held->bytes == UNAVAILABLE ? UNAVAILABLE : held->bytes - moment->counters->heap.bytes;
        figure.estimate = held->estimate;
        if (larger(figure.peak, figure.bytes) != UNAVAILABLE)
            figure.peak = larger(figure.peak, 0); /* as it was before the first allocation */
    } else if (id == METRIC_MAPPINGS) {
        figure.reserved = moment->mapped->metrics[id].reserved;
        figure.mappings = moment->mapped->metrics[id].mappings;
    }
    return figure;
}

static void add_figures(struct builder *builder, enum group_id group, const struct figure_row *rows, size_t count)
{
    for (const struct figure_row *spec = rows; spec < rows + count; spec++) {
        const struct rss_metric figure = figure_of(builder->moment, spec->figure);
        if (spec->optional && figure.bytes == UNAVAILABLE)
            continue;
        struct row *row = add_builtin(builder, group, spec->id);
        show_figure(row, &figure);
        if (spec->no_peak)
            row->peak = UNAVAILABLE;
    }
}

static void add_android_rows(struct builder *builder, enum group_id group)
{
    const struct rss_metric *metrics = builder->moment->measured->metrics;
    for (const struct figure_row *spec = android_rows; spec < android_rows + COUNT_OF(android_rows); spec++)
        if (metrics[spec->figure].peak > 0 ||
            (spec->figure == METRIC_GRAPHICS && metrics[METRIC_UNCOUNTED_GRAPHICS].peak > 0))
            add_figures(builder, group, spec, 1);
}

/* `root` is the row that a top-level tag stands under, or NO_PARENT. */
static struct row *add_tag(struct builder *builder, enum group_id group, enum row_family family, size_t id,
                           uint32_t root)
{
    const struct tag_names *names = builder->moment->names;
    const uint32_t parent = names->tags.items[id].parent;
    builder->row_of_tag[id] = (uint32_t)builder->snapshot->groups[group].count;
    struct row *row = add_row(builder, group, row_name(builder->snapshot, family, names, &names->tags, id),
                              family == FAMILY_EXTERNAL ? ROW_INFO : ROW_TAG);
    row->parent = parent == 0 ? root : builder->row_of_tag[parent];
    return row;
}

static void add_heap_tags(struct builder *builder)
{
    const struct tag_names *names = builder->moment->names;
    const struct tag_totals *tags = &builder->moment->counters->tags;
    for (size_t id = 0; id < tags->count; id++) {
        builder->row_of_tag[id] = NO_PARENT;
        if (!tags->items[id].used)
            continue;
        struct row *row = add_tag(builder, GROUP_DEFAULT, FAMILY_HEAP, id, NO_PARENT);
        show_total(row, &tags->items[id]);
        row->summary =
            row_name(builder->snapshot, FAMILY_HEAP, names, &names->summaries, names->tags.items[id].summary);
    }
}

static void add_flat(struct builder *builder, enum group_id group, enum row_family family,
                     const struct label_table *names, const struct tag_totals *totals)
{
    for (size_t id = 0; id < totals->count; id++) {
        if (!totals->items[id].used)
            continue;
        const char *name = row_name(builder->snapshot, family, builder->moment->names, names, id);
        show_total(add_row(builder, group, name, ROW_TAG), &totals->items[id]);
    }
}

static struct rss_metric mapping_of(const struct moment *moment, size_t id)
{
    const struct rss_reading *measured = moment->measured, *mapped = moment->mapped;
    struct rss_metric figure = id < measured->tag_count ? measured->tags[id] : (struct rss_metric){0};
    if (!rss_reading_has_owners(measured)) {
        figure.bytes = UNAVAILABLE;
        figure.peak = figure.peak > 0 ? figure.peak : UNAVAILABLE;
    }
    const int64_t nothing = mapped->metrics[METRIC_MAPPINGS].reserved == UNAVAILABLE ? UNAVAILABLE : 0;
    figure.reserved = id < mapped->tag_count ? mapped->tags[id].reserved : nothing;
    figure.mappings = id < mapped->tag_count ? mapped->tags[id].mappings : nothing;
    return figure;
}

static bool has_mapped(const struct moment *moment, size_t id)
{
    if (id == WIRE_ID_OUTSIDE || moment->names->tags.items[id].is_allocator)
        return false;
    const struct wire_tag *tag = moment->tags ? section_item(moment->tags, id) : NULL;
    const struct rss_metric figure = mapping_of(moment, id);
    return id == WIRE_ID_UNTAGGED || (tag && (tag->uses & WIRE_USE_MAPPING)) || figure.peak > 0 || figure.reserved > 0;
}

static void add_platform_tags(struct builder *builder)
{
    const struct label_table *tags = &builder->moment->names->tags;
    uint32_t *rows = builder->row_of_tag;
    for (size_t id = 0; id < tags->count; id++)
        rows[id] = has_mapped(builder->moment, id) ? 0 : NO_PARENT;
    for (size_t id = tags->count; id-- > 0;)
        if (rows[id] != NO_PARENT)
            rows[tags->items[id].parent] = 0;

    for (size_t id = 0; id < tags->count; id++) {
        if (rows[id] == NO_PARENT)
            continue;
        const struct rss_metric figure = mapping_of(builder->moment, id);
        show_figure(add_tag(builder, GROUP_PLATFORM, FAMILY_PLATFORM, id, NO_PARENT), &figure);
    }
}

static void add_external(struct builder *builder)
{
    const struct heap_counters *counters = builder->moment->counters;
    if (!counters->all_external.used)
        return;
    const uint32_t root = (uint32_t)builder->snapshot->groups[GROUP_PLATFORM].count;
    show_total(add_builtin(builder, GROUP_PLATFORM, BUILTIN_EXTERNAL), &counters->all_external);
    for (size_t id = 0; id < counters->external.count; id++)
        if (counters->external.items[id].used)
            show_total(add_tag(builder, GROUP_PLATFORM, FAMILY_EXTERNAL, id, root), &counters->external.items[id]);
}

void reconcile(struct reconciler *reconciler, const struct moment *moment, struct snapshot *snapshot)
{
    const struct tag_names *names = moment->names;
    const struct heap_counters *counters = moment->counters;
    if (!MEM_RESERVE(reconciler->row_of_tag, reconciler->capacity, 3 * names->tags.count)) {
        snapshot->out_of_memory = true;
        return;
    }
    struct builder builder = {.moment = moment, .snapshot = snapshot, .row_of_tag = reconciler->row_of_tag};

    for (enum group_id group = GROUP_DEFAULT; group <= GROUP_SUMMARY; group++) {
        add_figures(&builder, group, default_rows, COUNT_OF(default_rows));
        add_android_rows(&builder, group);
        show_total(add_builtin(&builder, group, BUILTIN_HEAP), &counters->heap);
    }
    reconciler->heap_rows = builder.row_of_tag;
    add_heap_tags(&builder);
    add_flat(&builder, GROUP_SUMMARY, FAMILY_HEAP, &names->summaries, &counters->summaries);

    add_figures(&builder, GROUP_PLATFORM, platform_rows, COUNT_OF(platform_rows));
    add_android_rows(&builder, GROUP_PLATFORM);
    reconciler->mapping_rows = builder.row_of_tag += names->tags.count;
    add_platform_tags(&builder);
    builder.row_of_tag += names->tags.count;
    add_external(&builder);
    add_figures(&builder, GROUP_PLATFORM, system_rows, COUNT_OF(system_rows));

    add_figures(&builder, GROUP_OVERHEAD, overhead_rows, COUNT_OF(overhead_rows));

    for (unsigned set = 0; set < WIRE_SET_COUNT; set++) {
        snapshot->groups[GROUP_FIRST_SET + set].on = counters->sets[set].count > 0;
        add_flat(&builder, GROUP_FIRST_SET + set, FAMILY_SET, &names->sets[set], &counters->sets[set]);
    }
}

/* Platform has only the rows that can be known, so that they still add up. */
void reconcile_untracked(const struct rss_reading *measured, struct snapshot *snapshot)
{
    static const struct heap_counters nothing_counted;
    const struct moment moment = {.counters = &nothing_counted, .measured = measured, .mapped = measured};
    struct builder builder = {.moment = &moment, .snapshot = snapshot};
    for (enum group_id group = GROUP_DEFAULT; group <= GROUP_SUMMARY; group++) {
        for (const struct figure_row *spec = default_rows; spec < default_rows + COUNT_OF(default_rows); spec++) {
            struct row *row = add_builtin(&builder, group, spec->id);
            if (!spec->needs_tracker)
                show_figure(row, &measured->metrics[spec->figure]);
        }
        add_android_rows(&builder, group);
        add_builtin(&builder, group, BUILTIN_HEAP);
    }
    for (const struct figure_row *spec = platform_rows; spec < platform_rows + COUNT_OF(platform_rows); spec++) {
        const struct rss_metric *figure = &measured->metrics[spec->figure];
        if (spec->figure != METRIC_OVERHEAD && (spec->figure != METRIC_ALLOCATOR || figure->bytes != 0))
            show_figure(add_builtin(&builder, GROUP_PLATFORM, spec->id), figure);
    }
    add_android_rows(&builder, GROUP_PLATFORM);
    add_figures(&builder, GROUP_PLATFORM, system_rows, COUNT_OF(system_rows));
    for (size_t i = 0; i < COUNT_OF(overhead_rows); i++)
        add_builtin(&builder, GROUP_OVERHEAD, overhead_rows[i].id);
}

void reconciler_free(struct reconciler *reconciler)
{
    mem_free(reconciler->row_of_tag);
}
