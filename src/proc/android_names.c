#include "proc/android_names.h"

#include "base/mem.h"

#include <string.h>

struct rule {
    const char *prefix, *suffix;
    enum vma_kind kind;
};

/* The first rule that matches decides. The kinds follow the lines of `dumpsys meminfo`, which Android's libmeminfo
 * defines. These are the labels in "[anon:LABEL]", which bionic and ART give through prctl. */
static const struct rule label_rules[] = {
    {"scudo:", "", VMA_HEAP},
    {"libc_malloc]", "", VMA_HEAP}, /* jemalloc */
    {"GWP-ASan", "", VMA_HEAP},

    {"stack_and_tls:", "", VMA_STACK},
    {"thread signal stack", "", VMA_STACK},

    {"linker_alloc", "", VMA_IMAGE},
    {"bionic_alloc", "", VMA_IMAGE},
    {"cfi shadow", "", VMA_IMAGE},

    {"dalvik-main space", "", VMA_DALVIK_HEAP},
    {"dalvik-alloc space", "", VMA_DALVIK_HEAP},
    {"dalvik-large object space", "", VMA_DALVIK_HEAP},
    {"dalvik-free list large object space", "", VMA_DALVIK_HEAP},
    {"dalvik-non moving space", "", VMA_DALVIK_HEAP},
    {"dalvik-zygote space", "", VMA_DALVIK_HEAP},

    {"dalvik-", ".art]", VMA_ART_CODE},   /* an image that was compressed */
    {"dalvik-classes", "", VMA_ART_CODE}, /* likewise a dex file */
    {"dalvik-", "-code-cache]", VMA_ART_CODE},
    {"dalvik-", "", VMA_DALVIK_OTHER},
};

static const struct rule file_rules[] = {
    {"/", ".dex", VMA_ART_CODE},
    {"/", ".odex", VMA_ART_CODE},
    {"/", ".vdex", VMA_ART_CODE},
    {"/", ".oat", VMA_ART_CODE},
    {"/", ".art", VMA_ART_CODE},
    {"/memfd:jit-cache", "", VMA_ART_CODE},
    {"/memfd:/jit-cache", "", VMA_ART_CODE},
    {"/memfd:jit-zygote-cache", "", VMA_ART_CODE},
    {"/dev/ashmem/jit-zygote-cache", "", VMA_ART_CODE},

    {"/dev/ashmem", "", VMA_ASHMEM},
    {"/memfd:", "", VMA_ASHMEM}, /* which takes ashmem's place on newer devices */

    {"/dev/kgsl", "", VMA_GRAPHICS}, /* Adreno */
    {"/dev/mali", "", VMA_GRAPHICS},
    {"/dev/pvr", "", VMA_GRAPHICS}, /* PowerVR */
    {"/dev/dri/", "", VMA_GRAPHICS},
    {"/dmabuf", "", VMA_GRAPHICS},
    {"anon_inode:dmabuf", "", VMA_GRAPHICS}, /* before Linux 5.3 */
};

static const char *after(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0 ? text + strlen(prefix) : NULL;
}

static bool ends_with(const char *text, size_t length, const char *suffix)
{
    return length >= strlen(suffix) && memcmp(text + length - strlen(suffix), suffix, strlen(suffix)) == 0;
}

static enum vma_kind match(const struct rule *rules, size_t count, const char *name)
{
    static const char deleted[] = " (deleted)";
    size_t length = strlen(name);
    length -= ends_with(name, length, deleted) ? strlen(deleted) : 0;
    for (const struct rule *rule = rules; rule < rules + count; rule++)
        if (*name == *rule->prefix && after(name, rule->prefix) && ends_with(name, length, rule->suffix))
            return rule->kind;
    return VMA_ANONYMOUS;
}

struct android_name android_name_of(const char *name)
{
    const char *label = after(name, "[anon:");
    label = label ? label : after(name, "[anon_shmem:");
    if (!label)
        return (struct android_name){.kind = match(file_rules, COUNT_OF(file_rules), name)};
    const enum vma_kind kind = match(label_rules, COUNT_OF(label_rules), label);
    return (struct android_name){.kind = kind, .proves_android = kind != VMA_ANONYMOUS};
}
