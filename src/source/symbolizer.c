/* The part of source.h that leads from bytes to code, which is the same for every kind of source. */
#include "attribution/attribution.h"
#include "base/xalloc.h"
#include "source/source_loading.h"
#include "source/source_ops.h"

#include <stdlib.h>

static struct attribution *attribution_of(struct source *source)
{
    if (!source->read_options)
        source->read_options = read_options_new();
    if (!source->attribution)
        source->attribution = xalloc(1, sizeof *source->attribution);
    return source->attribution;
}

static struct attribution_input input_of(const struct source *source)
{
    return (struct attribution_input){
        .read_options = source->read_options, .code = source_code(source), .from_process = source_is_process(source)};
}

static void finish(struct source *source, bool is_past, struct snapshot *snapshot)
{
    struct attribution *attribution = attribution_of(source);
    const struct snapshot *counted = &source->raw.counted;
    struct attribution_input input = input_of(source);
    input.is_past = is_past;
    if (source->postpones_names)
        input.code = NULL;
    /* The image began during this very reading, so source_enable_thread_rules has yet to see it. */
    input.threads_pending =
        source->threads_image != 0 && source->threads_image != counted->started && counted->state == PROCESS_LIVE;
    attribution_finish(attribution, &input, &source->raw, snapshot);
}

/* A row that has no true peak was at least as high as at the heap's peak. If that cannot be read, its bounds hold. */
static void raise_to_heaps_peak(struct source *source, struct snapshot *present)
{
    struct source *current = source_current(source);
    struct error ignored;
    if (!current->ops->read_peak || current->ops->read_peak(current, &source->raw, &ignored) != READ_OK)
        return;
    struct snapshot peak = {0};
    finish(source, false, &peak);
    snapshot_free(&peak);
    peaks_recall(&source->attribution->peaks, present);
}

void source_finish(struct source *source, bool is_past, struct snapshot *snapshot)
{
    finish(source, is_past, snapshot);
    if (!is_past && source->attribution->wants_peak)
        raise_to_heaps_peak(source, snapshot);
}

void source_forget_code(struct source *source)
{
    source_forget_loading(source);
    if (source->attribution)
        attribution_free(source->attribution);
    free(source->attribution);
    read_options_release(source->read_options);
    source->attribution = NULL;
    source->read_options = NULL;
}

void source_forget_past(struct source *source)
{
    struct attribution *attribution = source->attribution;
    if (!attribution)
        return;
    peaks_forget_past(&attribution->peaks);
    if (attribution->names.code != source_code(source)) /* an earlier image's, which may be gone */
        site_names_free(&attribution->names);
}

void source_use_read_options(struct source *source, struct read_options *read_options)
{
    if (!read_options || read_options == source->read_options)
        return;
    source_forget_demands(source);
    source_forget_code(source);
    source->read_options = read_options_share(read_options);
    source_enable_thread_rules(source);
}

void source_find_ruled_peaks(struct source *source)
{
    if (source_is_process(source) || source->postpones_names || !source_code(source) || !source->read_options ||
        source->read_options->rules.count == 0)
        return;
    struct error ignored;
    struct source *reader = source_duplicate(source, &ignored);
    if (!reader)
        return;
    struct snapshot snapshot = {0};
    for (bool more = true; more;)
        more = source_next_past(reader, &snapshot, &ignored) == READ_OK;
    struct peaks *peaks = &attribution_of(source)->peaks, *found = &attribution_of(reader)->peaks;
    peaks_free(peaks);
    *peaks = *found;
    *found = (struct peaks){0};
    peaks_forget_past(peaks);
    snapshot_free(&snapshot);
    source_close(reader);
}

const struct stack_table *source_code(const struct source *source)
{
    const struct source *current = source_current(source);
    return current->ops->code ? current->ops->code(current) : NULL;
}

/* NULL for a source with no call sites. Sites whose functions are still being loaded are in no snapshot yet. */
static struct site_names *names_of(struct source *source)
{
    struct attribution *attribution = attribution_of(source);
    const struct attribution_input input = input_of(source);
    if (source_loading_job(source, PRELOAD_FUNCTIONS) && input.code && input.code == attribution->names.code &&
        input.code->started == attribution->names.search_paths.started)
        return &attribution->names;
    return input.code ? attribution_names(attribution, &input) : NULL;
}

struct code_name source_name(struct source *source, uint32_t site)
{
    struct site_names *names = names_of(source);
    return names && site < names->site_count ? site_names_describe(names, site) : (struct code_name){0};
}

size_t source_stack(struct source *source, uint32_t stack, struct frame *frames, size_t capacity, bool *cut)
{
    struct site_names *names = names_of(source);
    *cut = false;
    if (!names || stack >= names->code->stack_count || names->code->stacks[stack].depth == 0)
        return 0;
    const struct stack_table *code = names->code;
    const struct code_stack *run = &code->stacks[stack];
    const size_t depth = run->depth < capacity ? run->depth : capacity,
                 charged = site_names_charged_frame(names, stack);
    for (size_t i = 0; i < depth; i++) {
        const uint32_t site = code->frames[run->first + i];
        frames[i] = (struct frame){.function = names->functions[names->sites[site].function].row,
                                   .module = code->modules[code->sites[site].module].name,
                                   .site = site,
                                   .wrapper = i < charged};
    }
    *cut = run->cut || depth < run->depth;
    return depth;
}

void source_charged_frame(struct source *source, const struct site_usage *usage, struct frame *frame)
{
    struct site_names *names = source->postpones_names ? NULL : names_of(source);
    if (!names || names->site_count < names->code->site_count || usage->stack >= names->stack_capacity)
        return;
    const struct named_function *function = &names->functions[site_names_charged_function(names, usage)];
    *frame = (struct frame){.function = function->row, .module = names->code->modules[function->module].name};
}

void source_add_wrapper(struct source *source, const char *glob)
{
    attribution_of(source);
    source->read_options->undoable_wrappers++;
    read_options_add_wrapper(source->read_options, glob);
}

bool source_undo_wrapper(struct source *source, struct text *glob)
{
    return read_options_undo_wrapper(source->read_options, glob);
}
