/* The rows under the groups: news, warnings, the prompt or a message, and the keys. */
#include "console/alerts.h"
#include "console/screen/text_width.h"
#include "console/views/views.h"

#include <string.h>

#define PROGRESS_DELAY (200 * MILLISECOND)

enum { LONGEST_MESSAGE = 4, ROOMY_HEIGHT = 40, LOWEST_WITH_KEYS = 8 };

/* The rows from `top` up to `bottom` are still free. */
struct footer {
    const struct console *console;
    struct grid *grid;
    int top, bottom;
};

/* Takes up to `count` rows off the bottom, and returns how many there were. */
static int take_rows(struct footer *footer, int count)
{
    count = clamp(count, 0, footer->bottom - footer->top);
    footer->bottom -= count;
    return count;
}

static struct pen take_row(struct footer *footer)
{
    const int y = take_rows(footer, 1) ? footer->bottom : -1;
    return pen_at(footer->grid, 0, y);
}

struct hint {
    const char *key, *label;
};

static const struct hint *hints_for(const struct console *console)
{
    /* clang-format off */
    static const struct hint groups[] = {
        {"?", "Help"}, {":", "Command"}, {"/", "Filter"}, {"m", " Mark"}, {"s", " Sort"}, {"Enter", " Open"},
        {"c", " CSV"}, {"Space", " Pause"}, {"S", " Stacks"}, {"C", " Calls"}, {"v", " Chart"}, {"< >", " History"},
        {"P", " Peak"}, {"u", " Units"}, {"p", " Processes"}, {"t", " Trend"}, {"w", " Warnings"}, {"q", " Quit"}, {0}};
    static const struct hint calls[] = {
        {"?", "Help"}, {"/", "Filter"}, {"m", " Mark"}, {"s", " Sort"}, {"Enter", " Fold"}, {"S", " Stacks"},
        {"A", " Look through"}, {"u", " Units"}, {"q", " Back"}, {0}};
    static const struct hint chart[] = {
        {"Up Down", " Row"}, {"< >", " History"}, {"t", " Range"}, {"m", " Mark"}, {"u", " Units"}, {"?", "Help"},
        {"q", " Back"}, {0}};
    static const struct hint past[] = {
        {"<", " Earlier"}, {">", " Later"}, {"m", " Mark this moment"}, {"v", " Chart"}, {"?", "Help"},
        {"Space", " Back to the present"}, {0}};
    static const struct hint replay[] = {
        {"?", "Help"}, {":", "Command"}, {"P", " Peak"}, {"Space", " Play/Pause"}, {"< >", " Step"}, {", .", " Seek"}, {"{ }", " Speed"},
        {"[ ]", " Marks"}, {"m", " Mark"}, {"v", " Chart"}, {"/", "Filter"}, {"s", " Sort"}, {"q", " Quit"}, {0}};
    static const struct hint peak[] = {
        {"?", "Help"}, {":", "Command"}, {"P", " Last moment"}, {"/", "Filter"}, {"s", " Sort"}, {"Enter", " Open"},
        {"m", " Mark"}, {"C", " Calls"}, {"v", " Chart"}, {"< >", " Step"}, {"q", " Quit"}, {0}};
    static const struct hint live_peak[] = {
        {"?", "Help"}, {":", "Command"}, {"/", "Filter"}, {"s", " Sort"}, {"Enter", " Open"}, {"m", " Mark"},
        {"C", " Calls"}, {"v", " Chart"}, {"P", " Back to the present"}, {0}};
    static const struct hint ended[] = {
        {"?", "Help"}, {":", "Command"}, {"P", " Peak"}, {"/", "Filter"}, {"m", " Mark"}, {"s", " Sort"},
        {"Enter", " Open"}, {"C", " Calls"}, {"v", " Chart"}, {"< >", " History"}, {"q", " Quit"}, {0}};
    /* clang-format on */
    static const struct hint marks[] = {{"Up Down", " Choose"}, {"Enter", " Compare with it"}, {"q", " Back"}, {0}};
    static const struct hint first[] = {{"Enter", " Attach"}, {"?", "Help"}, {":", "Command"}, {"q", " Quit"}, {0}};
    static const struct hint picker[] = {{"Enter", " Attach"}, {"?", "Help"}, {":", "Command"}, {"q", " Back"}, {0}};
    static const struct hint page[] = {
        {"Up Down PgUp PgDn", " Scroll"}, {"g", " Top"}, {"G", " End"}, {":", "Command"}, {"q", " Back"}, {0}};
    static const struct hint prompt[] = {{"Enter", " Run"},     {"Tab", " Complete"}, {"Up Down", " History"},
                                         {"Ctrl-R", " Search"}, {"Esc", " Cancel"},   {0}};
    static const struct hint question[] = {{"s", " Stop it"}, {"l", " Leave it running"}, {"Esc", " Cancel"}, {0}};
    if (console->asking_to_quit)
        return question;
    if (console->prompt.open)
        return prompt;
    if (console->screen == SCREEN_PICKER)
        return console->session.source ? picker : first;
    if (console_shows_page(console))
        return console->page.has_choice ? marks : page;
    const struct session *session = &console->session;
    if (session->in_past && !session->replays && !session_shows_peak(session))
        return past;
    if (console->screen == SCREEN_CHART || console->views.calls.shown)
        return console->screen == SCREEN_CHART ? chart : calls;
    if (session_shows_peak(session))
        return session_is_live(session) ? live_peak : peak;
    return view_has_replay(console) ? replay : console->has_shown_end ? ended : groups;
}

