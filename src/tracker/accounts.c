#include "tracker/accounts.h"

#include "base/hash.h"
#include "tracker/context.h"
#include "tracker/index.h"
#include "tracker/lock.h"
#include "tracker/losses.h"
#include "tracker/names.h"
#include "tracker/segment.h"
#include "tracker/shelf.h"

/* An account's key is the low part of a context, up to its pauses, and this flag. */
#define KEY_EXTERNAL (UINT64_C(1) << CONTEXT_PAUSES)

enum { ACCOUNT_NONE, ACCOUNT_OTHER = ACCOUNT_PAUSED + 1, ACCOUNT_OTHER_EXTERNAL };

static struct {
    struct lock lock;
    struct shelf keys;
    struct index index;
    _Atomic uint32_t count;
} accounts;

static uint64_t *key_at(uint32_t account)
{
    return shelf_item(&accounts.keys, sizeof(uint64_t), account);
}

static bool matches(uint32_t account, const void *key)
{
    return *key_at(account) == *(const uint64_t *)key;
}

static uint32_t find(uint64_t key)
{
    return index_find(&accounts.index, hash_word(key), matches, &key);
}

bool accounts_has(uint32_t account)
{
    return account != ACCOUNT_NONE && account < accounts.count;
}

struct wire_account accounts_describe(uint32_t account, bool *external)
{
    const uint64_t key = *key_at(account);
    struct wire_account described = {.tag = context_get(key, CONTEXT_TAG)};
    for (enum wire_set set = 0; set < WIRE_SET_COUNT; set++) {
        const uint32_t name = context_get(key, context_field_of_set(set));
        described.names[set] = name == CONTEXT_SET_OFF ? WIRE_ID_OUTSIDE : name;
    }
    *external = key & KEY_EXTERNAL;
    return described;
}

static bool mirror(uint32_t account)
{
    bool external;
    if (!segment_reserve(WIRE_ACCOUNTS, account + 1))
        return false;
    *SEGMENT_ITEM(struct wire_account, WIRE_ACCOUNTS, account) = accounts_describe(account, &external);
    segment_set_count(WIRE_ACCOUNTS, account + 1);
    return true;
}

static uint32_t add(uint64_t key)
{
    const uint32_t account = accounts.count;
    if (!index_reserve(&accounts.index) || !shelf_reserve(&accounts.keys, sizeof key, account, WIRE_PART_TABLES))
        return ACCOUNT_NONE;
    *key_at(account) = key;
    if (!mirror(account))
        return ACCOUNT_NONE;
    accounts.count++;
    index_add(&accounts.index, hash_word(key), account);
    return account;
}

static uint64_t without_names(uint64_t key)
{
    for (enum wire_set set = 0; set < WIRE_SET_COUNT; set++) {
        const uint32_t name = context_get(key, context_field_of_set(set));
        if (name >= WIRE_ID_FIRST && name != CONTEXT_SET_OFF)
            key = context_with(key, context_field_of_set(set), WIRE_ID_OTHER);
    }
    return key;
}

/* Names leave the last eighth of the table to plain tags, so that a flood of assets cannot blur those. */
static uint32_t find_or_add_coarser(uint64_t key)
{
    const uint32_t capacity = segment.sections[WIRE_ACCOUNTS].capacity;
    const uint64_t coarse = without_names(key);
    uint32_t account = find(key);
    if (account == ACCOUNT_NONE && (key == coarse || accounts.count < capacity - capacity / 8))
        account = add(key);
    if (account != ACCOUNT_NONE)
        return account;

    losses_count(WIRE_LOSS_ACCOUNTS);
    account = find(coarse);
    if (account == ACCOUNT_NONE)
        account = add(coarse);
    if (account == ACCOUNT_NONE)
        account = (key & KEY_EXTERNAL) ? ACCOUNT_OTHER_EXTERNAL : ACCOUNT_OTHER;
    return account;
}

static uint32_t account_for(uint64_t key)
{
    uint32_t account = find(key);
    if (account == ACCOUNT_NONE) {
        lock_take(&accounts.lock);
        account = find_or_add_coarser(key);
        lock_drop(&accounts.lock);
    }
    names_note_use(context_get(*key_at(account), CONTEXT_TAG),
                   (key & KEY_EXTERNAL) ? WIRE_USE_EXTERNAL : WIRE_USE_HEAP);
    return account;
}

uint32_t accounts_for_heap(uint64_t context)
{
    return account_for(context & (KEY_EXTERNAL - 1));
}

uint32_t accounts_for_external(uint32_t tag)
{
    return account_for(KEY_EXTERNAL | tag);
}

bool accounts_publish(void)
{
    const uint64_t other =
        context_with(context_with(WIRE_ID_OTHER, CONTEXT_ASSET, WIRE_ID_OTHER), CONTEXT_ASSET_CLASS, WIRE_ID_OTHER);
    if (accounts.count == 0) {
        accounts.count = ACCOUNT_PAUSED;
        return add(context_for_sets(WIRE_ID_OUTSIDE, 0)) == ACCOUNT_PAUSED && add(other) == ACCOUNT_OTHER &&
               add(KEY_EXTERNAL | WIRE_ID_OTHER) == ACCOUNT_OTHER_EXTERNAL;
    }
    for (uint32_t account = ACCOUNT_PAUSED; account < accounts.count; account++)
        if (!mirror(account))
            return false;
    return true;
}

void accounts_after_fork(void)
{
    lock_after_fork(&accounts.lock);
}
