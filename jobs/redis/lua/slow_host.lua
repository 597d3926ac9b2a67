-- host, interval, duration
local h = load_host(text())
local slow = number()
local ends = now + number()
if h.slow_until <= now then h.slow = 0 end
h.slow, h.slow_until = math.max(h.slow, slow), math.max(h.slow_until, ends)
h.next = math.max(h.next, math.min(h.last + slow, ends))
save_host(h)
return {}
