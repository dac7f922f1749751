/* The segment: the one file that a tracked process shares with its readers. Little-endian, the same on 32 and 64 bits.
 *
 * The header is followed by sections at fixed offsets in a sparse file. The host commits a section's pages before it
 * raises the count, and fills an item before it counts it, so nobody touches a hole. Readers copy what they need and
 * then check the copy. They write the control block, the READING section, the switches of STAT_GROUPS, and
 * the header's `stopped`, `outer_` fields, `exit_scan`, `oom_verdict` and `found_dead`.
 *
 * A later release may append fields to an item (step by the stride), and use spare fields, sections, losses and record
 * types (skip the unknown). Any other change needs a new WIRE_VERSION. wire/version1.h has what differed in that one.
 */
#ifndef WIRE_LAYOUT_H
#define WIRE_LAYOUT_H

#include <assert.h>
#include <stdatomic.h>
#include <stdint.h>

#define WIRE_MAGIC "LLMSEG\r\n"

enum {
    WIRE_VERSION = 2,
    WIRE_MAX_TAGS = 4096,        /* not counting the reserved ids */
    WIRE_MAX_SET_NAMES = 100000, /* likewise */
    WIRE_MAX_LABELS = 200000,    /* likewise */
    WIRE_MAX_STACKS = 1 << 20,
    WIRE_MAX_NAME = 255,
    WIRE_MAX_DEPTH = 256,
};

/* Ids that every table of names reserves. Their text is empty: readers name them. */
enum wire_reserved_id {
    WIRE_ID_UNTAGGED,
    WIRE_ID_OTHER,   /* past a limit */
    WIRE_ID_OUTSIDE, /* as a tag: paused, and no part of the heap; in a set: allocated while the set was off */
    WIRE_ID_FIRST,
};

enum { WIRE_ALL_TAGS = WIRE_ID_FIRST + WIRE_MAX_TAGS };

/* The tag sets that come from scopes. Each has a table of names with gauges. */
enum wire_set { WIRE_SET_ASSETS, WIRE_SET_ASSET_CLASSES, WIRE_SET_COUNT };

/* The other sets are sums over the accounts. Two of them can be switched, with the bits that follow; two are always on.
 */
enum { WIRE_SET_THREADS = WIRE_SET_COUNT, WIRE_SET_SIZES, WIRE_SWITCHED_SET_COUNT };

/* As users write them, in that order. */
#define WIRE_SET_NAMES "Assets", "AssetClasses", "Threads", "Sizes", "Modules", "Functions"

enum wire_state {
    WIRE_RUNNING,   /* or killed: a process that is gone in this state is dead */
    WIRE_EXITING,   /* it still allocates, so the values are final only once it is gone */
    WIRE_EXECUTING, /* in exec; back to RUNNING if that fails and the file still has its name */
    WIRE_DETACHED,  /* the process runs on untracked */
};

/* What the tracker could not count. Each is a number of events, and any that is not zero deserves a warning. */
enum wire_loss {
    WIRE_LOSS_UNKNOWN_FREES, /* of a block that was never recorded */
    WIRE_LOSS_MISSED_FREES,  /* an address was handed out again while its record stood */
    WIRE_LOSS_BLOCKS,        /* left out, because a table could not grow */
    WIRE_LOSS_MAPPINGS,      /* likewise */
    WIRE_LOSS_RECORDS,       /* samples or marks that the ring could not take */
    WIRE_LOSS_TAGS,          /* tags that became (other): too many, too long, or no room */
    WIRE_LOSS_SET_NAMES,     /* likewise, in a set that is on */
    WIRE_LOSS_ACCOUNTS,      /* combinations of tag and set names that became (other) */
    WIRE_LOSS_DEEP_SCOPES,   /* scopes past WIRE_MAX_DEPTH, which charge (other) */
    WIRE_LOSS_BAD_CALLS,     /* a pop without a push, an unknown tag or kind, a missing name */
    WIRE_LOSS_CHILDREN,      /* forked children that could not make a segment of their own */
    WIRE_LOSS_CSV_ROWS,      /* rows that -LLMCSV could not write */
    WIRE_LOSS_STACKS,        /* stacks and call sites left out, because a table could not grow */
    WIRE_LOSS_LABELS,        /* names of stats, threads, phases, revisions and the like that became (other) */
    WIRE_LOSS_STATS,         /* groups and stats that could not be registered */
    WIRE_LOSS_CYCLES,        /* cycle scopes left untimed: too deep, or a table could not grow */
    WIRE_LOSS_CYCLE_ORDER,   /* cycle scopes that were left on another thread, or after the scope around them */
    WIRE_LOSS_SPANS,         /* scopes that were timed, but found no block for their detail */
    WIRE_LOSS_FRAMES,        /* frames that the ring could not take, or not in full */
    WIRE_LOSS_DEMANDS,       /* unfinished demands that lost their slot, or never had one */
    WIRE_LOSS_WORLD_EVENTS,  /* worlds, objects, resources and events that found no room */
    WIRE_LOSS_COUNT,
};

