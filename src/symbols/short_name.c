#include "symbols/short_name.h"

#include "base/hash.h"
#include "base/text.h"
#include "base/xalloc.h"

#include <ctype.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#ifdef HAVE_LIBIBERTY
#define HAVE_DECL_BASENAME 1
#include <libiberty/demangle.h>
#endif

enum { READABLE_LENGTH = 60, DEEPEST_TEMPLATE = 3, NO_TEMPLATES = -1, ALL_TEMPLATES = INT_MAX };

#define HASH_SIGN " #"
enum { HASH_LENGTH = sizeof HASH_SIGN "01234567" - 1, HEAD_SIZE = 96, TAIL_LENGTH = 64 };

static bool begins_with(const char *text, const char *start)
{
    return strncmp(text, start, strlen(start)) == 0;
}

/* A dot alone does not begin a suffix: Go and Rust have dots in their names. */
static size_t length_without_suffixes(const char *symbol)
{
    static const char *const clones[] = {".cold",       ".part.", ".isra.",   ".constprop.",   ".lto_priv.",
                                         ".localalias", ".llvm.", ".__uniq.", ".specialized.", "._omp_fn."};
    size_t length = 1;
    for (; symbol[length] && symbol[length] != '@'; length++) {
        if (symbol[length] == '.' && isdigit((unsigned char)symbol[length + 1]))
            return length;
        for (size_t i = 0; symbol[length] == '.' && i < COUNT_OF(clones); i++)
            if (begins_with(symbol + length, clones[i]))
                return length;
    }
    return length;
}

/* For the caller to free; NULL if the symbol is not mangled. */
static char *demangle(const char *symbol)
{
#ifdef HAVE_LIBIBERTY
    return cplus_demangle(symbol, DMGL_AUTO);
#else
    (void)symbol;
    return NULL;
#endif
}

/* The length of "operator<<" or the like at `at`, whose brackets open and close nothing; or 0. */
static size_t operator_length(const char *name, const char *at)
{
    if (*at != 'o' || !begins_with(at, "operator") || (at > name && (isalnum((unsigned char)at[-1]) || at[-1] == '_')))
        return 0;
    const char *sign = at + strlen("operator");
    return (size_t)(sign - at) + (begins_with(sign, "()") ? 2 : strspn(sign, "<=>-"));
}

static const char *after_parentheses(const char *at)
{
    size_t open = 0;
    do {
        open += *at == '(';
        open -= *at++ == ')';
    } while (*at && open > 0);
    return at;
}

/* The length of what a name is better without at `at`, or 0. */
static size_t clutter_length(const char *at)
{
    static const char *const clutter[] = {"(anonymous namespace)::", "__cxx11::", "[abi:cxx11]", " const::"};
    for (size_t i = 0; i < COUNT_OF(clutter); i++)
        if (*at == *clutter[i] && begins_with(at, clutter[i]))
            return strlen(clutter[i]) - (*at == ' ' ? strlen("::") : 0);
    if (*at == '(')
        return (size_t)(after_parentheses(at) - at);
    return at[0] == ' ' && at[1] == '>' ? 1 : 0;
}

/* Adds as much as leaves room for a NUL, and returns the new length. */
static size_t put(char *out, size_t size, size_t length, const char *text, size_t count)
{
    for (size_t i = 0; i < count && length + 1 < size; i++)
        out[length++] = text[i];
    return length;
}

/* Copies the name, with "..." for template arguments that are nested more than `kept` deep. Returns its length. */
static size_t abridge(char *out, size_t size, const char *name, int kept)
{
    size_t length = 0;
    int depth = 0;
    for (const char *at = name; *at && length + 1 < size;) {
        const size_t clutter = clutter_length(at), sign = operator_length(name, at);
        const size_t step = clutter ? clutter : sign ? sign : 1;
        /* Rust's <T as Trait>::f holds no arguments. */
        const bool opens = *at == '<' && at > name, closes = *at == '>' && depth > 0;
        depth -= closes;
        const bool shown = depth <= kept || (depth == 0 && !opens && !closes);
        if (shown && !clutter) {
            length = put(out, size, length, at, step);
            length = put(out, size, length, "...", opens && depth == kept ? strlen("...") : 0);
        }
        depth += opens;
        at += step;
    }
    out[length] = '\0';
    return length;
}

/* A thread's lambda is inlined into std::thread, whose name holds it too deep to survive abridging. Cuts `name` down to
 * the lambda, if it is such a name. */
