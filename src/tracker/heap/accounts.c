#include "tracker/heap/accounts.h"

#include "base/hash.h"
#include "base/mem.h"
#include "tracker/heap/code_gauges.h"
#include "tracker/memory/chunked_array.h"
#include "tracker/memory/index.h"
#include "tracker/names.h"
#include "tracker/os/lock.h"
#include "tracker/segment/losses.h"
#include "tracker/segment/segment.h"

enum { ACCOUNT_OTHER = ACCOUNT_PAUSED + 1, ACCOUNT_OTHER_EXTERNAL };

static const struct wire_key reserved[] = {
    [ACCOUNT_NONE] = {.tag = WIRE_ID_OUTSIDE},
    [ACCOUNT_SAMPLED] = {.tag = WIRE_ID_OUTSIDE},
    [ACCOUNT_PAUSED] = {.tag = WIRE_ID_OUTSIDE},
    [ACCOUNT_OTHER] = {.tag = WIRE_ID_OTHER, .names = {WIRE_ID_OTHER, WIRE_ID_OTHER}, .thread = WIRE_ID_OTHER},
    [ACCOUNT_OTHER_EXTERNAL] = {.tag = WIRE_ID_OTHER, .kind = WIRE_ACCOUNT_EXTERNAL},
};

struct account {
    struct wire_key key;
    uint32_t function;
};

static struct {
    struct lock lock;
    struct chunked_array items;
    struct index index;
    _Atomic uint32_t count;
} accounts;

static struct account *account_at(uint32_t account)
{
    return chunked_array_item(&accounts.items, sizeof(struct account), account);
}

const struct wire_key *accounts_key(uint32_t account)
{
    return &account_at(account)->key;
}

uint32_t accounts_function(uint32_t account)
{
    return account_at(account)->function;
}

bool accounts_has(uint32_t account)
{
    return account != ACCOUNT_NONE && account < accounts.count;
}

static uint32_t hash_of(const struct wire_key *key)
{
    const uint64_t where = (uint64_t)key->site << 32 | key->stack << 8 | (uint32_t)key->size_class << 2 | key->kind;
    const uint64_t what = (uint64_t)key->names[0] << 47 | (uint64_t)key->names[1] << 30 | key->thread << 13 | key->tag;
    return hash_word(where * UINT64_C(0xff51afd7ed558ccd) + what);
}

static bool matches(uint32_t account, const void *key)
{
    static_assert(sizeof(struct wire_key) == 8 * sizeof(uint32_t), "every field is compared here");
    const struct wire_key *a = accounts_key(account), *b = key;
    return a->tag == b->tag && a->names[0] == b->names[0] && a->names[1] == b->names[1] && a->kind == b->kind &&
           a->site == b->site && a->stack == b->stack && a->thread == b->thread && a->size_class == b->size_class &&
           a->is_pool == b->is_pool;
}

static uint32_t find(const struct wire_key *key)
{
    return index_find(&accounts.index, hash_of(key), matches, key);
}

static bool mirror(uint32_t account)
{
    return segment_append(WIRE_ACCOUNTS, account,
                          &(struct wire_account){.key = *accounts_key(account), .function = accounts_function(account)},
                          1);
}

static bool append(const struct wire_key *key)
{
    const uint32_t account = accounts.count;
    if (!chunked_array_reserve(&accounts.items, sizeof(struct account), account, WIRE_PART_TABLES))
        return false;
    *account_at(account) = (struct account){*key, key->kind == WIRE_ACCOUNT_HEAP ? code_gauges_find(key->site) : 0};
    if (!mirror(account))
        return false;
    accounts.count++;
    return true;
}

/* Each level of detail leaves some sixteenths of the table to coarser keys, so that a flood of stacks cannot crowd out
 * the tags. */
static uint32_t find_or_add(const struct wire_key *key, uint32_t sixteenths)
{
    uint32_t account = find(key);
    if (account == ACCOUNT_NONE && accounts.count < segment.sections[WIRE_ACCOUNTS].capacity / 16 * sixteenths &&
        index_reserve(&accounts.index) && append(key)) {
        account = accounts.count - 1;
        index_add(&accounts.index, hash_of(key), account);
    }
    return account;
}

static uint32_t as_other(uint32_t name)
{
    return name < WIRE_ID_FIRST ? name : WIRE_ID_OTHER;
}

static struct wire_key tag_alone(const struct wire_key *key)
{
    struct wire_key coarse = {.tag = key->tag, .kind = key->kind, .thread = as_other(key->thread)};
    for (enum wire_set set = 0; set < WIRE_SET_COUNT; set++)
        coarse.names[set] = as_other(key->names[set]);
    return coarse;
}

/* The account for the tag alone is made first, while there is room, so that the tag stays exact if the folder fills up
 * later. */
static uint32_t find_or_add_coarser(struct wire_key key)
{
    const struct wire_key coarse = tag_alone(&key);
    const uint32_t last_resort = key.kind != WIRE_ACCOUNT_ESTIMATE ? find_or_add(&coarse, 16) : ACCOUNT_NONE;
    uint32_t account = find_or_add(&key, key.stack ? 12 : 14);
    if (account == ACCOUNT_NONE && key.stack) {
        losses_count(WIRE_LOSS_STACKS);
        if (key.kind != WIRE_ACCOUNT_HEAP && key.kind != WIRE_ACCOUNT_EXTERNAL)
            return ACCOUNT_NONE;
        key.stack = 0;
        account = find_or_add(&key, 14);
    }
    if (account != ACCOUNT_NONE)
        return account;

    losses_count(WIRE_LOSS_ACCOUNTS);
    if (last_resort != ACCOUNT_NONE || key.kind == WIRE_ACCOUNT_MAPPING)
        return last_resort;
    return key.kind == WIRE_ACCOUNT_HEAP ? ACCOUNT_OTHER : ACCOUNT_OTHER_EXTERNAL;
}

uint32_t accounts_find(const struct wire_key *key)
{
    uint32_t account = find(key);
    if (UNLIKELY(account == ACCOUNT_NONE)) {
        lock_take(&accounts.lock);
        account = find_or_add_coarser(*key);
        lock_drop(&accounts.lock);
    }
    if (key->kind == WIRE_ACCOUNT_HEAP || key->kind == WIRE_ACCOUNT_EXTERNAL)
        names_note_use(accounts_key(account)->tag, key->kind == WIRE_ACCOUNT_HEAP ? WIRE_USE_HEAP : WIRE_USE_EXTERNAL);
    return account;
}

bool accounts_publish(void)
{
    bool complete = code_gauges_publish();
    for (uint32_t account = 0; complete && account < accounts.count; account++)
        complete = mirror(account);
    while (complete && accounts.count < COUNT_OF(reserved))
        complete = append(&reserved[accounts.count]);
    return complete;
}

void accounts_after_fork(void)
{
    lock_after_fork(&accounts.lock);
}