/* Lasting conditions under which the values are incomplete. */
enum wire_blind_spot {
    WIRE_BLIND_LATE_START = 1 << 0,     /* the program had allocated before llm_init */
    WIRE_BLIND_OWN_MALLOC = 1 << 1,     /* another malloc comes before the hooks */
    WIRE_BLIND_RECOPIED = 1 << 2,       /* the segment was copied after a failed exec, while other threads ran */
    WIRE_BLIND_EXTENDED_CALLS = 1 << 3, /* the allocator's operator new and its own calls could not be hooked */
    WIRE_BLIND_NO_HOOKS = 1 << 4,       /* the library is libllm-nohooks */
    WIRE_BLIND_NAMESPACE = 1 << 5,      /* dlmopen or LD_AUDIT has loaded another libc, with a malloc of its own */
    WIRE_BLIND_UNKNOWN_CALL = 1 << 6,   /* the program has used an entry point of the allocator that has no hook */
    WIRE_BLIND_ARENA_RESET = 1 << 7,    /* the allocator has discarded an arena's blocks, which stay counted */
};

/* A count that host threads add to. It lags by what is still in their deltas and leases: see struct wire_thread. */
struct wire_gauge {
    _Atomic int64_t bytes, blocks; /* charged to this very name */
    _Atomic int64_t total, peak;   /* bytes with all descendants', and the highest that this has been */
};

/* An item of SUMMARIES, which keep only total and peak, and of a set's section, where total stands for bytes. */
struct wire_name {
    uint32_t text, length; /* in STRINGS: any bytes, with no terminator */
    struct wire_gauge heap;
};

/* Where a tag has been used. Using a tag marks its ancestors too. */
enum wire_use {
    WIRE_USE_HEAP = 1 << 0,
    WIRE_USE_MAPPING = 1 << 1,
    WIRE_USE_EXTERNAL = 1 << 2,
    WIRE_USE_ESTIMATE = 1 << 3, /* some of its external memory has been one */
};

struct wire_tag {
    struct wire_name name;    /* the whole path */
    uint32_t parent;          /* a lower id, or 0 at the top */
    _Atomic uint32_t summary; /* an id in SUMMARIES; a reserved tag has its own id */
    _Atomic uint32_t uses;
    uint32_t spare;
    struct wire_gauge external; /* reported by hand, and never held back in a delta */
    uint64_t padding[5];        /* keeps busy tags on cache lines of their own */
};

/* An executable or a library, kept after it has been unloaded. Module 0 is unknown code, such as a JIT compiler's. */
struct wire_module {
    uint8_t build_id_size, build_id[31];
    char path[480]; /* absolute; any bytes, padded with zeros */
};

/* A return address, so the call itself is the byte before it. Site 0 is unknown, and any other with the offset 0 stands
 * for its whole module. */
struct wire_site {
    uint64_t offset; /* as the module's own ELF file counts addresses */
    uint32_t module;
    uint32_t
        symbol; /* if the module's file is gone, one more than where its function's symbol begins in SYMBOLS; or 0 */
};

enum { WIRE_MAX_STACK_DEPTH = 64, WIRE_STACK_IS_CUT = 1 << 0 /* it does not reach the start of its thread */ };

/* Stacks share their callers: a word of FRAMES with this bit is no frame, but the index of the word to go on with. */
#define WIRE_FRAME_LINK (UINT32_C(1) << 31)

/* `depth` ids of sites in FRAMES, from the hook's caller outwards. Stack 0 is none. */
struct wire_stack {
    uint32_t first;
    uint16_t depth, flags;
};

