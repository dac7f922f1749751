#include "export/html/html.h"

#include "base/xalloc.h"
#include "budget/source_summary.h"
#include "export/html/embedded.h"
#include "export/html/section.h"

#include <stdlib.h>
#include <string.h>

static const struct html_section *const sections[] = {
    &html_summary, &html_owners, &html_budgets, &html_timeline, &html_growth,
    &html_peaks,   &html_flame,  &html_tables,  &html_stats,
};

enum { SECTION_COUNT = COUNT_OF(sections), TIME_DIGITS = 12 };

struct report {
    struct html_capture capture;
    void *states[SECTION_COUNT];
};

/* The policy keeps the page off the network, and keeps its script from turning any text into markup. */
void html_begin(struct buffer *page)
{
    buffer_add_text(page,
                    "<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n"
                    "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; img-src data:; "
                    "style-src 'unsafe-inline'; script-src 'unsafe-inline'; require-trusted-types-for 'script'\">\n"
                    "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
                    "<link rel=\"icon\" href=\"data:,\">\n<title>Memory report</title>\n<style>\n");
    buffer_add_text(page, (const char *)html_style);
    buffer_add_text(page, "</style>\n</head>\n<body>\n<main>\n"
                          "<p>This report draws itself with JavaScript. Save the whole file, and open it in a browser."
                          "</p>\n</main>\n<footer>Written by llmtop " PACKAGE_VERSION "</footer>\n");
}

void html_end(struct buffer *page)
{
    buffer_add_text(page, "<script>\n");
    buffer_add_text(page, (const char *)html_script);
    buffer_add_text(page, "</script>\n</body>\n</html>\n");
}

/* Only a "<" can end a script element early. JSON has it only in strings, where it may be escaped. */
static int add_json(const char *text, size_t size, void *context)
{
    struct buffer *page = context;
    const char *end = text + size;
    for (const char *sign; (sign = memchr(text, '<', (size_t)(end - text))); text = sign + 1) {
        buffer_add(page, text, (size_t)(sign - text));
        buffer_add_text(page, "\\u003c");
    }
    buffer_add(page, text, (size_t)(end - text));
    return 0;
}

static void see_snapshot(struct report *report)
{
    struct html_capture *capture = &report->capture;
    highest_sample_see(&capture->moments.highest, &capture->snapshot, capture->summary.snapshot_count);
    capture_summary_add(&capture->summary, &capture->snapshot);
    for (size_t i = 0; i < SECTION_COUNT; i++)
        if (sections[i]->see)
            sections[i]->see(report->states[i], capture);
}

static bool read_snapshots(struct report *report, const struct html_options *options, struct error *error)
{
    struct html_capture *capture = &report->capture;
    const bool is_file = source_can_seek(capture->source);
    if (is_file && !source_now_unnamed(capture->source, &capture->snapshot, error))
        return false;
    capture->end = is_file ? capture->snapshot.time : UNAVAILABLE;
    if (!source_summary_needs_code(capture->source, options->limits))
        source_want_past_code(capture->source, PAST_CODE_SPACED);
    source_summary_begin(&capture->summary, capture->source);
    enum read_result result;
    while ((result = source_next_past(capture->source, &capture->snapshot, error)) == READ_OK) {
        see_snapshot(report);
        if (options->progress)
            options->progress(capture->target, source_progress(capture->source));
    }
    if (result != READ_END || !source_now(capture->source, &capture->snapshot, error))
        return false;
    see_snapshot(report);
    return source_summary_finish(&capture->summary, capture->source, error);
}

static void write_sections(struct buffer *page, struct report *report)
{
    json_t *data = json_object();
    for (size_t i = 0; i < SECTION_COUNT; i++)
        json_put(data, sections[i]->key, sections[i]->describe(report->states[i], &report->capture));
    buffer_add_text(page, "<script type=\"application/json\">");
    json_dump_callback(data, add_json, page, JSON_COMPACT | JSON_REAL_PRECISION(TIME_DIGITS));
    buffer_add_text(page, "</script>\n");
    json_decref(data);
}

bool html_add_capture(struct buffer *page, struct source *source, const char *target,
                      const struct html_options *options, struct error *error)
{
    struct report report = {.capture = {.source = source, .target = target, .limits = options->limits}};
    for (size_t i = 0; i < SECTION_COUNT; i++)
        report.states[i] = xalloc(1, sections[i]->state_size);
    const bool done =
        read_snapshots(&report, options, error) &&
        html_moments_find(&report.capture.moments, source, &report.capture.snapshot, &report.capture.summary, error);
    if (done)
        write_sections(page, &report);
    for (size_t i = 0; i < SECTION_COUNT; i++) {
        if (sections[i]->release)
            sections[i]->release(report.states[i]);
        free(report.states[i]);
    }
    html_moments_free(&report.capture.moments);
    capture_summary_free(&report.capture.summary);
    snapshot_free(&report.capture.snapshot);
    return done;
}
