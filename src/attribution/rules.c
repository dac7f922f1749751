#include "attribution/rules.h"

#include "base/text.h"
#include "base/text_file.h"
#include "base/text_lines.h"
#include "base/xalloc.h"
#include "snapshot/builtin_rows.h"
#include "wire/layout.h"

#include <fnmatch.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#define BLANKS " \t"
#define EXAMPLE "as in 'function lp* = Lists'"

bool glob_matches(const char *glob, const char *name)
{
    return fnmatch(glob, name, 0) == 0 || strcmp(glob, name) == 0;
}

bool tag_is_under(const char *tag, const char *ancestor)
{
    const size_t length = strlen(ancestor);
    return strncmp(tag, ancestor, length) == 0 && (!tag[length] || tag[length] == '/');
}

static char *safe_copy(const char *text)
{
    const size_t length = strlen(text);
    char *copy = xalloc(TEXT_ESCAPED_SIZE(length), 1);
    text_escape(copy, TEXT_ESCAPED_SIZE(length), text, length);
    return copy;
}

static bool parse_subject(const char *word, enum rule_subject *subject, struct error *error)
{
    static const char *const subjects[] = {
        [RULE_MODULE] = "module", [RULE_FUNCTION] = "function", [RULE_THREAD] = "thread"};
    for (*subject = 0; *subject < COUNT_OF(subjects); ++*subject)
        if (strcasecmp(word, subjects[*subject]) == 0)
            return true;
    return error_set(error, "a rule begins with module, function or thread, not '%.60s'", word);
}

static bool is_untagged(const char *tag)
{
    return builtin_row_find(GROUP_DEFAULT, tag, ROW_TAG) == BUILTIN_UNTAGGED;
}

/* A rule's tag shows in Default and in Platform. Android's names are free, as no process is known yet. */
static bool is_builtin_name(const char *name, size_t length)
{
    const enum builtin_row heap = builtin_row_named(GROUP_DEFAULT, name, length);
    const enum builtin_row id = heap != BUILTIN_NONE ? heap : builtin_row_named(GROUP_PLATFORM, name, length);
    return id != BUILTIN_NONE && !builtin_row_is_android(id);
}

static bool check_tag(const char *tag, struct error *error)
{
    const size_t length = strlen(tag), top = strcspn(tag, "/");
    if (length == 0)
        return error_set(error, "the tag is missing after '='; write one, " EXAMPLE);
    if (length > WIRE_MAX_NAME)
        return error_set(error, "the tag has %zu bytes; shorten it to %d", length, WIRE_MAX_NAME);
    if (top == 0 || tag[length - 1] == '/' || strstr(tag, "//"))
        return error_set(error, "the tag '%s' has an empty part; write it as Parent/Child", tag);
    if (!is_untagged(tag) && is_builtin_name(tag, builtin_row_strip_suffixes(tag, top)))
        return error_set(error, "'%.*s' is the name of a built-in row; choose another tag", (int)top, tag);
    return true;
}

static bool check_glob(const char *glob, struct error *error)
{
    const char *bracket = strrchr(glob, '[');
    if (!*glob)
        return error_set(error, "the glob is missing before '='; write one, " EXAMPLE);
    if (bracket && !strchr(bracket, ']') && (bracket == glob || bracket[-1] != '\\'))
        return error_set(error, "a '[' in the glob is not closed; add ']', or put a backslash before it");
    return true;
}

static void add_rule(struct rules *rules, enum rule_subject subject, const char *glob, const char *tag)
{
    XRESERVE(rules->items, rules->capacity, rules->count + 1);
    rules->items[rules->count++] =
        (struct rule){.subject = subject, .glob = safe_copy(glob), .tag = is_untagged(tag) ? NULL : safe_copy(tag)};
}

static bool parse_line(void *rules, char *line, struct error *error)
{
    char *equals = strrchr(line, '='); /* the last, as C++ has operator= */
    if (equals)
        *equals = '\0';
    enum rule_subject subject = RULE_MODULE;
    if (!parse_subject(strsep(&line, BLANKS), &subject, error))
        return false;
    if (!equals)
        return error_set(error, "'= TAG' is missing; end the rule with it, " EXAMPLE);
    const char *glob = line ? text_trim(line) : "", *tag = text_trim(equals + 1);
    if (!check_glob(glob, error) || !check_tag(tag, error))
        return false;
    add_rule(rules, subject, glob, tag);
    return true;
}

bool rules_load(struct rules *rules, const char *path, struct error *error)
{
    char *text = text_file_read(path, error);
    const bool done = text && text_lines_parse(text, path, parse_line, rules, error);
    free(text);
    return done;
}

void rules_free(struct rules *rules)
{
    for (size_t i = 0; i < rules->count; i++) {
        free(rules->items[i].glob);
        free(rules->items[i].tag);
    }
    mem_free(rules->items);
}

bool rules_need_threads(const struct rules *rules)
{
    return rules_match(rules, RULE_THREAD, NULL) != NO_RULE;
}

size_t rules_match(const struct rules *rules, enum rule_subject subject, const char *name)
{
    for (size_t i = 0; i < rules->count; i++)
        if (rules->items[i].subject == subject && (!name || glob_matches(rules->items[i].glob, name)))
            return i;
    return NO_RULE;
}
