/* Reads the words of an image that can hold a pointer: those in pages that the program has written. Pages that were
 * never touched, a file's own pages and a device's are left alone, so reading brings no page into being. One thread at
 * a time. */
#ifndef SCAN_READING_WORDS_H
#define SCAN_READING_WORDS_H

#include "scan/memory/pages.h"

struct word_reader {
    const struct image *image;
    struct page_finder pages;
    struct page_finder shared_pages; /* of the process itself, since a copy starts with none */
    struct range_list runs;
    uint64_t *buffer;
};

void word_reader_open(struct word_reader *reader, const struct image *image);
void word_reader_close(struct word_reader *reader);

/* Gives the next words, in order of address. Returns false to stop. */
typedef bool words_visitor(uint64_t address, const uint64_t *words, size_t count, void *context);

/* False if the visitor has stopped it. */
bool words_visit(struct word_reader *reader, struct address_range range, words_visitor *visit, void *context);

/* 0 if it cannot be read. */
uint64_t word_at(const struct image *image, uint64_t address);

#endif