static int hint_width(const struct hint *hint)
{
    return text_width(hint->key) + text_width(hint->label);
}

/* The last hint is the way out, so it stays when others do not fit. */
static void draw_hints(const struct console *console, struct pen pen)
{
    const struct hint *hints = hints_for(console);
    const struct hint *last = hints;
    while (last[1].key)
        last++;
    for (const struct hint *hint = hints; hint <= last; hint++) {
        if (hint_width(hint) + COLUMN_GAP + hint_width(last) > pen_room(&pen))
            hint = last;
        pen_text(&pen, STYLE_KEY, hint->key);
        const bool goes_back =
            strcmp(hint->key, "q") == 0 && (view_stack_leads_back(&console->views) || console->tree.source);
        pen_text(&pen, STYLE_PLAIN, goes_back ? " Back" : hint->label);
        pen.x += COLUMN_GAP;
    }
}

static void draw_paragraph(struct footer *footer, enum style style, const char *text)
{
    const int width = footer->grid->width;
    int count = 0;
    for (const char *at = text; *at && count < LONGEST_MESSAGE; at += text_wrap(at, width))
        count++;
    count = take_rows(footer, count);
    for (int i = 0; i < count; i++) {
        struct pen pen = pen_at(footer->grid, 0, footer->bottom + i);
        const size_t size = text_wrap(text, width);
        if (i + 1 == count)
            pen_cut_end(&pen, style, text, footer->console->glyphs->ellipsis);
        else
            pen_bytes(&pen, style, text, size);
        text += size;
    }
}

/* A long line scrolls sideways to keep the caret in sight, with a little of what follows it. */
static void draw_prompt(const struct prompt *prompt, struct pen pen)
{
    char before[PROMPT_SIZE];
    snprintf(before, sizeof before, "%.*s", (int)prompt->caret, prompt->text);
    const char *after = prompt->text + prompt->caret;
    pen_text(&pen, STYLE_KEY, text_tail(prompt->label, pen_room(&pen) * 2 / 3));

    const int room = pen_room(&pen) - clamp(text_width(after), 1, pen_room(&pen) / 4);
    if (text_width(before) > room) {
        pen_text(&pen, STYLE_FAINT, "<");
        pen_text(&pen, STYLE_PLAIN, text_tail(before, room - 1));
    } else {
        pen_text(&pen, STYLE_PLAIN, before);
    }
    pen.grid->caret_x = clamp(pen.x, 0, pen.grid->width - 1);
    pen.grid->caret_y = pen.y;
    pen_cut_end(&pen, STYLE_PLAIN, after, ">");
}

