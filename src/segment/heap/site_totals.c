#include "segment/heap/site_totals.h"

#include "base/hash.h"
#include "base/mem.h"

#include <stdlib.h>
#include <string.h>

#define NO_ORIGIN UINT32_MAX

/* So much can move between a few threads' lines and their accounts while those are copied. */
#define SMALL_SKEW (INT64_C(4) * WIRE_PENDING_LIMIT)

/* One account's figures. */
struct balance {
    uint32_t origin; /* NO_ORIGIN if it counts nowhere */
    uint32_t tag, site;
    uint8_t kind; /* an enum charge_kind */
    uint8_t size_class;
    bool estimate;
    int64_t bytes, blocks, reserved;
    int64_t bytes_read, change; /* as they were read, skew and all; and how far that is from the time before */
};

/* The bytes ever allocated at one call site. */
struct turnover {
    int64_t now, before;
};

void amount_add(struct amount *sum, const struct amount *term)
{
    const bool known = sum->bytes != UNAVAILABLE && term->bytes != UNAVAILABLE;
    sum->bytes = known ? bounded(sum->bytes + term->bytes) : UNAVAILABLE;
    sum->blocks = bounded(sum->blocks + term->blocks);
    sum->reserved = bounded(sum->reserved + term->reserved);
    sum->allocated = large_sum(sum->allocated, term->allocated);
    sum->variance = large_sum(sum->variance, term->variance);
    sum->estimate |= term->estimate;
}

static bool find_origin(struct origins *origins, const struct origin_key *key, uint32_t *id)
{
    const uint64_t code = hash_word((uint64_t)key->site << 32 | key->stack);
    const uint32_t hash = hash_word(code << 32 | hash_word((uint64_t)key->tag << 32 | key->thread)) + key->kind;
    for (size_t step = 0; id_index_next(&origins->index, hash, &step, id);)
        if (memcmp(&origins->items[*id].key, key, sizeof *key) == 0)
            return true;
    *id = (uint32_t)origins->count;
    if (!MEM_RESERVE(origins->items, origins->capacity, origins->count + 1) ||
        !id_index_add(&origins->index, hash, *id))
        return false;
    origins->items[origins->count++] = (struct origin){.key = *key};
    return true;
}

static bool kind_of_charge(uint32_t account_kind, enum charge_kind *kind)
{
    *kind = account_kind == WIRE_ACCOUNT_MAPPING    ? CHARGE_MAPPING
            : account_kind == WIRE_ACCOUNT_ESTIMATE ? CHARGE_ESTIMATE
                                                    : CHARGE_HEAP;
    return *kind != CHARGE_HEAP || account_kind == WIRE_ACCOUNT_HEAP;
}

static bool open_balance(struct origins *origins, const struct origin_sources *from, const struct wire_key *account,
                         struct balance *balance, struct error *error)
{
    struct origin_key key = {.tag = account->tag,
                             .site = account->site,
                             .stack = account->stack,
                             .thread = account->thread == WIRE_ID_UNTAGGED ? WIRE_ID_OUTSIDE : account->thread};
    if (!kind_of_charge(account->kind, &key.kind) || key.tag == WIRE_ID_OUTSIDE)
        return true;
    if (key.tag >= from->labels->tags.count || key.site >= from->code->site_count ||
        key.stack >= from->code->stack_count ||
        (key.thread >= WIRE_ID_FIRST && key.thread >= from->labels->threads.count) ||
        account->size_class >= SIZE_CLASS_COUNT ||
        (account->size_class > 0 && account->size_class < WIRE_LOWEST_SIZE_CLASS))
        return reader_damaged(error, "an account names something that does not exist");
    *balance = (struct balance){
        .tag = key.tag, .site = key.site, .kind = (uint8_t)key.kind, .size_class = (uint8_t)account->size_class};
    return find_origin(origins, &key, &balance->origin) || reader_out_of_memory(error);
}

