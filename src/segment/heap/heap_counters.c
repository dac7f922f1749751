#include "segment/heap/heap_counters.h"

#include "base/mem.h"
#include "base/varint.h"

enum { ATTEMPTS = 4 };

static bool set_is_on(uint32_t sets, unsigned set)
{
    return sets >> set & 1;
}

static bool epochs_agree(const struct section_copy *before, const struct section_copy *after)
{
    if (before->count != after->count)
        return false;
    for (size_t i = 0; i < before->count; i++) {
        const struct wire_thread *first = section_item(before, i), *second = section_item(after, i);
        if (first->epoch % 2 != 0 || first->epoch != second->epoch)
            return false;
    }
    return true;
}

/* In this order each id is copied before the table that explains it. */
static bool copy_counters(struct reader *reader, uint32_t sets, struct error *error)
{
    if (!reader_copy(reader, WIRE_THREADS, error) || !reader_copy(reader, WIRE_TAGS, error) ||
        !reader_copy(reader, WIRE_SUMMARIES, error))
        return false;
    for (unsigned set = 0; set < WIRE_SET_COUNT; set++)
        if (set_is_on(sets, set) && !reader_copy(reader, WIRE_SET_SECTION + set, error))
            return false;
    return true;
}

/* One read takes its bytes in no certain order, so the lines lie between two other readings of the epochs. */
static bool copy_and_check(struct census *census, struct reader *reader, uint32_t sets, bool *exact,
                           struct error *error)
{
    if (!reader_copy_to(reader, WIRE_THREADS, &census->threads_before, error) || !copy_counters(reader, sets, error) ||
        !reader_copy_to(reader, WIRE_THREADS, &census->threads_after, error))
        return false;
    *exact = epochs_agree(&census->threads_before, &census->threads_after);
    return true;
}

static bool restart(struct tallies *tallies, size_t count)
{
    if (!MEM_RESERVE(tallies->items, tallies->capacity, count))
        return false;
    tallies->count = count;
    for (size_t id = 0; id < count; id++)
        tallies->items[id] = (struct tally){.peak = tallies->items[id].peak, .allocated = UNAVAILABLE};
    return true;
}

static bool begin(struct census *census, const struct labels *labels, uint32_t sets, struct error *error)
{
    census->clipped = false;
    bool fits = restart(&census->tags, labels->tags.count) && restart(&census->external, labels->tags.count) &&
                restart(&census->summaries, labels->summaries.count);
    for (unsigned set = 0; set < WIRE_SET_COUNT; set++) {
        const size_t names = (size_t)larger((int64_t)labels->sets[set].count, WIRE_ID_FIRST);
        fits = fits && restart(&census->sets[set], set_is_on(sets, set) ? names : 0);
    }
    return fits || reader_out_of_memory(error);
}

/* Wraps as the host's counters do. Figures get their bounds once they are complete. */
static void charge(struct tally *tally, int64_t bytes, int64_t blocks)
{
    tally->bytes = (int64_t)((uint64_t)tally->bytes + (uint64_t)bytes);
    tally->blocks = (int64_t)((uint64_t)tally->blocks + (uint64_t)blocks);
}

static void raise_peak(struct tally *tally, int64_t peak)
{
    tally->peak = larger(tally->peak, bounded(peak));
}

static void add_gauge(struct tally *tally, const struct wire_gauge *gauge)
{
    charge(tally, gauge->bytes, gauge->blocks);
    raise_peak(tally, gauge->peak);
}

static void add_gauges(struct census *census, const struct reader *reader)
{
    for (size_t id = 0; id < census->tags.count; id++) {
        const struct wire_tag *tag = section_item(&reader->copies[WIRE_TAGS], id);
        add_gauge(&census->tags.items[id], &tag->name.heap);
        add_gauge(&census->external.items[id], &tag->external);
        census->tags.items[id].used = tag->uses & WIRE_USE_HEAP;
        census->external.items[id].used = tag->uses & WIRE_USE_EXTERNAL;
    }
    for (size_t id = 0; id < census->summaries.count; id++) {
        const struct wire_name *name = section_item(&reader->copies[WIRE_SUMMARIES], id);
        raise_peak(&census->summaries.items[id], name->heap.peak);
    }
    for (size_t set = 0; set < WIRE_SET_COUNT; set++) {
        const struct section_copy *names = &reader->copies[WIRE_SET_SECTION + set];
        for (size_t id = 0; id < census->sets[set].count && id < names->count; id++)
            add_gauge(&census->sets[set].items[id], &((const struct wire_name *)section_item(names, id))->heap);
    }
    raise_peak(&census->heap, reader->latest.heap.peak);
}

