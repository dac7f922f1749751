/* Lua 5.4 under llmtop: each call is a cycle scope in the stat group "Lua", and the interpreter's memory has a tag.
 * A script loads it with require "llm"; an engine compiles this folder's files in. Lua's own thread rule holds. */
#ifndef LLM_LUA_H
#define LLM_LUA_H

#ifdef __cplusplus
extern "C" {
#endif

#include <lua.h>

/* Starts tagging and timing, unless the tracker is off: luaL_requiref(lua, "llm", luaopen_llm, true). */
__attribute__((visibility("default"))) int luaopen_llm(lua_State *lua);

/* Ends the scopes of calls that are no longer running. Lua tells a hook nothing of an error or a yield that comes back
 * to C, so call this after lua_resume, and after a lua_pcall that failed. Any thread of the same state will do. */
__attribute__((visibility("default"))) void llm_lua_settle(lua_State *lua);

#ifdef __cplusplus
}
#endif

#endif