enum wire_account_kind {
    /* Heap blocks, exactly: the counters plus the deltas. With a stack, each block's was recorded. */
    WIRE_ACCOUNT_HEAP,
    /* Memory outside RSS. That of llm_estimate_set has a site and a stack. */
    WIRE_ACCOUNT_EXTERNAL,
    /* The ranges that name it, under its platform tag. Each has its stack. The counters are not used. */
    WIRE_ACCOUNT_MAPPING,
    /* What samples say that a stack holds. The same blocks are in HEAP accounts too, with the same tag, site and thread
     * and no stack, so this only tells how to divide those accounts among stacks. It has no deltas, set names or size
     * class. */
    WIRE_ACCOUNT_ESTIMATE,
};

/* Sizes of at most 2^class bytes and above half that; the lowest class has all up to 16. 0 while the set was off. */
enum { WIRE_LOWEST_SIZE_CLASS = 4 };

/* All that a block is charged to. Account 0 is never used, and one with the tag WIRE_ID_OUTSIDE is in no gauge: it
 * holds the blocks from pauses, or tells who mapped a file. */
struct wire_key {
    uint32_t tag;
    uint32_t names[WIRE_SET_COUNT];
    uint32_t kind;
    uint32_t site; /* the innermost frame outside libc, the C++ runtime and the allocator, or else the innermost */
    uint32_t stack;
    uint32_t thread; /* an id in THREAD_NAMES */
    uint16_t size_class;
    uint16_t is_pool; /* its heap blocks are reported by hand */
};

enum { WIRE_ACCOUNT_BITS = 21 };

struct wire_account {
    struct wire_key key;
    _Atomic int64_t bytes, blocks;
    _Atomic int64_t allocated;   /* bytes ever, in an account with a stack; all accounts' estimate the program's */
    _Atomic int64_t variance;    /* of an estimate's bytes, in KiB squared */
    _Atomic int64_t allocations; /* calls ever, resizes among them; a forked child begins with one for each block */

    /* The first change after a new peak of the heap keeps the values from before it here. So if peak_number is not the
     * header's, the account still is as it was at the peak. */
    _Atomic int64_t bytes_at_peak, blocks_at_peak;
    _Atomic uint32_t peak_number;
    union {
        _Atomic float variance_at_peak; /* of an estimate */
        uint32_t function;              /* of heap blocks: an id in CODE_GAUGES, or 0 */
    };

    /* What a forked child began with. Its parent has the same accounts under the same ids, up to the fork. */
    int64_t bytes_at_fork, blocks_at_fork;
};

/* The heap blocks of all call sites in one function, by the module's unwind table, or in one module. Gauge 0 is never
 * used. A site in no module, or past the table's room, has none; then those of its module are too low. */
struct wire_code_gauge {
    _Atomic int64_t total, peak;
    uint32_t module;
    uint32_t parent; /* of a function, its module's gauge; 0 in that one */
};

/* A live heap block of WIRE_LISTED_SIZE bytes or more, so that readers can measure how much of it is resident. Slots
 * are in no order, and one with the address 0 is free. The address is written last and cleared first. Left out are
 * blocks that come and go under a lease, those that grow in small steps, and those past the table's room. */
enum { WIRE_LISTED_SIZE = 256 << 10 };

struct wire_listed_block {
    _Atomic uint64_t address, size;
    _Atomic uint32_t account;
    _Atomic uint32_t estimate; /* the account of its sampled stack, or 0 */
};

/* A change of one account. */
struct wire_change {
    int64_t bytes, allocations, frees;
};

static inline void wire_change_add(struct wire_change *sum, struct wire_change term)
{
    *sum = (struct wire_change){sum->bytes + term.bytes, sum->allocations + term.allocations, sum->frees + term.frees};
}

/* A delta is a change in one word, so that one addition counts a call. */
enum { WIRE_DELTA_CALL_BITS = 22, WIRE_DELTA_BYTES_SHIFT = 2 * WIRE_DELTA_CALL_BITS };

static inline uint64_t wire_delta_pack(struct wire_change change)
{
    return ((uint64_t)change.bytes << WIRE_DELTA_BYTES_SHIFT) + ((uint64_t)change.frees << WIRE_DELTA_CALL_BITS) +
           (uint64_t)change.allocations;
}

static inline struct wire_change wire_delta_unpack(uint64_t delta)
{
    return (struct wire_change){.bytes = (int64_t)delta >> WIRE_DELTA_BYTES_SHIFT,
                                .allocations = (int64_t)(delta % (1U << WIRE_DELTA_CALL_BITS)),
                                .frees = (int64_t)((delta >> WIRE_DELTA_CALL_BITS) % (1U << WIRE_DELTA_CALL_BITS))};
}

