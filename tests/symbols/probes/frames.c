/* Prints "FUNCTION FILE:LINE" for each frame of each of a target's shares. */
#include "target/target.h"

#include <stdio.h>

int main(int argc, char **argv)
{
    struct error error = {"give a target"};
    struct snapshot snapshot = {0};
    struct source *source = argc == 2 ? target_open(argv[1], &error) : NULL;
    const bool read = source && source_now(source, &snapshot, &error);
    for (size_t i = 0; read && i < snapshot.function_usage_count; i++) {
        struct frame frames[64];
        bool cut = false;
        const size_t depth = source_stack(source, snapshot.function_usages[i].stack, frames, 64, &cut);
        for (const struct frame *frame = frames; frame < frames + depth; frame++) {
            const struct code_name name = source_name(source, frame->site);
            printf("%s %s:%u\n", frame->function, name.file ? name.file : "", name.line);
        }
    }
    if (!read)
        fprintf(stderr, "%s\n", error.text);
    snapshot_free(&snapshot);
    source_close(source);
    return !read;
}
