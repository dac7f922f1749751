/* The stat group RHI, for the render hardware interface: what a frame asks of the driver. Any thread. */
#ifndef GRAPHICS_RHI_H
#define GRAPHICS_RHI_H

#include "graphics/ledger.h"

#include <llm/command.h>

#define RHI_GROUP "RHI"

/* A draw's first primitive takes `first` vertices, and each further one `step` more. Zeroed, it is not known. */
struct topology {
    uint8_t first, step;
};

struct rhi_counts {
    uint64_t draws, primitives;
    uint64_t unsized_draws; /* those whose primitives only the driver knows */
    uint64_t uploaded_bytes, compiles;
};

/* Makes the counters, so that each reads 0 until it has counted. */
void rhi_begin(void);
void rhi_count(struct rhi_counts counts);

static inline struct rhi_counts rhi_unsized_draws(uint64_t count)
{
    return (struct rhi_counts){.draws = count, .unsized_draws = count};
}

static inline struct rhi_counts rhi_draw(struct topology topology, uint32_t vertices, uint32_t instances)
{
    if (topology.step == 0)
        return rhi_unsized_draws(1);
    const uint64_t each = vertices < topology.first ? 0 : (vertices - topology.first) / topology.step + 1;
    return (struct rhi_counts){.draws = 1, .primitives = each * instances};
}

static inline void rhi_add(struct rhi_counts *sum, struct rhi_counts term)
{
    sum->draws += term.draws;
    sum->primitives += term.primitives;
    sum->unsized_draws += term.unsized_draws;
    sum->uploaded_bytes += term.uploaded_bytes;
    sum->compiles += term.compiles;
}

/* What tells one timed call from others of its name. */
struct rhi_detail {
    char text[64];
};

struct rhi_detail rhi_size(uint64_t bytes);

/* The object's debug name, or else the noun and the number. It takes the ledger's lock. */
struct rhi_detail rhi_name(struct ledger_key key, const char *noun, uint32_t number);

llm_command rhi_enter(_Atomic llm_stat *cache, const char *call, struct rhi_detail detail);

/* These time the rest of the block: as work of the driver's, or as a wait for the GPU or the display. */
#define RHI_TIME(call, detail)        \
    static _Atomic llm_stat rhi_stat; \
    __attribute__((cleanup(llm_command_leave), unused)) llm_command rhi_call = rhi_enter(&rhi_stat, call, detail)
#define RHI_WAIT(call) LLM_WAIT_SCOPE(RHI_GROUP, call)

/* A wait, after which the frame ends. */
#define RHI_PRESENT(call)                                                       \
    __attribute__((cleanup(rhi_end_frame), unused)) const int rhi_presents = 0; \
    RHI_WAIT(call)

static inline void rhi_end_frame(__attribute__((unused)) const int *unused)
{
    llm_present();
}

#endif
