#include "segment/reconcile.h"

#include "base/mem.h"
#include "segment/part_rows.h"
#include "segment/row_name.h"
#include "snapshot/parts.h"

/* A built-in row that shows one measured value. */
struct metric_row {
    enum builtin_row id;
    enum rss_metric_id metric;
    bool no_peak;
    bool optional; /* left out where it is unavailable */
    bool needs_tracker;
};

static const struct metric_row default_rows[] = {
    {BUILTIN_TOTAL, .metric = METRIC_OWN_RSS},
    {BUILTIN_TRACKED_TOTAL, .metric = METRIC_OWN_TRACKED, .needs_tracker = true},
    {BUILTIN_UNTRACKED, .metric = METRIC_UNTRACKED, .needs_tracker = true},
    {BUILTIN_FMALLOC_UNUSED, .metric = METRIC_UNUSED, .needs_tracker = true},
    {BUILTIN_PROGRAM_SIZE, .metric = METRIC_PROGRAM},
    {BUILTIN_THREAD_STACK, .metric = METRIC_STACKS},
    {BUILTIN_MMIO, .metric = METRIC_FILES},
    {BUILTIN_MAPPINGS, .metric = METRIC_MAPPINGS, .needs_tracker = true},
};

static const struct metric_row platform_rows[] = {
    {BUILTIN_TOTAL, .metric = METRIC_RSS},
    {BUILTIN_TRACKED_TOTAL, .metric = METRIC_TRACKED},
    {BUILTIN_UNTRACKED, .metric = METRIC_UNTRACKED},
    {BUILTIN_FMALLOC, .metric = METRIC_ALLOCATOR},
    {BUILTIN_PROGRAM_SIZE, .metric = METRIC_PROGRAM},
    {BUILTIN_THREAD_STACK, .metric = METRIC_STACKS},
    {BUILTIN_MMIO, .metric = METRIC_FILES},
    {BUILTIN_OVERHEAD, .metric = METRIC_OVERHEAD},
};

/* In Default and Platform alike. */
static const struct metric_row android_rows[] = {
    {BUILTIN_DALVIK_HEAP, .metric = METRIC_DALVIK_HEAP}, {BUILTIN_DALVIK_OTHER, .metric = METRIC_DALVIK_OTHER},
    {BUILTIN_ART_CODE, .metric = METRIC_ART_CODE},       {BUILTIN_ASHMEM, .metric = METRIC_ASHMEM},
    {BUILTIN_GFX_DEV, .metric = METRIC_GRAPHICS},
};

static const struct metric_row system_rows[] = {
    {BUILTIN_OS_AVAILABLE, .metric = METRIC_AVAILABLE, .no_peak = true},
    {BUILTIN_VIRTUAL_MEMORY, .metric = METRIC_VIRTUAL},
    {BUILTIN_WORKING_SET, .metric = METRIC_WORKING_SET},
    {BUILTIN_PAGEFILE, .metric = METRIC_PAGEFILE},
    {BUILTIN_SWAP, .metric = METRIC_SWAP},
    {BUILTIN_CGROUP_LIMIT, .metric = METRIC_CGROUP_LIMIT, .no_peak = true, .optional = true},
};

static const struct metric_row cgroup_rows[] = {
    {BUILTIN_CGROUP_USED, .metric = METRIC_CGROUP_USED, .optional = true},
    {BUILTIN_CGROUP_OWN, .metric = METRIC_CGROUP_OWN, .optional = true},
    {BUILTIN_CGROUP_OTHERS, .metric = METRIC_CGROUP_OTHERS, .optional = true},
    {BUILTIN_CGROUP_TMPFS, .metric = METRIC_CGROUP_TMPFS, .optional = true},
    {BUILTIN_CGROUP_CACHE, .metric = METRIC_CGROUP_CACHE, .optional = true},
    {BUILTIN_CGROUP_KERNEL, .metric = METRIC_CGROUP_KERNEL, .optional = true},
    {BUILTIN_CGROUP_REST, .metric = METRIC_CGROUP_REST, .optional = true},
};

