#include "names.h"

#include <lauxlib.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>

enum { WORD_SIZE = 128, LEVELS_SEARCHED = 16, SLOTS_NEEDED = 8 };

/* The key under which the table on top of the stack holds the function, or NULL. The table keeps the text alive. */
static const char *key_of(lua_State *lua, const void *function)
{
    for (lua_pushnil(lua); lua_next(lua, -2); lua_pop(lua, 1)) {
        if (lua_type(lua, -2) == LUA_TSTRING && lua_topointer(lua, -1) == function) {
            const char *key = lua_tostring(lua, -2);
            lua_pop(lua, 2);
            return key;
        }
    }
    return NULL;
}

/* "string.format" wins over a global that is the same function, whatever the order of the search. */
static bool find_in_modules(lua_State *lua, const void *function, char *word)
{
    const int top = lua_gettop(lua);
    bool found = false;
    if (lua_getfield(lua, LUA_REGISTRYINDEX, LUA_LOADED_TABLE) == LUA_TTABLE) {
        for (lua_pushnil(lua); lua_next(lua, -2); lua_pop(lua, 1)) {
            const char *key = lua_type(lua, -2) == LUA_TSTRING && lua_istable(lua, -1) ? key_of(lua, function) : NULL;
            if (!key)
                continue;
            found = true;
            const char *module = lua_tostring(lua, -2);
            if (strcmp(module, LUA_GNAME) != 0) {
                snprintf(word, WORD_SIZE, "%s.%s", module, key);
                break;
            }
            snprintf(word, WORD_SIZE, "%s", key);
        }
    }
    lua_settop(lua, top);
    return found;
}

/* Pops a variable's value. Lua's own variables have names in brackets, and those of C have none. */
static bool is_variable_of(lua_State *lua, const char *variable, const void *function)
{
    const bool holds_it = lua_topointer(lua, -1) == function;
    lua_pop(lua, 1);
    return holds_it && *variable != '\0' && *variable != '(';
}

/* The outermost variable that holds the function: an inner one is likely to be a parameter such as `callback`. */
static const char *find_in_variables(lua_State *lua, const void *function)
{
    const char *found = NULL, *variable;
    lua_Debug caller;
    for (int level = 1; level <= LEVELS_SEARCHED && lua_getstack(lua, level, &caller); level++) {
        for (int i = 1; (variable = lua_getlocal(lua, &caller, i)); i++)
            if (is_variable_of(lua, variable, function))
                found = variable;
        lua_getinfo(lua, "f", &caller);
        for (int i = 1; (variable = lua_getupvalue(lua, -1, i)); i++)
            if (is_variable_of(lua, variable, function))
                found = variable;
        lua_pop(lua, 1);
    }
    return found;
}

/* Lua has the name that the caller used, but none for a tail call or a call from C, such as pcall's. */
static bool find_word(lua_State *lua, const lua_Debug *call, char *word)
{
    const bool is_variable = strcmp(call->namewhat, "local") == 0 || strcmp(call->namewhat, "upvalue") == 0;
    const char *name = call->name && strcmp(call->name, "?") != 0 ? call->name : NULL;
    if ((!name || is_variable || *call->what == 'C') && lua_checkstack(lua, SLOTS_NEEDED)) {
        const void *function = lua_topointer(lua, -1);
        if (find_in_modules(lua, function, word))
            return true;
        const char *variable = find_in_variables(lua, function);
        name = variable ? variable : name;
    }
    if (name)
        snprintf(word, WORD_SIZE, "%s%s", strcmp(call->namewhat, "metamethod") == 0 ? "__" : "", name);
    return name != NULL;
}

/* A file's name loses its folders, as the console puts a slash between scopes. */
static const char *source_of(const lua_Debug *call)
{
    const char *slash = *call->source == '@' ? strrchr(call->short_src, '/') : NULL;
    return slash ? slash + 1 : call->short_src;
}

void llm_lua_name_function(lua_State *lua, lua_Debug *call, char *name, size_t size)
{
    char word[WORD_SIZE];
    lua_getinfo(lua, "nS", call);
    if (strcmp(call->what, "main") == 0)
        snprintf(name, size, "main chunk (%s)", source_of(call));
    else if (strcmp(call->what, "C") == 0)
        snprintf(name, size, "%s", find_word(lua, call, word) ? word : "(C function)");
    else
        snprintf(name, size, "%s (%s:%d)", find_word(lua, call, word) ? word : "function", source_of(call),
                 call->linedefined);
}