/* The tags were copied before the accounts. An account of a newer tag, and all after it, can wait for the next time. */
static bool is_too_new(const struct origin_sources *from, const struct wire_key *account)
{
    struct error ignored;
    uint32_t tags_by_now;
    return account->tag >= from->labels->tags.count && reader_count(from->reader, WIRE_TAGS, &tags_by_now, &ignored) &&
           account->tag < tags_by_now;
}

static bool open_new_balances(struct origins *origins, const struct origin_sources *from, struct error *error)
{
    const struct section_copy *accounts = &from->reader->copies[WIRE_ACCOUNTS];
    if (accounts->count < origins->balance_count)
        return reader_damaged(error, "a count went down");
    if (!MEM_RESERVE(origins->balances, origins->balance_capacity, accounts->count))
        return reader_out_of_memory(error);
    for (; origins->balance_count < accounts->count; origins->balance_count++) {
        const struct wire_account *account = section_item(accounts, origins->balance_count);
        struct balance *balance = &origins->balances[origins->balance_count];
        if (is_too_new(from, &account->key))
            break;
        *balance = (struct balance){.origin = NO_ORIGIN};
        if (origins->balance_count > 0 && !open_balance(origins, from, &account->key, balance, error))
            return false;
    }
    return true;
}

static bool has_kind(const struct balance *balance, enum charge_kind kind)
{
    return balance->origin != NO_ORIGIN && balance->kind == kind;
}

/* A counter is negative while the allocations that make up for it are still in a line. */
static int64_t within_reach(int64_t counter)
{
    return larger(smaller(counter, LARGEST_FIGURE), -LARGEST_FIGURE);
}

static void read_counters(struct origins *origins, const struct section_copy *accounts)
{
    for (size_t id = 0; id < origins->balance_count; id++) {
        struct balance *balance = &origins->balances[id];
        const struct wire_account *account = section_item(accounts, id);
        balance->bytes = balance->blocks = balance->reserved = 0;
        balance->estimate = false;
        if (balance->origin == NO_ORIGIN || balance->kind == CHARGE_MAPPING)
            continue;
        balance->bytes = within_reach(account->bytes);
        balance->blocks = within_reach(account->blocks);
        struct amount *amount = &origins->items[balance->origin].amount;
        amount->allocated = large_sum(amount->allocated, account->allocated);
        amount->variance = large_sum(amount->variance, account->variance);
        struct turnover *turnover = &origins->turnovers[balance->site];
        turnover->now = large_sum(turnover->now, account->allocated);
    }
}

static void add_lines(struct origins *origins, const struct section_copy *threads)
{
    for (size_t i = 0; i < threads->count; i++) {
        const struct wire_thread *thread = section_item(threads, i);
        for (size_t at = 0; at < WIRE_LINES; at++) {
            const uint64_t line = thread->lines[at];
            const uint32_t id = wire_line_account(line);
            if (id < origins->balance_count && has_kind(&origins->balances[id], CHARGE_HEAP)) {
                origins->balances[id].bytes += wire_line_bytes(line);
                origins->balances[id].blocks += wire_line_blocks(line);
            }
        }
    }
}

/* A large block may have gone and come back since the last time, but its site's turnover still tells. */
static int64_t activity(const struct origins *origins, const struct balance *balance)
{
    const struct turnover *turnover = &origins->turnovers[balance->site];
    return larger(llabs(balance->change), turnover->now - turnover->before);
}

/* Above 0 where most of what its site ever allocated has been freed. */
static int64_t churn(const struct origins *origins, const struct balance *balance)
{
    return larger(origins->turnovers[balance->site].now - 2 * balance->bytes, 0);
}

/* Nothing moves while a thread is stopped in mid-change, and then only the past can tell. */
static bool is_busier(const struct origins *origins, const struct balance *a, const struct balance *b)
{
    int64_t lead = activity(origins, a) - activity(origins, b);
    if (lead == 0 && a->site != b->site)
        lead = churn(origins, a) - churn(origins, b);
    return lead != 0 ? lead > 0 : a->bytes > b->bytes;
}

