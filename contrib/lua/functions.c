#include "functions.h"

#include "names.h"

#include <stdlib.h>
#include <string.h>

/* A program that loads new chunks for ever must leave stats over for the rest of the process. */
enum { MAX_FUNCTIONS = 16384, NAME_SIZE = 256 };

/* What all closures of a function have in common. The address of a Lua object would not do: after a collection it may
 * be another function's. */
struct identity {
    uintptr_t code;     /* a C function's address, or a Lua function's first line */
    uintptr_t variant;  /* what a C closure dispatches to, or the last line */
    const char *source; /* empty for C */
};

enum role { ROLE_PLAIN, ROLE_RESUMES_ARGUMENT, ROLE_RESUMES_UPVALUE };

struct llm_lua_function {
    struct llm_lua_function *next;
    uintptr_t code, variant;
    llm_stat stat;
    enum role role;
    char source[];
};

/* Bindings tend to call everything through one C function, with the real one in its first upvalue. */
static uintptr_t dispatch_target(lua_State *lua)
{
    if (!lua_getupvalue(lua, -1, 1))
        return 0;
    const uintptr_t target =
        lua_islightuserdata(lua, -1) ? (uintptr_t)lua_touserdata(lua, -1) : (uintptr_t)lua_tocfunction(lua, -1);
    lua_pop(lua, 1);
    return target;
}

/* Here and below, the function is on top of the stack. */
static struct identity identify(lua_State *lua, lua_Debug *call)
{
    const lua_CFunction code = lua_tocfunction(lua, -1);
    if (code)
        return (struct identity){(uintptr_t)code, dispatch_target(lua), ""};
    lua_getinfo(lua, "S", call);
    return (struct identity){(uintptr_t)call->linedefined, (uintptr_t)call->lastlinedefined, call->short_src};
}

/* Chunks that differ only in their names, such as "=console:17", mostly do so near the end. */
static size_t bucket_of(const struct identity *identity)
{
    const size_t length = strlen(identity->source);
    uint64_t hash = (identity->code * 8191 + identity->variant) * 64 + length;
    for (size_t i = length > 8 ? length - 8 : 0; i < length; i++)
        hash = hash * 33 + (unsigned char)identity->source[i];
    return (size_t)(hash * UINT64_C(0x9e3779b97f4a7c15) >> 40) % LLM_LUA_BUCKETS;
}

static lua_State *coroutine_for(enum role role, lua_State *lua, const lua_Debug *call)
{
    if (role == ROLE_PLAIN ||
        !(role == ROLE_RESUMES_ARGUMENT ? lua_getlocal(lua, call, 1) : lua_getupvalue(lua, -1, 1)))
        return NULL;
    lua_State *coroutine = lua_tothread(lua, -1);
    lua_pop(lua, 1);
    return coroutine;
}

static void describe(struct llm_lua_function *function, llm_stat_group group, lua_State *lua, lua_Debug *call)
{
    /* Every result of coroutine.wrap is the same C function, so no one variable's name fits. */
    char name[NAME_SIZE] = "(wrapped coroutine)";
    if (lua_iscfunction(lua, -1) && coroutine_for(ROLE_RESUMES_UPVALUE, lua, call)) {
        function->role = ROLE_RESUMES_UPVALUE;
    } else {
        llm_lua_name_function(lua, call, name, sizeof name);
        function->role = strcmp(name, "coroutine.resume") == 0 ? ROLE_RESUMES_ARGUMENT : ROLE_PLAIN;
    }
    function->stat = llm_stat_register(group, name, LLM_STAT_CYCLE);
}

/* NULL if there is no room for one more. */
static const struct llm_lua_function *find_or_add(struct llm_lua_functions *functions, lua_State *lua, lua_Debug *call)
{
    const struct identity identity = identify(lua, call);
    struct llm_lua_function **bucket = &functions->buckets[bucket_of(&identity)], *function;
    for (function = *bucket; function; function = function->next)
        if (function->code == identity.code && function->variant == identity.variant &&
            strcmp(function->source, identity.source) == 0)
            return function;

    LLM_SCOPE_NAMED("LuaProfiler");
    const size_t source_size = strlen(identity.source) + 1;
    function = functions->count < MAX_FUNCTIONS ? malloc(sizeof *function + source_size) : NULL;
    if (!function)
        return NULL;
    *function = (struct llm_lua_function){.next = *bucket, .code = identity.code, .variant = identity.variant};
    memcpy(function->source, identity.source, source_size);
    describe(function, functions->group, lua, call);
    functions->count++;
    return *bucket = function;
}

llm_stat llm_lua_functions_find(struct llm_lua_functions *functions, lua_State *lua, lua_Debug *call,
                                lua_State **resumed)
{
    lua_getinfo(lua, "f", call);
    const struct llm_lua_function *function = find_or_add(functions, lua, call);
    if (function && resumed)
        *resumed = coroutine_for(function->role, lua, call);
    lua_pop(lua, 1);
    return function ? function->stat : llm_stat_register(functions->group, "(other)", LLM_STAT_CYCLE);
}

void llm_lua_functions_clear(struct llm_lua_functions *functions)
{
    for (size_t i = 0; i < LLM_LUA_BUCKETS; i++) {
        while (functions->buckets[i]) {
            struct llm_lua_function *function = functions->buckets[i];
            functions->buckets[i] = function->next;
            free(function);
        }
    }
    functions->count = 0;
}
