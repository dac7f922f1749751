#include "export/junit.h"

#include "base/text.h"
#include "base/text_sanitize.h"

#include <string.h>

struct test_case {
    const char *class;
    enum budget_status status;
    struct text name, text, cause; /* the last may be "" */
};

/* Safe text is fit for XML, but for the markup and the two characters U+FFFE and U+FFFF. */
static void put_text(struct buffer *out, const char *text)
{
    char safe[TEXT_ESCAPED_SIZE(sizeof(struct text))];
    text_sanitize(safe, sizeof safe, text, strlen(text));
    for (const char *at = safe; *at; at++) {
        if (strchr("<>&\"", *at)) {
            buffer_format(out, "&#%d;", *at);
        } else if (strncmp(at, "\xef\xbf\xbe", 3) == 0 || strncmp(at, "\xef\xbf\xbf", 3) == 0) {
            buffer_format(out, "\\xef\\xbf\\x%02x", (unsigned char)at[2]);
            at += 2;
        } else {
            buffer_add(out, at, 1);
        }
    }
}

static void put_message(struct buffer *out, const struct test_case *test)
{
    put_text(out, test->text.text);
    buffer_add_text(out, *test->cause.text ? ", because " : "");
    put_text(out, test->cause.text);
}

static void put_case(struct buffer *out, const struct test_case *test)
{
    static const struct element {
        const char *start, *end;
    } passed = {"<system-out", "</system-out>"}, failed = {"<failure type=\"over\" message=\"", "</failure>"},
      unjudged = {"<error type=\"not judged\" message=\"", "</error>"};
    const struct element *element = test->status == BUDGET_STATUS_WITHIN ? &passed
                                    : test->status == BUDGET_STATUS_OVER ? &failed
                                                                         : &unjudged;
    buffer_format(out, "    <testcase classname=\"llmtop.%s\" name=\"", test->class);
    put_text(out, test->name.text);
    buffer_format(out, "\" time=\"0\">\n      %s", element->start);
    if (element != &passed) {
        put_message(out, test);
        buffer_add_text(out, "\"");
    }
    buffer_add_text(out, ">");
    put_message(out, test);
    buffer_format(out, "%s\n    </testcase>\n", element->end);
}

/* CI servers keep one case of a name, so a repeat gets a number. `used` counts the cases of each name. */
static struct text name_case(const struct budget_check *check, struct name_map *used)
{
    const struct text subject = budget_subject(check->group, check->name);
    const struct text plain = check->target ? text_format("%.250s in %.240s", subject.text, check->target) : subject;
    struct text name = plain;
    size_t count = 0, ignored;
    name_map_get(used, plain.text, &count);
    while (name_map_get(used, name.text, &ignored))
        name = text_format("%.480s #%zu", plain.text, ++count + 1);
    name_map_put(used, name.text, 0);
    name_map_put(used, plain.text, count);
    return name;
}

static void put_check(struct buffer *out, const struct budget_check *check, struct name_map *used)
{
    struct test_case test = {.class = budget_check_kind(check),
                             .status = check->status,
                             .name = name_case(check, used),
                             .text = budget_check_text(check),
                             .cause = budget_check_cause(check)};
    if (*check->program)
        text_append(&test.text, ", in %s", budget_check_process(check).text);
    put_case(out, &test);
}

static void put_head(struct buffer *out, const struct budget_result *result, bool has_trouble)
{
    size_t failures = 0, errors = has_trouble;
    for (size_t i = 0; i < result->count; i++) {
        failures += result->checks[i].status == BUDGET_STATUS_OVER;
        errors += !budget_status_is_judged(result->checks[i].status);
    }
    const struct text counts = text_format("name=\"llmtop\" tests=\"%zu\" failures=\"%zu\" errors=\"%zu\" time=\"0\"",
                                           result->count + has_trouble, failures, errors);
    buffer_format(out, "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites %s>\n  <testsuite %s>\n", counts.text,
                  counts.text);
}

void junit_report(struct buffer *out, const struct budget_result *result, const char *trouble)
{
    if (!trouble && result->count == 0)
        trouble = "nothing was judged";
    put_head(out, result, trouble != NULL);
    if (trouble) {
        const struct test_case test = {.class = "gate",
                                       .status = BUDGET_STATUS_UNMEASURED,
                                       .name = {"capture"},
                                       .text = text_format("%s", trouble)};
        put_case(out, &test);
    }
    struct name_map used[3] = {0};
    for (const struct budget_check *check = result->checks; check < result->checks + result->count; check++)
        put_check(out, check, &used[check->is_growth ? 2 : check->by_baseline]);
    for (size_t kind = 0; kind < sizeof used / sizeof *used; kind++)
        name_map_free(&used[kind]);
    buffer_add_text(out, "  </testsuite>\n</testsuites>\n");
}