static void count_by_tag(struct origins *origins)
{
    for (uint32_t id = 0; id < origins->balance_count; id++) {
        struct balance *balance = &origins->balances[id];
        balance->change = balance->bytes - balance->bytes_read;
        balance->bytes_read = balance->bytes;
        balance->bytes = bounded(balance->bytes);
        balance->blocks = bounded(balance->blocks);
        if (!has_kind(balance, CHARGE_HEAP))
            continue;
        struct remainder *tag = &origins->remainders[balance->tag];
        balance->bytes = smaller(balance->bytes, LARGEST_FIGURE - tag->counted.bytes);
        balance->blocks = smaller(balance->blocks, LARGEST_FIGURE - tag->counted.blocks);
        tag->counted.bytes += balance->bytes;
        tag->counted.blocks += balance->blocks;
        if (!tag->busiest || is_busier(origins, balance, &origins->balances[tag->busiest]))
            tag->busiest = id;
    }
}

/* Each remainder becomes its tag's own figures less those of its accounts, which may be negative. */
static void find_skews(struct origins *origins, const struct origin_sources *from)
{
    for (size_t id = 0; id < from->census->tags.count; id++) {
        const struct tally *tally = &from->census->tags.items[id];
        const uint32_t parent = from->labels->tags.items[id].parent;
        struct remainder *tag = &origins->remainders[id];
        tag->heap.bytes = tally->bytes - tag->counted.bytes;
        tag->heap.blocks = tally->blocks - tag->counted.blocks;
        if (parent != 0) {
            origins->remainders[parent].heap.bytes -= tally->bytes;
            origins->remainders[parent].heap.blocks -= tally->blocks;
        }
    }
}

/* Moves as much of the skew into the figure as leaves that at zero or above, and no more than `most`. */
static void absorb(int64_t *figure, int64_t *skew, int64_t most)
{
    const int64_t moved = smaller(larger(*skew, -*figure), most);
    *figure += moved;
    *skew -= moved;
}

static void remove_excess(struct origins *origins, bool from_busy_accounts)
{
    for (size_t id = 0; id < origins->balance_count; id++) {
        struct balance *balance = &origins->balances[id];
        if (has_kind(balance, CHARGE_HEAP) &&
            (activity(origins, balance) > 0 || churn(origins, balance) > 0) == from_busy_accounts) {
            absorb(&balance->bytes, &origins->remainders[balance->tag].heap.bytes, 0);
            absorb(&balance->blocks, &origins->remainders[balance->tag].heap.blocks, 0);
        }
    }
}

/* The tags were copied a moment before the accounts, and are the better figures. What happened in between most likely
 * happened in the busiest account. */
static void remove_skews(struct origins *origins, size_t tag_count)
{
    bool excess = false;
    for (struct remainder *tag = origins->remainders; tag < origins->remainders + tag_count; tag++) {
        struct balance *busiest = tag->busiest ? &origins->balances[tag->busiest] : NULL;
        if (busiest && tag->heap.bytes <= SMALL_SKEW + larger(-busiest->change, 0)) {
            absorb(&busiest->bytes, &tag->heap.bytes, LARGEST_FIGURE);
            absorb(&busiest->blocks, &tag->heap.blocks, LARGEST_FIGURE);
        }
        excess |= tag->heap.bytes < 0 || tag->heap.blocks < 0;
    }
    if (excess) {
        remove_excess(origins, true);
        remove_excess(origins, false);
    }
}

/* NULL where the caller is not known. A range that was copied in mid-change may name another tag's account. */
static struct balance *mapping_balance(struct origins *origins, uint32_t tag, uint32_t account)
{
    struct balance *balance = account < origins->balance_count ? &origins->balances[account] : NULL;
    return balance && has_kind(balance, CHARGE_MAPPING) && balance->tag == tag ? balance : NULL;
}

