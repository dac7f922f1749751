#include "proc/smaps.h"

#include "base/bounds.h"
#include "base/mem.h"
#include "base/order.h"
#include "proc/android_names.h"
#include "proc/procfs.h"
#include "snapshot/snapshot.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* The first prefix that matches decides. glibc names its mappings when asked to. */
static const struct {
    const char *prefix;
    enum vma_kind kind;
} known_names[] = {
    {"/dev/zero", VMA_ANONYMOUS}, {"/anon_hugepage", VMA_ANONYMOUS},
    {"[heap]", VMA_HEAP},         {"[anon: glibc: malloc", VMA_HEAP},
    {"[stack", VMA_STACK},        {"[anon: glibc: pthread stack", VMA_STACK},
    {"[anon:.bss]", VMA_IMAGE},   {"[vdso]", VMA_IMAGE},
    {"[vvar", VMA_IMAGE},         {"[vsyscall]", VMA_IMAGE},
    {"[vectors]", VMA_IMAGE},     {"[sigpage]", VMA_IMAGE},
    {"[", VMA_ANONYMOUS},
};

static enum vma_kind kind_of(const char *name)
{
    if (!*name)
        return VMA_ANONYMOUS;
    for (size_t i = 0; i < COUNT_OF(known_names); i++)
        if (strncmp(name, known_names[i].prefix, strlen(known_names[i].prefix)) == 0)
            return known_names[i].kind;
    return VMA_FILE;
}

static bool is_library_name(const char *path)
{
    const char *slash = strrchr(path, '/');
    const char *suffix = slash ? strstr(slash, ".so") : NULL;
    return suffix && (suffix[3] == '\0' || suffix[3] == '.' || suffix[3] == ' ');
}

bool smaps_parse_heading(char *line, struct vma *vma, const char **name)
{
    *vma = (struct vma){.resident = UNAVAILABLE};
    vma->start = strtoull(line, &line, 16);
    if (*line != '-')
        return false;
    vma->end = strtoull(line + 1, &line, 16);
    const char *access = procfs_word(&line);
    if (vma->end <= vma->start || strlen(access) != 4)
        return false;
    for (unsigned bit = 0; bit < 4; bit++)
        vma->flags |= (unsigned)(access[bit] == "rwxs"[bit]) << bit;

    vma->offset = strtoull(line, &line, 16);
    vma->device = strtoull(line, &line, 16) << 32;
    if (*line != ':')
        return false;
    vma->device |= strtoull(line + 1, &line, 16);
    vma->inode = strtoull(line, &line, 10);
    *name = line + strspn(line, " ");
    vma->kind = kind_of(*name);
    vma->flags |= is_library_name(*name) ? VMA_LIBRARY_NAME : 0;
    return true;
}

static void parse_field(struct smaps *smaps, const char *line)
{
    struct vma *vma = &smaps->vmas[smaps->count - 1];
    int64_t bytes;
    if (procfs_match(line, "Rss:", &bytes)) {
        vma->resident = smaller(bytes, bounded((int64_t)(vma->end - vma->start)));
    } else if (procfs_match(line, "Pss:", &bytes)) {
        vma->proportional = smaller(bounded(bytes), bounded(vma->resident));
    } else if (procfs_match(line, "Private_Hugetlb:", &bytes) || procfs_match(line, "Shared_Hugetlb:", &bytes)) {
        smaps->huge_tlb = bounded(smaps->huge_tlb + bounded(bytes));
    } else if (strncmp(line, "VmFlags:", strlen("VmFlags:")) == 0) {
        vma->flags |= strstr(line, " nr") ? VMA_NO_RESERVE : 0;
        vma->flags |= strstr(line, " nh") ? VMA_NO_HUGE_PAGES : 0;
        vma->flags |= strstr(line, " ht") ? VMA_HUGE_TLB : 0;
        vma->flags |= strstr(line, " gu") ? VMA_HAS_GUARD : 0;
        vma->flags |= strstr(line, " pf") || strstr(line, " io") ? VMA_RAW_PAGES : 0;
        vma->flags |= strstr(line, " dc") || strstr(line, " wf") ? VMA_NOT_INHERITED : 0;
        vma->flags |= strstr(line, " um") || strstr(line, " uw") || strstr(line, " ui") ? VMA_USER_FAULTS : 0;
    }
}

/* A file keeps its name when it is deleted. */
static bool keep_file_name(struct smaps *smaps, struct vma *vma, const char *path)
{
    static const char deleted[] = " (deleted)";
    const bool is_kernels = vma->kind == VMA_IMAGE && !strchr(path, ':');
    const char *slash = strrchr(path, '/'), *name = slash && *path != '[' ? slash + 1 : path;
    size_t length = vma->kind == VMA_FILE || is_kernels ? strlen(name) : 0;
    if (length > strlen(deleted) && strcmp(name + length - strlen(deleted), deleted) == 0)
        length -= strlen(deleted);
    if (!MEM_RESERVE(smaps->names, smaps->names_capacity, smaps->names_size + length + 1))
        return false;
    vma->name = smaps->names_size;
    *(char *)mempcpy(smaps->names + vma->name, name, length) = '\0';
    smaps->names_size += length + 1;
    return true;
}

