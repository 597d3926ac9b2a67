-- run, key, token, reason, final, the back-off after each attempt... -> whether the lease was held
local held, r, j = end_lease('-')
if not j then return {held} end
local reason, final = text(), number() == 1
j.used, j.orphaned, j.recovered = j.used + 1, 0, 0
if final or j.used >= MAX_ATTEMPTS then
  bury(r, j, reason)
else
  requeue(r, j, tonumber(ARGV[cursor + j.used]))
end
commit()
announce()
return {1}
