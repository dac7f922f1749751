#include "assets/demand_text.h"

#include "assets/asset_names.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

void demand_text_add(struct demand_text *text, const char *separator, const char *format, ...)
{
    struct demand_text part;
    va_list arguments;
    va_start(arguments, format);
    const int length = vsnprintf(part.text, sizeof part.text, format, arguments);
    va_end(arguments);
    const size_t used = strlen(text->text);
    if (used + strlen(separator) + (size_t)length < sizeof text->text)
        memcpy(stpcpy(text->text + used, used > 0 ? separator : ""), part.text, (size_t)length + 1);
}

struct demand_text demand_text_artifact(const char *revision, const char *target)
{
    struct demand_text text = {0};
    demand_text_add(&text, "", "%s for %s", *revision ? revision : "no revision", *target ? target : "no target");
    return text;
}

struct demand_text demand_text_name(const struct demand *demand)
{
    struct demand_text text = {0};
    if (demand->flags & DEMAND_HAS_ID)
        demand_text_add(&text, " ", "demand %" PRIu64, demand->id);
    else
        demand_text_add(&text, " ", "%s", demand_is_asked(demand) ? "a demand" : "no demand so far");
    if (*demand->world)
        demand_text_add(&text, " ", "in %s", demand->world);
    return text;
}

struct demand_text demand_text_state(const struct demand_event *event)
{
    struct demand_text text = {0};
    demand_text_add(&text, " ", "%s", asset_state_name(event->to));
    if (*event->reason)
        demand_text_add(&text, " ", "(%s)", event->reason);
    return text;
}
