#include "scan/reading/words.h"

#include "base/xalloc.h"
#include "inject/remote.h"

#include <stdlib.h>
#include <unistd.h>

enum { WORD = sizeof(uint64_t), BUFFER_SIZE = 128 << 10 };

void word_reader_open(struct word_reader *reader, const struct image *image)
{
    *reader = (struct word_reader){.image = image, .buffer = xresize(NULL, BUFFER_SIZE)};
    page_finder_open(&reader->pages, image);
    page_finder_open_original(&reader->shared_pages, image);
}

void word_reader_close(struct word_reader *reader)
{
    page_finder_close(&reader->pages);
    page_finder_close(&reader->shared_pages);
    free(reader->runs.items);
    free(reader->buffer);
}

static struct address_range common_part(struct address_range a, struct address_range b)
{
    return (struct address_range){a.start > b.start ? a.start : b.start, a.end < b.end ? a.end : b.end};
}

/* A page that cannot be read, such as a guard, is passed over. */
static bool read_run(const struct word_reader *reader, struct address_range run, words_visitor *visit, void *context)
{
    for (uint64_t at = run.start; at < run.end;) {
        const size_t size =
            image_read(reader->image, at, reader->buffer, run.end - at < BUFFER_SIZE ? run.end - at : BUFFER_SIZE);
        if (size > 0 && !visit(at, reader->buffer, size / WORD, context))
            return false;
        at = size > 0 ? at + size : (at | ((uint64_t)getpagesize() - 1)) + 1;
    }
    return true;
}

static bool read_mapping(struct word_reader *reader, const struct vma *vma, struct address_range range,
                         words_visitor *visit, void *context)
{
    const uint64_t page = (uint64_t)getpagesize();
    range = common_part(range, (struct address_range){vma->start, vma->end});
    const struct address_range pages = {range.start & -page, (range.end + page - 1) & -page};
    reader->runs.count = 0;
    if (vma->flags & VMA_SHARED)
        page_finder_add(&reader->shared_pages, pages, PAGES_RESIDENT, &reader->runs);
    else
        page_finder_add(&reader->pages, pages, PAGES_WRITTEN, &reader->runs);
    for (size_t i = 0; i < reader->runs.count; i++)
        if (!read_run(reader, common_part(reader->runs.items[i], range), visit, context))
            return false;
    return true;
}

/* A collector may have protected its pages for the time being. */
static bool may_be_read(const struct vma *vma)
{
    return !(vma->flags & VMA_RAW_PAGES) && ((vma->flags & VMA_READ) || vma->resident > 0);
}

bool words_visit(struct word_reader *reader, struct address_range range, words_visitor *visit, void *context)
{
    const struct smaps *smaps = &reader->image->smaps;
    range = (struct address_range){(range.start + WORD - 1) / WORD * WORD, range.end / WORD * WORD};
    for (size_t i = smaps_first_after(smaps, range.start); i < smaps->count && smaps->vmas[i].start < range.end; i++)
        if (may_be_read(&smaps->vmas[i]) && !read_mapping(reader, &smaps->vmas[i], range, visit, context))
            return false;
    return true;
}

uint64_t word_at(const struct image *image, uint64_t address)
{
    uint64_t word;
    return REMOTE_GET(image, address, &word) ? word : 0;
}
