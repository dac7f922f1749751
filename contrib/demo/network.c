/* Sends a packet a frame, and keeps it until it is acknowledged. Shows a slow leak beside memory that only churns:
 * Network/Packets levels off, and Network/Receipts never does. */
#include "system.h"

#include <llm/stats.h>
#include <stdlib.h>

enum { WINDOW = 2 * FRAMES_PER_SECOND, RECEIPT_SIZE = 256 };

struct receipt {
    struct receipt *older;
};

static void *unacknowledged[WINDOW];
static struct receipt *receipts;

/* The leak, on purpose: nothing ever trims this list. */
static void keep_receipt(void)
{
    LLM_SCOPE_NAMED("Network/Receipts");
    struct receipt *receipt = game_alloc(RECEIPT_SIZE);
    receipt->older = receipts;
    receipts = receipt;
}

static void tick(const struct frame *frame)
{
    LLM_CYCLE_SCOPE("Network", "SendPacket");
    LLM_SCOPE_NAMED("Network/Packets");
    void **packet = &unacknowledged[frame->number % WINDOW];
    free(*packet);
    const uint32_t size = random_between(frame->random, 1 * KIB, 16 * KIB);
    *packet = game_alloc(size);
    LLM_COUNTER_ADD("Network", "Bytes sent", size);
    keep_receipt();
}

static void stop(void)
{
    for (size_t i = 0; i < WINDOW; i++)
        free(unacknowledged[i]);
}

const struct system network_system = {.name = "network", .tick = tick, .stop = stop};
