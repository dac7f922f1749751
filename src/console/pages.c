#include "console/pages.h"

#include "base/clock.h"
#include "console/commands.h"
#include "console/measure.h"
#include "console/notices.h"
#include "console/panels.h"
#include "console/views.h"

#include <string.h>

enum { HELP_MARGIN = 34, KEY_MARGIN = 14, MARK_MARGIN = 34 };

static struct error synopsis(const struct command *command, const char *indent)
{
    struct error line;
    error_set(&line, "%s%s%s%s", indent, command->name, command->arguments ? " " : "",
              command->arguments ? command->arguments : "");
    return line;
}

static void add_groups(struct page *page)
{
    for (size_t i = 0; i < GROUP_COUNT; i++) {
        char term[64];
        snprintf(term, sizeof term, "    stat %s", panels[i].name);
        page_add_entry(page, STYLE_KEY, term, HELP_MARGIN, panels[i].description);
    }
}

static void add_summary(struct page *page, const struct command *command)
{
    char text[512];
    size_t used = (size_t)snprintf(text, sizeof text, "%s", command->help);
    for (const struct binding *binding = command->keys; binding->key; binding++)
        used += (size_t)snprintf(text + used, sizeof text - used, "%s%s%s", binding == command->keys ? "  [" : " ",
                                 key_label(binding->key).text, binding[1].key ? "" : "]");
    page_add_entry(page, STYLE_KEY, synopsis(command, "  ").text, HELP_MARGIN, text);
}

static void add_details(struct page *page, const struct command *command)
{
    if (page->scroll.count > 0)
        page_add(page, STYLE_PLAIN, "");
    page_add(page, STYLE_HEADING, synopsis(command, "").text);
    page_add_entry(page, STYLE_PLAIN, "", 4, command->help);
    if (command->details)
        page_add_entry(page, STYLE_PLAIN, "", 4, command->details);
    for (const struct binding *binding = command->keys; binding->key; binding++) {
        struct error term, line;
        error_set(&term, "    %s", key_label(binding->key).text);
        error_set(&line, "%s %s", command->name, binding->argument);
        page_add_entry(page, STYLE_KEY, term.text, KEY_MARGIN + 2, line.text);
    }
}

static void add_legend(const struct console *console, struct page *page)
{
    static const char *const signs[][2] = {
        {"  (self)", "what a parent holds beside its children"},
        {"  (N more)", "rows past stats.MaxPerGroup, or outside the filter"},
        {"  n/a", "never measured"},
        {"  <0.01", "not zero; the line above the keys has the exact bytes"},
        {"  ~", "an estimate"},
    };
    page_add(page, STYLE_PLAIN, "");
    page_add(page, STYLE_HEADING, "In the groups");
    for (size_t i = 0; i < sizeof signs / sizeof *signs; i++)
        page_add_entry(page, STYLE_KEY, signs[i][0], KEY_MARGIN, signs[i][1]);
    char term[16];
    snprintf(term, sizeof term, "  %s", console->glyphs->mark);
    page_add_entry(page, STYLE_KEY, term, KEY_MARGIN, "above the trends: the program called llm_mark");

    page_add(page, STYLE_PLAIN, "");
    page_add(page, STYLE_HEADING, "The bar divides Total");
    for (size_t part = 0; part < BAR_PART_COUNT; part++) {
        const char *glyph = console->glyphs->bar[part];
        snprintf(term, sizeof term, "  %s%s%s", glyph, glyph, glyph);
        page_add_entry(page, bar_legends[part].style, term, KEY_MARGIN, bar_legends[part].row);
    }
}

static void fill_help(struct console *console, struct page *page)
{
    const char *topic = console->help_topic;
    if (!*topic)
        page_add(page, STYLE_PLAIN, "Type a command after ':', in any letter case, or press a key in [brackets].");
    for (const struct command *command = commands; command->name; command++) {
        if (*topic && !command_concerns(command, topic))
            continue;
        if (!*topic && command->topic) {
            page_add(page, STYLE_PLAIN, "");
            page_add(page, STYLE_HEADING, command->topic);
        }
        (*topic ? add_details : add_summary)(page, command);
        if (strcmp(command->name, "stat") == 0)
            add_groups(page);
    }
    if (!*topic)
        add_legend(console, page);
}

static void fill_warnings(struct console *console, struct page *page)
{
    struct notices notices;
    notices_gather(console, &notices);
    for (int i = 0; i < notices.warning_count; i++)
        page_add_entry(page, STYLE_WARNING, "!", 2, notices.warnings[i]);
    if (notices.warning_count == 0)
        page_add(page, STYLE_FAINT, "There are no warnings.");
}

static void fill_marks(struct console *console, struct page *page)
{
    const struct snapshot *moment = watch_moment(&console->watch);
    size_t count;
    const struct mark *marks = watch_marks(&console->watch, &count);
    if (count == 0)
        page_add(page, STYLE_FAINT, "The program has named no moment. It can, with llm_mark(\"level loaded\").");
    while (count-- > 0) {
        const time_t seconds = (time_t)(marks[count].time / SECOND);
        struct tm local;
        char date[32] = "", term[96];
        if (localtime_r(&seconds, &local))
            strftime(date, sizeof date, "%F %T", &local);
        snprintf(term, sizeof term, "%s  at %s", date,
                 format_duration(figure_subtract(marks[count].time, moment->started)).text);
        page_add_entry(page, STYLE_FAINT, term, MARK_MARGIN, marks[count].name);
    }
}

static void fill_log(struct console *console, struct page *page)
{
    log_read(&console->log, page);
}

static const struct {
    const char *title;
    void (*fill)(struct console *console, struct page *page);
} pages[SCREEN_COUNT] = {
    [SCREEN_HELP] = {"HELP", fill_help},
    [SCREEN_WARNINGS] = {"WARNINGS", fill_warnings},
    [SCREEN_MARKS] = {"MARKS, newest first", fill_marks},
    [SCREEN_LOG] = {"OUTPUT", fill_log},
};

const char *page_title(const struct console *console)
{
    return pages[console->screen].title;
}

void page_fill(struct console *console, struct page *page)
{
    pages[console->screen].fill(console, page);
}
