#include "frames/frame.h"

#include "base/bounds.h"
#include "base/order.h"
#include "base/string_arena.h"
#include "base/xalloc.h"

#include <stdlib.h>
#include <string.h>

size_t frame_size(const struct frame_stats *frame)
{
    size_t size =
        sizeof *frame + frame->scope_count * sizeof *frame->scopes + frame->value_count * sizeof *frame->values;
    for (size_t i = 0; i < frame->scope_count; i++)
        size += *frame->scopes[i].detail ? strlen(frame->scopes[i].detail) + 1 : 0;
    return size;
}

struct frame_stats *frame_copy(const struct frame_stats *frame)
{
    struct frame_stats *copy = xresize(NULL, frame_size(frame));
    *copy = *frame;
    copy->scopes = (struct frame_scope *)(copy + 1);
    copy->values = (struct frame_value *)(copy->scopes + frame->scope_count);
    char *text = (char *)(copy->values + frame->value_count);
    for (size_t i = 0; i < frame->value_count; i++)
        copy->values[i] = frame->values[i];
    for (size_t i = 0; i < frame->scope_count; i++) {
        const char *detail = frame->scopes[i].detail;
        copy->scopes[i] = frame->scopes[i];
        copy->scopes[i].detail = *detail ? text : "";
        if (*detail)
            text = stpcpy(text, detail) + 1;
    }
    return copy;
}

const struct frame_scope *frame_find(const struct frame_stats *frame, uint32_t node)
{
    const size_t at = PARTITION_POINT(i, frame->scope_count, frame->scopes[i].node < node);
    return at < frame->scope_count && frame->scopes[at].node == node ? &frame->scopes[at] : NULL;
}

int64_t frame_time_in(const struct frame_stats *frame, uint32_t node)
{
    const struct frame_scope *scope = frame_find(frame, node);
    return scope ? scope->time : 0;
}

void frame_builder_begin(struct frame_builder *builder, const struct frame_stats *head)
{
    struct frame_stats empty = *head;
    empty.scopes = builder->frame.scopes;
    empty.values = builder->frame.values;
    builder->frame = empty;
    string_arena_clear(builder->details);
}

void frame_builder_add_scope(struct frame_builder *builder, const struct frame_scope *scope)
{
    struct frame_stats *frame = &builder->frame;
    XRESERVE(frame->scopes, builder->scope_capacity, frame->scope_count + 1);
    struct frame_scope *added = &frame->scopes[frame->scope_count++];
    *added = *scope;
    added->own_time = 0;
    added->detail = *scope->detail ? string_arena_keep(&builder->details, scope->detail, strlen(scope->detail)) : "";
}

void frame_builder_add_value(struct frame_builder *builder, uint32_t stat, double value)
{
    struct frame_stats *frame = &builder->frame;
    XRESERVE(frame->values, builder->value_capacity, frame->value_count + 1);
    frame->values[frame->value_count++] = (struct frame_value){.stat = stat, .value = value};
}

/* Until a scope's turn comes, its own time holds the sum of its children's. A race in the host can give children more
 * than their parent, whose time is then raised. */
const struct frame_stats *frame_builder_finish(struct frame_builder *builder)
{
    struct frame_stats *frame = &builder->frame;
    for (size_t i = frame->scope_count; i-- > 0;) {
        struct frame_scope *scope = &frame->scopes[i];
        scope->time = larger(scope->time, scope->own_time);
        scope->own_time = scope->time - scope->own_time;
        if (scope->parent != NO_PARENT)
            frame->scopes[scope->parent].own_time = bounded(frame->scopes[scope->parent].own_time + scope->time);
    }
    return frame;
}

void frame_builder_free(struct frame_builder *builder)
{
    free(builder->frame.scopes);
    free(builder->frame.values);
    string_arena_free(builder->details);
}
