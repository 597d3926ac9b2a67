-- worker
local worker, changed = text(), false

local function recover(r, j)
  detach(r, j)
  j.token, j.worker = '', ''
  j.used, j.orphaned, j.recovered = j.used + j.orphaned, math.max(j.orphaned, j.recovered), 1
  if j.used >= MAX_ATTEMPTS then bury(r, j, OUTLIVED) else requeue(r, j, 0) end
  changed = true
end

for _, r in ipairs(all_runs()) do
  for _, keys in ipairs({call('ZRANGE', r.keys .. 'leases', '0', '-1'), call('SMEMBERS', r.keys .. 'lapsed')}) do
    for _, key in ipairs(keys) do
      local j = load_job(r, key)
      if j.worker == worker then recover(r, j) end
    end
  end
  -- A seat's name starts with a digit, which sorts before '~'.
  local prefix = tagged(worker, '')
  for _, entry in ipairs(call('ZRANGEBYLEX', r.keys .. 'seats:workers', '[' .. prefix, '(' .. prefix .. '~')) do
    changed = unseat(r, string.sub(entry, #prefix + 1)) or changed
  end
end
commit()
if changed then announce() end
return {}