static bool add_heading(struct smaps *smaps, char *line)
{
    struct vma vma;
    const char *name;
    if (!smaps_parse_heading(line, &vma, &name) || !keep_file_name(smaps, &vma, name))
        return false;
    const struct android_name android = android_name_of(name);
    vma.android_kind = android.kind;
    smaps->is_android |= android.proves_android;
    /* The kernel lets go between reads, so mappings that merged meanwhile come again. The later entry wins. */
    while (smaps->count > 0 && smaps->vmas[smaps->count - 1].end > vma.start)
        smaps->count--;
    if (!MEM_RESERVE(smaps->vmas, smaps->capacity, smaps->count + 1))
        return false;
    smaps->vmas[smaps->count++] = vma;
    return true;
}

static bool parse(struct smaps *smaps, struct procfs_file *file)
{
    for (char *line; (line = procfs_line(file));) {
        const bool is_field = *line >= 'A' && *line <= 'Z';
        if (is_field && smaps->count > 0)
            parse_field(smaps, line);
        else if (!add_heading(smaps, line))
            return false;
    }
    for (size_t i = 0; i < smaps->count; i++)
        if (smaps->vmas[i].resident == UNAVAILABLE)
            return false;

    /* An address space that goes away just ends the text. It then has no beginning either. */
    char first;
    return !file->failed && smaps->count > 0 && pread(file->fd, &first, 1, 0) == 1;
}

static bool is_private_file(const struct vma *vma)
{
    return vma->kind == VMA_FILE && !(vma->flags & VMA_SHARED);
}

/* bionic leaves the padding between a library's parts as it had reserved it. */
static size_t skip_padding(const struct smaps *smaps, size_t at)
{
    enum { LARGEST_PADDING = 2 << 20 };
    const struct vma *vma = &smaps->vmas[at];
    return at + (at + 1 < smaps->count && vma->inode == 0 && !(vma->flags & (VMA_READ | VMA_WRITE)) &&
                 vma->end - vma->start <= LARGEST_PADDING);
}

static bool is_part_of(const struct vma *vma, const struct vma *first)
{
    return is_private_file(vma) && vma->inode == first->inode && vma->device == first->device;
}

/* A loader maps a file privately, in several parts side by side. One part is code, unless the library holds only data.
 */
static void find_images(struct smaps *smaps)
{
    for (size_t first = 0, end; first < smaps->count; first = end) {
        struct vma *vmas = smaps->vmas;
        unsigned flags = vmas[first].flags;
        end = first + 1;
        if (!is_private_file(&vmas[first]))
            continue;
        while (end < smaps->count && is_part_of(&vmas[skip_padding(smaps, end)], &vmas[first])) {
            end = skip_padding(smaps, end);
            flags |= vmas[end++].flags;
        }
        if ((flags & VMA_EXECUTE) || ((flags & VMA_LIBRARY_NAME) && end - first > 1))
            for (size_t i = first; i < end; i++)
                vmas[i].kind = VMA_IMAGE;
    }
}

/* ART's compiled code has the shape of a library. A library that is loaded from a memfd stays one. */
static void apply_android_names(struct smaps *smaps)
{
    for (struct vma *vma = smaps->vmas; vma < smaps->vmas + smaps->count; vma++)
        if (vma->android_kind != VMA_ANONYMOUS && !(vma->android_kind == VMA_ASHMEM && vma->kind == VMA_IMAGE))
            vma->kind = vma->android_kind;
}

enum smaps_result smaps_read(struct smaps *smaps, const char *proc)
{
    struct procfs_file file;
    smaps->count = smaps->names_size = 0;
    smaps->huge_tlb = 0;
    smaps->is_android = false;
    if (!procfs_open(&file, proc, "smaps"))
        return errno == EACCES || errno == EPERM || errno == ENOENT ? SMAPS_UNREADABLE : SMAPS_CUT_OFF;
    const bool whole = parse(smaps, &file);
    procfs_close(&file);
    if (!whole)
        return SMAPS_CUT_OFF;
    find_images(smaps);
    if (smaps->is_android)
        apply_android_names(smaps);
    return SMAPS_WHOLE;
}

size_t smaps_first_after(const struct smaps *smaps, uint64_t address)
{
    return PARTITION_POINT(i, smaps->count, smaps->vmas[i].end <= address);
}

const struct vma *smaps_find(const struct smaps *smaps, uint64_t address)
{
    const size_t at = smaps_first_after(smaps, address);
    return at < smaps->count && smaps->vmas[at].start <= address ? &smaps->vmas[at] : NULL;
}

void smaps_free(struct smaps *smaps)
{
    mem_free(smaps->vmas);
    mem_free(smaps->names);
}
