#include "assets/logs/log_line.h"

#include "assets/asset_names.h"
#include "base/bounds.h"
#include "base/clock.h"
#include "base/hash.h"
#include "base/mem.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <jansson.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define LATEST_SECOND 4e9 /* in 2096; a time in milliseconds lies far beyond it */

/* A null is as good as absent. */
static const json_t *field(const json_t *object, const char *key)
{
    const json_t *value = json_object_get(object, key);
    return json_is_null(value) ? NULL : value;
}

static bool missing(const char *key, struct error *error)
{
    return error_set(error, "\"%s\" is missing", key);
}

/* Languages whose numbers are doubles write 7.0, or put a large id in a string. */
static bool whole_number(const json_t *value, uint64_t *number)
{
    if (json_is_string(value)) {
        char *end = NULL;
        errno = 0;
        *number = strtoull(json_string_value(value), &end, 10);
        return isdigit((unsigned char)*json_string_value(value)) && !*end && errno == 0;
    }
    const double real = json_number_value(value);
    if (!json_is_number(value) || real < 0 || (json_is_real(value) && (real > 0x1p53 || real != floor(real))))
        return false;
    *number = json_is_integer(value) ? (uint64_t)json_integer_value(value) : (uint64_t)real;
    return true;
}

/* A script may have put it in quotes. NAN if it is no number. */
static double real_number(const json_t *value)
{
    json_t *quoted = json_is_string(value) ? json_loads(json_string_value(value), JSON_DECODE_ANY, NULL) : NULL;
    const double real = json_is_number(quoted ? quoted : value) ? json_number_value(quoted ? quoted : value) : NAN;
    json_decref(quoted);
    return real;
}

/* A revision or an entity is often a number. */
static bool get_text(const json_t *object, const char *key, char *text, size_t size, struct error *error)
{
    const json_t *value = field(object, key);
    uint64_t number;
    *text = '\0';
    if (json_is_number(value) && whole_number(value, &number))
        snprintf(text, size, "%" PRIu64, number);
    else if (json_is_string(value) && json_string_length(value) <= WIRE_MAX_NAME)
        text_escape(text, size, json_string_value(value), json_string_length(value));
    else if (value)
        return error_set(error, "\"%s\" must be a string of at most %d bytes", key, WIRE_MAX_NAME);
    return true;
}

static bool get_texts(struct log_line *line, const json_t *object, struct error *error)
{
    static const char *const keys[] = {[LOG_ASSET] = "asset", [LOG_REVISION] = "revision", [LOG_TARGET] = "target",
                                       [LOG_WORLD] = "world", [LOG_ENTITY] = "entity",     [LOG_REASON] = "reason"};
    for (size_t i = 0; i < LOG_TEXT_COUNT; i++)
        if (!get_text(object, keys[i], line->texts[i], sizeof line->texts[i], error))
            return false;
    return *line->texts[LOG_ASSET] || missing("asset", error);
}

static bool get_whole(const json_t *object, const char *key, uint64_t *number, struct error *error)
{
    const json_t *value = field(object, key);
    return !value || whole_number(value, number) || error_set(error, "\"%s\" must be a whole number from 0 up", key);
}

/* To the microsecond, which is all that a double holds of such a time. */
static bool get_time(const json_t *object, const char *key, int64_t *time, struct error *error)
{
    const json_t *value = field(object, key);
    const double seconds = real_number(value);
    if (!value)
        return missing(key, error);
    if (isnan(seconds) || seconds < 0 || seconds > LATEST_SECOND)
        return error_set(error, "\"%s\" must be a number of seconds since the epoch, such as 1798182000.25", key);
    *time = llround(seconds * 1e6) * 1000;
    return true;
}

static bool get_costs(struct demand_event *event, const json_t *object, struct error *error)
{
    const struct {
        const char *key;
        int64_t *cost, unit;
        bool is_signed;
    } costs[] = {
        {"bytes", &event->bytes, 1, false},
        {"resident_bytes", &event->resident_bytes, 1, true},
        {"queue_ms", &event->queue_time, MILLISECOND, false},
        {"game_ms", &event->game_time, MILLISECOND, false},
        {"render_ms", &event->render_time, MILLISECOND, false},
    };
    for (size_t i = 0; i < COUNT_OF(costs); i++) {
        const json_t *value = field(object, costs[i].key);
        const double cost = real_number(value) * (double)costs[i].unit;
        if (value && (isnan(cost) || (cost < 0 && !costs[i].is_signed)))
            return error_set(error, "\"%s\" must be a number%s", costs[i].key, costs[i].is_signed ? "" : " from 0 up");
        if (fabs(cost) > (double)LARGEST_VALUE)
            return error_set(error, "\"%s\" is too large to be true; check its unit", costs[i].key);
        *costs[i].cost = value ? llround(cost) : UNAVAILABLE;
    }
    return true;
}

