#include "cli/run/owners.h"

#include "base/name_map.h"
#include "base/order.h"
#include "base/text_sanitize.h"
#include "base/xalloc.h"
#include "snapshot/format.h"
#include "snapshot/parts.h"
#include "snapshot/row_values.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Resident bytes are worth a word if they fall short by one part in so many, and by LEAST_SHORTFALL. */
enum { NOTABLE_SHARE = 8, LEAST_SHORTFALL = 256 << 10, LEAST_SHARE = 100, MODULE_WIDTH = 24 };

struct owner {
    const char *name, *module; /* a tag has no module */
    int64_t bytes, resident;
    const char *resident_sign;
    bool estimate;
    const char *caller; /* for a function without a symbol: that of its largest usage, or NULL */
    int64_t caller_bytes;
};

struct owners {
    struct owner *items;
    size_t capacity;
    struct name_map index; /* as many as there are items */
    int64_t sum;           /* of what is resident */
};

static struct owner *owner_of(struct owners *owners, const struct row *tag, const struct function_usage *usage)
{
    const bool by_function = tag->builtin == BUILTIN_UNTAGGED;
    const struct text key =
        by_function ? text_format("%s\n%s", usage->module, usage->function) : text_format("%s", tag->name);
    const size_t known = owners->index.count;
    size_t number = 0;
    name_map_number(&owners->index, key.text, &number);
    XRESERVE(owners->items, owners->capacity, owners->index.count);
    if (number == known)
        owners->items[number] = by_function ? (struct owner){.name = usage->function, .module = usage->module}
                                            : (struct owner){.name = tag->name};
    return &owners->items[number];
}

static void gather(struct owners *owners, const struct snapshot *snapshot, enum owned owned)
{
    const bool mappings = owned != OWNED_HEAP;
    const struct group *tags = &snapshot->groups[mappings ? GROUP_PLATFORM : GROUP_DEFAULT];
    for (size_t i = 0; i < snapshot->function_usage_count; i++) {
        const struct function_usage *usage = &snapshot->function_usages[i];
        const int64_t bytes = owned == OWNED_RESERVED ? usage->reserved : usage->bytes;
        if (usage->mapping != mappings || function_usage_is_outside_mappings(snapshot, usage) || bytes <= 0)
            continue;
        struct owner *owner = owner_of(owners, &tags->rows[usage->row], usage);
        const int64_t resident = !mappings && snapshot->has_resident && usage->resident >= 0 ? usage->resident : bytes;
        owner->bytes += bytes;
        owner->resident += resident;
        owner->estimate |= owner->module ? usage->estimate : tags->rows[usage->row].estimate;
        if (owner->module && usage->caller && bytes > owner->caller_bytes) {
            owner->caller = usage->caller;
            owner->caller_bytes = bytes;
        }
    }
}

bool resident_falls_short(int64_t bytes, int64_t resident)
{
    return bytes - resident >= larger(bytes / NOTABLE_SHARE, LEAST_SHORTFALL);
}

int64_t resident_filled_since(const struct snapshot *snapshot, int64_t peak_rss)
{
    const int64_t rss = bounded(snapshot_builtin_bytes(snapshot, GROUP_PLATFORM, BUILTIN_TOTAL));
    return bounded(snapshot->resident_error) + bounded(peak_rss - rss);
}

/* Where nothing was measured, the peak RSS is still a bound. */
static void settle_resident(struct owners *owners, const struct snapshot *snapshot, int64_t peak_rss)
{
    const int64_t filled = resident_filled_since(snapshot, peak_rss);
    for (size_t i = 0; i < owners->index.count; i++) {
        struct owner *owner = &owners->items[i];
        if (resident_falls_short(owner->bytes, owner->resident + filled)) {
            owner->resident_sign = filled > owner->resident / NOTABLE_SHARE ? "~" : "";
        } else {
            owner->resident = resident_falls_short(owner->bytes, peak_rss) ? peak_rss : owner->bytes;
            owner->resident_sign = "<";
        }
        owners->sum += owner->resident;
    }
}

static int most_resident_first(const void *left, const void *right)
{
    const struct owner *a = left, *b = right;
    return a->resident != b->resident ? COMPARE(b->resident, a->resident) : strcmp(a->name, b->name);
}

static void print_owner(const struct owner *owner)
{
    const struct text amount = text_format("%c%11s MiB  ", owner->estimate ? '~' : ' ', format_mib(owner->bytes).text);
    struct text name = text_format("%s", owner->name), rest = {""};
    const bool is_offset = owner->module && function_is_nameless(owner->name);
    if (owner->caller)
        text_append(&name, ", under %s", owner->caller);
    if (owner->module && !is_offset)
        text_append(&rest, " in %s", text_within(owner->module, MODULE_WIDTH).text);
    if (owner->resident < owner->bytes)
        text_append(&rest, " (%s%s resident)", owner->resident_sign, format_mib(owner->resident).text);
    const int64_t room = SUMMARY_WIDTH - (int64_t)(strlen(amount.text) + strlen(rest.text));
    fprintf(stderr, "%s%s%s\n", amount.text, text_within(name.text, (size_t)larger(room, 8)).text, rest.text);
}

void owners_print(const struct snapshot *snapshot, enum owned owned, int64_t peak_rss, size_t most)
{
    struct owners owners = {0};
    gather(&owners, snapshot, owned);
    settle_resident(&owners, snapshot, peak_rss);
    const size_t count = owners.index.count;
    if (count > 0)
        qsort(owners.items, count, sizeof *owners.items, most_resident_first);
    for (size_t i = 0; i < count && i < most; i++)
        if (owners.items[i].bytes >= owners.sum / LEAST_SHARE)
            print_owner(&owners.items[i]);
    name_map_free(&owners.index);
    mem_free(owners.items);
}
