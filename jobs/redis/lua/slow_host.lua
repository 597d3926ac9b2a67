-- host, interval, duration
-- The longest interval is kept apart from milder ones that outlast it, so that
-- a minute's back-off does not last as long as a day's crawl delay.
local h = load_host(text())
local interval = number()
local ends = now + number()
h.next = math.max(h.next, math.min(h.last + interval, ends))
if h.slow_until <= now or interval > h.slow or interval == h.slow and ends > h.slow_until then
  h.slow, h.slow_until, interval, ends = interval, ends, h.slow, h.slow_until
end
if h.mild_until <= h.slow_until and h.mild <= h.slow or h.mild_until <= now then
  h.mild, h.mild_until = 0, 0
end
if ends > h.slow_until then
  h.mild, h.mild_until = math.max(h.mild, interval), math.max(h.mild_until, ends)
end
save_host(h)
return {}
