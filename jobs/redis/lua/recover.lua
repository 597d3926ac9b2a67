-- worker
local worker, changed = text(), false
for _, r in ipairs(all_runs()) do
  for _, keys in ipairs({call('ZRANGE', r.keys .. 'leases', '0', '-1'), call('SMEMBERS', r.keys .. 'lapsed')}) do
    for _, key in ipairs(keys) do
      local j = load_job(r, key)
      if j.worker == worker then
        hand_back(r, j)
        r.dirty, changed = true, true
      end
    end
  end
  if r.dirty then save_run(r) end
  local seats = call('HGETALL', r.keys .. 'seats')
  for i = 1, #seats, 2 do
    local _, seated = unpack_values(seats[i + 1])
    if seated == worker then
      call('HDEL', r.keys .. 'seats', seats[i])
      changed = true
    end
  end
end
if changed then announce() end
return {}
