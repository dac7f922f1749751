/* The part of source.h that leads from figures to code, which is the same for every kind of source. */
#include "attribution/attribution.h"
#include "attribution/rules_apply.h"
#include "base/mem.h"
#include "snapshot/gap.h"
#include "source/source_demands.h"
#include "source/source_ops.h"

#include <string.h>

struct insight {
    struct attribution attribution;
    bool knows_past;
    int32_t live_pid;      /* of the latest snapshot, or 0 */
    int64_t threads_image; /* the `started` of the image that Threads was switched on in */
};

/* Made when it is first needed. NULL when out of memory. */
static struct insight *insight_of(struct source *source)
{
    if (!source->lens)
        source->lens = lens_new();
    if (source->lens && !source->insight)
        source->insight = mem_new(sizeof *source->insight);
    return source->insight;
}

void source_forget_code(struct source *source)
{
    if (source->insight)
        attribution_free(&source->insight->attribution);
    mem_free(source->insight);
    lens_release(source->lens);
    source->insight = NULL;
    source->lens = NULL;
}

void source_forget_past(struct source *source)
{
    if (!source->insight)
        return;
    struct attribution *attribution = &source->insight->attribution;
    for (size_t i = 0; i < attribution->peaks.count; i++)
        attribution->peaks.items[i].past = UNAVAILABLE;
    if (attribution->names.code != source_code(source)) /* an earlier image's, which may be gone */
        names_free(&attribution->names);
}

void source_use_lens(struct source *source, struct lens *lens)
{
    if (!lens || lens == source->lens)
        return;
    source_forget_assets(source);
    source_forget_code(source);
    source->lens = lens_share(lens);
}

const struct code *source_code(const struct source *source)
{
    return source->kind->code ? source->kind->code(source) : NULL;
}

static struct names *names_of(struct source *source)
{
    const struct code *code = source_code(source);
    struct insight *insight = code ? insight_of(source) : NULL;
    struct names *names = insight ? &insight->attribution.names : NULL;
    return names && names_update(names, code, source->lens, insight->live_pid, !source->kind->is_live) ? names : NULL;
}

/* Once for each image, so that the user can still switch the set off. */
static void serve_thread_rules(struct source *source, struct snapshot *snapshot)
{
    if (snapshot->groups[GROUP_THREADS].on || rules_match(&source->lens->rules, RULE_THREAD, NULL) == NO_RULE)
        return;
    struct error ignored;
    if (source->insight->threads_image == snapshot->started ||
        !source_switch_set(source, GROUP_THREADS, true, &ignored))
        gap_warn(snapshot, GAP_THREAD_RULES);
    source->insight->threads_image = snapshot->started;
}

/* A process that has allocated nothing has no charges either, and then no modules. */
static bool has_origins(const struct snapshot *snapshot)
{
    const struct group *modules = &snapshot->groups[GROUP_MODULES];
    return snapshot->charge_count > 0 || (modules->on && modules->count == 0);
}

/* A recording knows no peaks of tags that rules make only now, so its last moment needs a pass over the others. */
static void learn_ruled_peaks(struct source *source)
{
    struct error ignored;
    struct source *reader = source_duplicate(source, &ignored);
    struct snapshot moment = {0};
    for (bool more = reader != NULL; more;)
        more = source_next_past(reader, &moment, &ignored) == READ_OK;
    if (reader && reader->insight) {
        peaks_free(&source->insight->attribution.peaks);
        source->insight->attribution.peaks = reader->insight->attribution.peaks;
        reader->insight->attribution.peaks = (struct peaks){0};
    }
    snapshot_free(&moment);
    source_close(reader);
}

bool source_attribute(struct source *source, struct snapshot *snapshot, bool past, struct error *error)
{
    struct insight *insight = insight_of(source);
    if (insight && has_origins(snapshot) && source_code(source)) {
        insight->live_pid = source->kind->is_live && snapshot->state == PROCESS_LIVE ? snapshot->pid : 0;
        if (!past && !insight->knows_past && !source->kind->is_live && source->lens->rules.count > 0)
            learn_ruled_peaks(source);
        insight->knows_past = true;
        peaks_begin(&insight->attribution.peaks, snapshot, past);
        source->lens->rules.applied = true;
        if (names_of(source))
            attribution_derive(&insight->attribution, snapshot);
        else
            snapshot->out_of_memory = true;
        if (!past)
            serve_thread_rules(source, snapshot);
    } else if (insight && source->lens->rules.count > 0) {
        ruling_withhold(snapshot, &source->lens->rules);
    }
    return (insight && !snapshot->out_of_memory) || error_set(error, "there is no memory to name the functions");
}

struct code_name source_name(struct source *source, uint32_t site)
{
    struct names *names = names_of(source);
    return names && site < names->site_count ? names_describe(names, site) : (struct code_name){0};
}

size_t source_stack(struct source *source, uint32_t stack, struct frame *frames, size_t capacity, bool *cut)
{
    struct names *names = names_of(source);
    *cut = false;
    if (!names || stack >= names->code->stack_count || names->code->stacks[stack].depth == 0)
        return 0;
    const struct code *code = names->code;
    const struct code_stack *run = &code->stacks[stack];
    const size_t depth = run->depth < capacity ? run->depth : capacity, charged = names_charged_frame(names, stack);
    for (size_t i = 0; i < depth; i++) {
        const uint32_t site = code->frames[run->first + i];
        const struct code_name name = names_describe(names, site);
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
    return insight_of(source) ? lens_add_wrapper(source->lens, glob, error)
                              : error_set(error, "there is no memory for the wrapper '%s'", glob);
}