static bool add_line(struct census *census, const struct section_copy *accounts, uint64_t line)
{
    const int64_t bytes = wire_line_bytes(line), blocks = wire_line_blocks(line);
    if (wire_line_account(line) == 0 || (bytes == 0 && blocks == 0))
        return true;
    if (wire_line_account(line) >= accounts->count)
        return false;
    const struct wire_account *account = section_item(accounts, wire_line_account(line));
    if (account->key.tag >= census->tags.count)
        return false;
    if (account->key.tag == WIRE_ID_OUTSIDE)
        return true;
    charge(&census->tags.items[account->key.tag], bytes, blocks);
    for (size_t set = 0; set < WIRE_SET_COUNT; set++) {
        if (census->sets[set].count == 0)
            continue;
        if (account->key.names[set] >= census->sets[set].count)
            return false;
        charge(&census->sets[set].items[account->key.names[set]], bytes, blocks);
    }
    return true;
}

static bool add_lines(struct census *census, const struct reader *reader, struct error *error)
{
    const struct section_copy *threads = &reader->copies[WIRE_THREADS];
    for (size_t i = 0; i < threads->count; i++) {
        const struct wire_thread *thread = section_item(threads, i);
        for (size_t line = 0; line < WIRE_LINES; line++)
            if (!add_line(census, &reader->copies[WIRE_ACCOUNTS], thread->lines[line]))
                return reader_damaged(error, "a thread charges a name that does not exist");
    }
    return true;
}

/* A copy of a busy host can hold a free without its allocation, which must not show as a negative figure. The bound is
 * on the table's sum, so that whoever adds rows up is safe too. Returns that sum. */
static struct tally bound_table(struct census *census, struct tallies *tallies)
{
    struct tally sum = {0};
    for (size_t id = 0; id < tallies->count; id++) {
        struct tally *tally = &tallies->items[id];
        census->clipped |= tally->bytes > LARGEST_FIGURE - sum.bytes;
        tally->bytes = smaller(bounded(tally->bytes), LARGEST_FIGURE - sum.bytes);
        tally->blocks = smaller(bounded(tally->blocks), LARGEST_FIGURE - sum.blocks);
        tally->used |= tally->bytes > 0 || tally->blocks > 0;
        charge(&sum, tally->bytes, tally->blocks);
    }
    return sum;
}

static void set_total(struct tally *total, struct tally sum, const struct tallies *parts)
{
    sum.peak = larger(total->peak, sum.bytes);
    sum.allocated = UNAVAILABLE;
    for (size_t id = 0; id < parts->count; id++) {
        raise_peak(&sum, parts->items[id].peak);
        sum.used |= parts->items[id].used;
    }
    *total = sum;
}

/* A child's id is above its parent's, so one pass downwards is enough. */
static void roll_up(struct tallies *tallies, const struct label *tags)
{
    for (size_t id = tallies->count; id-- > 0;) {
        struct tally *tally = &tallies->items[id];
        raise_peak(tally, tally->bytes);
        if (tags[id].parent == 0 || !tally->used)
            continue;
        struct tally *parent = &tallies->items[tags[id].parent];
        charge(parent, tally->bytes, tally->blocks);
        raise_peak(parent, tally->peak);
        parent->used = parent->inner = true;
        parent->mixed |= tally->mixed || tags[id].summary != tags[tags[id].parent].summary;
    }
}

/* In a flat table a name keeps its row once it has held something. */
static void finish_flat(struct tallies *tallies)
{
    for (size_t id = 0; id < tallies->count; id++) {
        struct tally *tally = &tallies->items[id];
        raise_peak(tally, tally->bytes);
        tally->used |= id == WIRE_ID_UNTAGGED || tally->peak > 0 || tally->blocks > 0;
    }
}

