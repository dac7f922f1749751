/* Work that is queued on one thread and run on another. Capture an origin where a command is queued, store it in the
 * command, and open a command scope where it runs. llmtop then traces its time back through every queue on the way, and
 * what it allocates is charged to the producer's tags.
 *
 * The rules of <llm/llm.h> hold here too. With -DLLM_STATS_ENABLED=0 an origin carries the memory tags alone. */
#ifndef LLM_COMMAND_H
#define LLM_COMMAND_H

#include <llm/stats.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Where and when a command was queued: the producer's thread, scopes, phase, frame and memory tags, and the origin of
 * the command that it was itself running. A plain value, valid in its own process. A zeroed one is unknown. */
typedef struct llm_origin {
    uint64_t opaque[8];
} llm_origin;

/* A command that is running. */
typedef struct llm_command {
    uint64_t opaque[10];
} llm_command;

/* A marker such as "Shadows" or "BasePass" that a thread's origins carry. 0 is none. */
typedef uint32_t llm_phase;

/* The stat group of LLM_COMMAND_SCOPE. */
#define LLM_COMMAND_GROUP "Commands"

#if LLM_ENABLED

#pragma GCC visibility push(default)

llm_origin llm_origin_capture(void);

/* The same name gives the same phase. Setting one returns the one before it. */
llm_phase llm_phase_register(const char *name);
llm_phase llm_phase_set(llm_phase phase);

/* LLM_COMMAND_SCOPE as functions. `stat` is of LLM_STAT_COMMAND, or 0 to take over the tags and time nothing. `detail`
 * tells this command from others of its name, and is copied; it may be NULL. */
llm_command llm_command_enter(const llm_origin *origin, llm_stat stat, const char *detail);
void llm_command_leave(const llm_command *command);

#pragma GCC visibility pop

static inline llm_command llm_command_begin_(llm_origin origin, llm_stat stat, const char *detail)
{
    return llm_command_enter(&origin, stat, detail);
}

#define LLM_RUN_(n, origin, stat, detail)                                                        \
    __attribute__((cleanup(llm_command_leave), unused)) llm_command LLM_NAME_(llm_command_, n) = \
        llm_command_begin_(origin, stat, detail)

#endif

#if LLM_STATS_ENABLED

static inline llm_phase llm_phase_begin_(llm_phase *cache, const char *name)
{
    llm_phase phase = __atomic_load_n(cache, __ATOMIC_ACQUIRE);
    if (__builtin_expect(phase == 0, 0)) {
        phase = llm_phase_register(name);
        __atomic_store_n(cache, phase, __ATOMIC_RELEASE);
    }
    return llm_phase_set(phase);
}

static inline void llm_phase_end_(const llm_phase *before)
{
    llm_phase_set(*before);
}

#define LLM_RUN_NAMED_(n, origin, name, detail)                                                     \
    static llm_stat LLM_CACHE_(n);                                                                  \
    const llm_stat LLM_NAME_(llm_stat_, n) =                                                        \
        llm_stat_once_(&LLM_CACHE_(n), LLM_COMMAND_GROUP, LLM_GROUP_ON, "" name, LLM_STAT_COMMAND); \
    LLM_RUN_(n, origin, LLM_NAME_(llm_stat_, n), LLM_NAME_(llm_stat_, n) ? (detail) : (const char *)0)
#define LLM_IN_PHASE_(n, name)                                                            \
    static llm_phase LLM_CACHE_(n);                                                       \
    __attribute__((cleanup(llm_phase_end_), unused)) llm_phase LLM_NAME_(llm_phase_, n) = \
        llm_phase_begin_(&LLM_CACHE_(n), "" name)

/* Both last until the end of the enclosing block, and `name` is a string literal. `detail` is evaluated only if it is
 * going to be used. */
#define LLM_COMMAND_SCOPE(origin, name, detail) LLM_RUN_NAMED_(__COUNTER__, origin, name, detail)
#define LLM_PHASE_SCOPE(name) LLM_IN_PHASE_(__COUNTER__, name)

#elif LLM_ENABLED

#define LLM_COMMAND_SCOPE(origin, name, detail) LLM_RUN_(__COUNTER__, origin, 0, false ? (detail) : "" name)
#define LLM_PHASE_SCOPE(name) LLM_IGNORE_("" name)

#else /* compiled out */

#define LLM_COMMAND_SCOPE(origin, name, detail) LLM_IGNORE_BOTH_(origin, LLM_IGNORE_BOTH_("" name, detail))
#define LLM_PHASE_SCOPE(name) LLM_IGNORE_("" name)

/* clang-format off */
LLM_NOTHING_ llm_origin llm_origin_capture(void) { llm_origin none = {{0}}; return none; }
LLM_NOTHING_ llm_phase llm_phase_register(LLM_UNUSED_ const char *name) { return 0; }
LLM_NOTHING_ llm_phase llm_phase_set(LLM_UNUSED_ llm_phase phase) { return 0; }
LLM_NOTHING_ llm_command llm_command_enter(LLM_UNUSED_ const llm_origin *origin, LLM_UNUSED_ llm_stat stat,
                                           LLM_UNUSED_ const char *detail) { llm_command none = {{0}}; return none; }
LLM_NOTHING_ void llm_command_leave(LLM_UNUSED_ const llm_command *command) {}
/* clang-format on */

#endif

#ifdef __cplusplus
}
#endif

#endif
