/* Game logic in Lua, whose collector draws a sawtooth in the console. Shows how an engine links the Lua module,
 * which tags the interpreter's memory and times its functions for `stat lua`. */
#include "system.h"

#include <lauxlib.h>
#include <llm/stats.h>
#include <llm_lua.h>
#include <lualib.h>

static const char script[] = "local actors, population = {}, 10000\n"
                             "local function spawn(id, frame)\n"
                             "    local name = ('actor %d of frame %d'):format(id, frame)\n"
                             "    actors[id] = {name = name, position = {x = id, y = frame}, items = {'sword', id}}\n"
                             "end\n"
                             "for id = 1, population do spawn(id, 0) end\n"
                             "function tick(frame)\n"
                             "    for i = 1, 40 do spawn((frame * 40 + i) % population + 1, frame) end\n"
                             "end\n";

static lua_State *lua;

static bool succeeded(int status)
{
    if (status == LUA_OK)
        return true;
    llm_lua_settle(lua);
    game_log("script: %s", lua_tostring(lua, -1));
    lua_pop(lua, 1);
    return false;
}

static bool start(void)
{
    LLM_SCOPE_NAMED("Lua"); /* for what comes before the module */
    lua = luaL_newstate();
    if (!lua) {
        game_log("script: out of memory");
        return false;
    }
    luaL_openlibs(lua);
    if (!succeeded(luaL_loadbuffer(lua, script, sizeof script - 1, "@actors.lua")) ||
        !succeeded(lua_pcall(lua, 0, 0, 0)))
        return false;
    luaL_requiref(lua, "llm", luaopen_llm, true);
    lua_pop(lua, 1);
    return true;
}

static void tick(const struct frame *frame)
{
    LLM_CYCLE_SCOPE("Game", "RunScripts");
    lua_getglobal(lua, "tick");
    lua_pushinteger(lua, (lua_Integer)frame->number);
    succeeded(lua_pcall(lua, 1, 0, 0));
}

static void stop(void)
{
    lua_close(lua);
}

const struct system script_system = {.name = "script", .start = start, .tick = tick, .stop = stop};
