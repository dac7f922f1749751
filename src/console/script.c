#include "console/script.h"

#include "base/clock.h"
#include "console/alerts.h"
#include "console/commands/commands.h"
#include "console/screen/text_width.h"
#include "console/views/views.h"

#include <errno.h>
#include <locale.h>
#include <string.h>

enum { USUAL_WIDTH = 80, HEADER_WIDTH = 120 };

/* Rows are drawn and printed one at a time, so the length of the view costs no memory. */
struct printer {
    struct console *console;
    struct grid row;
    FILE *out;
};

static struct pen begin_row(struct printer *printer, int width)
{
    grid_reset(&printer->row, width, 1);
    return pen_at(&printer->row, 0, 0);
}

static void end_row(const struct printer *printer)
{
    grid_print(&printer->row, printer->out);
}

static void print_text(struct printer *printer, const char *prefix, const char *text)
{
    struct pen pen = begin_row(printer, text_width(prefix) + text_width(text));
    pen_text(&pen, STYLE_PLAIN, prefix);
    pen_text(&pen, STYLE_PLAIN, text);
    end_row(printer);
}

static void print_answer(struct printer *printer)
{
    struct console *console = printer->console;
    if (*console->message.text)
        print_text(printer, "", console->message.text);
    console->message.text[0] = '\0';
    if (!console_shows_page(console))
        return;
    for (int i = 0; i < console->page.scroll.count; i++) {
        page_draw_line(&console->page, i, begin_row(printer, console->page.width));
        end_row(printer);
    }
    print_text(printer, "", "");
    console_show(console, SCREEN_GROUPS);
}

static int width_of(const struct line *line, bool pinned, const struct layout *layout)
{
    if (line->section)
        return view_table_width(line, pinned, USUAL_WIDTH);
    return line->kind == LINE_SET_OFF ? HEADER_WIDTH : layout_width(layout);
}

static void print_view(struct printer *printer)
{
    const struct console *console = printer->console;
    const struct tree *tree = &console->views.tree;
    const struct layout *layout = &console->views.layout;
    const int names = text_width(console->session.latest.program) + text_width(console->views.filter) +
                      text_width(console->session.latest.stacks_tag) + text_width(console->session.mark_name);

    view_title(console, begin_row(printer, USUAL_WIDTH + (names > 20 ? names + 20 : 0)));
    end_row(printer);
    view_totals(console, begin_row(printer, HEADER_WIDTH));
    end_row(printer);
    view_bar(console, begin_row(printer, HEADER_WIDTH));
    end_row(printer);
    if (tree->count > 0) {
        view_pinned(console, begin_row(printer, width_of(tree->lines, true, layout)));
        end_row(printer);
    }
    for (const struct line *line = tree->lines; line < tree->lines + tree->count; line++) {
        view_line(console, line, begin_row(printer, width_of(line, false, layout)));
        end_row(printer);
    }

    struct alerts alerts;
    alerts_gather(console, &alerts);
    for (int i = 0; i < alerts.warning_count; i++)
        print_text(printer, "! ", alerts.warnings[i]);
}

/* A command of one word that fails among others has most often lost its argument to the shell. */
static void hint_at_quoting(struct error *error)
{
    const struct error cause = *error;
    error_set(error, "%s (quote a command with its argument, as in 'stat llm')", cause.text);
}

static bool run_all(struct console *console, char *const lines[], size_t count, FILE *out, struct error *error)
{
    struct printer printer = {.console = console, .out = out};
    bool done = command_run_line(console, "stat none", error);
    for (size_t i = 0; done && i < count && !console->has_quit; i++) {
        done = command_run_line(console, lines[i], error);
        if (done)
            print_answer(&printer);
        else if (count > 1 && !strchr(lines[i], ' '))
            hint_at_quoting(error);
    }
    console->views.scroll.top = 0;
    if (done)
        print_view(&printer);
    grid_free(&printer.row);
    if (done && (fflush(out) != 0 || ferror(out)))
        return error_set(error, "cannot write the view: %s", strerror(errno));
    return done;
}

/* Has this thread read characters as the named locale does, until end_locale. */
static locale_t begin_locale(const char *name)
{
    const locale_t locale = newlocale(LC_CTYPE_MASK, name, (locale_t)0);
    return uselocale(locale ? locale : LC_GLOBAL_LOCALE);
}

static void end_locale(locale_t previous)
{
    const locale_t locale = uselocale(previous);
    if (locale != LC_GLOBAL_LOCALE)
        freelocale(locale);
}

bool script_run(struct source *source, const struct seek_target *start, char *const lines[], size_t count, FILE *out,
                struct error *error)
{
    struct source *own = source_duplicate(source, error);
    if (!own)
        return false;
    struct console *console = console_new(NULL, clock_now());
    console->scripted = true;
    const bool is_open = console_attach(console, own, error) && (!start || console_go_to(console, *start, error));

    /* The user's locale chooses the glyphs. Names stay UTF-8 in any locale, since scripts look for them. */
    const locale_t outer = begin_locale("");
    console->glyphs = glyphs_for_locale();
    const locale_t inner = begin_locale(locale_is_utf8() ? "" : "C.UTF-8");
    const bool done = is_open && run_all(console, lines, count, out, error);
    end_locale(inner);
    end_locale(outer);

    struct error closing;
    return console_close(console, done ? error : &closing) && done;
}