static void draw_candidates(struct footer *footer, const struct completion *completion)
{
    char text[MAX_CANDIDATES * (PHRASE_SIZE + 2)] = "";
    size_t used = 0;
    for (size_t i = 0; completion->count > 1 && i < completion->count; i++)
        used += (size_t)snprintf(text + used, sizeof text - used, "%s%s", i ? "  " : "", completion->candidates[i]);
    draw_paragraph(footer, STYLE_KEY, text);
}

static void draw_status(const struct console *console, struct pen pen)
{
    if (console->screen == SCREEN_PICKER && console->session.source)
        pen_text(&pen, STYLE_FAINT, console->launch ? "> watched now   + of this run" : "> watched now");
    if (console->screen == SCREEN_LOG)
        pen_cut_middle(&pen, STYLE_FAINT, console->log.path, console->glyphs->ellipsis);
    if (console_shows_rows(console))
        view_status(console, pen);
}

/* A job that is soon over would only make the rows jump. One step can take seconds, so the time shows that it goes on.
 */
static void draw_progress(struct footer *footer)
{
    const struct console *console = footer->console;
    const char *activity;
    const struct job *job = session_job(&console->session, &activity);
    const int64_t waited = console->now - console->idle_at;
    if (!job || waited < PROGRESS_DELAY)
        return;
    const int percent = (int)(100 * job_progress(job));
    draw_paragraph(footer, STYLE_STRONG,
                   text_format("%s: %d%% after %s", activity, percent, format_duration(waited).text).text);
}

static void draw_warnings(struct footer *footer, const struct alerts *alerts)
{
    const int most = footer->grid->height >= ROOMY_HEIGHT ? 5 : footer->grid->height >= 16 ? 2 : 1;
    if (alerts->warning_count == 1 && most > 1) {
        char text[2 * sizeof(struct text)];
        snprintf(text, sizeof text, "! %s", alerts->warnings[0]);
        /* A lone warning may take a second row, since its remedy comes last. */
        if (text_width(text + text_wrap(text, footer->grid->width)) <= footer->grid->width) {
            draw_paragraph(footer, STYLE_WARNING, text);
            return;
        }
    }
    const int count = take_rows(footer, clamp(alerts->warning_count, 0, most));
    for (int i = 0; i < count; i++) {
        struct pen pen = pen_at(footer->grid, 0, footer->bottom + i);
        char more[32];
        snprintf(more, sizeof more, "  w: %d more", alerts->warning_count - count);
        pen_text(&pen, STYLE_WARNING, "! ");
        if (i + 1 == count && count < alerts->warning_count)
            pen_right(&pen, STYLE_KEY, more);
        else if (text_width(alerts->warnings[i]) > pen_room(&pen))
            pen_right(&pen, STYLE_KEY, "  w: all");
        pen_cut_end(&pen, STYLE_WARNING, alerts->warnings[i], footer->console->glyphs->ellipsis);
    }
}

int view_footer(const struct console *console, struct grid *grid, int top)
{
    struct footer footer = {.console = console, .grid = grid, .top = top, .bottom = grid->height};
    const bool roomy = grid->height >= LOWEST_WITH_KEYS;
    if (roomy || console->asking_to_quit)
        draw_hints(console, take_row(&footer));

    if (console->asking_to_quit) {
        const struct text question =
            text_format("The program (PID %d) is still running. Stop it?", console->launch->pid);
        draw_paragraph(&footer, STYLE_WARNING, question.text);
    } else if (console->prompt.open) {
        draw_prompt(&console->prompt, take_row(&footer));
        draw_candidates(&footer, &console->prompt.completion);
    } else if (*console->message.text) {
        draw_paragraph(&footer, console->message_is_error ? STYLE_BAD : STYLE_PLAIN, console->message.text);
    } else if (roomy) {
        draw_status(console, take_row(&footer));
    }

    draw_progress(&footer);
    struct alerts alerts;
    alerts_gather(console, &alerts);
    if (console->screen != SCREEN_WARNINGS)
        draw_warnings(&footer, &alerts);
    for (int i = alerts.news_count; i-- > 0;)
        draw_paragraph(&footer, STYLE_STRONG, alerts.news[i].text);
    return footer.bottom;
}