static const struct metric_row overhead_rows[] = {
    {BUILTIN_TOTAL, .metric = METRIC_OVERHEAD},
    {BUILTIN_OVERHEAD_MAP, .metric = METRIC_PART_MAP + WIRE_PART_MAP},
    {BUILTIN_OVERHEAD_TABLES, .metric = METRIC_PART_MAP + WIRE_PART_TABLES},
    {BUILTIN_OVERHEAD_THREADS, .metric = METRIC_PART_MAP + WIRE_PART_THREADS},
    {BUILTIN_OVERHEAD_SEGMENT, .metric = METRIC_PART_MAP + WIRE_PART_SEGMENT},
    {BUILTIN_OVERHEAD_LIBRARY, .metric = METRIC_PART_MAP + WIRE_PART_LIBRARY},
    {BUILTIN_OVERHEAD_CSV, .metric = METRIC_PART_MAP + WIRE_PART_CSV},
};

struct builder {
    const struct reconcile_inputs *inputs;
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

static void show_metric(struct row *row, const struct rss_metric *metric)
{
    row->bytes = metric->bytes;
    row->peak = larger(metric->peak, metric->bytes);
    row->blocks = metric->mappings;
    row->reserved = metric->reserved;
    row->estimate = metric->estimate;
}

/* Two metrics also depend on counts that are newer than the reading. */
static struct rss_metric metric_of(const struct reconcile_inputs *inputs, enum rss_metric_id id)
{
    const struct rss_metric *metrics = inputs->measured->metrics;
    struct rss_metric metric = metrics[id];
    if (id == METRIC_UNUSED) {
        const struct rss_metric *held = &metrics[METRIC_ALLOCATOR];
        metric.bytes = held->bytes == UNAVAILABLE ? UNAVAILABLE : held->bytes - inputs->counters->heap.bytes;
        metric.estimate = held->estimate;
        if (larger(metric.peak, metric.bytes) != UNAVAILABLE)
            metric.peak = larger(metric.peak, 0); /* as it was before the first allocation */
    } else if (id == METRIC_MAPPINGS) {
        metric.reserved = inputs->mapped->metrics[id].reserved;
        metric.mappings = inputs->mapped->metrics[id].mappings;
    }
    return metric;
}

static void add_metric_rows(struct builder *builder, enum group_id group, const struct metric_row *rows, size_t count)
{
    for (const struct metric_row *spec = rows; spec < rows + count; spec++) {
        const struct rss_metric metric = metric_of(builder->inputs, spec->metric);
        if (spec->optional && metric.bytes == UNAVAILABLE)
            continue;
        struct row *row = add_builtin(builder, group, spec->id);
        show_metric(row, &metric);
        if (spec->no_peak)
            row->peak = UNAVAILABLE;
    }
}

/* The first of the cgroup's rows is the parent of the others. */
static void add_system_rows(struct builder *builder)
{
    struct group *platform = &builder->snapshot->groups[GROUP_PLATFORM];
    add_metric_rows(builder, GROUP_PLATFORM, system_rows, COUNT_OF(system_rows));
    if (builder->inputs->measured->metrics[METRIC_CGROUP_USED].bytes == UNAVAILABLE)
        return;
    const size_t whole = platform->count;
    add_metric_rows(builder, GROUP_PLATFORM, cgroup_rows, COUNT_OF(cgroup_rows));
    for (size_t part = whole + 1; part < platform->count; part++)
        platform->rows[part].parent = (uint32_t)whole;
}

static void add_android_rows(struct builder *builder, enum group_id group)
{
    const struct rss_metric *metrics = builder->inputs->measured->metrics;
    for (const struct metric_row *spec = android_rows; spec < android_rows + COUNT_OF(android_rows); spec++)
        if (metrics[spec->metric].peak > 0 ||
            (spec->metric == METRIC_GRAPHICS && metrics[METRIC_UNCOUNTED_GRAPHICS].peak > 0))
            add_metric_rows(builder, group, spec, 1);
}

/* `root` is the row that a top-level tag stands under, or NO_PARENT. */
static struct row *add_tag(struct builder *builder, enum group_id group, enum row_family family, size_t id,
                           uint32_t root)
{
    const struct tag_names *names = builder->inputs->names;
    const uint32_t parent = names->tags.items[id].parent;
    builder->row_of_tag[id] = (uint32_t)builder->snapshot->groups[group].count;
    struct row *row = add_row(builder, group, row_name(builder->snapshot, family, names, &names->tags, id),
                              family == FAMILY_EXTERNAL ? ROW_INFO : ROW_TAG);
    row->parent = parent == 0 ? root : builder->row_of_tag[parent];
    return row;
}

static void add_heap_tags(struct builder *builder)
{
    const struct tag_names *names = builder->inputs->names;
    const struct tag_totals *tags = &builder->inputs->counters->tags;
    for (size_t id = 0; id < tags->count; id++) {
        builder->row_of_tag[id] = NO_PARENT;
        if (!tags->items[id].used)
            continue;
        struct row *row = add_tag(builder, GROUP_DEFAULT, FAMILY_HEAP, id, NO_PARENT);
        show_total(row, &tags->items[id]);
        if (names->tags.items[id].is_earlier) { /* the allocator's own figure, with its headers and caches */
            row->estimate = true;
            row->blocks = row->allocations = UNAVAILABLE;
        }
        row->summary =
            row_name(builder->snapshot, FAMILY_HEAP, names, &names->summaries, names->tags.items[id].summary);
    }
}

static void add_summaries(struct builder *builder)
{
    const struct tag_names *names = builder->inputs->names;
    const struct tag_totals *summaries = &builder->inputs->counters->summaries;
    for (size_t id = 0; id < summaries->count; id++) {
        builder->row_of_tag[id] = NO_PARENT;
        if (!summaries->items[id].used)
            continue;
        builder->row_of_tag[id] = (uint32_t)builder->snapshot->groups[GROUP_SUMMARY].count;
        const char *name = row_name(builder->snapshot, FAMILY_HEAP, names, &names->summaries, id);
        show_total(add_row(builder, GROUP_SUMMARY, name, ROW_TAG), &summaries->items[id]);
    }
}

static struct rss_metric mapping_of(const struct reconcile_inputs *inputs, size_t id)
{
    const struct rss_reading *measured = inputs->measured, *mapped = inputs->mapped;
    struct rss_metric metric = id < measured->tag_count ? measured->tags[id] : (struct rss_metric){0};
    if (!rss_reading_has_owners(measured)) {
        metric.bytes = UNAVAILABLE;
        metric.peak = metric.peak > 0 ? metric.peak : UNAVAILABLE;
    }
    const int64_t nothing = mapped->metrics[METRIC_MAPPINGS].reserved == UNAVAILABLE ? UNAVAILABLE : 0;
    metric.reserved = id < mapped->tag_count ? mapped->tags[id].reserved : nothing;
    metric.mappings = id < mapped->tag_count ? mapped->tags[id].mappings : nothing;
    return metric;
}

static bool has_mapped(const struct reconcile_inputs *inputs, size_t id)
{
    if (id == WIRE_ID_OUTSIDE || inputs->names->tags.items[id].is_allocator)
        return false;
    const struct wire_tag *tag = inputs->tags ? section_item(inputs->tags, id) : NULL;
    const struct rss_metric metric = mapping_of(inputs, id);
    return id == WIRE_ID_UNTAGGED || (tag && (tag->uses & WIRE_USE_MAPPING)) || metric.peak > 0 || metric.reserved > 0;
}

static void add_platform_tags(struct builder *builder)
{
    const struct name_table *tags = &builder->inputs->names->tags;
    uint32_t *rows = builder->row_of_tag;
    for (size_t id = 0; id < tags->count; id++)
        rows[id] = has_mapped(builder->inputs, id) ? 0 : NO_PARENT;
    for (size_t id = tags->count; id-- > 0;)
        if (rows[id] != NO_PARENT)
            rows[tags->items[id].parent] = 0;

    for (size_t id = 0; id < tags->count; id++) {
        if (rows[id] == NO_PARENT)
            continue;
        const struct rss_metric metric = mapping_of(builder->inputs, id);
        show_metric(add_tag(builder, GROUP_PLATFORM, FAMILY_PLATFORM, id, NO_PARENT), &metric);
    }
}

static void show_external(struct row *row, const struct tag_total *total, bool is_estimate)
{
    show_total(row, total);
    row->resident = UNAVAILABLE;
    row->estimate = is_estimate;
}

static void add_external(struct builder *builder)
{
    const struct heap_counters *counters = builder->inputs->counters;
    const struct name_table *tags = &builder->inputs->names->tags;
    bool any_estimate = false;
    for (size_t id = 0; id < tags->count; id++) {
        builder->row_of_tag[id] = NO_PARENT;
        any_estimate |= tags->items[id].is_estimate;
    }
    if (!counters->all_external.used)
        return;
    const uint32_t root = (uint32_t)builder->snapshot->groups[GROUP_PLATFORM].count;
    show_external(add_builtin(builder, GROUP_PLATFORM, BUILTIN_EXTERNAL), &counters->all_external, any_estimate);
    for (size_t id = 0; id < counters->external.count; id++)
        if (counters->external.items[id].used)
            show_external(add_tag(builder, GROUP_PLATFORM, FAMILY_EXTERNAL, id, root), &counters->external.items[id],
                          tags->items[id].is_estimate);
}

/* From the row and its ancestors. `index` may be NO_PARENT. */
static void take_untouched(struct group *group, uint32_t index, int64_t bytes)
{
    for (; index < group->count; index = group->rows[index].parent)
        group->rows[index].resident = bounded(group->rows[index].resident - bytes);
}

/* What the tags lose, FMallocUnused gains, so that `resident` adds up as the bytes do. */
static void add_up_resident(struct group *group)
{
    int64_t untouched = 0;
    for (const struct row *row = group->rows; row < group->rows + group->count; row++)
        if (row->kind == ROW_TAG && row->parent == NO_PARENT)
            untouched += row->bytes - row->resident;
    for (struct row *row = group->rows; row < group->rows + group->count; row++) {
        if (row->builtin == BUILTIN_HEAP)
            row->resident = row->bytes - untouched;
        else if (row->builtin == BUILTIN_FMALLOC_UNUSED && row->bytes != UNAVAILABLE)
            row->resident = row->bytes + untouched;
    }
}

/* Until now each heap row is resident in full. */
static void show_resident(const struct reconciler *reconciler, const struct reconcile_inputs *inputs,
                          struct snapshot *snapshot)
{
    const struct untouched *untouched = &inputs->measured->untouched;
    struct group *groups = snapshot->groups;
    for (size_t i = 0; i < untouched->count; i++) {
        const struct untouched_account *entry = &untouched->items[i];
        if (entry->tag >= inputs->counters->tags.count || entry->tag == WIRE_ID_OUTSIDE)
            continue;
        take_untouched(&groups[GROUP_DEFAULT], reconciler->heap_rows[entry->tag], entry->bytes);
        take_untouched(&groups[GROUP_SUMMARY], reconciler->summary_rows[inputs->names->tags.items[entry->tag].summary],
                       entry->bytes);
        for (enum wire_set set = 0; set < WIRE_SET_COUNT; set++)
            if (entry->names[set] < inputs->counters->sets[set].count)
                take_untouched(&groups[GROUP_FIRST_SET + set],
                               set_rows_index(&reconciler->sets[set], entry->names[set]), entry->bytes);
    }
    add_up_resident(&groups[GROUP_DEFAULT]);
    add_up_resident(&groups[GROUP_SUMMARY]);
    snapshot->has_resident = true;
}

void reconcile(struct reconciler *reconciler, const struct reconcile_inputs *inputs, struct snapshot *snapshot)
{
    const struct tag_names *names = inputs->names;
    const struct heap_counters *counters = inputs->counters;
    if (!MEM_RESERVE(reconciler->row_of_tag, reconciler->capacity, 3 * names->tags.count + names->summaries.count)) {
        snapshot->out_of_memory = true;
        return;
    }
    struct builder builder = {.inputs = inputs, .snapshot = snapshot, .row_of_tag = reconciler->row_of_tag};

    for (enum group_id group = GROUP_DEFAULT; group <= GROUP_SUMMARY; group++) {
        add_metric_rows(&builder, group, default_rows, COUNT_OF(default_rows));
        add_android_rows(&builder, group);
        show_total(add_builtin(&builder, group, BUILTIN_HEAP), &counters->heap);
    }
    reconciler->heap_rows = builder.row_of_tag;
    add_heap_tags(&builder);
    reconciler->summary_rows = builder.row_of_tag += names->tags.count;
    add_summaries(&builder);

    add_metric_rows(&builder, GROUP_PLATFORM, platform_rows, COUNT_OF(platform_rows));
    add_android_rows(&builder, GROUP_PLATFORM);
    reconciler->mapping_rows = builder.row_of_tag += names->summaries.count;
    add_platform_tags(&builder);
    reconciler->external_rows = builder.row_of_tag += names->tags.count;
    add_external(&builder);
    add_system_rows(&builder);

    add_metric_rows(&builder, GROUP_OVERHEAD, overhead_rows, COUNT_OF(overhead_rows));

    for (enum wire_set set = 0; set < WIRE_SET_COUNT; set++)
        set_rows_add(&reconciler->sets[set], set, names, &counters->sets[set], snapshot);
    if (snapshot->out_of_memory)
        return;
    show_resident(reconciler, inputs, snapshot);
    parts_mirror_mappings(snapshot);
    part_rows_add(inputs->measured, inputs->has_own_malloc, snapshot);
}

/* Platform has only the rows that can be known, so that they still add up. */
void reconcile_untracked(const struct rss_reading *measured, struct snapshot *snapshot)
{
    static const struct heap_counters nothing_counted;
    const struct reconcile_inputs inputs = {.counters = &nothing_counted, .measured = measured, .mapped = measured};
    struct builder builder = {.inputs = &inputs, .snapshot = snapshot};
    for (enum group_id group = GROUP_DEFAULT; group <= GROUP_SUMMARY; group++) {
        for (const struct metric_row *spec = default_rows; spec < default_rows + COUNT_OF(default_rows); spec++) {
            struct row *row = add_builtin(&builder, group, spec->id);
            if (!spec->needs_tracker)
                show_metric(row, &measured->metrics[spec->metric]);
        }
        add_android_rows(&builder, group);
        add_builtin(&builder, group, BUILTIN_HEAP);
    }
    for (const struct metric_row *spec = platform_rows; spec < platform_rows + COUNT_OF(platform_rows); spec++) {
        const struct rss_metric *metric = &measured->metrics[spec->metric];
        if (spec->metric != METRIC_OVERHEAD && (spec->metric != METRIC_ALLOCATOR || metric->bytes != 0))
            show_metric(add_builtin(&builder, GROUP_PLATFORM, spec->id), metric);
    }
    add_android_rows(&builder, GROUP_PLATFORM);
    add_system_rows(&builder);
    for (size_t i = 0; i < COUNT_OF(overhead_rows); i++)
        add_builtin(&builder, GROUP_OVERHEAD, overhead_rows[i].id);
    part_rows_add(measured, false, snapshot);
}

void reconciler_free(struct reconciler *reconciler)
{
    mem_free(reconciler->row_of_tag);
    for (size_t set = 0; set < WIRE_SET_COUNT; set++)
        set_rows_free(&reconciler->sets[set]);
}
