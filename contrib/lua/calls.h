/* Keeps a cycle scope open for each call that is running in a Lua state. Lua's own thread rule holds. */
#ifndef LLM_LUA_CALLS_H
#define LLM_LUA_CALLS_H

#include <lua.h>

/* Returns NULL, or the reason why nothing is timed. Raises an error if Lua is out of memory. */
const char *llm_lua_calls_start(lua_State *lua);

void llm_lua_calls_stop(lua_State *lua);

#endif
