#include "console/views/pages.h"

#include "base/clock.h"
#include "base/mem.h"
#include "console/alerts.h"
#include "console/commands/actions.h"
#include "console/commands/commands.h"
#include "console/panels.h"
#include "console/views/views.h"

enum { HELP_MARGIN = 34, KEY_MARGIN = 22, MARK_MARGIN = 34 };

static struct text synopsis(const struct command *command, const char *indent)
{
    return text_format("%s%s%s%s", indent, command->name, command->arguments ? " " : "",
                       command->arguments ? command->arguments : "");
}

/* The groups are listed under the command that shows them. */
static void add_groups(struct page *page, const struct command *command)
{
    for (size_t i = 0; command->run == act_stat && i < GROUP_COUNT; i++)
        page_add_entry(page, STYLE_KEY, text_format("    stat %s", panels[i].name).text, HELP_MARGIN,
                       panels[i].description);
}

static void add_keys(struct page *page, const struct command *command)
{
    for (const struct binding *binding = command->keys; binding->key;) {
        const char *help = binding->help ? binding->help : command->help;
        struct text term = {" "};
        do
            text_append(&term, " %s", key_label(binding->key).text);
        while ((++binding)->key && !binding->help);
        page_add_entry(page, STYLE_KEY, term.text, KEY_MARGIN, help);
    }
}

static void add_heading(struct page *page, const char *text)
{
    if (page->scroll.count > 0)
        page_add(page, STYLE_PLAIN, "");
    page_add(page, STYLE_HEADING, text);
}

static void add_details(struct page *page, const struct command *command)
{
    add_heading(page, synopsis(command, "").text);
    page_add_entry(page, STYLE_PLAIN, "", 4, command->help);
    if (command->details)
        page_add_entry(page, STYLE_PLAIN, "", 4, command->details);
    add_groups(page, command);
    for (const struct binding *binding = command->keys; binding->key; binding++)
        page_add_entry(page, STYLE_KEY, text_format("    %s", key_label(binding->key).text).text, KEY_MARGIN,
                       text_format("%s %s", command->name, binding->argument).text);
}

static void add_legend(const struct console *console, struct page *page)
{
    static const char *const signs[][2] = {
        {"  (self)", "what a parent holds beside its children"},
        {"  (N more)", "rows that are left out; Enter shows more of them"},
        {"  (earlier)", "from before an attach, or before a tag set was on"},
        {"  (no stack)", "blocks from before or after stacks were recorded"},
        {"  (gone)", "code that held memory at the mark, and holds none now"},
        {"  !", "the row's floor keeps rising"},
        {"  n/a", "never measured"},
        {"  <0.01", "not zero; the line above the keys has the exact bytes"},
        {"  ~", "an estimate"},
        {"  ?", "may be too low; the line above the keys says why"},
    };
    add_heading(page, "In the groups");
    for (size_t i = 0; i < COUNT_OF(signs); i++)
        page_add_entry(page, STYLE_KEY, signs[i][0], KEY_MARGIN, signs[i][1]);
    page_add_entry(page, STYLE_KEY, text_format("  %s", console->glyphs->mark).text, KEY_MARGIN,
                   "above the trends: the program called llm_mark");

    add_heading(page, "The bar divides Total");
    for (size_t part = 0; part < BAR_PART_COUNT; part++) {
        if (!bar_has_part(console, (enum bar_part)part))
            continue;
        const char *glyph = console->glyphs->bar[part];
        page_add_entry(page, bar_legends[part].style, text_format("  %s%s%s", glyph, glyph, glyph).text, KEY_MARGIN,
                       bar_part_name((enum bar_part)part));
    }
}

static void add_overview(const struct console *console, struct page *page)
{
    if (!console->scripted) {
        add_heading(page, "Keys");
        for (const struct command *command = commands; command->name; command++)
            add_keys(page, command);
    }
    for (const struct command *command = commands; command->name; command++) {
        if (command->topic)
            add_heading(page, command->topic);
        page_add_entry(page, STYLE_KEY, synopsis(command, "  ").text, HELP_MARGIN, command->help);
        add_groups(page, command);
    }
    add_legend(console, page);
}

static void fill_help(struct console *console, struct page *page)
{
    if (!*console->help_topic) {
        add_overview(console, page);
        return;
    }
    for (const struct command *command = commands; command->name; command++)
        if (command_concerns(command, console->help_topic))
            add_details(page, command);
}

static void fill_warnings(struct console *console, struct page *page)
{
    struct alerts alerts;
    alerts_gather(console, &alerts);
    for (int i = 0; i < alerts.warning_count; i++)
        page_add_entry(page, STYLE_WARNING, "!", 2, alerts.warnings[i]);
    if (alerts.warning_count == 0)
        page_add(page, STYLE_FAINT, "There are no warnings.");
}

static void fill_marks(struct console *console, struct page *page)
{
    const struct snapshot *snapshot = session_snapshot(&console->session);
    size_t count;
    const struct mark *marks = session_marks(&console->session, &count);
    if (count == 0)
        page_add(page, STYLE_FAINT, "The program has named no moment. It can, with llm_mark(\"level loaded\").");
    while (count-- > 0) {
        const time_t seconds = (time_t)(marks[count].time / SECOND);
        struct tm local;
        char date[32] = "", term[96];
        if (localtime_r(&seconds, &local))
            strftime(date, sizeof date, "%F %T", &local);
        snprintf(term, sizeof term, "%s  at %s", date,
                 format_duration(value_subtract(marks[count].time, snapshot->started)).text);
        const int first = page->scroll.count;
        page_add_entry(page, STYLE_FAINT, term, MARK_MARGIN, marks[count].name);
        page_make_choice(page, first, marks[count].time);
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
