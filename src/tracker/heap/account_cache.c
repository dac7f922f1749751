#include "tracker/heap/account_cache.h"

#include "tracker/heap/accounts.h"
#include "tracker/heap/gauges.h"
#include "tracker/heap/shadow_trim.h"
#include "tracker/names.h"
#include "tracker/unwind/stack_tree.h"
#include "tracker/unwind/stacks.h"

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
    shadow_trim_await();
    thread->sets = segment_sets();
    thread->ignored = context_of_sets_off(thread->sets) | context_mask(CONTEXT_PLATFORM_TAG);
    thread->name = name_of_thread(thread->sets);
    if (thread->cache_is_used)
        memset(thread->cache, 0, sizeof thread->cache);
    memset(thread->leaves.last_addresses, 0, sizeof thread->leaves.last_addresses);
    thread->cache_is_used = false;
    memset(thread->unwinder.skip_frames, 0, sizeof thread->unwinder.skip_frames);
    stack_cache_forget(thread->stack_cache);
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

static struct cached_account look_up(uint64_t context, uint64_t size, uint32_t site, uint32_t sets, uint32_t thread)
{
    if (context_get(context, CONTEXT_PAUSES) & LLM_KIND_MALLOC)
        return (struct cached_account){.account = ACCOUNT_PAUSED};

    struct wire_key key = plain_key(WIRE_ACCOUNT_HEAP, context_get(context, CONTEXT_TAG), site, thread);
    for (enum wire_set set = 0; set < WIRE_SET_COUNT; set++)
        if (sets & 1U << set)
            key.names[set] = context_get(context, context_field_of_set(set));
    if (sets & 1U << WIRE_SET_SIZES)
        key.size_class = (uint16_t)size_class_of(size);
    key.is_pool = context == context_of_pool(context);
    return (struct cached_account){.account = accounts_find(&key), .wants_stack = stacks_are_wanted(key.tag)};
}

static struct cached_account remember(struct thread *thread, uint64_t key, uintptr_t caller,
                                      struct cached_account found)
{
    found.key = key;
    found.caller = caller;
    found.hints = found.wants_stack ? buckets_no_hints() : buckets_hints(found.account);
    thread->cache_is_used = true;
    struct cached_account *home = &thread->cache[account_cache_home(key, caller)];
    if (home->caller != 0)
        home[1] = home[0];
    return *home = found;
}

/* A site in the runtime is not cached, or the fast path would charge it for all of its callers. */
static NEVER_INLINE struct cached_account look_up_site(struct thread *thread, uint64_t key, uint64_t context,
                                                       uint64_t size, const struct call_frame *caller)
{
    const struct site *site = unwind_to_program(caller, &thread->unwinder);
    const struct cached_account *cached = account_cache_find(thread, key, site->address);
    if (cached)
        return *cached;
    const struct cached_account found = look_up(context, size, site->id, thread->sets, thread->name);
    return site->in_runtime ? found : remember(thread, key, site->address, found);
}

static struct cached_account with_stack(uint32_t account, uint32_t stack)
{
    struct wire_key key = *accounts_key(account);
    key.stack = stack;
    account = accounts_find(&key);
    return (struct cached_account){.account = account, .wants_stack = accounts_key(account)->stack != 0};
}

/* A stack is cached under the complement of its id, which is no code address. */
static struct cached_account look_up_in_cache(struct thread *thread, uint64_t key, uint32_t account, uint32_t stack)
{
    const struct cached_account *cached = account_cache_find(thread, key, ~(uintptr_t)stack);
    if (cached)
        return *cached;
    const struct cached_account found = with_stack(account, stack);
    return found.wants_stack ? remember(thread, key, ~(uintptr_t)stack, found) : found;
}

/* Most stacks have one account, and there are far more than a thread can cache. So a stack's note holds its first
 * account, below the same account without the stack. */
static struct cached_account look_up_stack(struct thread *thread, uint64_t key, uint32_t account,
                                           const struct call_frame *caller)
{
    const uint32_t stack = stack_cache_stack(&thread->stack_cache, caller, &thread->unwinder);
    if (UNLIKELY(stack == 0))
        return (struct cached_account){.account = account};
    _Atomic uint64_t *note = stack_tree_note(stack);
    const uint64_t noted = atomic_load_explicit(note, memory_order_acquire);
    if (LIKELY(noted >> 32 == account))
        return (struct cached_account){.account = (uint32_t)noted, .wants_stack = true};
    if (noted != 0)
        return look_up_in_cache(thread, key, account, stack);
    const struct cached_account found = with_stack(account, stack);
    if (found.wants_stack)
        atomic_store_explicit(note, (uint64_t)account << 32 | found.account, memory_order_release);
    return found;
}

