/* libllm, the Low Level Memory tracker: charge every allocation to a tag, and watch the tags with llmtop.
 *
 * C11 and C++17, with GCC or Clang. Every function may be called on any thread, at any time, whether the tracker is on
 * or off. None changes errno. Build with -DLLM_ENABLED=0 to compile all of this away, and with -DLLM_AUTO_ENABLE to
 * have the tracker on from the start. */
#ifndef LLM_LLM_H
#define LLM_LLM_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifndef LLM_ENABLED
#define LLM_ENABLED 1
#endif

#ifdef __cplusplus
extern "C" {
#endif

typedef uint32_t llm_tag;
#define LLM_UNTAGGED ((llm_tag)0)

/* A thread's active tags and pauses, as a value that may be copied to any thread. A zeroed one holds none. */
typedef struct llm_context {
    uint64_t opaque[4];
} llm_context;

/* What a thread returns to when it leaves a scope. */
typedef struct llm_scope {
    uint64_t opaque[6];
} llm_scope;

/* Kinds of allocation. A pause takes any combination of them. */
typedef uint32_t llm_kind;
#define LLM_KIND_MALLOC ((llm_kind)1)   /* the heap, as the hooks see it */
#define LLM_KIND_MAPPING ((llm_kind)2)  /* mmap and mremap */
#define LLM_KIND_POOL ((llm_kind)4)     /* the heap, reported by hand: a pool, or an engine's own allocator */
#define LLM_KIND_EXTERNAL ((llm_kind)8) /* memory outside RSS, reported by hand, such as a GPU's */
#define LLM_KIND_ALL ((llm_kind)-1)

/* Names that end in an underscore serve the macros and are not for programs. The argument of one that is compiled out
 * is not evaluated, but still counts as used. */
#define LLM_IGNORE_(argument) (false ? (void)(argument) : (void)0)
#define LLM_UNUSED_ __attribute__((unused))
#define LLM_NOTHING_ static inline __attribute__((always_inline, unused))

#if LLM_ENABLED

/* Or GCC would warn that a fresh block is passed uninitialised. */
#if defined(__GNUC__) && __GNUC__ >= 11
#define LLM_UNREAD_(argument) __attribute__((access(none, argument)))
#else
#define LLM_UNREAD_(argument)
#endif

/* For what inner loops call: it spares a jump. */
#if defined(__GNUC__) && __GNUC__ >= 6 && !defined(__clang__)
#define LLM_DIRECT_ __attribute__((noplt))
#else
#define LLM_DIRECT_
#endif

#pragma GCC visibility push(default)

/* Switches the tracker on, and returns whether it is. `options` holds switches as on the command line, or is NULL. */
bool llm_init(const char *options);
bool llm_is_active(void);

/* `path` is a name such as "Audio/Mixer", and the same path gives the same tag. `summary` names its group in `stat
 * llm`; NULL leaves that as it is, at first the top-level ancestor. Both are copied. */
llm_tag llm_tag_register(const char *path, const char *summary);

llm_tag llm_active_tag(void) LLM_DIRECT_;
llm_tag llm_active_platform_tag(void) LLM_DIRECT_;
llm_context llm_context_capture(void);

/* The scope macros as functions, for bindings. llm_pop undoes the latest push of any sort. */
void llm_push(llm_tag tag);
void llm_push_platform(llm_tag tag);
void llm_push_asset(const char *name);
void llm_push_asset_class(const char *name);
void llm_push_context(llm_context context);
void llm_push_pause(llm_kind kinds);
void llm_pop(void);

/* The same with a token. Leaving also ends every scope and push that began since, which heals a longjmp. */
llm_scope llm_enter(llm_tag tag) LLM_DIRECT_;
llm_scope llm_enter_platform(llm_tag tag);
llm_scope llm_enter_asset(const char *name);
llm_scope llm_enter_asset_class(const char *name);
llm_scope llm_enter_context(llm_context context);
llm_scope llm_enter_pause(llm_kind kinds);
void llm_leave(const llm_scope *scope) LLM_DIRECT_;

/* Reports a block of LLM_KIND_POOL or LLM_KIND_EXTERNAL. It is charged to the active tag (for external memory, the
 * active platform tag), or to `default_tag` if there is none. Heap blocks must not overlap one another; an external
 * `address` is any unique handle but NULL. Report a free or a move before the old address can be used again. */
void llm_report_alloc(llm_kind kind, const void *address, uint64_t size, llm_tag default_tag) LLM_UNREAD_(2);
void llm_report_free(llm_kind kind, const void *address) LLM_UNREAD_(2);
void llm_report_move(llm_kind kind, const void *from, const void *to) LLM_UNREAD_(2) LLM_UNREAD_(3);

/* External memory whose size is an estimate, as a GPU's is, and which is marked as one in every output. `handle` is any
 * unique pointer but NULL. The first call charges it to the calling code. Later ones change its size and its tag, and
 * keep that code. Scopes and pauses have no effect on it, and while its size is 0 it is no block. */
void llm_estimate_set(const void *handle, uint64_t size, llm_tag tag) LLM_UNREAD_(1);
void llm_estimate_remove(const void *handle) LLM_UNREAD_(1);

/* Reports whole pages that were mapped past the hooks, or with libllm-nohooks. They go to the active platform tag, in
 * place of any earlier owner. Report the unmapping of any part of them before it is done. */
void llm_report_map(const void *start, size_t size) LLM_UNREAD_(1);
void llm_report_unmap(const void *start, size_t size) LLM_UNREAD_(1);

/* Names this moment. */
void llm_mark(const char *name);

/* Ends a frame. */
void llm_frame(void);

/* For a library that presents images: ends a frame, unless the program has ever called llm_frame. */
void llm_present(void);

#if defined(LLM_AUTO_ENABLE) && (0 - LLM_AUTO_ENABLE - 1) != -1 /* defined as anything but 0 */
/* The tracker looks for this symbol at the first allocation. The constructor serves where a linker has hidden it. */
extern char llm_auto_enable;
__attribute__((weak)) char llm_auto_enable = 1;
__attribute__((constructor(101))) static void llm_auto_init_(void)
{
    llm_init(NULL);
}
#endif

#pragma GCC visibility pop

static inline llm_tag llm_tag_once_(llm_tag *cache, const char *path, const char *summary)
{
    llm_tag tag = __atomic_load_n(cache, __ATOMIC_ACQUIRE);
    if (__builtin_expect(tag == 0, 0)) {
        tag = llm_tag_register(path, summary);
        __atomic_store_n(cache, tag, __ATOMIC_RELEASE);
    }
    return tag;
}

#define LLM_JOIN_(a, b) a##b
#define LLM_NAME_(stem, n) LLM_JOIN_(stem, n)
#define LLM_HOLD_(n, enter) __attribute__((cleanup(llm_leave), unused)) llm_scope LLM_NAME_(llm_scope_, n) = enter
#define LLM_HOLD_NAMED_(n, enter, path, summary) \
    static llm_tag LLM_NAME_(llm_tag_, n);       \
    LLM_HOLD_(n, enter(llm_tag_once_(&LLM_NAME_(llm_tag_, n), path, summary)))

/* Each of these lasts until the end of the enclosing block. The named forms take a string literal. */
#define LLM_SCOPE(tag) LLM_HOLD_(__COUNTER__, llm_enter(tag))
#define LLM_SCOPE_NAMED(path) LLM_HOLD_NAMED_(__COUNTER__, llm_enter, "" path, NULL)
#define LLM_PLATFORM_SCOPE(tag) LLM_HOLD_(__COUNTER__, llm_enter_platform(tag))
#define LLM_PLATFORM_SCOPE_NAMED(path) LLM_HOLD_NAMED_(__COUNTER__, llm_enter_platform, "" path, NULL)
#define LLM_SCOPE_ASSET(name) LLM_HOLD_(__COUNTER__, llm_enter_asset(name))
#define LLM_SCOPE_ASSET_CLASS(name) LLM_HOLD_(__COUNTER__, llm_enter_asset_class(name))
#define LLM_SCOPE_CONTEXT(context) LLM_HOLD_(__COUNTER__, llm_enter_context(context))
#define LLM_SCOPE_PAUSE(kinds) LLM_HOLD_(__COUNTER__, llm_enter_pause(kinds))

#else /* compiled out */

#define LLM_SCOPE(tag) LLM_IGNORE_(tag)
#define LLM_SCOPE_NAMED(path) LLM_IGNORE_("" path)
#define LLM_PLATFORM_SCOPE(tag) LLM_IGNORE_(tag)
#define LLM_PLATFORM_SCOPE_NAMED(path) LLM_IGNORE_("" path)
#define LLM_SCOPE_ASSET(name) LLM_IGNORE_(name)
#define LLM_SCOPE_ASSET_CLASS(name) LLM_IGNORE_(name)
#define LLM_SCOPE_CONTEXT(context) LLM_IGNORE_(context)
#define LLM_SCOPE_PAUSE(kinds) LLM_IGNORE_(kinds)

/* clang-format off */
LLM_NOTHING_ bool llm_init(LLM_UNUSED_ const char *options) { return false; }
LLM_NOTHING_ bool llm_is_active(void) { return false; }
LLM_NOTHING_ llm_tag llm_tag_register(LLM_UNUSED_ const char *path, LLM_UNUSED_ const char *summary) { return 0; }
LLM_NOTHING_ llm_tag llm_active_tag(void) { return 0; }
LLM_NOTHING_ llm_tag llm_active_platform_tag(void) { return 0; }
LLM_NOTHING_ llm_context llm_context_capture(void) { llm_context none = {{0}}; return none; }
LLM_NOTHING_ void llm_push(LLM_UNUSED_ llm_tag tag) {}
LLM_NOTHING_ void llm_push_platform(LLM_UNUSED_ llm_tag tag) {}
LLM_NOTHING_ void llm_push_asset(LLM_UNUSED_ const char *name) {}
LLM_NOTHING_ void llm_push_asset_class(LLM_UNUSED_ const char *name) {}
LLM_NOTHING_ void llm_push_context(LLM_UNUSED_ llm_context context) {}
LLM_NOTHING_ void llm_push_pause(LLM_UNUSED_ llm_kind kinds) {}
LLM_NOTHING_ void llm_pop(void) {}
LLM_NOTHING_ llm_scope llm_enter(LLM_UNUSED_ llm_tag tag) { llm_scope none = {{0}}; return none; }
LLM_NOTHING_ llm_scope llm_enter_platform(llm_tag tag) { return llm_enter(tag); }
LLM_NOTHING_ llm_scope llm_enter_asset(LLM_UNUSED_ const char *name) { return llm_enter(0); }
LLM_NOTHING_ llm_scope llm_enter_asset_class(LLM_UNUSED_ const char *name) { return llm_enter(0); }
LLM_NOTHING_ llm_scope llm_enter_context(LLM_UNUSED_ llm_context context) { return llm_enter(0); }
LLM_NOTHING_ llm_scope llm_enter_pause(LLM_UNUSED_ llm_kind kinds) { return llm_enter(0); }
LLM_NOTHING_ void llm_leave(LLM_UNUSED_ const llm_scope *scope) {}
LLM_NOTHING_ void llm_report_alloc(LLM_UNUSED_ llm_kind kind, LLM_UNUSED_ const void *address,
                                   LLM_UNUSED_ uint64_t size, LLM_UNUSED_ llm_tag default_tag) {}
LLM_NOTHING_ void llm_report_free(LLM_UNUSED_ llm_kind kind, LLM_UNUSED_ const void *address) {}
LLM_NOTHING_ void llm_report_move(LLM_UNUSED_ llm_kind kind, LLM_UNUSED_ const void *from,
                                  LLM_UNUSED_ const void *to) {}
LLM_NOTHING_ void llm_estimate_set(LLM_UNUSED_ const void *handle, LLM_UNUSED_ uint64_t size,
                                   LLM_UNUSED_ llm_tag tag) {}
LLM_NOTHING_ void llm_estimate_remove(LLM_UNUSED_ const void *handle) {}
LLM_NOTHING_ void llm_report_map(LLM_UNUSED_ const void *start, LLM_UNUSED_ size_t size) {}
LLM_NOTHING_ void llm_report_unmap(LLM_UNUSED_ const void *start, LLM_UNUSED_ size_t size) {}
LLM_NOTHING_ void llm_mark(LLM_UNUSED_ const char *name) {}
LLM_NOTHING_ void llm_frame(void) {}
LLM_NOTHING_ void llm_present(void) {}
/* clang-format on */

#endif

#ifdef __cplusplus
}
#endif

#endif
