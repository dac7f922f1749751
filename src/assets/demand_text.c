#include "assets/demand_text.h"

#include "assets/asset_names.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

void phrase_add(struct phrase *phrase, const char *separator, const char *format, ...)
{
    struct phrase part;
    va_list arguments;
    va_start(arguments, format);
    const int length = vsnprintf(part.text, sizeof part.text, format, arguments);
    va_end(arguments);
    const size_t used = strlen(phrase->text);
    if (used + strlen(separator) + (size_t)length < sizeof phrase->text)
        memcpy(stpcpy(phrase->text + used, used > 0 ? separator : ""), part.text, (size_t)length + 1);
}

struct phrase artifact_phrase(const char *revision, const char *target)
{
    struct phrase phrase = {0};
    phrase_add(&phrase, "", "%s for %s", *revision ? revision : "no revision", *target ? target : "no target");
    return phrase;
}

struct phrase demand_phrase(const struct demand *demand)
{
    struct phrase phrase = {0};
    if (demand->flags & DEMAND_HAS_ID)
        phrase_add(&phrase, " ", "demand %" PRIu64, demand->id);
    else
        phrase_add(&phrase, " ", "%s", demand_is_asked(demand) ? "a demand" : "no demand so far");
    if (*demand->world)
        phrase_add(&phrase, " ", "in %s", demand->world);
    return phrase;
}

struct phrase arrival_phrase(const struct demand_event *event)
{
    struct phrase phrase = {0};
    phrase_add(&phrase, " ", "%s", asset_state_name(event->to));
    if (*event->reason)
        phrase_add(&phrase, " ", "(%s)", event->reason);
    return phrase;
}
