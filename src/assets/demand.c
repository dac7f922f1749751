#include "assets/demand.h"

#include "assets/asset_names.h"
#include "base/xalloc.h"

#include <string.h>

int asset_state_rank(uint32_t state)
{
    switch (state) {
    case LLM_ASSET_MATERIALIZED_LOGIC:
    case LLM_ASSET_FAILED:
    case LLM_ASSET_CANCELLED:
    case LLM_ASSET_STALE:
        return LLM_ASSET_MATERIALIZED + 1;
    case LLM_ASSET_FALLBACK:
        return LLM_ASSET_MATERIALIZED + 2;
    default:
        return (int)state + (state > LLM_ASSET_MATERIALIZED ? 2 : 0);
    }
}

static bool is_good(uint32_t state)
{
    return state <= LLM_ASSET_MATERIALIZED_LOGIC;
}

/* How far one side has come: the demand itself, or its artifact. */
struct progress {
    uint8_t state, last_good;
    const struct demand_event *setback;
};

static bool is_made_good(const struct demand *demand, const struct demand_event *failure)
{
    for (const struct demand_event *later = failure + 1; later < demand->events + demand->event_count; later++)
        if (later->is_shared && !later->is_fault && later->from >= failure->from && later->to <= LLM_ASSET_RESIDENT)
            return true;
    return false;
}

/* By rank and not by time, since the clocks of a cooker, a patcher and a game need not agree. */
static struct progress progress_of(const struct demand *demand, bool shared)
{
    struct progress progress = {0};
    for (const struct demand_event *event = demand->events; event < demand->events + demand->event_count; event++) {
        if (event->is_fault || event->is_shared != shared ||
            (shared && event->to == LLM_ASSET_FAILED && is_made_good(demand, event)))
            continue;
        if (asset_state_rank(event->to) >= asset_state_rank(progress.state))
            progress.state = event->to;
        if (is_good(event->from) && !is_good(event->to))
            progress.setback = event;
    }
    progress.last_good = progress.setback ? progress.setback->from : is_good(progress.state) ? progress.state : 0;
    return progress;
}

/* The artifact's progress counts only for a demand that is still waiting for it. */
static struct progress furthest(const struct demand *demand)
{
    const struct progress own = progress_of(demand, false), artifact = progress_of(demand, true);
    const bool waits = is_good(own.state) && !own.setback;
    const bool is_ahead = asset_state_rank(artifact.last_good) >= asset_state_rank(own.state);
    return waits && is_ahead ? artifact : own;
}

static void derive_state(struct demand *demand)
{
    const struct progress progress = furthest(demand);
    demand->state = progress.state;
    demand->last_good = progress.last_good;
    demand->changed = demand->began;
    for (size_t i = 0; i < demand->event_count; i++)
        if (!demand->events[i].is_fault && demand->events[i].end > demand->changed)
            demand->changed = demand->events[i].end;
}

const struct demand_event *demand_setback(const struct demand *demand)
{
    return furthest(demand).setback;
}

const struct demand_event *demand_event_to(const struct demand *demand, llm_asset_state state)
{
    for (size_t i = demand->event_count; i-- > 0;)
        if (!demand->events[i].is_fault && demand->events[i].to == state)
            return &demand->events[i];
    return NULL;
}

struct demand demand_as_of(const struct demand *demand, int64_t time)
{
    struct demand then = *demand;
    while (then.event_count > 0 && then.events[then.event_count - 1].end > time) {
        const bool is_fault = then.events[--then.event_count].is_fault;
        then.faults -= is_fault && then.faults > 0;
        then.held_for = is_fault ? then.held_for : "";
    }
    if (then.event_count < demand->event_count)
        derive_state(&then);
    return then;
}

enum { MAX_TEXTS = 8 + DEMAND_MAX_EVENTS };

/* Finds the texts that a copy must keep. A known reason needs no copy, and is pointed at its static name. */
static size_t find_texts(struct demand *demand, struct demand_event *events, const char **texts[MAX_TEXTS])
{
    const char **context[] = {&demand->asset,  &demand->revision,       &demand->target,      &demand->world,
                              &demand->entity, &demand->built_revision, &demand->built_target};
    size_t count = 0;
    for (size_t i = 0; i < COUNT_OF(context); i++)
        if (*context[i])
            texts[count++] = context[i];
    for (size_t i = 0; i <= demand->event_count; i++) {
        const char **reason = i < demand->event_count ? &events[i].reason : &demand->held_for;
        const char *listed = asset_reason_find(*reason);
        if (listed)
            *reason = listed;
        else
            texts[count++] = reason;
    }
    return count;
}

static bool comes_before(const struct demand_event *a, const struct demand_event *b)
{
    if (a->end != b->end)
        return a->end < b->end;
    return a->from != b->from ? asset_state_rank(a->from) < asset_state_rank(b->from) : a->to > b->to;
}

/* A demand on the stack, with its events in order. */
struct draft {
    struct demand demand;
    struct demand_event events[DEMAND_MAX_EVENTS];
    const char **texts[MAX_TEXTS];
    size_t text_count, size;
};

static void make_draft(struct draft *draft, const struct demand *from)
{
    size_t count = from->event_count;
    if (count > DEMAND_MAX_EVENTS)
        count = DEMAND_MAX_EVENTS;
    draft->demand = *from;
    draft->demand.event_count = count;
    for (size_t i = 0; i < count; i++) {
        size_t place = i;
        for (; place > 0 && comes_before(&from->events[i], &draft->events[place - 1]); place--)
            draft->events[place] = draft->events[place - 1];
        draft->events[place] = from->events[i];
    }
    for (size_t i = 0; i < count; i++)
        if (draft->events[i].to == LLM_ASSET_MATERIALIZED_LOGIC && !draft->events[i].is_fault)
            draft->demand.flags |= DEMAND_ON_SERVER;
    for (size_t i = 0; i < count && draft->demand.flags & DEMAND_ON_SERVER; i++)
        draft->events[i].render_time = UNAVAILABLE;
    draft->text_count = find_texts(&draft->demand, draft->events, draft->texts);
    draft->size = sizeof draft->demand + count * sizeof *draft->events;
    for (size_t i = 0; i < draft->text_count; i++)
        draft->size += strlen(*draft->texts[i]) + 1;
}

size_t demand_size(const struct demand *demand)
{
    struct draft draft;
    make_draft(&draft, demand);
    return draft.size;
}

struct demand *demand_copy(const struct demand *demand)
{
    struct draft draft;
    make_draft(&draft, demand);
    struct demand *copy = xresize(NULL, draft.size);
    struct demand_event *events = (struct demand_event *)(copy + 1);
    char *text = (char *)(events + draft.demand.event_count);
    for (size_t i = 0; i < draft.text_count; i++) {
        const char *original = *draft.texts[i];
        *draft.texts[i] = text;
        text = stpcpy(text, original) + 1;
    }
    *copy = draft.demand;
    copy->events = memcpy(events, draft.events, copy->event_count * sizeof *events);
    derive_state(copy);
    return copy;
}
