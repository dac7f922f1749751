/* Calls take turns at one tree, and block no signal. So a turn may be interrupted by a handler that maps memory itself,
 * jumps away, forks, or parks the thread for a garbage collector. Whoever then needs a turn copies the tree and goes on
 * with the copy. If the interrupted call ever resumes, it finishes on a tree that nobody else uses, finds that it has
 * lost its turn, and does its work again. */
#include "tracker/ranges.h"

#include "base/clock.h"
#include "base/hash.h"
#include "tracker/os/lock.h"
#include "tracker/range_tree.h"
#include "tracker/segment/losses.h"
#include "tracker/segment/segment.h"

#include <pthread.h>

/* A turn is named by an address in its call's frame, or is one of these. */
enum { NOBODY, REPLACING, VANISHED };
enum { ADDRESS_BITS = 48 };

/* How long another thread's turn may last. */
enum { SPINS = 1000, NAPS = 200, NAP = MILLISECOND / 10 };

enum { FIRST_CAPACITY = 128 };

struct version {
    struct range_tree tree;
    size_t size;        /* of its own pages */
    uint64_t lost_turn; /* once it is retired: the call that may still be using it */
    struct version *next_retired;
};

SPARSE static struct range_node first_nodes[FIRST_CAPACITY];
static struct version first = {.tree = {.nodes = first_nodes, .count = 1, .capacity = FIRST_CAPACITY}};

static struct {
    _Atomic uint64_t turn;
    struct version *_Atomic current;
    _Atomic uint64_t stamp;
    _Atomic int64_t noted_tick;
    struct lock replacing; /* taken with signals blocked; it guards `retired` */
    struct version *retired;
} ranges = {.current = &first};

/* Above the address it has a hash of the thread, so that a handler need not wait to find that a turn cannot end. Where
 * two threads share a hash, the worst is a needless copy. */
static uint64_t turn_at(const void *frame)
{
    return (uint64_t)hash_word((uintptr_t)pthread_self()) << ADDRESS_BITS |
           ((uintptr_t)frame & UINT64_MAX >> (64 - ADDRESS_BITS));
}

static bool is_this_threads(uint64_t turn)
{
    return turn > VANISHED && (turn ^ turn_at(NULL)) >> ADDRESS_BITS == 0;
}

static struct range whole_pages(const void *start, size_t size)
{
    return (struct range){.start = os_untagged(start), .end = os_untagged(start) + os_whole_pages(size)};
}

static void put(struct range_tree *tree, struct range *range)
{
    range->stamp = ++ranges.stamp;
    range_tree_put(tree, range);
}

/* A tree records its own pages, which pages.h could not do from inside a turn. */
static struct version *copy_version(struct version *old, uint32_t capacity)
{
    const size_t size = sizeof *old + capacity * sizeof *old->tree.nodes;
    struct version *copy = os_map(size);
    if (!copy)
        return NULL;
    *copy = (struct version){.tree = {.nodes = (void *)(copy + 1), .capacity = capacity}, .size = size};
    range_tree_copy(&copy->tree, &old->tree);
    struct range pages = whole_pages(copy, size);
    pages.owner = WIRE_OWNER_TRACKER;
    pages.id = WIRE_PART_TABLES;
    put(&copy->tree, &pages);
    return copy;
}

/* Once a new call has a turn's name, the earlier call of that name has left its tree, if only by a jump. */
static void free_retired(struct range_tree *tree, uint64_t turn)
{
    for (struct version **link = &ranges.retired, *old; (old = *link);) {
        if (old->lost_turn != turn) {
            link = &old->next_retired;
            continue;
        }
        *link = old->next_retired;
        if (old == &first)
            continue;
        const struct range pages = whole_pages(old, old->size);
        range_tree_cut(tree, pages.start, pages.end, UINT64_MAX);
        os_unmap(old, old->size);
    }
}

static bool replace_version(uint64_t turn, bool is_own)
{
    struct version *old = ranges.current;
    struct version *copy = copy_version(old, old->tree.capacity << !range_tree_has_room(&old->tree));
    if (!copy)
        return false;
    ranges.current = copy;
    if (!is_own)
        free_retired(&copy->tree, turn);
    old->lost_turn = turn;
    old->next_retired = ranges.retired;
    atomic_signal_fence(memory_order_release); /* a fork may come at any instant */
    ranges.retired = old;
    if (is_own)
        free_retired(&copy->tree, turn);
    return true;
}

/* Ends that turn, if it still lasts. False without memory, or in a handler that seccomp kept us from blocking. */
static NEVER_INLINE bool take_away(uint64_t turn, bool is_own)
{
    if (lock_is_mine(&ranges.replacing))
        return false;
    const uint64_t signals = os_block_signals();
    lock_take(&ranges.replacing);
    bool ended = true;
    if (turn != REPLACING && atomic_compare_exchange_strong(&ranges.turn, &(uint64_t){turn}, REPLACING)) {
        ended = replace_version(turn, is_own);
        ranges.turn = ended ? NOBODY : turn;
    }
    lock_drop(&ranges.replacing);
    os_restore_signals(signals);
    return ended;
}

/* The stamp tells a turn that lasts from many of the same name. */
static NEVER_INLINE bool ends_in_time(uint64_t turn)
{
    const uint64_t stamp = ranges.stamp;
    _Atomic uint32_t never_woken = 0;
    for (int tries = 0; tries < SPINS + NAPS; tries++) {
        if (ranges.turn != turn || ranges.stamp != stamp)
            return true;
        if (tries >= SPINS)
            os_wait(&never_woken, 0, NAP);
    }
    return false;
}

