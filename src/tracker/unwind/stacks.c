#include "tracker/unwind/stacks.h"

#include "base/mem.h"
#include "tracker/segment/losses.h"
#include "tracker/unwind/stack_tree.h"

/* How deep a new stack may be, by the number that were not wanted whole. The shortest may end inside the C++ runtime.
 */
static const struct {
    uint32_t from, depth;
    bool is_loss;
} depth_limits[] = {{4096, 24, false}, {16384, 16, false}, {65536, 8, true}};

static _Atomic uint32_t not_whole;

static uint32_t record(const struct call_frame *caller, struct unwinder *unwinder, bool whole)
{
    struct trace trace;
    struct stack_node nodes[WIRE_MAX_STACK_DEPTH];
    unwind_trace(caller, unwinder, &trace);
    struct stack_path path = {trace.sites, nodes, trace.depth, trace.depth, trace.cut};
    uint32_t id = stack_tree_find(&path);
    for (size_t i = 0; !whole && id == 0 && i < COUNT_OF(depth_limits) && not_whole >= depth_limits[i].from; i++) {
        if (path.depth > depth_limits[i].depth) {
            path.depth = path.unknown = depth_limits[i].depth;
            path.cut = true;
            id = stack_tree_find(&path);
            if (depth_limits[i].is_loss)
                losses_count(WIRE_LOSS_STACKS);
        }
    }
    if (id != 0)
        return id;
    not_whole += !whole;
    return stack_tree_add(&path);
}

uint32_t stacks_record(const struct call_frame *caller, struct unwinder *unwinder)
{
    return record(caller, unwinder, false);
}

uint32_t stacks_record_whole(const struct call_frame *caller, struct unwinder *unwinder)
{
    return record(caller, unwinder, true);
}

bool stacks_publish(void)
{
    return stack_tree_publish();
}

void stacks_after_fork(void)
{
    stack_tree_after_fork();
}
