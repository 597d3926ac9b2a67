-- host, duration
local h = load_host(text())
h.paused_until = math.max(h.paused_until, now + number())
save_host(h)
return {}
