#include "attribution/runtime_heaps.h"

#include "base/mem.h"

#include <fnmatch.h>
#include <stddef.h>

#define HOTSPOT "libjvm.so*"

/* The first that matches counts. A collector maps its tables as it maps the heap, so they are part of it. */
static const struct runtime_heap heaps[] = {
    {"JVM code cache", HOTSPOT, "CodeHeap::*", false},
    {"JVM metaspace", HOTSPOT, "metaspace::*", false},
    {"Java heap", HOTSPOT, "G1*", false},
    {"Java heap", HOTSPOT, "*Generation::*", false},
    {"Java heap", HOTSPOT, "PS*Gen::*", false},
    {"Java heap", HOTSPOT, "*CollectedHeap::*", false},
    {"Java heap", HOTSPOT, "ParallelScavengeHeap::*", false},
    {"Java heap", HOTSPOT, "ShenandoahHeap*::*", false},
    {"Java heap", HOTSPOT, "EpsilonHeap::*", false},
    {"JVM heaps", HOTSPOT, "", true},

    {"V8 code", "*", "v8::internal::CodeRange::*", false},
    {"V8 heap", "*", "v8::internal::MemoryAllocator::*", false},
    {"V8 heap", "*", "v8::internal::*Space::*", false},

    /* CPython's own code maps nothing but arenas. Its module mmap is a library of its own, or has symbols. */
    {"Python heap", "*", "_PyObject_ArenaMmap", true},
    {"Python heap", "*", "_PyMem_ArenaAlloc", true},
    {"Python heap", "python", "", true},
    {"Python heap", "python[0-9]*", "", true},
    {"Python heap", "libpython[0-9]*", "", true},

    /* Only a program with cgo maps through libc. */
    {"Go heap", "*", "x_cgo_mmap", false},
    {"Go heap", "*", "runtime.callCgoMmap*", false},
};

const struct runtime_heap *runtime_heap_of(const char *module_name, const char *function)
{
    for (const struct runtime_heap *heap = heaps; heap < heaps + COUNT_OF(heaps); heap++)
        if (fnmatch(heap->module, module_name, 0) == 0 && fnmatch(heap->function, function, 0) == 0)
            return heap;
    return NULL;
}
