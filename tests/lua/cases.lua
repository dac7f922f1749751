-- Runs the case that the argument names as one frame, prints the PID, and waits for the end of its input.
local old_coroutine = coroutine.create(function() while true do math.abs(1) coroutine.yield() end end)
local llm = require "llm"
local cases = {}

local function leaf() end
local function after() end
local function raise() error("planted") end
local function deep() raise() end
local function pause() coroutine.yield() end

function cases.nesting()
    local function middle() leaf() leaf() string.rep("a", 2) end
    for _ = 1, 3 do middle() end
    leaf()
end

function cases.errors()
    local function handler() leaf() end
    local function guarded()
        local _ <close> = setmetatable({}, {__close = function() after() end})
        deep()
    end
    for _ = 1, 2 do pcall(deep) end
    xpcall(guarded, handler)
    after()
end

function cases.tail_calls()
    local function last() leaf() end
    local function first() return last() end
    local function to_c() return math.abs(1) end
    local function loop(n) if n > 0 then return loop(n - 1) end end
    first()
    to_c()
    loop(999)
    after()
end

function cases.yields()
    local function body() pcall(pause) leaf() pause() end
    local co = coroutine.create(body)
    local function start() coroutine.resume(co) end
    local function continue() coroutine.resume(co) end
    start()
    after()
    continue()
end

function cases.wrapped()
    local inner = coroutine.wrap(function() while true do pause() end end)
    local outer = coroutine.wrap(function() while true do inner() pause() end end)
    for _ = 1, 3 do outer() end
    after()
end

function cases.error_in_coroutine()
    assert(not coroutine.resume(coroutine.create(function() deep() end)))
    after()
end

function cases.close()
    local co = coroutine.create(function()
        local _ <close> = setmetatable({}, {__close = function() leaf() end})
        pause()
    end)
    coroutine.resume(co)
    coroutine.close(co)
    after()
end

function cases.never_finished()
    local alive = setmetatable({}, {__mode = "k"})
    for _ = 1, 1000 do
        local co = coroutine.create(function() pause() end)
        alive[co] = true
        coroutine.resume(co)
    end
    collectgarbage()
    if next(alive) == nil then after() end
end

function cases.old_coroutine()
    coroutine.resume(old_coroutine)
end

function cases.overflow()
    local pong
    local function ping() pong() end
    function pong() ping() end
    pcall(ping)
    after()
end

function cases.stop_and_start()
    llm.stop()
    leaf()
    llm.start()
    after()
end

function cases.names()
    local Enemy = setmetatable({}, {__index = function() end})
    function Enemy:think() end
    package.loaded.ai = {plan = function() end}
    Enemy:think()
    local _ = Enemy.missing
    pcall(package.loaded.ai.plan)
    load("", "@some/folder/level.lua")()
end

-- The collector frees each chunk, so the next is likely to get its address.
function cases.reloads()
    for i = 1, 50 do
        load("", "=chunk" .. i % 2)()
        collectgarbage()
    end
end

function cases.memory()
    Text = string.rep("a", 3 << 20)
    local before = llm.tag("Lua/UI")
    Menu = string.rep("b", 2 << 20)
    llm.tag(before)
    More = string.rep("c", 1 << 20)
    collectgarbage()
end

local case = cases[arg[1]]
llm.frame()
case()
llm.frame()
llm.stop()
print(io.open("/proc/self/stat"):read("n"))
io.stdout:flush()
io.read("a")
