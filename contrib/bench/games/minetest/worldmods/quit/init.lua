minetest.register_globalstep(function()
    local file = io.open(minetest.get_worldpath() .. "/quit")
    if file then
        file:close()
        minetest.request_shutdown()
    end
end)
