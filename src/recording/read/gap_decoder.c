#include "recording/read/gap_decoder.h"

#include "snapshot/gap.h"

/* Release 0.1.0 stored no gaps, but its warnings tell them. These are its words, and must not follow today's. */
static const struct {
    const char *words;
    enum gap_id gap;
} first_warnings[] = {
    {"another malloc comes before", GAP_OWN_MALLOC},
    {"would not let the tracker hook", GAP_EXTENDED_CALLS},
    {"libllm-nohooks counts only", GAP_NO_HOOKS},
    {"blocks from before llm_init", GAP_LATE_START},
    {"went uncounted", GAP_BLOCKS},
    {"matched no recorded block", GAP_UNKNOWN_FREES},
    {"went into Untracked", GAP_MAPPINGS},
    {"went into (other)", GAP_NAMES},
    {"more than 256 deep", GAP_SCOPES},
    {"of the API went wrong", GAP_SCOPES},
    {"have a vaguer origin", GAP_STACKS},
    {"thread rules match only", GAP_THREAD_RULES},
    {"only the total of resident memory", GAP_TOTAL_ONLY},
    {"could not be kept in full", GAP_FRAMES},
    {"frames were overwritten", GAP_FRAMES},
    {"frame stats are missing", GAP_FRAMES},
    {"did not get into the history", GAP_HISTORY},
    {"or the like became (other)", GAP_CYCLES},
    {"could not be registered", GAP_CYCLES},
    {"went untimed", GAP_CYCLES},
    {"so times are wrong", GAP_CYCLES},
    {"had to be dropped", GAP_DEMANDS},
    {"on a world found no room", GAP_WORLDS},
    {"events of worlds were overwritten", GAP_WORLDS},
    {"figures of worlds are missing", GAP_WORLDS},
    {"a loss that this llmtop does not know", GAP_UNKNOWN},
    {"went untracked for want of a segment", GAP_CHILDREN},
    {"these figures end at an exec", GAP_EXEC},
    {"was cut off", GAP_CUT_OFF},
};

static void note_first_warnings(struct snapshot *snapshot)
{
    for (size_t warning = 0; warning < snapshot->warning_count; warning++)
        for (size_t i = 0; i < COUNT_OF(first_warnings); i++)
            if (strstr(snapshot->warnings[warning], first_warnings[i].words))
                gap_note(snapshot, first_warnings[i].gap);
}

void gap_decoder_take_gaps(struct varint_reader *reader, const struct decoded_texts *texts, struct snapshot *snapshot)
{
    if (!has_more(reader)) {
        note_first_warnings(snapshot);
        return;
    }
    for (size_t left = get_count(reader); left > 0; left--) {
        const size_t name = get_below(reader, texts->count);
        if (!reader->failed)
            gap_note(snapshot, gap_named(texts->items[name]));
    }
}

bool gap_decoder_take_omissions(struct varint_reader content, struct snapshot *snapshot)
{
    while (has_more(&content)) {
        char name[RECORDING_TEXT_SIZE];
        get_string(&content, name, sizeof name);
        const enum omission id = omission_named(name);
        const int64_t ceiling = varint_get(&content);
        if (id < OMISSION_COUNT)
            omission_raise(&snapshot->omissions, id, ceiling);
        else
            gap_note(snapshot, GAP_UNKNOWN);
    }
    return !content.failed;
}
