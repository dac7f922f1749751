minetest.register_on_joinplayer(function()
    minetest.after(tonumber(minetest.settings:get("quit_after")), minetest.request_shutdown)
end)
