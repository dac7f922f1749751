-- Builds and drops binary trees beside one that stays, then churns short strings.
local function build(depth)
    if depth == 0 then return {} end
    return {build(depth - 1), build(depth - 1)}
end

local function count(tree)
    if tree[1] then return 1 + count(tree[1]) + count(tree[2]) end
    return 1
end

local kept = build(17)
local nodes = 0
for _ = 1, 60 do nodes = nodes + count(build(13)) end

local strings = {}
for i = 1, 200000 do strings[i % 5000 + 1] = ("k%d:%s"):format(i, tostring(i * 7)) end
print(nodes, count(kept), #strings)
