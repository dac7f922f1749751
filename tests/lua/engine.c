/* An engine that links the Lua module, and meets errors and yields in C. Runs one frame, prints its PID, and waits for
 * the end of its input. */
#include <lauxlib.h>
#include <llm/stats.h>
#include <llm_lua.h>
#include <lualib.h>
#include <unistd.h>

static const char script[] = "function broken() refuse() end\n"
                             "function patrol() while true do wait() end end\n";

static int refuse(lua_State *lua)
{
    LLM_CYCLE_SCOPE("Engine", "SkippedByTheError");
    return luaL_error(lua, "planted");
}

static int wait_a_frame(lua_State *lua)
{
    return lua_yield(lua, 0);
}

static void call_broken(lua_State *lua)
{
    LLM_CYCLE_SCOPE("Engine", "Call");
    lua_getglobal(lua, "broken");
    lua_pcall(lua, 0, 0, 0);
    llm_lua_settle(lua);
    lua_pop(lua, 1);
    LLM_CYCLE_SCOPE("Engine", "AfterError");
}

static void schedule(lua_State *lua)
{
    LLM_CYCLE_SCOPE("Engine", "Schedule");
    lua_State *task = lua_newthread(lua);
    lua_getglobal(task, "patrol");
    for (int turn = 0, results; turn < 3; turn++) {
        lua_resume(task, lua, 0, &results);
        llm_lua_settle(lua);
        LLM_CYCLE_SCOPE("Engine", "AfterYield");
    }
}

int main(void)
{
    lua_State *lua = luaL_newstate();
    luaL_openlibs(lua);
    lua_register(lua, "refuse", refuse);
    lua_register(lua, "wait", wait_a_frame);
    if (luaL_loadbuffer(lua, script, sizeof script - 1, "@ai.lua") != LUA_OK || lua_pcall(lua, 0, 0, 0) != LUA_OK)
        return 1;
    luaL_requiref(lua, "llm", luaopen_llm, 1);

    llm_frame();
    call_broken(lua);
    schedule(lua);
    llm_frame();

    printf("%d\n", getpid());
    fflush(stdout);
    while (getchar() != EOF) {
    }
    lua_close(lua);
    return 0;
}