/* Bytes that a thread has freed and left in the gauges, since it is about to allocate them again. */
struct wire_lease {
    _Atomic uint32_t account, bytes;
    _Atomic uint32_t returned; /* so many of them another thread has taken out of the gauges */
    uint32_t spare;
};

static inline int64_t wire_lease_credit(const struct wire_lease *lease)
{
    return (int64_t)lease->bytes - lease->returned;
}

/* A thread's changes that are not in the gauges yet. An exact value is a gauge, plus every delta that charges it, less
 * every lease's credit. `epoch` is odd while the thread changes gauges, so a copy is exact if every epoch was even and
 * the same before and after. */
enum { WIRE_LEASES = 16, WIRE_DELTAS = 256, WIRE_PENDING_LIMIT = 64 << 10 };

struct wire_thread {
    _Atomic uint32_t epoch;
    uint32_t spare[15];
    struct wire_lease leases[WIRE_LEASES];
    _Atomic uint32_t accounts[WIRE_DELTAS]; /* of each delta; 0 in a free slot */
    _Atomic uint64_t deltas[WIRE_DELTAS];
};

/* The same as a list, in which most entries are empty. Returns the entry's account, or 0. */
enum { WIRE_PENDING_ENTRIES = WIRE_DELTAS + WIRE_LEASES };

static inline uint32_t wire_thread_pending(const struct wire_thread *thread, uint32_t entry, struct wire_change *change)
{
    if (entry < WIRE_DELTAS) {
        *change = wire_delta_unpack(thread->deltas[entry]);
        return thread->accounts[entry];
    }
    *change = (struct wire_change){.bytes = -wire_lease_credit(&thread->leases[entry - WIRE_DELTAS])};
    return thread->leases[entry - WIRE_DELTAS].account;
}

/* The parts of the tracker's own memory. */
enum wire_part {
    WIRE_PART_MAP,     /* from a block's address to its record */
    WIRE_PART_TABLES,  /* names, accounts, mappings */
    WIRE_PART_THREADS, /* caches and tag stacks */
    WIRE_PART_SEGMENT, /* this file, with the ring */
    WIRE_PART_LIBRARY, /* libllm's code and data */
    WIRE_PART_CSV,     /* the thread of -LLMCSV */
    WIRE_PART_COUNT,
};

enum wire_owner {
    WIRE_OWNER_TAG,       /* the program's own mapping; `id` is its platform tag */
    WIRE_OWNER_FILE,      /* the program's mapping of a file, outside any platform scope */
    WIRE_OWNER_ALLOCATOR, /* not glibc's heaps: see WIRE_HEAP_STEP */
    WIRE_OWNER_TRACKER,   /* `id` is an enum wire_part */
    WIRE_OWNER_PAUSED,    /* mapped while paused: it stays in Untracked */
};

/* Whole pages with a known owner. Slots are in no order, and one with end <= start is free. A copy of a busy table may
 * hold overlaps, and a range may have been unmapped behind the hooks' back. */
struct wire_range {
    _Atomic uint64_t start, end;
    _Atomic uint32_t owner, id;
    _Atomic uint32_t account; /* for WIRE_OWNER_TAG and WIRE_OWNER_FILE; 0 if the caller is not known */
    uint32_t spare;
};

/* For each span of this size and alignment in which one of glibc's heaps has had a block, HEAP_ADDRESSES holds one
 * block's address. Every heap but the main one starts on such a boundary. It may have been unmapped since. */
enum { WIRE_HEAP_STEP = 1 << 20 };