/* From each name's own figures to what its row shows. */
static void finish(struct census *census, const struct label *tags)
{
    census->tags.items[WIRE_ID_OUTSIDE] = census->external.items[WIRE_ID_OUTSIDE] = (struct tally){0};
    census->tags.items[WIRE_ID_UNTAGGED].used = true;

    set_total(&census->heap, bound_table(census, &census->tags), &census->tags);
    for (size_t id = 0; id < census->tags.count; id++)
        charge(&census->summaries.items[tags[id].summary], census->tags.items[id].bytes, census->tags.items[id].blocks);
    roll_up(&census->tags, tags);

    /* The ring has no peaks of summary groups, but a tag that lies wholly in one bounds its peak from below. */
    for (size_t id = 0; id < census->tags.count; id++) {
        const struct tally *tag = &census->tags.items[id];
        struct tally *summary = &census->summaries.items[tags[id].summary];
        summary->used |= tag->used && !tag->inner;
        if (tag->used && !tag->mixed)
            raise_peak(summary, tag->peak);
    }
    census->summaries.items[WIRE_ID_OUTSIDE] = (struct tally){0};
    finish_flat(&census->summaries);

    set_total(&census->all_external, bound_table(census, &census->external), &census->external);
    roll_up(&census->external, tags);
    for (size_t set = 0; set < WIRE_SET_COUNT; set++) {
        bound_table(census, &census->sets[set]);
        finish_flat(&census->sets[set]);
    }
}

static void add_allocated(struct census *census, const struct section_copy *accounts, const struct label *labels)
{
    struct tally *tags = census->tags.items, *summaries = census->summaries.items;
    census->heap.allocated = 0;
    for (size_t id = 0; id < census->tags.count; id++)
        tags[id].allocated = 0;
    for (size_t id = 0; id < census->summaries.count; id++)
        summaries[id].allocated = 0;

    for (size_t id = 1; id < accounts->count; id++) {
        const struct wire_account *account = section_item(accounts, id);
        const uint32_t tag = account->key.tag, kind = account->key.kind;
        if (tag < census->tags.count && tag != WIRE_ID_OUTSIDE &&
            (kind == WIRE_ACCOUNT_HEAP || kind == WIRE_ACCOUNT_ESTIMATE))
            tags[tag].allocated = large_sum(tags[tag].allocated, account->allocated);
    }
    for (size_t id = 0; id < census->tags.count; id++) {
        struct tally *summary = &summaries[labels[id].summary];
        summary->allocated = large_sum(summary->allocated, tags[id].allocated);
        census->heap.allocated = large_sum(census->heap.allocated, tags[id].allocated);
    }
    for (size_t id = census->tags.count; id-- > 0;)
        if (labels[id].parent != 0)
            tags[labels[id].parent].allocated = large_sum(tags[labels[id].parent].allocated, tags[id].allocated);
}

static bool hold_to_peak(struct tally *tally, int64_t hosts_peak, int64_t slack)
{
    const int64_t highest = bounded(hosts_peak) + slack;
    tally->peak = smaller(tally->peak, highest);
    return tally->bytes <= highest;
}

/* A copy of a busy host may show one block under the tag that freed it and under the next. The host's own peaks expose
 * that, and keep it from becoming a peak. Returns whether the figures are possible. */
static bool hold_to_hosts_peaks(struct census *census, const struct reader *reader)
{
    const int64_t slack = 2 * (int64_t)reader->copies[WIRE_THREADS].count * WIRE_PENDING_LIMIT;
    bool possible = hold_to_peak(&census->heap, reader->latest.heap.peak, slack);
    for (size_t id = 0; id < census->tags.count; id++) {
        const struct wire_tag *tag = section_item(&reader->copies[WIRE_TAGS], id);
        possible &= hold_to_peak(&census->tags.items[id], tag->name.heap.peak, slack);
    }
    for (size_t id = 0; id < census->summaries.count; id++) {
        const struct wire_name *name = section_item(&reader->copies[WIRE_SUMMARIES], id);
        possible &= hold_to_peak(&census->summaries.items[id], name->heap.peak, slack);
    }
    return possible;
}

