#include "attribution/wrappers.h"

#include <ctype.h>
#include <fnmatch.h>
#include <stdbool.h>
#include <string.h>
#include <strings.h>

/* Up to LONGEST_GAP helper frames below a wrapper are skipped too, within the innermost FARTHEST_REACH frames. */
enum { LONGEST_GAP = 2, FARTHEST_REACH = 12 };

static const char *const runtime_modules[] = {
    "libc.so*", "libc-[0-9]*",  "ld-*.so*",     "libpthread*",  "libdl[.-]*",  "libgcc_s*", "libstdc++*",
    "libc++*",  "libjemalloc*", "libtcmalloc*", "libmimalloc*", "libllm[.-]*", "linker64",  NULL};

/* The mangled forms serve a build that cannot demangle. */
static const char *const standard_functions[] = {
    "std::*",   "__gnu_cxx::*", "_ZSt*",     "_ZNSt*",   "_ZNKSt*", "_ZN9__gnu_cxx*", /* C++ */
    "alloc::*", "core::*",      "<alloc::*", "<core::*", "<std::*", "hashbrown::*",   /* Rust */
    NULL};

/* In any letter case. Not *alloc*: allocate_level and alloc_loop are a program's own work. */
static const char *const allocators[] = {
    /* by their kind of name */
    "*alloc", "*allocate", "*allocx", "*reallocf", "*reallocarray", "*mallocgc", "*memalign*", "*strdup*", "*strndup*",
    "*memdup*", "*mmap", "*mmap64", "*allocator::*", "operator new*", "*::operator new*", "_Zn[wa]*",
    "llvm::allocate_buffer",
    /* by family */
    "sds*", "_sds*", "hi_sds*",          /* Redis */
    "luaM_*",                            /* Lua */
    "PyMem_*", "_PyMem_*",               /* Python */
    "jv_mem_*",                          /* jq */
    "sqlite3DbStrNDup", "pcache1Alloc*", /* SQLite */
    "Perl_savepv*", "Perl_sv_grow*",     /* Perl */
    "g_slice_*", "CRYPTO_*alloc*",       /* GLib, OpenSSL */
    "FMemory::*", "Hunk_*Alloc*",        /* Unreal, Quake */
    /* HotSpot */
    "AllocateHeap", "ReallocateHeap", "Arena::grow", "resource_allocate_bytes", "os::*commit_memory*",
    "os::*reserve_memory*", NULL};

/* A whole word inside a name, so letter case counts: sqlite3MallocZero, but not reallocate_shards or itemAllocCount. */
#define WORD_ENDS "[![:lower:]]*"
static const char *const allocator_words[] = {"*[MCmc]alloc" WORD_ENDS, "*Realloc" WORD_ENDS, "realloc" WORD_ENDS,
                                              "*[!Pp]realloc" WORD_ENDS, NULL};

/* Words that say how memory is allocated, and not what it is for. */
static const char qualifiers[] =
    "abort align aligned array at bytes callback cb checked clear cleared common dbg debug default die ex ext "
    "fail fast fn from func generic helper hook imp impl inner internal mem memory n no nofail noinit nothrow "
    "null or pad padded raw safe size sized slow static sys system tagged throw traced tracked try unchecked "
    "uninit uninitialized unsafe with wrapper zero zeroed zeros ";

static bool any_matches(const char *const *globs, const char *name, int flags)
{
    while (*globs && fnmatch(*globs, name, flags) != 0)
        globs++;
    return *globs != NULL;
}

/* A word ends before a character that is no letter, and where the case turns, as in AllocName or ALLOC_NAME. */
static size_t word_length(const char *word)
{
    size_t length = 1;
    const bool shouts = isupper((unsigned char)word[0]) && isupper((unsigned char)word[1]);
    while (shouts ? isupper((unsigned char)word[length]) : islower((unsigned char)word[length]))
        length++;
    return length;
}

static bool is_qualifier(const char *word, size_t length)
{
    for (const char *qualifier = qualifiers; *qualifier; qualifier = strchr(qualifier, ' ') + 1)
        if (strncasecmp(qualifier, word, length) == 0 && qualifier[length] == ' ')
            return true;
    return false;
}

static bool holds_only_qualifiers(const char *words)
{
    for (size_t length = 0; *(words += strspn(words, "_0123456789")); words += length) {
        length = word_length(words);
        if (!isalpha((unsigned char)*words) || !is_qualifier(words, length))
            return false;
    }
    return true;
}

static bool ends_in(const char *start, const char *end, const char *text)
{
    return (size_t)(end - start) >= strlen(text) && strncasecmp(end - strlen(text), text, strlen(text)) == 0;
}

/* As btAlignedAllocInternal and Mem_Alloc16 do, but not alloc_level or prealloc_aligned. */
static bool is_qualified_alloc(const char *name)
{
    for (const char *at = name; (at = strcasestr(at, "alloc")); at++) {
        const char *rest = at + strlen("alloc");
        rest += strncasecmp(rest, "ate", strlen("ate")) == 0 ? strlen("ate") : 0;
        if (!ends_in(name, at, "pre") && !islower((unsigned char)*rest) && holds_only_qualifiers(rest))
            return true;
    }
    return false;
}

enum role wrappers_role_of(const char *module_path, const char *function)
{
    const char *slash = strrchr(module_path, '/');
    if (any_matches(runtime_modules, slash ? slash + 1 : module_path, 0))
        return ROLE_RUNTIME;
    if (any_matches(standard_functions, function, 0))
        return ROLE_STANDARD;
    if (any_matches(allocators, function, FNM_CASEFOLD) || any_matches(allocator_words, function, 0) ||
        is_qualified_alloc(function))
        return ROLE_ALLOCATOR;
    return strcmp(function, "main") == 0 ? ROLE_MAIN : ROLE_PLAIN;
}

/* A function that main or a thread's start calls is taken for a main loop, whatever its name. */
static bool skips_helpers(const enum role *roles, size_t depth, size_t at)
{
    return at < FARTHEST_REACH && at + 1 < depth && roles[at] == ROLE_ALLOCATOR && roles[at + 1] != ROLE_MAIN &&
           roles[at + 1] != ROLE_RUNTIME;
}

size_t wrappers_charged_frame(const enum role *roles, size_t depth)
{
    size_t charged = 0;
    for (size_t at = 0; at < depth && at - charged <= LONGEST_GAP; at++)
        if (at == charged ? roles[at] >= ROLE_ALLOCATOR : skips_helpers(roles, depth, at))
            charged = at + 1;
    if (charged < depth)
        return charged;

    /* Nothing but wrappers, as when a thread's function is inlined into std::thread. */
    while (charged > 1 && roles[charged - 1] == ROLE_RUNTIME)
        charged--;
    return charged - 1;
}
