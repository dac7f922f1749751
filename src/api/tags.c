/* Tags and scopes. A scope changes nothing but its thread's TLS, so it is the same whether the tracker is on or off. */
#include "tracker/heap/context.h"
#include "tracker/names.h"
#include "tracker/segment/losses.h"
#include "tracker/tracker.h"

#include <llm/llm.h>

llm_tag llm_tag_register(const char *path, const char *summary)
{
    const uintptr_t nested = tracker_use_tables();
    const llm_tag tag = names_register_tag(path, summary);
    tracker_set_busy(nested);
    return tag;
}

llm_tag llm_active_tag(void)
{
    return context_get(self.context, CONTEXT_TAG);
}

llm_tag llm_active_platform_tag(void)
{
    return context_get(self.context, CONTEXT_PLATFORM_TAG);
}

llm_context llm_context_capture(void)
{
    return (llm_context){{self.context}};
}

/* Each of these gives the context inside a scope that is about to open. */

static uint64_t with_id(uint64_t context, enum context_field field, uint32_t id)
{
    if (UNLIKELY(self.depth >= WIRE_MAX_DEPTH)) {
        losses_count(WIRE_LOSS_DEEP_SCOPES);
        id = WIRE_ID_OTHER;
    }
    return context_with(context, field, id);
}

static uint64_t with_tag(enum context_field field, llm_tag tag)
{
    return with_id(self.context, field, names_check_tag(tag));
}

static uint64_t with_name(enum wire_set set, const char *name)
{
    if (!tracker_enter())
        return self.context;
    const uint32_t id = names_register_in_set(set, name);
    tracker_leave();
    return with_id(self.context, context_field_of_set(set), id);
}

static uint64_t with_context(llm_context inherited)
{
    const uint64_t context = inherited.opaque[0];
    bool valid =
        names_has_tag(context_get(context, CONTEXT_TAG)) && names_has_tag(context_get(context, CONTEXT_PLATFORM_TAG));
    for (enum wire_set set = 0; set < WIRE_SET_COUNT; set++)
        valid &= names_has_in_set(set, context_get(context, context_field_of_set(set)));
    if (valid)
        return with_id(context, CONTEXT_TAG, context_get(context, CONTEXT_TAG));
    losses_count(WIRE_LOSS_BAD_CALLS);
    return context_with(self.context, CONTEXT_TAG, WIRE_ID_OTHER);
}

static uint64_t with_pause(llm_kind kinds)
{
    return self.context | context_with(0, CONTEXT_PAUSES, kinds);
}

/* The token holds all that leaving restores, so a scope needs no stack of ours and cannot be left unbalanced. */
static llm_scope enter(uint64_t context)
{
    const llm_scope scope = {{self.context, self.depth, self.pushes}};
    self.context = context;
    self.depth++;
    return scope;
}

static NEVER_INLINE llm_scope enter_tag_slowly(llm_tag tag)
{
    return enter(with_tag(CONTEXT_TAG, tag));
}

/* The one that programs call in their inner loops. With no loss to count, it makes no call and saves no register. */
llm_scope llm_enter(llm_tag tag)
{
    if (UNLIKELY(!names_has_tag(tag)) || UNLIKELY(self.depth >= WIRE_MAX_DEPTH))
        return enter_tag_slowly(tag);
    return enter(context_with(self.context, CONTEXT_TAG, tag));
}

void llm_leave(const llm_scope *scope)
{
    self.context = scope->opaque[0];
    self.depth = (uint32_t)scope->opaque[1];
    self.pushes = (uint16_t)scope->opaque[2];
}

static struct pushed *top_of_stack(void)
{
    return self.thread && self.pushes <= WIRE_MAX_DEPTH ? &self.thread->pushed[self.pushes] : NULL;
}

/* A push that has nowhere to save its context is counted, so that the pops still match, and changes nothing. */
static void push(uint64_t context)
{
    if (UNLIKELY(!self.thread)) {
        const uintptr_t nested = tracker_use_tables();
        thread_get_even_if_ended();
        tracker_set_busy(nested);
    }
    struct pushed *saved = top_of_stack();
    if (LIKELY(saved)) {
        *saved = (struct pushed){self.context, self.depth};
        enter(context);
    } else if (!self.thread) {
        losses_count(WIRE_LOSS_DEEP_SCOPES);
    }
    if (self.pushes < UINT16_MAX)
        self.pushes++;
}

void llm_pop(void)
{
    if (UNLIKELY(self.pushes == 0)) {
        losses_count(WIRE_LOSS_BAD_CALLS);
        return;
    }
    self.pushes--;
    const struct pushed *saved = top_of_stack();
    if (LIKELY(saved)) {
        self.context = saved->context;
        self.depth = saved->depth;
    }
}

void llm_push(llm_tag tag)
{
    push(with_tag(CONTEXT_TAG, tag));
}

#define DEFINE_ENTER_AND_PUSH(suffix, parameter, context) \
    llm_scope llm_enter##suffix(parameter)                \
    {                                                     \
        return enter(context);                            \
    }                                                     \
    void llm_push##suffix(parameter)                      \
    {                                                     \
        push(context);                                    \
    }

DEFINE_ENTER_AND_PUSH(_platform, llm_tag tag, with_tag(CONTEXT_PLATFORM_TAG, tag))
DEFINE_ENTER_AND_PUSH(_asset, const char *name, with_name(WIRE_SET_ASSETS, name))
DEFINE_ENTER_AND_PUSH(_asset_class, const char *name, with_name(WIRE_SET_ASSET_CLASSES, name))
DEFINE_ENTER_AND_PUSH(_context, llm_context context, with_context(context))
DEFINE_ENTER_AND_PUSH(_pause, llm_kind kinds, with_pause(kinds))
