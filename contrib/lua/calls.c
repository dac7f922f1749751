/* Lua reports no return for a call that an error unwinds, a tail call replaces or a yield suspends, so counting events
 * would drift. Each event instead names the call that is its parent, and a mirror of the stack is cut back to that one.
 * A call that the mirror lacks belongs to a coroutine that has been resumed, and is read from Lua's own stack: a
 * suspended coroutine therefore costs nothing, and need never finish. */
#include "calls.h"

#include "functions.h"
#include "llm_lua.h"

#include <stdlib.h>

enum {
    MAX_TIMED_DEPTH = 128,    /* half of the tracker's limit; a deeper call counts as its caller's own time */
    MAX_NESTED_THREADS = 200, /* as Lua's own limit on nested C calls */
    EVENTS = LUA_MASKCALL | LUA_MASKRET,
};

struct call {
    const void *id; /* lua_Debug's i_ci, which no two running calls share; never read through */
    llm_cycle cycle;
};

struct thread {
    lua_State *lua;
    size_t first_call;
};

/* A userdata in the registry. Its user values hold `threads`, so that none is collected while it is listed there. */
struct mirror {
    bool is_started;
    struct call *calls;
    size_t call_count, call_capacity;
    int thread_count;
    struct thread threads[MAX_NESTED_THREADS]; /* each was resumed by the one before it */
    struct llm_lua_functions functions;
};

static const char registry_key;

static struct mirror *mirror_of(lua_State *lua)
{
    lua_rawgetp(lua, LUA_REGISTRYINDEX, &registry_key);
    struct mirror *mirror = lua_touserdata(lua, -1);
    lua_pop(lua, 1);
    return mirror;
}

/* Without memory the call goes untimed, and the mirror is put right by the next event. */
static void push_call(struct mirror *mirror, const lua_Debug *call, llm_stat stat, llm_cycle (*open)(llm_stat))
{
    if (mirror->call_count == mirror->call_capacity) {
        LLM_SCOPE_NAMED("LuaProfiler");
        const size_t capacity = mirror->call_capacity * 2 + MAX_TIMED_DEPTH;
        struct call *calls = realloc(mirror->calls, capacity * sizeof *calls);
        if (!calls)
            return;
        mirror->calls = calls;
        mirror->call_capacity = capacity;
    }
    const llm_cycle cycle = open(mirror->call_count < MAX_TIMED_DEPTH ? stat : 0);
    mirror->calls[mirror->call_count++] = (struct call){.id = call->i_ci, .cycle = cycle};
}

static void cut_calls(struct mirror *mirror, size_t count)
{
    while (mirror->call_count > count)
        llm_cycle_leave(mirror->calls[--mirror->call_count].cycle);
}

/* Opens the calls from `level` outwards again. One in C at the very bottom is the host, such as lua5.4's own main. */
static void resume_calls(struct mirror *mirror, lua_State *lua, int level)
{
    lua_Debug call;
    int end = level;
    while (end < level + MAX_TIMED_DEPTH && lua_getstack(lua, end, &call))
        end++;
    for (int at = end - 1; at >= level && lua_getstack(lua, at, &call); at--) {
        const bool is_host = at == end - 1 && lua_getinfo(lua, "S", &call) && *call.what == 'C';
        push_call(mirror, &call, is_host ? 0 : llm_lua_functions_find(&mirror->functions, lua, &call, NULL),
                  llm_cycle_resume);
    }
}

/* Makes the call at that level of the innermost thread the mirror's innermost call. */
static void follow(struct mirror *mirror, int level)
{
    const struct thread *thread = &mirror->threads[mirror->thread_count - 1];
    lua_Debug call;
    const void *id = lua_getstack(thread->lua, level, &call) ? call.i_ci : NULL;
    size_t count = mirror->call_count;
    while (count > thread->first_call && mirror->calls[count - 1].id != id)
        count--;
    cut_calls(mirror, count);
    if (id && count == thread->first_call && lua_checkstack(thread->lua, LUA_MINSTACK))
        resume_calls(mirror, thread->lua, level);
}

/* Pops a value, which takes the place of the thread that was held there. */
static void hold_thread(lua_State *lua, int index)
{
    lua_rawgetp(lua, LUA_REGISTRYINDEX, &registry_key);
    lua_insert(lua, -2);
    lua_setiuservalue(lua, -2, index + 1);
    lua_pop(lua, 1);
}

static void cut_threads(struct mirror *mirror, lua_State *lua, int count)
{
    while (mirror->thread_count > count) {
        cut_calls(mirror, mirror->threads[--mirror->thread_count].first_call);
        lua_pushnil(lua);
        hold_thread(lua, mirror->thread_count);
    }
}