static bool take_once(struct census *census, struct reader *reader, struct labels *labels, int copies, bool *exact,
                      struct error *error)
{
    if (!reader_update_header(reader, error))
        return false;
    const uint32_t sets = reader->latest.control.sets;
    *exact = false;
    for (int copy = 0; copy < copies && !*exact; copy++)
        if (!copy_and_check(census, reader, sets, exact, error))
            return false;
    if (!reader_update_header(reader, error) || !reader_copy(reader, WIRE_ACCOUNTS, error) ||
        !reader_copy(reader, WIRE_THREAD_NAMES, error) || !labels_update(labels, reader, error) ||
        !begin(census, labels, sets, error))
        return false;
    add_gauges(census, reader);
    if (!add_lines(census, reader, error))
        return false;
    census->frames = bounded((int64_t)reader->latest.frames);
    finish(census, labels->tags.items);
    add_allocated(census, &reader->copies[WIRE_ACCOUNTS], labels->tags.items);
    return true;
}

bool census_take(struct census *census, struct reader *reader, struct labels *labels, bool ended, struct error *error)
{
    bool exact;
    for (int attempt = 1;; attempt++) {
        if (!take_once(census, reader, labels, ended ? 1 : ATTEMPTS, &exact, error))
            return false;
        census->torn = !exact && (ended || !hold_to_hosts_peaks(census, reader));
        if (!census->torn || ended || attempt == ATTEMPTS)
            return true;
    }
}

static bool keep_first(struct tallies *tallies, size_t kept, size_t count)
{
    if (!MEM_RESERVE(tallies->items, tallies->capacity, count))
        return false;
    for (size_t id = kept; id < count; id++)
        tallies->items[id] = (struct tally){0};
    tallies->count = count;
    return true;
}

static void add_sampled(struct tallies *tallies, const struct tallies *sampled)
{
    for (size_t id = 0; id < tallies->count; id++) {
        charge(&tallies->items[id], sampled->items[id].bytes, sampled->items[id].blocks);
        raise_peak(&tallies->items[id], sampled->items[id].peak);
        tallies->items[id].used = sampled->items[id].used;
    }
}

bool census_from_sample(struct census *census, const struct labels *labels, const struct wire_record *record,
                        const uint8_t *body, struct error *error)
{
    const size_t kept = record->type == WIRE_RECORD_CHANGES ? census->sampled_external.count : 0;
    if (!begin(census, labels, 0, error))
        return false;
    if (!keep_first(&census->sampled_tags, kept, labels->tags.count) ||
        !keep_first(&census->sampled_external, kept, labels->tags.count))
        return reader_out_of_memory(error);
    struct varint_reader in = {.at = body, .end = body + record->size};
    census->frames = bounded(varint_get(&in));
    raise_peak(&census->heap, varint_get(&in));
    while (!in.failed && in.at < in.end) {
        const int64_t id = varint_get(&in), use = varint_get(&in);
        const int64_t bytes = varint_get(&in), blocks = varint_get(&in), peak = varint_get(&in);
        if (id < 0 || id >= (int64_t)census->tags.count)
            return reader_damaged(error, "a sample holds a tag that does not exist");
        if (use != WIRE_USE_HEAP && use != WIRE_USE_EXTERNAL)
            continue;
        struct tallies *sampled = use == WIRE_USE_HEAP ? &census->sampled_tags : &census->sampled_external;
        sampled->items[id] = (struct tally){.bytes = bytes, .blocks = blocks, .peak = peak, .used = true};
    }
    if (in.failed)
        return reader_damaged(error, "a sample ends in mid-number");
    add_sampled(&census->tags, &census->sampled_tags);
    add_sampled(&census->external, &census->sampled_external);
    finish(census, labels->tags.items);
    return true;
}

void census_free(struct census *census)
{
    mem_free(census->tags.items);
    mem_free(census->external.items);
    mem_free(census->summaries.items);
    mem_free(census->sampled_tags.items);
    mem_free(census->sampled_external.items);
    for (size_t set = 0; set < WIRE_SET_COUNT; set++)
        mem_free(census->sets[set].items);
    mem_free(census->threads_before.bytes);
    mem_free(census->threads_after.bytes);
}
