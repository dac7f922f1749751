#include "cli/run/exit_scans.h"

#include "base/bounds.h"
#include "base/clock.h"
#include "base/xalloc.h"
#include "cli/message.h"
#include "cli/scanner.h"
#include "scan/tables/scan_tables.h"

#include <stdlib.h>

/* A script's next child ends soon after the last, so looks come quickly at first, and slow down while nobody waits. */
#define SHORTEST_PERIOD (MILLISECOND / 2)
#define LONGEST_PERIOD (50 * MILLISECOND)
enum { PERIODS_PER_REST = 8, LISTING_SHARE = 4 };

static void fail(struct exit_scans *scans, const struct catalog_entry *image, const struct error *cause)
{
    if (scans->failed++ == 0)
        error_set(&scans->failure, "%.64s (%d) could not be scanned: %s", image->program, image->pid, cause->text);
}

static char *describe_leaks(const struct catalog_entry *image, const struct tables *tables)
{
    char *text = NULL;
    size_t size = 0;
    FILE *out = xcheck(open_memstream(&text, &size));
    fprintf(out, "llmtop: at the exit of %s (%d):\n", image->program, image->pid);
    scanner_print(out, tables, &(struct overview_options){.rows = 10, .callers = 4, .leaks_only = true});
    fclose(out);
    return xcheck(text);
}

/* Keeps `largest` in order, with the smallest falling off its end. */
static void note_leaks(struct exit_scans *scans, const struct catalog_entry *image, const struct tables *tables)
{
    const struct table_row *lost = table_find_row(scan_table(tables, SCAN_STEM), SCAN_UNREACHABLE);
    scans->scanned++;
    if (scan_value(lost, "blocks") == 0)
        return;
    scans->leaking++;
    struct exit_finding finding = {scan_value(lost, "bytes"), describe_leaks(image, tables)};
    for (size_t i = 0; finding.text && i < EXIT_SCANS_TOLD; i++) {
        const struct exit_finding held = scans->largest[i];
        if (!held.text || finding.bytes > held.bytes) {
            scans->largest[i] = finding;
            finding = held;
        }
    }
    free(finding.text);
}

static struct job *running_job(const struct exit_scans *scans)
{
    const struct source *source = scans->count > 0 ? scans->items[scans->count - 1].source : NULL;
    return source ? source_scan_job(source) : NULL;
}

bool exit_scans_is_busy(const struct exit_scans *scans)
{
    return running_job(scans) != NULL;
}

void exit_scans_finish(struct exit_scans *scans)
{
    if (!exit_scans_is_busy(scans))
        return;
    const struct exit_scan *last = &scans->items[scans->count - 1];
    struct error error;
    const bool done = source_scan_end(last->source, &error);
    catalog_note_scanned(&last->image);
    scans->active = clock_now();
    if (done)
        note_leaks(scans, &last->image, source_scan_tables(last->source));
    else
        fail(scans, &last->image, &error);
}

static void begin(struct exit_scans *scans, const struct family *family, const struct catalog_entry *image)
{
    struct error error;
    struct source *source = catalog_open(image, &error);
    XRESERVE(scans->items, scans->capacity, scans->count + 1);
    scans->items[scans->count++] = (struct exit_scan){*image, source};
    if (source)
        source_use_read_options(source, family->read_options);
    if (source && source_scan_begin(source, &(struct scan_options){.is_waiting = true}, &error))
        return;
    catalog_note_scanned(image);
    fail(scans, image, &error);
}

static bool is_same_image(const struct catalog_entry *a, const struct catalog_entry *b)
{
    return a->started == b->started && catalog_same_process(a, b);
}

static bool has_had_its_turn(const struct exit_scans *scans, const struct catalog_entry *image)
{
    for (size_t i = 0; i < scans->count; i++)
        if (is_same_image(&scans->items[i].image, image))
            return true;
    return false;
}

static bool is_member(const struct family *family, const struct catalog_entry *image)
{
    for (size_t i = 0; i < family->count; i++)
        if (is_same_image(&family->members[i].image, image))
            return true;
    return false;
}

static void drop_collected(struct exit_scans *scans, const struct family *family)
{
    size_t kept = 0;
    for (size_t i = 0; i < scans->count; i++) {
        if (is_member(family, &scans->items[i].image))
            scans->items[kept++] = scans->items[i];
        else
            source_close(scans->items[i].source);
    }
    scans->count = kept;
}

/* Returns whether no scan is under way by now. */
static bool finish_if_done(struct exit_scans *scans)
{
    const struct job *job = running_job(scans);
    if (job && job_ends_soon(job))
        exit_scans_finish(scans);
    return !exit_scans_is_busy(scans);
}

void exit_scans_step(struct exit_scans *scans, const struct family *family)
{
    if (!scans->wanted || !finish_if_done(scans))
        return;
    if (scans->active == 0)
        scans->active = clock_now();
    drop_collected(scans, family);
    for (const struct member *member = family->members; member < family->members + family->count; member++) {
        if (member_is_live(member) && member->image.awaits_scan && !has_had_its_turn(scans, &member->image)) {
            begin(scans, family, &member->image);
            finish_if_done(scans);
            return;
        }
    }
}

int64_t exit_scans_due(const struct exit_scans *scans, int64_t cost)
{
    if (!scans->wanted)
        return INT64_MAX;
    const int64_t now = clock_now(), period = smaller((now - scans->active) / PERIODS_PER_REST, LONGEST_PERIOD);
    return now + larger(larger(period, SHORTEST_PERIOD), LISTING_SHARE * cost);
}

static const char *plural_of_process(size_t count)
{
    return count == 1 ? "process" : "processes";
}

void exit_scans_tell(const struct exit_scans *scans)
{
    if (!scans->wanted)
        return;
    for (size_t i = 0; i < EXIT_SCANS_TOLD && scans->largest[i].text; i++)
        fprintf(stderr, "%s\n", scans->largest[i].text);
    if (scans->failed > 0)
        message("%s", scans->failure.text);
    if (scans->failed > 1)
        message("likewise %zu more", scans->failed - 1);
    if (scans->leaking > 0)
        message("scanned %zu %s at exit, and %zu had unreachable blocks%s", scans->scanned,
                plural_of_process(scans->scanned), scans->leaking,
                scans->leaking > EXIT_SCANS_TOLD ? "; the largest are above" : "");
    else if (scans->scanned > 0)
        message("scanned %zu %s at exit, and found no unreachable block", scans->scanned,
                plural_of_process(scans->scanned));
    else if (scans->failed == 0)
        message("no process was scanned: each was killed, exited without libc, or changed its user; 'llmtop scan PID' "
                "scans one that runs");
}

void exit_scans_free(struct exit_scans *scans)
{
    exit_scans_finish(scans);
    for (size_t i = 0; i < scans->count; i++)
        source_close(scans->items[i].source);
    for (size_t i = 0; i < EXIT_SCANS_TOLD; i++)
        free(scans->largest[i].text);
    mem_free(scans->items);
}
