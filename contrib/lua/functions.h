/* The stat of each function that one Lua state has called. Safe in a hook, as names.h is. */
#ifndef LLM_LUA_FUNCTIONS_H
#define LLM_LUA_FUNCTIONS_H

#include <llm/stats.h>
#include <lua.h>

enum { LLM_LUA_BUCKETS = 4096 };

/* Begins zeroed, but for `group`. */
struct llm_lua_functions {
    llm_stat_group group;
    uint32_t count;
    struct llm_lua_function *buckets[LLM_LUA_BUCKETS];
};

/* The stat of the function at that level of the thread's stack. If it is about to resume a coroutine, sets `resumed`.
 */
llm_stat llm_lua_functions_find(struct llm_lua_functions *functions, lua_State *lua, lua_Debug *call,
                                lua_State **resumed);

void llm_lua_functions_clear(struct llm_lua_functions *functions);

#endif
