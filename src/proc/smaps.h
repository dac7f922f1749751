/* A process's mappings, from /proc/PID/smaps. One thread at a time. */
#ifndef PROC_SMAPS_H
#define PROC_SMAPS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* What a mapping is, as far as the kernel's names tell. */
enum vma_kind {
    VMA_ANONYMOUS,
    VMA_FILE,
    VMA_IMAGE, /* part of the executable or of a library, or the kernel's own code such as the vdso */
    VMA_HEAP,  /* the brk heap, or memory that an allocator has named */
    VMA_STACK,
    VMA_DALVIK_HEAP, /* from here on, only in an Android process */
    VMA_DALVIK_OTHER,
    VMA_ART_CODE,
    VMA_ASHMEM,
    VMA_GRAPHICS,
};

enum vma_flag {
    VMA_READ = 1 << 0,
    VMA_WRITE = 1 << 1,
    VMA_EXECUTE = 1 << 2,
    VMA_SHARED = 1 << 3,
    VMA_NO_RESERVE = 1 << 4,
    VMA_NO_HUGE_PAGES = 1 << 5, /* which MAP_STACK implies from Linux 6.7 */
    VMA_HAS_GUARD = 1 << 6,     /* guard pages inside it, by madvise */
    VMA_LIBRARY_NAME = 1 << 7,
    VMA_RAW_PAGES = 1 << 8,      /* VM_PFNMAP or VM_IO: a driver's pages, which the kernel need not count in Rss */
    VMA_HUGE_TLB = 1 << 9,       /* which it never counts there */
    VMA_NOT_INHERITED = 1 << 10, /* a child lacks it, or finds it wiped */
    VMA_USER_FAULTS = 1 << 11,   /* by userfaultfd */
};

struct vma {
    uint64_t start, end;
    uint64_t offset, device, inode;
    int64_t resident;
    int64_t proportional; /* Pss, which the kernel rounds down to a KiB */
    enum vma_kind kind;
    enum vma_kind android_kind; /* what it is in an Android process; VMA_ANONYMOUS if just the same */
    unsigned flags;
    size_t name; /* for smaps_file_name */
};

/* Zero means empty. */
struct smaps {
    struct vma *vmas; /* in order of address, with no overlap */
    size_t count, capacity;
    char *names;
    size_t names_size, names_capacity;
    int64_t huge_tlb; /* bytes that the kernel leaves out of RSS */
    bool is_android;  /* so its heaps and stacks all have names */
};

enum smaps_result {
    SMAPS_WHOLE,
    SMAPS_UNREADABLE,
    SMAPS_CUT_OFF, /* the process ended or called exec meanwhile, or we ran out of memory */
};

enum smaps_result smaps_read(struct smaps *smaps, const char *proc);
void smaps_free(struct smaps *smaps);

/* The index of the first mapping that ends after the address. */
size_t smaps_first_after(const struct smaps *smaps, uint64_t address);

/* The mapping that holds it, or NULL. */
const struct vma *smaps_find(const struct smaps *smaps, uint64_t address);

/* The name of the mapping's file, without the folder and in any bytes, or the kernel's name for its own code. Else "".
 */
static inline const char *smaps_file_name(const struct smaps *smaps, const struct vma *vma)
{
    return smaps->names + vma->name;
}

/* Parses a line of `maps`, which is also the first line of each entry in `smaps`. `name` points into the line. */
bool smaps_parse_heading(char *line, struct vma *vma, const char **name);

#endif