static uint32_t take_sample(struct thread *thread, struct block block, const struct call_frame *caller)
{
    if (segment.is_parents && block.size < WIRE_PENDING_LIMIT / 2)
        return 0; /* a brief child's small blocks are not worth a stack */
    const uint32_t window_bits = sampling_pick(&thread->sampling[sampling_class(block.size)], block.size);
    if (LIKELY(window_bits == 0) || block.account == ACCOUNT_PAUSED)
        return 0;
    const struct wire_key *counted = accounts_key(block.account);
    struct wire_key key = plain_key(WIRE_ACCOUNT_ESTIMATE, counted->tag, counted->site, counted->thread);
    key.stack = stacks_record(caller, &thread->unwinder);
    const uint32_t account = key.stack ? accounts_find(&key) : ACCOUNT_NONE;
    return account != ACCOUNT_NONE ? sample_make(account, window_bits) : 0;
}

static struct block block_for(struct cached_account found, uint64_t size)
{
    if (found.wants_stack && !segment.is_parents)
        gauges_add(&SEGMENT_ITEM(struct wire_account, WIRE_ACCOUNTS, found.account)->allocated, (int64_t)size);
    return (struct block){.account = found.account, .size = size};
}

static struct cached_account look_up_without_cache(uint64_t context, uint64_t size, const struct call_frame *caller)
{
    const uint32_t sets = segment_sets();
    const struct cached_account found =
        look_up(context, size, unwind_to_program(caller, NULL)->id, sets, name_of_thread(sets));
    return found.wants_stack ? with_stack(found.account, stacks_record_whole(caller, NULL)) : found;
}

struct block charge_heap(struct thread *thread, uint64_t context, uint64_t size, const struct call_frame *caller)
{
    if (UNLIKELY(!thread))
        return block_for(look_up_without_cache(context, size, caller), size);
    if (UNLIKELY(!account_cache_is_current(thread)))
        catch_up(thread);

    const uint64_t key = account_cache_key_of_block(thread, context, size);
    const struct cached_account *cached = account_cache_try(thread, key, caller->address, caller->sp);
    const struct cached_account found = cached ? *cached : look_up_site(thread, key, context, size, caller);
    if (found.wants_stack) {
        sampling_skip(&thread->sampling[sampling_class(size)], size);
        return block_for(look_up_stack(thread, key, found.account, caller), size);
    }
    struct block block = block_for(found, size);
    block.sample = take_sample(thread, block, caller);
    return block;
}

uint32_t charge_site(uint64_t context, uintptr_t return_address)
{
    return look_up(context, 0, sites_find(return_address)->id, 0, WIRE_ID_OUTSIDE).account;
}

uint32_t charge_external(uint32_t tag)
{
    const struct wire_key key = plain_key(WIRE_ACCOUNT_EXTERNAL, tag, 0, WIRE_ID_OUTSIDE);
    return accounts_find(&key);
}

/* An estimate stands for a call into a driver, beside which a stack costs little. */
uint32_t charge_estimate(uint32_t tag, const struct call_frame *caller)
{
    struct unwinder *unwinder = thread_unwinder(self.thread);
    struct wire_key key =
        plain_key(WIRE_ACCOUNT_EXTERNAL, tag, unwind_to_program(caller, unwinder)->id, WIRE_ID_OUTSIDE);
    key.stack = stacks_record(caller, unwinder);
    return accounts_find(&key);
}

uint32_t charge_to_tag(uint32_t account, uint32_t tag)
{
    struct wire_key key = *accounts_key(account);
    key.tag = tag;
    return accounts_find(&key);
}

/* A mapping costs a system call anyway, so each has its stack. */
uint32_t charge_mapping(uint32_t tag, uint64_t size, const struct call_frame *caller)
{
    struct unwinder *unwinder = thread_unwinder(self.thread);
    const uint32_t sets = segment_sets();
    struct wire_key key =
        plain_key(WIRE_ACCOUNT_MAPPING, tag, unwind_to_program(caller, unwinder)->id, name_of_thread(sets));
    key.stack = stacks_record(caller, unwinder);
    key.size_class = (sets & 1U << WIRE_SET_SIZES) ? (uint16_t)size_class_of(size) : 0;
    return accounts_find(&key);
}
