#include "report/junit.h"

#include "base/text.h"
#include "base/text_mend.h"

#include <string.h>

/* Safe text is fit for XML, but for the markup and the two characters U+FFFE and U+FFFF. */
static void put_text(FILE *out, const char *text)
{
    char safe[TEXT_ESCAPED_SIZE(sizeof(struct error))];
    text_mend(safe, sizeof safe, text, strlen(text));
    for (const char *at = safe; *at; at++) {
        if (strchr("<>&\"", *at)) {
            fprintf(out, "&#%d;", *at);
        } else if (strncmp(at, "\xef\xbf\xbe", 3) == 0 || strncmp(at, "\xef\xbf\xbf", 3) == 0) {
            fprintf(out, "\\xef\\xbf\\x%02x", (unsigned char)at[2]);
            at += 2;
        } else {
            fputc(*at, out);
        }
    }
}

static void put_case(FILE *out, const char *class, const char *name, enum standing standing, const char *text)
{
    const char *element = standing == STANDING_WITHIN ? "system-out" : standing == STANDING_OVER ? "failure" : "error";
    fprintf(out, "    <testcase classname=\"llmtop.%s\" name=\"", class);
    put_text(out, name);
    fprintf(out, "\" time=\"0\">\n      <%s", element);
    if (standing != STANDING_WITHIN) {
        fprintf(out, " type=\"%s\" message=\"", standing == STANDING_OVER ? "over" : "not judged");
        put_text(out, text);
        fputc('"', out);
    }
    fputc('>', out);
    put_text(out, text);
    fprintf(out, "</%s>\n    </testcase>\n", element);
}

static void put_finding(FILE *out, const struct finding *finding)
{
    struct error text = finding_text(finding);
    if (*finding->program)
        error_set(&text, "%s, in %s", finding_text(finding).text, finding_process(finding).text);
    put_case(out, finding->by_baseline ? "baseline" : "budget", budget_subject(finding->group, finding->name).text,
             finding->standing, text.text);
}

void junit_report(FILE *out, const struct verdict *verdict, const char *trouble)
{
    if (!trouble && verdict->count == 0)
        trouble = "nothing was judged";
    size_t failures = 0, errors = trouble != NULL;
    for (size_t i = 0; i < verdict->count; i++) {
        failures += verdict->findings[i].standing == STANDING_OVER;
        errors += verdict->findings[i].standing > STANDING_OVER;
    }
    char counts[128];
    snprintf(counts, sizeof counts, "name=\"llmtop\" tests=\"%zu\" failures=\"%zu\" errors=\"%zu\" time=\"0\"",
             verdict->count + (trouble != NULL), failures, errors);
    fprintf(out, "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites %s>\n  <testsuite %s>\n", counts, counts);
    if (trouble)
        put_case(out, "gate", "capture", STANDING_UNMEASURED, trouble);
    for (size_t i = 0; i < verdict->count; i++)
        put_finding(out, &verdict->findings[i]);
    fputs("  </testsuite>\n</testsuites>\n", out);
}
