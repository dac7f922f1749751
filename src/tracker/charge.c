#include "tracker/charge.h"

#include "tracker/accounts.h"
#include "tracker/names.h"
#include "tracker/stacks.h"

#include <llm/llm.h>
#include <string.h>

static uint32_t name_of_thread(uint32_t sets)
{
    char name[OS_THREAD_NAME_SIZE];
    if (!(sets & 1U << WIRE_SET_THREADS))
        return WIRE_ID_OUTSIDE;
    os_thread_name(name);
    return names_register_thread(name);
}

/* The settings are noted first: if another thread forgets them meanwhile, the next call comes here again. */
static void catch_up(struct thread *thread)
{
    thread->settings = segment_settings();
    thread->sets = segment_sets();
    thread->sets_off = context_of_sets_off(thread->sets);
    thread->name = name_of_thread(thread->sets);
    if (thread->cache_is_used)
        memset(thread->cache, 0, sizeof thread->cache);
    thread->cache_is_used = false;
}

static uint32_t size_class_of(uint64_t size)
{
    return size <= 1U << WIRE_LOWEST_SIZE_CLASS ? WIRE_LOWEST_SIZE_CLASS : (uint32_t)(64 - __builtin_clzll(size - 1));
}

static struct wire_key plain_key(enum wire_account_kind kind, uint32_t tag, uint32_t site, uint32_t thread)
{
    return (struct wire_key){
        .kind = kind, .tag = tag, .site = site, .thread = thread, .names = {WIRE_ID_OUTSIDE, WIRE_ID_OUTSIDE}};
}

static bool stacks_are_wanted(uint32_t tag)
{
    const struct wire_control *control = &segment.header->control;
    const size_t length = control->stacks_tag[0] ? strnlen(control->stacks_tag, WIRE_MAX_NAME) : 0;
    return length > 0 &&
           ((length == 1 && control->stacks_tag[0] == '*') || names_is_under(tag, control->stacks_tag, length));
}

static uint16_t colour_of(uint32_t account, uint64_t size)
{
    return size < MAP_LARGE ? palette_colour(record_make(account, size)) : COLOUR_NONE;
}

static struct cached_charge look_up(uint64_t context, uint64_t size, uint32_t site, uint32_t sets, uint32_t thread)
{
    if (context_get(context, CONTEXT_PAUSES) & LLM_KIND_MALLOC)
        return (struct cached_charge){.account = ACCOUNT_PAUSED, .colour = colour_of(ACCOUNT_PAUSED, size)};

    struct wire_key key = plain_key(WIRE_ACCOUNT_HEAP, context_get(context, CONTEXT_TAG), site, thread);
    for (enum wire_set set = 0; set < WIRE_SET_COUNT; set++)
        if (sets & 1U << set)
            key.names[set] = context_get(context, context_field_of_set(set));
    if (sets & 1U << WIRE_SET_SIZES)
        key.size_class = size_class_of(size);
    const uint32_t account = accounts_find(&key);
    if (stacks_are_wanted(key.tag)) /* a colour that the fast path does not take */
        return (struct cached_charge){.account = account, .colour = COLOUR_WIDE, .wants_stack = true};
    return (struct cached_charge){.account = account, .colour = colour_of(account, size)};
}

/* Large blocks have no colour, so those of a size class share an entry. A site in the runtime is never cached: the fast
 * path would then stop at it for every caller. */
static struct cached_charge look_up_in_cache(struct thread *thread, uint64_t context, uint64_t size,
                                             const struct site *site)
{
    if (UNLIKELY(!charge_is_current(thread)))
        catch_up(thread);
    const uint64_t key = charge_key(thread, context, size < MAP_LARGE ? size : MAP_LARGE + size_class_of(size));
    struct cached_charge *entry = charge_entry(thread, key, site->address);
    if (entry->key == key && entry->caller == site->address)
        return *entry;

    struct cached_charge found = look_up(context, size, site->id, thread->sets, thread->name);
    found.key = key;
    found.caller = site->address;
    if (!site->in_runtime) {
        *entry = found;
        thread->cache_is_used = true;
    }
    return found;
}

static uint32_t with_stack(uint32_t account, uint64_t size, const struct frame *caller, struct stack_span *span)
{
    struct wire_key key = *accounts_key(account);
    key.stack = stacks_record(caller, span, true);
    account = accounts_find(&key);
    if (accounts_key(account)->stack != 0)
        SEGMENT_ITEM(struct wire_account, WIRE_ACCOUNTS, account)->allocated += (int64_t)size;
    return account;
}

static uint32_t take_sample(struct thread *thread, struct block block, const struct frame *caller)
{
    const uint32_t window_bits = sampling_pick(&thread->sampling, block.size);
    if (LIKELY(window_bits == 0) || block.account == ACCOUNT_PAUSED)
        return 0;
    const struct wire_key *counted = accounts_key(block.account);
    struct wire_key key = plain_key(WIRE_ACCOUNT_ESTIMATE, counted->tag, counted->site, counted->thread);
    key.stack = stacks_record(caller, &thread->span, false);
    const uint32_t account = key.stack ? accounts_find(&key) : ACCOUNT_NONE;
    return account != ACCOUNT_NONE ? sample_make(account, window_bits) : 0;
}

struct block charge_heap(uint64_t context, uint64_t size, const struct site *site, const struct frame *caller,
                         uint16_t *colour)
{
    struct thread *thread = self.thread;
    const struct cached_charge found =
        thread ? look_up_in_cache(thread, context, size, site)
               : look_up(context, size, site->id, segment_sets(), name_of_thread(segment_sets()));
    struct block block = {.account = found.account, .size = size};
    *colour = found.wants_stack ? COLOUR_NONE : found.colour;
    if (found.wants_stack)
        block.account = with_stack(found.account, size, caller, thread ? &thread->span : &(struct stack_span){0});
    if (thread && found.wants_stack)
        sampling_skip(&thread->sampling, size);
    else if (thread)
        block.sample = take_sample(thread, block, caller);
    return block;
}

uint32_t charge_external(uint32_t tag)
{
    const struct wire_key key = plain_key(WIRE_ACCOUNT_EXTERNAL, tag, 0, WIRE_ID_OUTSIDE);
    return accounts_find(&key);
}

/* A mapping costs a system call anyway, so each has its stack. */
uint32_t charge_mapping(uint32_t tag, uint64_t size, const struct frame *caller)
{
    struct stack_span own = {0}, *span = self.thread ? &self.thread->span : &own;
    const uint32_t sets = segment_sets();
    struct wire_key key =
        plain_key(WIRE_ACCOUNT_MAPPING, tag, unwind_to_program(caller, span)->id, name_of_thread(sets));
    key.stack = stacks_record(caller, span, false);
    key.size_class = (sets & 1U << WIRE_SET_SIZES) ? size_class_of(size) : 0;
    return accounts_find(&key);
}
