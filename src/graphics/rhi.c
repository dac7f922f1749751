#include "graphics/rhi.h"

#include <inttypes.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>

static struct {
    llm_stat_group group;
    llm_stat draws, primitives, unsized_draws, uploaded_bytes, compiles;
} stats;

static llm_stat new_counter(const char *name)
{
    const llm_stat stat = llm_stat_register(stats.group, name, LLM_STAT_COUNTER);
    llm_stat_add(stat, 0);
    return stat;
}

static void register_stats(void)
{
    stats.group = llm_stat_group_register(RHI_GROUP, LLM_GROUP_ON);
    stats.draws = new_counter("DrawCalls");
    stats.primitives = new_counter("Primitives");
    stats.unsized_draws = new_counter("UnsizedDraws");
    stats.uploaded_bytes = new_counter("UploadedBytes");
    stats.compiles = new_counter("ShaderCompiles");
}

void rhi_begin(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, register_stats);
}

static void add(llm_stat stat, uint64_t amount)
{
    if (amount > 0)
        llm_stat_add(stat, (int64_t)amount);
}

void rhi_count(struct rhi_counts counts)
{
    add(stats.draws, counts.draws);
    add(stats.primitives, counts.primitives);
    add(stats.unsized_draws, counts.unsized_draws);
    add(stats.uploaded_bytes, counts.uploaded_bytes);
    add(stats.compiles, counts.compiles);
}

static char *put_number(char *out, uint64_t number)
{
    size_t digits = 1;
    for (uint64_t rest = number / 10; rest > 0; rest /= 10)
        digits++;
    for (size_t i = digits; i-- > 0; number /= 10)
        out[i] = (char)('0' + number % 10);
    return out + digits;
}

/* Not by printf, which would cost more than a small upload, and would follow the program's locale. */
struct rhi_detail rhi_size(uint64_t bytes)
{
    static const char *const units[] = {" B", " KiB", " MiB", " GiB"};
    unsigned unit = 0;
    while (unit < 3 && bytes >> (10 * unit) >= 1024)
        unit++;
    const uint64_t one = UINT64_C(1) << (10 * unit), tenths = bytes / one * 10 + (bytes % one * 10 + one / 2) / one;

    struct rhi_detail detail = {""};
    char *end = put_number(detail.text, tenths / 10);
    if (tenths % 10 != 0)
        end = put_number(stpcpy(end, "."), tenths % 10);
    stpcpy(end, units[unit]);
    return detail;
}

struct rhi_detail rhi_name(struct ledger_key key, const char *noun, uint32_t number)
{
    struct rhi_detail detail;
    LEDGER_LOCKED();
    const struct entry *entry = ledger_find(key);
    if (entry && entry->name)
        snprintf(detail.text, sizeof detail.text, "%s", entry->name);
    else
        snprintf(detail.text, sizeof detail.text, "%s %" PRIu32, noun, number);
    return detail;
}

/* A command, since only those carry a detail. It was never queued, and so has no origin. */
llm_command rhi_enter(_Atomic llm_stat *cache, const char *call, struct rhi_detail detail)
{
    llm_stat stat = *cache;
    if (stat == 0) {
        stat = llm_stat_register(stats.group, call, LLM_STAT_COMMAND);
        *cache = stat;
    }
    return llm_command_enter(NULL, stat, detail.text);
}
