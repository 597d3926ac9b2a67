-- ticket, host, interval -> wait, paused
local ticket = read_ticket()
local earlier = recall(ticket)
if earlier then return earlier end
local h = load_host(text())
if h.paused_until > now then return {h.paused_until - now, 1} end
take_turn(h, number())
return remember(ticket, {h.last - now, 0})