/* True as well of a thread that waits for a coroutine that it has resumed. */
static bool is_running(lua_State *lua)
{
    lua_Debug call;
    return lua_status(lua) == LUA_OK && lua_getstack(lua, 0, &call);
}

static void settle(struct mirror *mirror, lua_State *lua)
{
    int count = mirror->thread_count;
    while (count > 0 && !is_running(mirror->threads[count - 1].lua))
        count--;
    cut_threads(mirror, lua, count);
    if (count > 0)
        follow(mirror, 0);
}

/* Makes `lua` the innermost thread, unless there are too many. */
static bool switch_to(struct mirror *mirror, lua_State *lua)
{
    for (int count = mirror->thread_count; count > 0; count--) {
        if (mirror->threads[count - 1].lua == lua) {
            cut_threads(mirror, lua, count);
            return true;
        }
    }
    settle(mirror, lua);
    if (mirror->thread_count == MAX_NESTED_THREADS)
        return false;
    lua_pushthread(lua);
    hold_thread(lua, mirror->thread_count);
    mirror->threads[mirror->thread_count++] = (struct thread){.lua = lua, .first_call = mirror->call_count};
    return true;
}

static void on_event(lua_State *lua, lua_Debug *event)
{
    struct mirror *mirror = mirror_of(lua);
    if (!mirror->is_started) {
        lua_sethook(lua, NULL, 0, 0);
        return;
    }
    if (!llm_stat_is_on(mirror->functions.group)) {
        cut_threads(mirror, lua, 0);
        return;
    }
    if (!switch_to(mirror, lua))
        return;
    follow(mirror, 1);
    if (event->event == LUA_HOOKRET)
        return;

    lua_State *resumed = NULL;
    push_call(mirror, event, llm_lua_functions_find(&mirror->functions, lua, event, &resumed), llm_cycle_enter);
    /* A new coroutine inherits the hook, but this one may be older than the start. */
    if (resumed && !lua_gethook(resumed))
        lua_sethook(resumed, on_event, EVENTS, 0);
}

/* The state is closing. Finalizers that run later may still resume a coroutine that has the hook. */
static int finalize(lua_State *lua)
{
    struct mirror *mirror = lua_touserdata(lua, 1);
    llm_lua_calls_stop(lua);
    llm_lua_functions_clear(&mirror->functions);
    free(mirror->calls);
    *mirror = (struct mirror){0};
    return 0;
}

static struct mirror *new_mirror(lua_State *lua)
{
    struct mirror *mirror = lua_newuserdatauv(lua, sizeof *mirror, MAX_NESTED_THREADS);
    *mirror = (struct mirror){.functions.group = llm_stat_group_register("Lua", LLM_GROUP_ON)};
    lua_createtable(lua, 0, 1);
    lua_pushcfunction(lua, finalize);
    lua_setfield(lua, -2, "__gc");
    lua_setmetatable(lua, -2);
    lua_rawsetp(lua, LUA_REGISTRYINDEX, &registry_key);
    return mirror;
}

static lua_State *main_thread(lua_State *lua)
{
    lua_rawgeti(lua, LUA_REGISTRYINDEX, LUA_RIDX_MAINTHREAD);
    lua_State *main = lua_tothread(lua, -1);
    lua_pop(lua, 1);
    return main;
}

static bool has_other_hook(lua_State *lua)
{
    return lua_gethook(lua) && lua_gethook(lua) != on_event;
}

const char *llm_lua_calls_start(lua_State *lua)
{
    if (!llm_is_active())
        return "the tracker is off; start the program with 'llmtop run -- PROGRAM'";
    if (has_other_hook(lua) || has_other_hook(main_thread(lua)))
        return "another debug hook is set, and Lua allows only one; remove it with debug.sethook()";
    struct mirror *mirror = mirror_of(lua);
    if (!mirror)
        mirror = new_mirror(lua);
    if (!mirror->functions.group)
        return "the state is closing, or frame stats are compiled out";
    mirror->is_started = true;
    lua_sethook(main_thread(lua), on_event, EVENTS, 0);
    lua_sethook(lua, on_event, EVENTS, 0);
    return NULL;
}

/* Each thread removes its hook at its next event. */
void llm_lua_calls_stop(lua_State *lua)
{
    struct mirror *mirror = mirror_of(lua);
    if (!mirror)
        return;
    cut_threads(mirror, lua, 0);
    mirror->is_started = false;
}

void llm_lua_settle(lua_State *lua)
{
    struct mirror *mirror = lua_checkstack(lua, LUA_MINSTACK) ? mirror_of(lua) : NULL;
    if (mirror)
        settle(mirror, lua);
}
