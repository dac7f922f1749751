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
    memset(thread->unwinder.passages, 0, sizeof thread->unwinder.passages);
    recall_forget(thread->recall);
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
        return (struct cached_charge){.account = ACCOUNT_PAUSED};

    struct wire_key key = plain_key(WIRE_ACCOUNT_HEAP, context_get(context, CONTEXT_TAG), site, thread);
    for (enum wire_set set = 0; set < WIRE_SET_COUNT; set++)
        if (sets & 1U << set)
            key.names[set] = context_get(context, context_field_of_set(set));
    if (sets & 1U << WIRE_SET_SIZES)
        key.size_class = size_class_of(size);
    return (struct cached_charge){.account = accounts_find(&key), .wants_stack = stacks_are_wanted(key.tag)};
}

/* The cache has three kinds of entry:
 *  - for a site and a size under MAP_LARGE, with a colour that the fast path can use;
 *  - for a site and any size, or any of a class while that set is on, with the account alone;
 *  - for a stack, which stands at an address that no code has, and a size. */

static uint64_t key_for_any_size(const struct thread *thread, uint64_t context, uint64_t size)
{
    return charge_key(thread, context, MAP_LARGE + ((thread->sets & 1U << WIRE_SET_SIZES) ? size_class_of(size) : 0));
}

static const struct cached_charge *find_entry(struct thread *thread, uint64_t key, uintptr_t caller)
{
    const struct cached_charge *entry = charge_entry(thread, key, caller);
    return entry->caller == caller && entry->key == key && entry->account != ACCOUNT_NONE ? entry : NULL;
}

static void remember(struct thread *thread, uint64_t key, uintptr_t caller, struct cached_charge found)
{
    found.key = key;
    found.caller = caller;
    *charge_entry(thread, key, caller) = found;
    thread->cache_is_used = true;
}

/* Leaves in `address` the site to cache under, or 0 for one in the runtime: the fast path would stop at that for every
 * caller. */
static struct cached_charge look_up_site(struct thread *thread, uint64_t context, uint64_t size,
                                         const struct frame *caller, uintptr_t *address)
{
    const uint64_t key = key_for_any_size(thread, context, size);
    uintptr_t sp = caller->sp;
    for (*address = caller->address; unwind_try_to_pass(&thread->unwinder, address, &sp);) {
    }
    const struct cached_charge *entry = find_entry(thread, key, *address);
    if (LIKELY(entry))
        return *entry;

    const struct site *site = unwind_to_program(caller, &thread->unwinder);
    *address = site->in_runtime ? 0 : site->address;
    entry = find_entry(thread, key, site->address);
    if (entry)
        return *entry;
    const struct cached_charge found = look_up(context, size, site->id, thread->sets, thread->name);
    if (!site->in_runtime)
        remember(thread, key, site->address, found);
    return found;
}

static struct cached_charge with_stack(uint32_t account, uint64_t size, uint32_t stack)
{
    struct wire_key key = *accounts_key(account);
    key.stack = stack;
    account = accounts_find(&key);
    return (struct cached_charge){
        .account = account, .colour = colour_of(account, size), .wants_stack = accounts_key(account)->stack != 0};
}

static struct cached_charge look_up_stack(struct thread *thread, uint64_t context, uint32_t account, uint64_t size,
                                          const struct frame *caller)
{
    const uint64_t key = size < MAP_LARGE ? charge_key(thread, context, size) : key_for_any_size(thread, context, size);
    const uint32_t stack = recall_stack(&thread->recall, caller, &thread->unwinder);
    const struct cached_charge *entry = find_entry(thread, key, ~(uintptr_t)stack);
    if (entry)
        return *entry;
    const struct cached_charge found = with_stack(account, size, stack);
    if (found.wants_stack)
        remember(thread, key, ~(uintptr_t)stack, found);
    return found;
}

static uint32_t take_sample(struct thread *thread, struct block block, const struct frame *caller)
{
    const uint32_t window_bits = sampling_pick(&thread->sampling, block.size);
    if (LIKELY(window_bits == 0) || block.account == ACCOUNT_PAUSED)
        return 0;
    const struct wire_key *counted = accounts_key(block.account);
    struct wire_key key = plain_key(WIRE_ACCOUNT_ESTIMATE, counted->tag, counted->site, counted->thread);
    key.stack = stacks_record(caller, &thread->unwinder);
    const uint32_t account = key.stack ? accounts_find(&key) : ACCOUNT_NONE;
    return account != ACCOUNT_NONE ? sample_make(account, window_bits) : 0;
}

static struct block block_for(struct cached_charge found, uint64_t size, uint16_t *colour)
{
    if (found.wants_stack)
        SEGMENT_ITEM(struct wire_account, WIRE_ACCOUNTS, found.account)->allocated += (int64_t)size;
    *colour = found.colour;
    return (struct block){.account = found.account, .size = size};
}

static struct cached_charge look_up_without_cache(uint64_t context, uint64_t size, const struct frame *caller)
{
    const uint32_t sets = segment_sets();
    const struct cached_charge found =
        look_up(context, size, unwind_to_program(caller, NULL)->id, sets, name_of_thread(sets));
    return found.wants_stack ? with_stack(found.account, size, stacks_record_whole(caller, NULL, NULL)) : found;
}

struct block charge_heap(struct thread *thread, uint64_t context, uint64_t size, const struct frame *caller,
                         uint16_t *colour)
{
    if (UNLIKELY(!thread))
        return block_for(look_up_without_cache(context, size, caller), size, colour);
    if (UNLIKELY(!charge_is_current(thread)))
        catch_up(thread);

    uintptr_t address;
    struct cached_charge found = look_up_site(thread, context, size, caller, &address);
    if (found.wants_stack) {
        sampling_skip(&thread->sampling, size);
        return block_for(look_up_stack(thread, context, found.account, size, caller), size, colour);
    }
    found.colour = colour_of(found.account, size);
    if (address && palette_has(found.colour))
        remember(thread, charge_key(thread, context, size), address, found);
    struct block block = block_for(found, size, colour);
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
    struct unwinder *unwinder = thread_unwinder(self.thread);
    const uint32_t sets = segment_sets();
    struct wire_key key =
        plain_key(WIRE_ACCOUNT_MAPPING, tag, unwind_to_program(caller, unwinder)->id, name_of_thread(sets));
    key.stack = stacks_record(caller, unwinder);
    key.size_class = (sets & 1U << WIRE_SET_SIZES) ? size_class_of(size) : 0;
    return accounts_find(&key);
}