/* NULL if there is no way to get one. */
static inline struct range_tree *begin_turn(uint64_t turn)
{
    for (;;) {
        uint64_t other = NOBODY;
        if (LIKELY(atomic_compare_exchange_strong(&ranges.turn, &other, turn))) {
            struct version *version = ranges.current;
            if (LIKELY(ranges.turn == turn))
                return &version->tree;
        } else if ((is_this_threads(other) || other == REPLACING || !ends_in_time(other)) && !take_away(other, false)) {
            return NULL;
        }
    }
}

/* False if it was taken away. */
static inline bool end_turn(uint64_t turn)
{
    return LIKELY(atomic_compare_exchange_strong(&ranges.turn, &turn, NOBODY));
}

struct request {
    struct range range; /* for a cut, its stamp is the ticket */
    struct range found;
};

typedef void range_work(struct range_tree *tree, struct request *request);

/* A call that has lost its turn may have written a stale slot since, and a new copy writes them all again. That is also
 * how a full tree grows. */
static NEVER_INLINE bool work_again(uint64_t turn, range_work *work, struct request *request)
{
    const uint64_t signals = os_block_signals();
    struct range_tree *tree;
    do {
        if (begin_turn(turn) && !take_away(turn, true))
            end_turn(turn);
        if ((tree = begin_turn(turn)))
            work(tree, request);
    } while (tree && !end_turn(turn));
    os_restore_signals(signals);
    return tree != NULL;
}

/* `work` may be done more than once. */
static void in_turn(range_work *work, struct request *request)
{
    const uint64_t turn = turn_at(__builtin_frame_address(0));
    struct range_tree *tree = begin_turn(turn);
    bool done = tree != NULL;
    if (done) {
        work(tree, request);
        const bool has_room = range_tree_has_room(tree);
        if (UNLIKELY(!end_turn(turn) || !has_room))
            done = work_again(turn, work, request);
    }
    if (!done)
        losses_count(WIRE_LOSS_MAPPINGS);
}

/* Readers go by it to within a second, so once for each of the kernel's ticks is enough. */
static void note_change(const struct range_tree *tree)
{
    const int64_t tick = clock_read(CLOCK_MONOTONIC_COARSE);
    if (tick != ranges.noted_tick && tree->published) {
        segment.header->ranges_changed = clock_now();
        ranges.noted_tick = tick;
    }
}

static void only_note(struct range_tree *tree, struct request *unused)
{
    (void)unused;
    note_change(tree);
}

void ranges_note_change(void)
{
    in_turn(only_note, NULL);
}

static void add(struct range_tree *tree, struct request *request)
{
    note_change(tree);
    put(tree, &request->range);
}

void ranges_add_charged(const void *start, size_t size, enum wire_owner owner, uint32_t id, uint32_t account)
{
    struct request request = {.range = whole_pages(start, size)};
    request.range.owner = owner;
    request.range.id = id;
    request.range.account = account;
    if (request.range.end > request.range.start)
        in_turn(add, &request);
}

uint64_t ranges_ticket(void)
{
    return ranges.stamp;
}

static void cut(struct range_tree *tree, struct request *request)
{
    note_change(tree);
    range_tree_cut(tree, request->range.start, request->range.end, request->range.stamp);
}

void ranges_remove(const void *start, size_t size, uint64_t ticket)
{
    struct request request = {.range = whole_pages(start, size)};
    request.range.stamp = ticket;
    in_turn(cut, &request);
}

static void find(struct range_tree *tree, struct request *request)
{
    const struct range *next = range_tree_next(tree, request->range.start);
    request->found = next && next->start < request->range.end ? *next : (struct range){0};
}

static struct range lowest_within(uint64_t start, uint64_t end)
{
    struct request request = {.range = {.start = start, .end = end}};
    in_turn(find, &request);
    return request.found;
}

bool ranges_find_owner(const void *address, enum wire_owner *owner)
{
    const struct range found = lowest_within(os_untagged(address), os_untagged(address) + 1);
    if (found.end != 0)
        *owner = found.owner;
    return found.end != 0;
}

struct address_range ranges_next_of_tracker(uint64_t start, uint64_t end)
{
    struct range found = lowest_within(start, end);
    while (found.end != 0 && found.owner != WIRE_OWNER_TRACKER)
        found = lowest_within(found.end, end);
    return found.end != 0 ? (struct address_range){found.start, found.end} : (struct address_range){end, end};
}

void ranges_keep_only_tracker(void)
{
    for (struct range found = {0}; (found = lowest_within(found.end, UINT64_MAX)).end != 0;)
        if (found.owner != WIRE_OWNER_TRACKER)
            ranges_remove((const void *)(uintptr_t)found.start, (size_t)(found.end - found.start), ranges_ticket());
}

static void publish(struct range_tree *tree, struct request *unused)
{
    (void)unused;
    ranges.noted_tick = 0;
    range_tree_publish(tree);
}

void ranges_publish(void)
{
    in_turn(publish, NULL);
}

bool ranges_are_interrupted(void)
{
    for (const struct version *old = ranges.retired; old; old = old->next_retired)
        if (is_this_threads(old->lost_turn))
            return true;
    return is_this_threads(ranges.turn);
}

void ranges_after_fork(void)
{
    ranges.current->tree.published = false;
    lock_after_fork(&ranges.replacing);
    if (ranges.turn == REPLACING)
        ranges.turn = VANISHED;
    if (ranges.turn != NOBODY)
        take_away(ranges.turn, false);
}
