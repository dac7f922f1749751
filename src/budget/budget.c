#include "budget/budget.h"

#include "base/text.h"
#include "base/text_lines.h"
#include "base/text_sanitize.h"
#include "base/xalloc.h"
#include "snapshot/row_values.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#define EXAMPLE "as in 'Audio=64M'"

/* A colon may also belong to a name, as in std::vector, so only a known group is taken off. */
static char *take_group(char *subject, size_t *group)
{
    char *colon = strchr(subject, ':');
    size_t length = colon ? (size_t)(colon - subject) : 0;
    while (length > 0 && isblank((unsigned char)subject[length - 1]))
        length--;
    *group = GROUP_DEFAULT;
    return colon && colon[1] != ':' && capture_summary_find_group(subject, length, group) ? colon + 1 : subject;
}

/* The unit of a stat's limit tells its quantity. */
static bool parse_stat_limit(const char *text, struct budget *budget, struct error *error)
{
    static const enum quantity choices[] = {QUANTITY_NUMBER, QUANTITY_BYTES, QUANTITY_TIME, QUANTITY_RATIO};
    struct error ignored;
    if (text[strlen(text) - 1] == 'm')
        quantity_parse(QUANTITY_TIME, text, &budget->time_limit, &ignored);
    for (size_t i = 0; i < COUNT_OF(choices); i++) {
        budget->quantity = choices[i];
        if (quantity_parse(choices[i], text, &budget->limit, &ignored))
            return true;
    }
    return error_set(error, "'%.40s' is not a limit for a stat; write one such as 33ms, 500, 80%% or 4M", text);
}

static bool parse_limit(const char *text, struct budget *budget, struct error *error)
{
    if (!*text)
        return error_set(error, "the limit is missing after '='; write one, " EXAMPLE);
    budget->limit = BUDGET_BASELINE;
    if (strcasecmp(text, "baseline") == 0)
        return true;
    return budget->group == CAPTURE_SUMMARY_STATS ? parse_stat_limit(text, budget, error)
                                                  : quantity_parse(QUANTITY_BYTES, text, &budget->limit, error);
}

static bool parse_line(void *context, char *line, struct error *error)
{
    struct budgets *budgets = context;
    struct budget budget = {0};
    char *equals = strrchr(line, '='); /* the last, as C++ has operator= */
    if (!equals)
        return error_set(error, "'%.60s' has no '=SIZE'; write a budget " EXAMPLE, line);
    *equals = '\0';
    const char *glob = text_trim(take_group(text_trim(line), &budget.group));
    if (!*glob)
        return error_set(error, "the tag is missing before '='; write one, " EXAMPLE);
    for (const char *other = glob; (other = strchr(other, '=')); other++)
        if (isdigit((unsigned char)other[1 + strspn(other + 1, " \t")]))
            return error_set(error, "there is more than one budget here; give each its own line or --budget");
    if (!parse_limit(text_trim(equals + 1), &budget, error))
        return false;

    const size_t size = TEXT_ESCAPED_SIZE(strlen(glob));
    budget.glob = xalloc(size, 1);
    XRESERVE(budgets->items, budgets->capacity, budgets->count + 1);
    text_sanitize(budget.glob, size, glob, strlen(glob));
    budgets->items[budgets->count++] = budget;
    return true;
}

bool budgets_add(struct budgets *budgets, const char *text, struct error *error)
{
    char *line = xcopy_text(text);
    const bool done = parse_line(budgets, line, error);
    free(line);
    return done;
}

bool budgets_parse(struct budgets *budgets, char *text, const char *path, struct error *error)
{
    const size_t before = budgets->count;
    return text_lines_parse(text, path, parse_line, budgets, error) &&
           (budgets->count > before || error_set(error, "'%s' holds no budget; write one a line, " EXAMPLE, path));
}

void budgets_free(struct budgets *budgets)
{
    for (size_t i = 0; i < budgets->count; i++)
        free(budgets->items[i].glob);
    free(budgets->items);
    *budgets = (struct budgets){0};
}

struct text budget_subject(size_t group, const char *glob)
{
    return group == GROUP_DEFAULT ? text_format("%s", glob)
                                  : text_format("%s:%s", capture_summary_group_name(group), glob);
}

/* A size needs its unit here: "5" may be a percentage without its sign, and "2,5%" may have a decimal comma. */
static bool parse_allowance(const char *part, struct tolerance *tolerance)
{
    struct error ignored;
    const size_t length = strlen(part);
    if (length == 0 || isdigit((unsigned char)part[length - 1]))
        return false;
    if (part[length - 1] != '%')
        return tolerance->bytes < 0 && quantity_parse(QUANTITY_BYTES, part, &tolerance->bytes, &ignored);
    return tolerance->millionths < 0 && quantity_parse(QUANTITY_RATIO, part, &tolerance->millionths, &ignored);
}

bool tolerance_parse(const char *text, struct tolerance *tolerance, struct error *error)
{
    char copy[64], *rest = copy;
    struct tolerance found = {-1, -1};
    bool done = strlen(text) < sizeof copy;
    if (done)
        memcpy(copy, text, strlen(text) + 1);
    while (done && rest && strcmp(text, "0") != 0)
        done = parse_allowance(text_trim(strsep(&rest, ",")), &found);
    *tolerance = (struct tolerance){larger(found.millionths, 0), larger(found.bytes, 0)};
    return done ||
           error_set(error, "'%.60s' is not a tolerance; write a percentage, a size with its unit, or both, as in %s",
                     text, DEFAULT_TOLERANCE);
}

int64_t tolerance_limit(const struct tolerance *tolerance, enum quantity quantity, int64_t baseline)
{
    const double size = baseline < 0 ? -(double)baseline : (double)baseline;
    const double share = size * (double)tolerance->millionths / 1e6;
    const int64_t room =
        larger(share < 0x1p62 ? (int64_t)share : INT64_MAX, quantity == QUANTITY_BYTES ? tolerance->bytes : 0);
    const int64_t limit = value_add(baseline, room);
    return limit == UNAVAILABLE && baseline != UNAVAILABLE ? INT64_MAX : limit;
}
