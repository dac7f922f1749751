/* The part of source.h that leads from figures to code, which is the same for every kind of source. */
#include "attribution/attribution.h"
#include "attribution/rules_apply.h"
#include "base/mem.h"
#include "snapshot/gap.h"
#include "source/source_demands.h"
#include "source/source_ops.h"

#include <string.h>

struct symbolizer {
    struct attribution attribution;
    bool knows_past;
    int32_t live_pid;      /* of the latest snapshot, or 0 */
    int64_t threads_image; /* the `started` of the image that Threads was switched on in */
};

/* Made when it is first needed. NULL when out of memory. */
static struct symbolizer *symbolizer_of(struct source *source)
{
    if (!source->read_options)
        source->read_options = read_options_new();
    if (source->read_options && !source->symbolizer)
        source->symbolizer = mem_new(sizeof *source->symbolizer);
    return source->symbolizer;
}

void source_forget_code(struct source *source)
{
    if (source->symbolizer)
        attribution_free(&source->symbolizer->attribution);
    mem_free(source->symbolizer);
    read_options_release(source->read_options);
    source->symbolizer = NULL;
    source->read_options = NULL;
}

void source_forget_past(struct source *source)
{
    if (!source->symbolizer)
        return;
    struct attribution *attribution = &source->symbolizer->attribution;
    for (size_t i = 0; i < attribution->peaks.count; i++)
        attribution->peaks.items[i].past = UNAVAILABLE;
    if (attribution->names.code != source_code(source)) /* an earlier image's, which may be gone */
        site_names_free(&attribution->names);
}

void source_use_read_options(struct source *source, struct read_options *read_options)
{
    if (!read_options || read_options == source->read_options)
        return;
    source_forget_assets(source);
    source_forget_code(source);
    source->read_options = read_options_share(read_options);
}

const struct stack_table *source_code(const struct source *source)
{
    return source->kind->code ? source->kind->code(source) : NULL;
}

static struct site_names *names_of(struct source *source)
{
    const struct stack_table *code = source_code(source);
    struct symbolizer *symbolizer = code ? symbolizer_of(source) : NULL;
    struct site_names *names = symbolizer ? &symbolizer->attribution.names : NULL;
    return names && site_names_update(names, code, source->read_options, symbolizer->live_pid, !source->kind->is_live)
               ? names
               : NULL;
}

/* Once for each image, so that the user can still switch the set off. */
static void serve_thread_rules(struct source *source, struct snapshot *snapshot)
{
    if (snapshot->groups[GROUP_THREADS].on || rules_match(&source->read_options->rules, RULE_THREAD, NULL) == NO_RULE)
        return;
    struct error ignored;
    if (source->symbolizer->threads_image == snapshot->started ||
        !source_switch_set(source, GROUP_THREADS, true, &ignored))
        gap_warn(snapshot, GAP_THREAD_RULES);
    source->symbolizer->threads_image = snapshot->started;
}

/* A process that has allocated nothing has no charges either, and then no modules. */
static bool has_origins(const struct snapshot *snapshot)
{
    const struct group *modules = &snapshot->groups[GROUP_MODULES];
    return snapshot->site_usage_count > 0 || (modules->on && modules->count == 0);
}

/* A recording knows no peaks of tags that rules make only now, so its last moment needs a pass over the others. */
static void learn_ruled_peaks(struct source *source)
{
    struct error ignored;
    struct source *reader = source_duplicate(source, &ignored);
    struct snapshot moment = {0};
    for (bool more = reader != NULL; more;)
        more = source_next_past(reader, &moment, &ignored) == READ_OK;
    if (reader && reader->symbolizer) {
        peaks_free(&source->symbolizer->attribution.peaks);
        source->symbolizer->attribution.peaks = reader->symbolizer->attribution.peaks;
        reader->symbolizer->attribution.peaks = (struct peaks){0};
    }
    snapshot_free(&moment);
    source_close(reader);
}

bool source_attribute(struct source *source, struct snapshot *snapshot, bool past, struct error *error)
{
    struct symbolizer *symbolizer = symbolizer_of(source);
    if (symbolizer && has_origins(snapshot) && source_code(source)) {
        symbolizer->live_pid = source->kind->is_live && snapshot->state == PROCESS_LIVE ? snapshot->pid : 0;
        if (!past && !symbolizer->knows_past && !source->kind->is_live && source->read_options->rules.count > 0)
            learn_ruled_peaks(source);
        symbolizer->knows_past = true;
        peaks_begin(&symbolizer->attribution.peaks, snapshot, past);
        source->read_options->rules.applied = true;
        if (names_of(source))
            attribution_derive(&symbolizer->attribution, snapshot);
        else
            snapshot->out_of_memory = true;
        if (!past)
            serve_thread_rules(source, snapshot);
    } else if (symbolizer && source->read_options->rules.count > 0) {
        rules_pass_withhold(snapshot, &source->read_options->rules);
    }
    return (symbolizer && !snapshot->out_of_memory) || error_set(error, "there is no memory to name the functions");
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
        const struct code_name name = site_names_describe(names, site);
        frames[i] = (struct frame){.function = names->functions[names->sites[site].function].row,
                                   .module = code->modules[code->sites[site].module].name,
                                   .file = name.file,
                                   .line = name.line,
                                   .wrapper = i < charged};
    }
    *cut = run->cut || depth < run->depth;
    return depth;
}

bool source_add_wrapper(struct source *source, const char *glob, struct error *error)
{
    symbolizer_of(source);
    source->read_options->undoable_wrappers++;
    return read_options_add_wrapper(source->read_options, glob, error);
}

bool source_undo_wrapper(struct source *source, struct text *glob)
{
    return read_options_undo_wrapper(source->read_options, glob);
}
