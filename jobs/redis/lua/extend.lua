-- silence, ttl, (run, key, token)... -> for each lease, whether it is still held
pulse(number())
local ttl, held = number(), {}
while more() do
  local r = load_run(text())
  local j = load_job(r, text())
  held[#held + 1] = holds(j, text()) and 1 or 0
  if held[#held] == 1 then
    if j.state == LEASED then
      renew(r, j, ttl)
    else
      detach(r, j)
      lease(r, j, ttl)
    end
  end
end
commit()
return held
