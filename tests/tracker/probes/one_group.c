/* Every use of a declared group, whose mode the test gives as MODE. It is compiled and never run. */
#include <llm/stats.h>

#ifndef MODE
#define MODE LLM_GROUP_REMOVED
#endif

LLM_DECLARE_STAT_GROUP(Secret, MODE);
LLM_DECLARE_STAT(solving, Secret, "SecretScope", LLM_STAT_CYCLE);
LLM_DECLARE_STAT(contacts, Secret, "SecretCounter", LLM_STAT_COUNTER);
LLM_DECLARE_STAT(energy, Secret, "SecretSum", LLM_STAT_FLOAT_ACCUMULATOR);

int costly(void);
void step(void);

void step(void)
{
    LLM_GROUP_SCOPE(Secret, "SecretQuick");
    LLM_STAT_SCOPE(solving);
    LLM_STAT_SCOPE_IF(costly(), solving);
    LLM_STAT_SET(contacts, costly());
    LLM_STAT_ADD(energy, costly());
    LLM_STAT_SUBTRACT(contacts, costly());
    LLM_STAT_CLEAR(energy);
}