static const char *thread_lambda(char *name)
{
    static const char opening[] = "std::thread::_State_impl<std::thread::_Invoker<std::tuple<";
    if (!begins_with(name, opening) || !strstr(name, ">::_M_run"))
        return NULL;
    char *lambda = name + strlen(opening), *end = lambda;
    for (int depth = 0; *end && (depth > 0 || !strchr(",>", *end)); end++)
        depth += (strchr("<(", *end) != NULL) - (strchr(">)", *end) != NULL);
    if (end[-1] != '}')
        return NULL;
    *end = '\0';
    return lambda;
}

/* Returns whether all of it fits. */
static bool append(char *out, size_t size, const char *raw)
{
    char roomy[SHORT_NAME_SIZE + TEXT_ESCAPED_SIZE(4)];
    const size_t used = strlen(out);
    return text_escape(out + used, size - used, raw, strlen(raw)) == text_escape(roomy, sizeof roomy, raw, strlen(raw));
}

/* What follows the start of a long name is most often alike, so its end is kept too. */
static void append_with_hash(char out[SHORT_NAME_SIZE], const char *name, uint32_t hash)
{
    const size_t used = strlen(out), length = strlen(name);
    if (!append(out, SHORT_NAME_SIZE - HASH_LENGTH, name)) {
        const char *tail = name + (length > TAIL_LENGTH ? length - TAIL_LENGTH : 0);
        while ((*tail & 0xc0) == 0x80)
            tail++;
        out[used] = '\0';
        append(out, HEAD_SIZE, name);
        append(out, SHORT_NAME_SIZE, "...");
        append(out, SHORT_NAME_SIZE - HASH_LENGTH, tail);
    }
    snprintf(out + strlen(out), HASH_LENGTH + 1, HASH_SIGN "%08" PRIx32, hash);
}

static bool try_to_append(char out[SHORT_NAME_SIZE], const char *name)
{
    const size_t used = strlen(out);
    const bool fits = append(out, SHORT_NAME_SIZE, name);
    out[fits ? strlen(out) : used] = '\0';
    return fits;
}

static void append_plain(char out[SHORT_NAME_SIZE], const char *name)
{
    if (!try_to_append(out, name))
        append_with_hash(out, name, hash_bytes(name, strlen(name)));
}

static void append_demangled(char out[SHORT_NAME_SIZE], const char *name, bool whole)
{
    const size_t size = strlen("<...") * strlen(name) + 1;
    char *text = xalloc(size, 1);
    const uint32_t hash = hash_bytes(text, abridge(text, size, name, ALL_TEMPLATES));
    if (!whole || !try_to_append(out, text)) {
        int kept = DEEPEST_TEMPLATE;
        while (abridge(text, size, name, kept) > READABLE_LENGTH && kept > 0)
            kept--;
        if (whole || !try_to_append(out, text))
            append_with_hash(out, text, hash);
    }
    free(text);
}

static void write_name(char out[SHORT_NAME_SIZE], const char *symbol, bool whole)
{
    /* The compiler names a file's initializers after the first thing that the file defines. */
    static const char initializers[] = "_GLOBAL__sub_I_";
    const bool initializes = begins_with(symbol, initializers);
    symbol += initializes ? strlen(initializers) : 0;

    char *plain = xcopy_prefix(symbol, *symbol ? length_without_suffixes(symbol) : 0);
    char *demangled = demangle(plain);
    const char *lambda = demangled ? thread_lambda(demangled) : NULL;
    snprintf(out, SHORT_NAME_SIZE, "%s", initializes ? "initializers near " : lambda ? "thread of " : "");
    if (demangled)
        append_demangled(out, lambda ? lambda : demangled, whole);
    else
        append_plain(out, plain);
    free(demangled);
    free(plain);
}

void short_name(char out[SHORT_NAME_SIZE], const char *symbol)
{
    write_name(out, symbol, false);
}

void short_name_whole(char out[SHORT_NAME_SIZE], const char *symbol)
{
    write_name(out, symbol, true);
}

void short_name_bare(char out[SHORT_NAME_SIZE], const char *name)
{
    const size_t length = abridge(out, SHORT_NAME_SIZE, name, NO_TEMPLATES);
    if (length > HASH_LENGTH && begins_with(out + length - HASH_LENGTH, HASH_SIGN))
        out[length - HASH_LENGTH] = '\0';
}
