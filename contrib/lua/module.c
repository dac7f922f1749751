/* The functions of require "llm", and the allocator that tags the interpreter's memory. */
#include "calls.h"
#include "llm_lua.h"

#include <lauxlib.h>
#include <llm/llm.h>
#include <stdlib.h>

/* Stands in front of the state's own allocator. Not a Lua object, as it may have to outlive all of those. */
struct tagger {
    lua_Alloc allocate;
    void *data;
    llm_tag tag;
};

/* The registry holds a userdata with the tagger's address. Its user value is the name of the tag. */
static const char registry_key;

static void *allocate_tagged(void *data, void *block, size_t old_size, size_t size)
{
    const struct tagger *tagger = data;
    if (size == 0)
        return tagger->allocate(tagger->data, block, old_size, 0);
    LLM_SCOPE(tagger->tag);
    return tagger->allocate(tagger->data, block, old_size, size);
}

/* If another allocator has been put in front since, that one still calls the tagger, which must then stay. */
static int remove_tagger(lua_State *lua)
{
    struct tagger **tagger = lua_touserdata(lua, 1);
    void *data;
    if (lua_getallocf(lua, &data) == allocate_tagged && data == *tagger) {
        lua_setallocf(lua, (*tagger)->allocate, (*tagger)->data);
        free(*tagger);
    }
    *tagger = NULL;
    return 0;
}

static void insert_tagger(lua_State *lua, struct tagger **place, llm_tag tag)
{
    LLM_SCOPE_NAMED("LuaProfiler");
    struct tagger *tagger = llm_is_active() ? malloc(sizeof *tagger) : NULL;
    if (!tagger)
        return;
    tagger->allocate = lua_getallocf(lua, &tagger->data);
    tagger->tag = tag;
    lua_setallocf(lua, allocate_tagged, tagger);
    *place = tagger;
}

/* Pushes the registry's userdata, which is made at the first call. */
static struct tagger *push_tagger(lua_State *lua)
{
    if (lua_rawgetp(lua, LUA_REGISTRYINDEX, &registry_key) == LUA_TUSERDATA)
        return *(struct tagger **)lua_touserdata(lua, -1);
    lua_pop(lua, 1);

    struct tagger **place = lua_newuserdatauv(lua, sizeof *place, 1);
    *place = NULL;
    const llm_tag tag = llm_tag_register(lua_pushliteral(lua, "Lua"), NULL);
    lua_setiuservalue(lua, -2, 1);
    lua_createtable(lua, 0, 1);
    lua_pushcfunction(lua, remove_tagger);
    lua_setfield(lua, -2, "__gc");
    lua_setmetatable(lua, -2);
    lua_pushvalue(lua, -1);
    lua_rawsetp(lua, LUA_REGISTRYINDEX, &registry_key);
    insert_tagger(lua, place, tag);
    return *place;
}

/* llm.tag(path) returns the path before it. */
static int set_tag(lua_State *lua)
{
    const char *path = luaL_checkstring(lua, 1);
    struct tagger *tagger = push_tagger(lua);
    if (tagger)
        tagger->tag = llm_tag_register(path, NULL);
    lua_getiuservalue(lua, -1, 1);
    lua_pushvalue(lua, 1);
    lua_setiuservalue(lua, -3, 1);
    return 1;
}

/* llm.start() returns true, or nil and the reason. */
static int start(lua_State *lua)
{
    const char *failure = llm_lua_calls_start(lua);
    if (!failure) {
        lua_pushboolean(lua, true);
        return 1;
    }
    luaL_pushfail(lua);
    lua_pushstring(lua, failure);
    return 2;
}

static int stop(lua_State *lua)
{
    llm_lua_calls_stop(lua);
    return 0;
}

static int end_frame(lua_State *lua)
{
    (void)lua;
    llm_frame();
    return 0;
}

static int mark(lua_State *lua)
{
    llm_mark(luaL_checkstring(lua, 1));
    return 0;
}

int luaopen_llm(lua_State *lua)
{
    static const luaL_Reg functions[] = {
        {"frame", end_frame}, {"mark", mark}, {"start", start}, {"stop", stop}, {"tag", set_tag}, {NULL, NULL},
    };
    push_tagger(lua);
    luaL_newlib(lua, functions);
    llm_lua_calls_start(lua);
    return 1;
}