static void add_claims(struct origins *origins, const struct claims *claims, int64_t unless_measured)
{
    for (size_t i = 0; i < claims->count; i++) {
        const struct claim *claim = &claims->items[i];
        if (claim->owner < OWNER_FIRST_TAG)
            continue;
        const uint32_t tag = claim->owner - OWNER_FIRST_TAG;
        const struct amount range = {
            .bytes = unless_measured, .blocks = 1, .reserved = (int64_t)(claim->end - claim->start)};
        struct balance *balance = mapping_balance(origins, tag, claim->account);
        if (balance) {
            balance->bytes = range.bytes;
            balance->blocks++;
            balance->reserved = bounded(balance->reserved + range.reserved);
        } else {
            amount_add(&origins->remainders[tag].mappings, &range);
        }
    }
}

static void add_holdings(struct origins *origins, const struct holdings *holdings)
{
    for (size_t i = 0; i < holdings->count; i++) {
        const struct holding *holding = &holdings->items[i];
        struct balance *balance = mapping_balance(origins, holding->tag, holding->account);
        struct amount *rest = &origins->remainders[holding->tag].mappings;
        int64_t *bytes = balance ? &balance->bytes : &rest->bytes;
        *bytes = bounded(bounded(*bytes) + holding->bytes);
        *(balance ? &balance->estimate : &rest->estimate) |= holding->estimate;
    }
}

static void merge_balances(struct origins *origins)
{
    for (size_t id = 0; id < origins->balance_count; id++) {
        const struct balance *balance = &origins->balances[id];
        if (balance->origin == NO_ORIGIN)
            continue;
        const struct amount amount = {.bytes = balance->bytes,
                                      .blocks = balance->blocks,
                                      .reserved = balance->reserved,
                                      .estimate = balance->estimate};
        amount_add(&origins->items[balance->origin].amount, &amount);
        if (balance->kind == CHARGE_HEAP)
            amount_add(&origins->heap_sizes[balance->size_class], &amount);
        else if (balance->kind == CHARGE_MAPPING)
            amount_add(&origins->mapping_sizes[balance->size_class], &amount);
    }
}

static bool restart(struct origins *origins, size_t tag_count, size_t site_count)
{
    if (!MEM_RESERVE(origins->remainders, origins->remainder_capacity, tag_count) ||
        !MEM_RESERVE(origins->turnovers, origins->turnover_capacity, site_count))
        return false;
    memset(origins->remainders, 0, tag_count * sizeof *origins->remainders);
    memset(origins->heap_sizes, 0, sizeof origins->heap_sizes);
    memset(origins->mapping_sizes, 0, sizeof origins->mapping_sizes);
    for (size_t id = 0; id < origins->count; id++)
        origins->items[id].amount = (struct amount){0};
    for (size_t id = 0; id < site_count; id++)
        origins->turnovers[id] = (struct turnover){.before = origins->turnovers[id].now};
    return true;
}

bool origins_update(struct origins *origins, const struct origin_sources *from, struct error *error)
{
    const size_t tag_count = from->labels->tags.count;
    const struct measurement *measured = from->measured;
    if (!open_new_balances(origins, from, error))
        return false;
    if (!restart(origins, tag_count, from->code->site_count))
        return reader_out_of_memory(error);

    read_counters(origins, &from->reader->copies[WIRE_ACCOUNTS]);
    add_lines(origins, &from->reader->copies[WIRE_THREADS]);
    count_by_tag(origins);
    find_skews(origins, from);
    remove_skews(origins, tag_count);

    add_claims(origins, from->claims, measurement_has_all_holdings(measured) ? 0 : UNAVAILABLE);
    add_holdings(origins, &measured->holdings);
    merge_balances(origins);
    return true;
}

void origins_free(struct origins *origins)
{
    mem_free(origins->items);
    id_index_free(&origins->index);
    mem_free(origins->balances);
    mem_free(origins->remainders);
    mem_free(origins->turnovers);
}
