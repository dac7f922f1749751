gameid = minetest
backend = dummy