struct word_field {
    const char *key, *expected;
    bool (*find)(const char *name, uint8_t *number);
};

static bool get_word(const json_t *object, struct word_field word, uint8_t *number, struct error *error)
{
    char text[64];
    return get_text(object, word.key, text, sizeof text, error) &&
           (!*text || word.find(text, number) ||
            error_set(error, "\"%s\" is '%s', which is not %s", word.key, text, word.expected));
}

/* A line that names the state that it aimed at, and says that it failed, has not reached that state. */
static void apply_outcome(struct demand_event *event)
{
    static const uint8_t setbacks[] = {LLM_ASSET_FAILED, LLM_ASSET_CANCELLED, LLM_ASSET_STALE};
    for (size_t i = 0; i < COUNT_OF(setbacks); i++)
        if (event->outcome == wire_outcome_of(setbacks[i]) && wire_transition_is_legal(event->from, event->to) &&
            wire_transition_is_legal(event->from, setbacks[i]))
            event->to = setbacks[i];
}

static bool get_transition(struct demand_event *event, const json_t *object, struct error *error)
{
    static const char state[] = "a state such as ArtifactBuilt or Installed";
    static const char outcome[] = "Success, Fallback, Cancelled, Stale or Failed";
    if (!field(object, "to"))
        return missing("to", error);
    if (!get_word(object, (struct word_field){"to", state, asset_state_find}, &event->to, error))
        return false;
    if (!field(object, "from") && (event->to == LLM_ASSET_NONE || event->to > LLM_ASSET_RESIDENT))
        return missing("from", error);
    if (!get_word(object, (struct word_field){"from", state, asset_state_find}, &event->from, error))
        return false;
    if (!field(object, "from"))
        event->from = event->to - 1;
    event->outcome = (uint8_t)wire_outcome_of(event->to);
    if (!get_word(object, (struct word_field){"outcome", outcome, asset_outcome_find}, &event->outcome, error))
        return false;
    apply_outcome(event);
    return true;
}

/* The top bit keeps it apart from a segment's keys. */
static uint64_t key_of(const struct demand *context)
{
    const char *const texts[] = {context->asset, context->revision, context->target, context->world};
    const uint64_t numbers[] = {context->id, context->generation, context->flags};
    uint64_t key = hash_long(HASH_LONG_START, numbers, sizeof numbers);
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        key = hash_long(key, texts[i], strlen(texts[i]) + 1);
    return key | UINT64_C(1) << 63;
}

static bool read_object(struct log_line *line, const json_t *object, struct error *error)
{
    struct demand *context = &line->context;
    struct demand_event *event = &line->event;
    uint64_t format = 1;
    *event = (struct demand_event){0};
    *context = (struct demand){.asset = line->texts[LOG_ASSET],
                               .revision = line->texts[LOG_REVISION],
                               .target = line->texts[LOG_TARGET],
                               .world = line->texts[LOG_WORLD],
                               .entity = line->texts[LOG_ENTITY],
                               .held_for = "",
                               .flags = DEMAND_IS_LOGGED | (field(object, "demand") ? DEMAND_HAS_ID : 0) |
                                        (field(object, "generation") ? DEMAND_HAS_GENERATION : 0)};
    if (!get_whole(object, "format", &format, error) || !get_texts(line, object, error) ||
        !get_whole(object, "demand", &context->id, error) ||
        !get_whole(object, "generation", &context->generation, error) || !get_transition(event, object, error) ||
        !get_time(object, "begin", &event->begin, error) || !get_time(object, "end", &event->end, error) ||
        !get_costs(event, object, error))
        return false;
    if (event->end < event->begin)
        return error_set(error, "\"end\" lies before \"begin\"; it is a moment, not a length");

    const char *listed = asset_reason_find(line->texts[LOG_REASON]);
    event->reason = listed ? listed : line->texts[LOG_REASON];
    event->is_shared = !demand_is_asked(context);
    context->began = event->begin;
    context->key = key_of(context);
    return true;
}

bool log_line_parse(struct log_line *line, const char *text, size_t length, struct error *error)
{
    json_error_t syntax;
    json_t *object = json_loadb(text, length, JSON_DECODE_ANY | JSON_REJECT_DUPLICATES | JSON_ALLOW_NUL, &syntax);
    if (!json_is_object(object)) {
        char cause[128] = "another kind of value";
        if (!object)
            text_escape(cause, sizeof cause, syntax.text, strlen(syntax.text));
        json_decref(object);
        return error_set(error, "not a JSON object (%s); write one event on each line", cause);
    }
    const bool done = read_object(line, object, error);
    json_decref(object);
    return done;
}