enum wire_section_id {
    WIRE_STRINGS,                                    /* bytes */
    WIRE_TAGS,                                       /* struct wire_tag */
    WIRE_SUMMARIES,                                  /* struct wire_name */
    WIRE_ACCOUNTS,                                   /* struct wire_account */
    WIRE_THREADS,                                    /* struct wire_thread */
    WIRE_RANGES,                                     /* struct wire_range */
    WIRE_READING,                                    /* bytes: see ring.h */
    WIRE_RING,                                       /* bytes: see ring.h */
    WIRE_MODULES,                                    /* struct wire_module */
    WIRE_SITES,                                      /* struct wire_site */
    WIRE_STACKS,                                     /* struct wire_stack */
    WIRE_FRAMES,                                     /* uint32_t */
    WIRE_THREAD_NAMES,                               /* struct wire_name, whose gauge is not used */
    WIRE_SET_SECTION,                                /* plus an enum wire_set: struct wire_name */
    WIRE_LABELS = WIRE_SET_SECTION + WIRE_SET_COUNT, /* struct wire_name, whose gauge is not used */
    WIRE_STAT_GROUPS,                                /* from here on, see timing.h */
    WIRE_STATS,
    WIRE_PATHS,
    WIRE_TRACKS,
    WIRE_NODES,
    WIRE_SPANS,
    WIRE_DEMANDS, /* these two, assets.h */
    WIRE_WORLDS,
    WIRE_FRAME_RING, /* bytes: see ring.h */
    WIRE_HITCH_RING,
    WIRE_WORLD_RING,
    WIRE_HEAP_ADDRESSES, /* uint64_t */
    WIRE_SYMBOLS,        /* bytes: see struct wire_site */
    WIRE_CODE_GAUGES,    /* struct wire_code_gauge */
    WIRE_LISTED_BLOCKS,  /* struct wire_listed_block */
    WIRE_ACCOUNT_RING,   /* bytes: see ring.h */
    WIRE_SECTION_COUNT,
};

/* A section whose stride and capacity are 0 is absent, and reads as empty. */
struct wire_section {
    uint64_t offset;
    uint32_t stride, capacity;
    _Atomic uint32_t count;
    uint32_t packed; /* so many of the first items lie at wire_packed_offset instead; 0 in version 1 */
};

/* Fixed before the file gets its name. Text is padded with zeros and holds any bytes. */
struct wire_identity {
    int32_t pid, parent_pid;
    uint64_t start_ticks;   /* field 22 of /proc/PID/stat; with the next two, 0 where /proc could not be read */
    uint64_t pid_namespace; /* the inode of /proc/PID/ns/pid */
    char boot_id[40];
    int64_t began;      /* clock_now() when this segment was made; every other time in the file is on this clock */
    int64_t began_wall; /* clock_wall() at the same instant */
    uint64_t run;       /* see folder.h; 0 outside llmtop run */
    uint32_t page_size, spare;
    char allocator[32];
    char program[128];
};

/* Written by consoles. Every value is harmless to the host. */
struct wire_control {
    _Atomic uint32_t sets; /* a bit for each set that can be switched */
    /* The host records every stack under stacks_tag, which is a tag's path (its descendants count too), "Untagged", "*"
     * for all, or "" for none. Write it, and then change the version: the host looks only when that or `sets` changes.
     */
    _Atomic uint32_t stacks_version;
    _Atomic int64_t sample_frames_until; /* a lease of at most WIRE_MAX_LEASE: until then each frame gets a sample */
    _Atomic int64_t hitch_threshold;     /* a longer frame is a hitch; 0 or less for the default */
    uint64_t unused[29];
    char stacks_tag[WIRE_MAX_NAME + 1];
};

#define WIRE_MAX_LEASE INT64_C(10000000000)

#define WIRE_ACTIVE_STEP INT64_C(100000000)

struct wire_ring_ends {
    _Atomic uint64_t head, tail;
};

/* What /proc/self/statm said, in bytes, and the heap's size then. In the header `time` is 0 while the rest is written.
 */
struct wire_rss {
    int64_t time, heap;
    int64_t resident, file_backed, address_space;
};

/* Where a scan finds the record of each heap block, in the host's private memory: see shadow.h. All 0 without hooks. */
struct wire_block_map {
    uint64_t branches, buckets;
    uint64_t hash_tables; /* WIRE_HASH_TABLES pointers, so many bytes apart: */
    uint64_t hash_table_stride;
    int64_t busy;       /* from a thread's pointer to the word that is not 0 while the thread is inside a hook */
    uint32_t is_spaced; /* the allocator is glibc's */
    uint32_t spare;
};

/* Under `run --scan`, a process that exits waits until it has been scanned, for as long as the run lasts. */
enum wire_exit_scan { WIRE_EXIT_SCAN_NONE, WIRE_EXIT_SCAN_AWAITED, WIRE_EXIT_SCAN_DONE /* a reader writes this */ };

