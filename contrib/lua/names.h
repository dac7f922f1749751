/* Finds a name for a Lua or C function. Slow, so it is done once for each. Safe in a hook: it runs no Lua code, raises
 * no error and allocates no Lua object. */
#ifndef LLM_LUA_NAMES_H
#define LLM_LUA_NAMES_H

#include <lua.h>
#include <stddef.h>

/* `call` is a level of the thread's stack, and its function is on top of that stack. Gives a name such as
 * "update (enemy.lua:12)" or "string.format". */
void llm_lua_name_function(lua_State *lua, lua_Debug *call, char *name, size_t size);

#endif
