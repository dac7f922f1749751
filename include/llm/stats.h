/* Frame stats: time scopes and count things, and llmtop shows where each frame went. llm_frame() ends a frame; until it
 * is first called, figures are kept by windows of a second.
 *
 * The rules of <llm/llm.h> hold here too. -DLLM_STATS_ENABLED=0 compiles this header away and keeps the memory tags. */
#ifndef LLM_STATS_H
#define LLM_STATS_H

#include <llm/llm.h>

#if !LLM_ENABLED
#undef LLM_STATS_ENABLED
#define LLM_STATS_ENABLED 0
#elif !defined(LLM_STATS_ENABLED)
#define LLM_STATS_ENABLED 1
#endif

#ifdef __cplusplus
extern "C" {
#endif

/* Handles. A stat of 0 is none, and every function then does nothing. */
typedef uint32_t llm_stat_group;
typedef uint32_t llm_stat;

typedef uint32_t llm_group_mode;
#define LLM_GROUP_ON ((llm_group_mode)0)
#define LLM_GROUP_VERBOSE ((llm_group_mode)1) /* off until it is enabled */
#define LLM_GROUP_REMOVED ((llm_group_mode)2) /* for LLM_DECLARE_STAT_GROUP: its stats are compiled away */

typedef uint32_t llm_stat_kind;
#define LLM_STAT_CYCLE ((llm_stat_kind)0)   /* a scope that works */
#define LLM_STAT_WAIT ((llm_stat_kind)1)    /* a scope that waits for another thread, or sleeps */
#define LLM_STAT_COMMAND ((llm_stat_kind)2) /* see <llm/command.h> */
#define LLM_STAT_COUNTER ((llm_stat_kind)3) /* these two clear when a frame ends */
#define LLM_STAT_FLOAT_COUNTER ((llm_stat_kind)4)
#define LLM_STAT_ACCUMULATOR ((llm_stat_kind)5) /* the rest keep their value, and count while their group is off */
#define LLM_STAT_FLOAT_ACCUMULATOR ((llm_stat_kind)6)
#define LLM_STAT_MEMORY ((llm_stat_kind)7) /* an accumulator of bytes */

/* A comma would draw GCC's warning that its left side has no effect. */
#define LLM_IGNORE_BOTH_(first, second) (false ? (void)(first) : LLM_IGNORE_(second))

/* An open cycle scope. A zeroed one is none. */
typedef struct llm_cycle {
    uint64_t opaque[2];
} llm_cycle;

#if LLM_STATS_ENABLED

#pragma GCC visibility push(default)

/* The same name gives the same group, in any letter case; the same group, name and kind give the same stat. Names are
 * copied. A group is on unless some call says LLM_GROUP_VERBOSE before it is first switched. */
llm_stat_group llm_stat_group_register(const char *name, llm_group_mode mode);
llm_stat llm_stat_register(llm_stat_group group, const char *name, llm_stat_kind kind);

/* What `stat group enable` and `stat group disable` do. */
void llm_stat_group_enable(llm_stat_group group, bool on);

/* Names the calling thread in the stats, in place of the system's name for it. */
void llm_stat_thread(const char *name);

/* The scope macros as functions. Leaving one that is being timed also ends every cycle scope that began since. A scope
 * ends on the thread where it began: before a switch of fibers leave it, and afterwards resume it, which counts no
 * call. */
llm_cycle llm_cycle_enter(llm_stat stat) LLM_DIRECT_;
llm_cycle llm_cycle_resume(llm_stat stat);
void llm_cycle_leave(llm_cycle cycle) LLM_DIRECT_;

/* Times nothing, but leaving it ends every cycle scope that began since, whichever groups are on. Take one before a
 * setjmp, and leave it afterwards. */
llm_cycle llm_cycle_mark(void);

/* For counters, accumulators and memory stats, whether they are of integers or of floats. */
void llm_stat_set(llm_stat stat, int64_t value);
void llm_stat_add(llm_stat stat, int64_t amount);
void llm_stat_set_float(llm_stat stat, double value);
void llm_stat_add_float(llm_stat stat, double amount);

extern const uint8_t *llm_switches_;

#pragma GCC visibility pop

/* Takes a group or a stat. False while the tracker is off. */
static inline bool llm_stat_is_on(uint32_t handle)
{
    return __atomic_load_n(__atomic_load_n(&llm_switches_, __ATOMIC_ACQUIRE) + (handle & 0xfff), __ATOMIC_RELAXED);
}

/* The stat, or with no name the group; 0 if there is nothing to do. */
static inline llm_stat llm_stat_once_(llm_stat *cache, const char *group, llm_group_mode mode, const char *name,
                                      llm_stat_kind kind)
{
    llm_stat stat = __atomic_load_n(cache, __ATOMIC_ACQUIRE);
    if (__builtin_expect(stat == 0, 0)) {
        stat = llm_stat_group_register(group, mode);
        stat = name ? llm_stat_register(stat, name, kind) : stat;
        __atomic_store_n(cache, stat, __ATOMIC_RELEASE);
    }
    const bool accumulates = kind >= LLM_STAT_ACCUMULATOR && kind <= LLM_STAT_MEMORY;
    return accumulates || llm_stat_is_on(stat) ? stat : 0;
}

static inline __attribute__((always_inline)) llm_cycle llm_cycle_begin_(llm_stat stat)
{
    const llm_cycle none = {{0}};
    return stat ? llm_cycle_enter(stat) : none;
}

static inline __attribute__((always_inline)) void llm_cycle_end_(const llm_cycle *cycle)
{
    if (cycle->opaque[0])
        llm_cycle_leave(*cycle);
}

#define LLM_CACHE_(n) LLM_NAME_(llm_stat_cache_, n)
#define LLM_TIME_(n, stat) \
    __attribute__((cleanup(llm_cycle_end_), unused)) llm_cycle LLM_NAME_(llm_cycle_, n) = llm_cycle_begin_(stat)
#define LLM_TIME_NAMED_(n, condition, group, mode, name, kind) \
    static llm_stat LLM_CACHE_(n);                             \
    LLM_TIME_(n, (condition) ? llm_stat_once_(&LLM_CACHE_(n), "" group, mode, "" name, kind) : 0)
#define LLM_TIME_DYNAMIC_(n, group, name)                                                                         \
    static llm_stat LLM_CACHE_(n);                                                                                \
    LLM_TIME_(n, llm_stat_once_(&LLM_CACHE_(n), "" group, LLM_GROUP_ON, NULL, LLM_STAT_CYCLE)                     \
                     ? llm_stat_register(__atomic_load_n(&LLM_CACHE_(n), __ATOMIC_ACQUIRE), name, LLM_STAT_CYCLE) \
                     : 0)
#define LLM_KEEPS_(group) ((llm_group_mode)llm_mode_of_##group != LLM_GROUP_REMOVED)
#define LLM_CHANGE_(change, id, sign, value)                                            \
    do {                                                                                \
        const llm_stat llm_stat_ = LLM_STAT(id);                                        \
        if (llm_keeps_##id && llm_stat_)                                                \
            llm_floats_##id ? llm_stat_##change##_float(llm_stat_, sign(double)(value)) \
                            : llm_stat_##change(llm_stat_, sign(int64_t)(value));       \
    } while (0)
#define LLM_COUNT_(change, group, name, value)                                                                     \
    do {                                                                                                           \
        static llm_stat llm_cache_;                                                                                \
        const llm_stat llm_stat_ = llm_stat_once_(&llm_cache_, "" group, LLM_GROUP_ON, "" name, LLM_STAT_COUNTER); \
        if (llm_stat_)                                                                                             \
            llm_stat_##change(llm_stat_, (int64_t)(value));                                                        \
    } while (0)

/* Quick stats take string literals and need no declaration. A scope lasts until the end of the enclosing block. A value
 * or a run-time name is evaluated only if it is going to be used. */
#define LLM_CYCLE_SCOPE(group, name) LLM_CYCLE_SCOPE_IF(true, group, name)
#define LLM_CYCLE_SCOPE_IF(condition, group, name) \
    LLM_TIME_NAMED_(__COUNTER__, condition, group, LLM_GROUP_ON, name, LLM_STAT_CYCLE)
#define LLM_CYCLE_SCOPE_DYNAMIC(group, name) LLM_TIME_DYNAMIC_(__COUNTER__, group, name)
#define LLM_WAIT_SCOPE(group, name) LLM_TIME_NAMED_(__COUNTER__, true, group, LLM_GROUP_ON, name, LLM_STAT_WAIT)
#define LLM_COUNTER_ADD(group, name, amount) LLM_COUNT_(add, group, name, amount)
#define LLM_COUNTER_SET(group, name, value) LLM_COUNT_(set, group, name, value)

/* Declarations go at file scope, and may stand in a header. `group` and `id` are identifiers; `group` is the name too.
 *
 *     LLM_DECLARE_STAT_GROUP(Physics, LLM_GROUP_VERBOSE);
 *     LLM_DECLARE_STAT(contacts, Physics, "Contacts", LLM_STAT_COUNTER); */
#define LLM_DECLARE_STAT_GROUP(group, mode)                            \
    __attribute__((constructor)) static void llm_declare_##group(void) \
    {                                                                  \
        if ((mode) != LLM_GROUP_REMOVED)                               \
            llm_stat_group_register(#group, mode);                     \
    }                                                                  \
    enum { llm_mode_of_##group = (mode) }
#define LLM_DECLARE_STAT(id, group, name, kind)                                                            \
    static inline __attribute__((unused)) llm_stat llm_stat_of_##id(void)                                  \
    {                                                                                                      \
        static llm_stat cache;                                                                             \
        return LLM_KEEPS_(group) ? llm_stat_once_(&cache, #group, llm_mode_of_##group, "" name, kind) : 0; \
    }                                                                                                      \
    enum {                                                                                                 \
        llm_keeps_##id = LLM_KEEPS_(group),                                                                \
        llm_floats_##id = (kind) == LLM_STAT_FLOAT_COUNTER || (kind) == LLM_STAT_FLOAT_ACCUMULATOR         \
    }

/* A declared stat's handle, or 0 while there is nothing to do with it. */
#define LLM_STAT(id) (llm_keeps_##id ? llm_stat_of_##id() : 0)

#define LLM_STAT_SCOPE(id) LLM_TIME_(__COUNTER__, LLM_STAT(id))
#define LLM_STAT_SCOPE_IF(condition, id) LLM_TIME_(__COUNTER__, llm_keeps_##id && (condition) ? LLM_STAT(id) : 0)
#define LLM_STAT_SET(id, value) LLM_CHANGE_(set, id, +, value)
#define LLM_STAT_ADD(id, amount) LLM_CHANGE_(add, id, +, amount)
#define LLM_STAT_SUBTRACT(id, amount) LLM_CHANGE_(add, id, -, amount)
#define LLM_STAT_CLEAR(id) LLM_STAT_SET(id, 0)

/* A quick scope in a declared group, which goes when that group is removed. */
#define LLM_GROUP_SCOPE(group, name) \
    LLM_TIME_NAMED_(__COUNTER__, LLM_KEEPS_(group), #group, llm_mode_of_##group, name, LLM_STAT_CYCLE)

#else /* compiled out */

#define LLM_CYCLE_SCOPE(group, name) LLM_IGNORE_("" group "" name)
#define LLM_CYCLE_SCOPE_IF(condition, group, name) LLM_IGNORE_BOTH_(condition, "" group "" name)
#define LLM_CYCLE_SCOPE_DYNAMIC(group, name) LLM_IGNORE_BOTH_("" group, name)
#define LLM_WAIT_SCOPE(group, name) LLM_CYCLE_SCOPE(group, name)
#define LLM_COUNTER_ADD(group, name, amount) LLM_CYCLE_SCOPE_IF(amount, group, name)
#define LLM_COUNTER_SET(group, name, value) LLM_CYCLE_SCOPE_IF(value, group, name)
#define LLM_DECLARE_STAT_GROUP(group, mode) enum { llm_mode_of_##group = (mode) }
#define LLM_DECLARE_STAT(id, group, name, kind) enum { llm_keeps_##id = 0 * (llm_mode_of_##group + (kind)) }
#define LLM_STAT(id) ((llm_stat)llm_keeps_##id)
#define LLM_STAT_SCOPE(id) LLM_IGNORE_(LLM_STAT(id))
#define LLM_STAT_SCOPE_IF(condition, id) LLM_IGNORE_BOTH_(condition, LLM_STAT(id))
#define LLM_STAT_SET(id, value) LLM_STAT_SCOPE_IF(value, id)
#define LLM_STAT_ADD(id, amount) LLM_STAT_SCOPE_IF(amount, id)
#define LLM_STAT_SUBTRACT(id, amount) LLM_STAT_SCOPE_IF(amount, id)
#define LLM_STAT_CLEAR(id) LLM_STAT_SCOPE(id)
#define LLM_GROUP_SCOPE(group, name) LLM_IGNORE_BOTH_(llm_mode_of_##group, "" name)

/* clang-format off */
LLM_NOTHING_ llm_stat_group llm_stat_group_register(LLM_UNUSED_ const char *name,
                                                    LLM_UNUSED_ llm_group_mode mode) { return 0; }
LLM_NOTHING_ llm_stat llm_stat_register(LLM_UNUSED_ llm_stat_group group, LLM_UNUSED_ const char *name,
                                        LLM_UNUSED_ llm_stat_kind kind) { return 0; }
LLM_NOTHING_ void llm_stat_group_enable(LLM_UNUSED_ llm_stat_group group, LLM_UNUSED_ bool on) {}
LLM_NOTHING_ void llm_stat_thread(LLM_UNUSED_ const char *name) {}
LLM_NOTHING_ bool llm_stat_is_on(LLM_UNUSED_ uint32_t handle) { return false; }
LLM_NOTHING_ llm_cycle llm_cycle_enter(LLM_UNUSED_ llm_stat stat) { llm_cycle none = {{0}}; return none; }
LLM_NOTHING_ llm_cycle llm_cycle_mark(void) { return llm_cycle_enter(0); }
LLM_NOTHING_ llm_cycle llm_cycle_resume(llm_stat stat) { return llm_cycle_enter(stat); }
LLM_NOTHING_ void llm_cycle_leave(LLM_UNUSED_ llm_cycle cycle) {}
LLM_NOTHING_ void llm_stat_set(LLM_UNUSED_ llm_stat stat, LLM_UNUSED_ int64_t value) {}
LLM_NOTHING_ void llm_stat_add(LLM_UNUSED_ llm_stat stat, LLM_UNUSED_ int64_t amount) {}
LLM_NOTHING_ void llm_stat_set_float(LLM_UNUSED_ llm_stat stat, LLM_UNUSED_ double value) {}
LLM_NOTHING_ void llm_stat_add_float(LLM_UNUSED_ llm_stat stat, LLM_UNUSED_ double amount) {}
/* clang-format on */

#endif

#ifdef __cplusplus
}
#endif

#endif
