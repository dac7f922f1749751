#include "attribution/preload.h"

#include "attribution/site_names.h"
#include "base/xalloc.h"
#include "symbols/distinct_name.h"

#include <stdlib.h>
#include <string.h>

/* A program that meets new call sites all the time must still be read. */
enum { MOST_SLOW_JOBS = 3 };

static void look_up(struct preload *preload, const struct code_site *site)
{
    struct symbols *symbols = &preload->symbols[site->module];
    const struct code_module *module = &preload->code.modules[site->module];
    if (preload->kind == PRELOAD_LINES) {
        uint32_t line;
        symbols_line(symbols, module, &preload->search_paths, site_call_address(site), &line);
        return;
    }
    const char *symbol = symbols_function(symbols, module, &preload->search_paths, site_call_address(site)).symbol;
    if (symbol) {
        char name[SHORT_NAME_SIZE];
        distinct_name(name, symbol, symbols_fullest_table(symbols));
    }
}

static bool look_up_all(struct job *job, void *context)
{
    struct preload *preload = context;
    for (size_t i = 0; i < preload->code.site_count && job_report(job, i, preload->code.site_count); i++)
        look_up(preload, &preload->code.sites[i]);
    return true;
}

static const char *keep(struct preload *preload, const char *text)
{
    return string_arena_keep(&preload->text, text, strlen(text));
}

static void copy_new_modules(struct preload *preload, const struct stack_table *from)
{
    struct stack_table *code = &preload->code;
    XRESERVE(code->modules, preload->module_capacity, from->module_count);
    XRESERVE(preload->symbols, preload->symbols_capacity, from->module_count);
    for (; code->module_count < from->module_count; code->module_count++) {
        const struct code_module *module = &from->modules[code->module_count];
        code->modules[code->module_count] =
            (struct code_module){.path = keep(preload, module->path), .build_id = keep(preload, module->build_id)};
    }
}

static void claim_new_sites(struct preload *preload, const struct stack_table *from, bool recorded)
{
    struct stack_table *code = &preload->code;
    code->site_count = 0;
    for (; preload->claimed_sites < from->site_count; preload->claimed_sites++) {
        const struct code_site *site = &from->sites[preload->claimed_sites];
        if (preload->kind == PRELOAD_LINES ? !site_needs_lines(site) : !site_needs_functions(site, recorded))
            continue;
        XRESERVE(code->sites, preload->site_capacity, code->site_count + 1);
        code->sites[code->site_count++] = (struct code_site){.module = site->module, .offset = site->offset};
    }
}

bool preload_poll(struct preload *preload)
{
    if (job_poll(&preload->job) != JOB_DONE)
        return false;
    job_wait(&preload->job);
    preload->loaded_sites = preload->claimed_sites;
    preload->slow_jobs++;
    return true;
}

/* Returns whether the job is over. Without a thread, the caller's own look-ups do the loading. */
static bool load_new_sites(struct preload *preload, const struct search_paths *search_paths)
{
    copy_new_modules(preload, search_paths->code);
    claim_new_sites(preload, search_paths->code, search_paths->recorded);
    preload->search_paths = *search_paths;
    preload->search_paths.code = &preload->code;
    if (preload->code.site_count > 0 && job_start(&preload->job, look_up_all, preload) && !job_ends_soon(&preload->job))
        return false;
    job_wait(&preload->job);
    preload->loaded_sites = preload->claimed_sites;
    return true;
}

bool preload_catch_up(struct preload *preload, enum preload_kind kind, const struct search_paths *search_paths)
{
    preload_poll(preload);
    if (job_poll(&preload->job) != JOB_IDLE)
        return false;
    if (preload->code.started != search_paths->started)
        preload_free(preload);
    preload->kind = kind;
    preload->code.started = search_paths->started;
    if (preload->slow_jobs < MOST_SLOW_JOBS && !load_new_sites(preload, search_paths))
        return false;
    preload->slow_jobs = 0;
    return true;
}

void preload_free(struct preload *preload)
{
    job_cancel(&preload->job);
    job_wait(&preload->job);
    for (size_t i = 0; i < preload->code.module_count; i++)
        symbols_free(&preload->symbols[i]);
    free(preload->symbols);
    free(preload->code.modules);
    free(preload->code.sites);
    string_arena_free(preload->text);
    *preload = (struct preload){0};
}