/* Of a dead process, by the reader that saw it die. */
enum wire_oom_verdict { WIRE_OOM_UNJUDGED, WIRE_OOM_NO_EVIDENCE, WIRE_OOM_KILLED };

/* What threads write often lies on other cache lines than the control block, which every allocation reads. */
struct wire_header {
    char magic[8];
    uint32_t version;
    _Atomic uint32_t state;
    struct wire_identity identity;
    _Atomic int64_t ended; /* when the state last left RUNNING */
    _Atomic uint32_t blind_spots;
    uint32_t stopped;           /* by `llmtop run`, at the user's wish */
    uint64_t outer_namespace;   /* of a reader outside the process's PID namespace, noted for after its end */
    int32_t outer_pid;          /* the PID there */
    _Atomic uint32_t exit_scan; /* enum wire_exit_scan */
    struct wire_block_map block_map;
    int64_t attached;     /* when `llmtop attach` began the tracking, here or in an ancestor; or 0 */
    int64_t forked_from;  /* the `began` of the segment that it was forked from; or 0 */
    uint32_t earlier_tag; /* once attached, that of the memory from before */
    uint32_t oom_verdict; /* enum wire_oom_verdict */
    uint32_t spare[12];
    struct wire_rss rss_near_peak; /* the latest of the host's readings with the largest heap */
    struct wire_rss rss;           /* the host's latest reading; all 0 before the first */
    int64_t found_dead; /* clock_wall() when another process first saw that this one had died, or 0; see folder.h */

    struct wire_control control;

    struct wire_gauge heap; /* total and peak of all heap tags together */
    _Atomic uint64_t frames;
    struct wire_ring_ends ring;
    _Atomic int64_t active; /* when the heap last changed by more than its deltas can hold, within WIRE_ACTIVE_STEP */
    struct wire_ring_ends frame_ring, hitch_ring, world_ring, account_ring, spare_rings[2];
    _Atomic int64_t frame_began;        /* the frame or window that is open; 0 before any stat or frame */
    _Atomic uint64_t hitches;           /* so far, also those that are no longer kept */
    _Atomic uint64_t demands;           /* that have begun */
    _Atomic uint64_t demand_changes;    /* rises after each change of a slot */
    _Atomic int64_t ranges_changed;     /* when RANGES last did; the address space may lag or lead by a system call */
    _Atomic int64_t final_peak_rss;     /* the kernel's high-water mark at exit or exec; 0 if it is not known */
    _Atomic int64_t untracked_programs; /* under a run: those started from this image that the tracker cannot enter */
    _Atomic int64_t child_peak_rss;     /* the highest of forked children that have exited without needing a segment */
    _Atomic int64_t peak_time, peak_frames; /* when the heap's peak last rose, and `frames` then */
    _Atomic uint32_t peak_number;           /* how often it has risen */
    _Atomic uint32_t has_leases;            /* if not, no thread has credit */
    _Atomic int32_t brief_places;           /* see tracker/brief_child.h */
    uint32_t unused;

    _Atomic uint64_t losses[32];
    struct wire_section sections[32];
};

/* The packed items of all sections follow the header, so that a small process needs only a few pages. For
 * WIRE_SECTION_COUNT this is their end. */
static inline uint64_t wire_packed_offset(const struct wire_section *sections, uint32_t id)
{
    enum { CACHE_LINE = 64 };
    uint64_t offset = sizeof(struct wire_header);
    for (const struct wire_section *before = sections; before < sections + id; before++)
        offset += ((uint64_t)before->packed * before->stride + CACHE_LINE - 1) / CACHE_LINE * CACHE_LINE;
    return offset;
}

static_assert(sizeof(struct wire_name) == 40 && sizeof(struct wire_tag) == 128, "wire size");
static_assert(sizeof(struct wire_account) == 112 && sizeof(struct wire_range) == 32, "wire size");
static_assert(sizeof(struct wire_thread) == 3392 && sizeof(struct wire_section) == 24, "wire size");
static_assert(sizeof(struct wire_identity) == 256 && sizeof(struct wire_control) == 512, "wire size");
static_assert(sizeof(struct wire_module) == 512 && sizeof(struct wire_site) == 16, "wire size");
static_assert(sizeof(struct wire_code_gauge) == 24 && sizeof(struct wire_listed_block) == 24, "wire size");
static_assert(sizeof(struct wire_stack) == 8, "wire size");
static_assert(sizeof(struct wire_header) == 2304, "wire size");

#endif
