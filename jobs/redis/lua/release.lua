-- run, key, token, delay -> whether the lease was held
local held, r, j = end_lease('=')
if not j then return {held} end
requeue(r, j, number())
commit()
announce()
return {1}
