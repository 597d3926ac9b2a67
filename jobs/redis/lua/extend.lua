-- ttl, (run, key, token)... -> for each lease, whether it is still held
local ttl, held = number(), {}
while more() do
  local r = load_run(text())
  local j = load_job(r, text())
  held[#held + 1] = holds(j, text()) and 1 or 0
  if held[#held] == 1 then
    if j.state == LEASED then
      set_timer(r, 'leases', j.key, now + ttl)
    else
      detach(r, j)
      lease(r, j, ttl)
    end
    save_run(r)
  end
end
return held
