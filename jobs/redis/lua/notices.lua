-- -> names and data
local list = call('ZRANGEBYSCORE', ROOT .. 'notices:ends', now + 1, '+inf')
for i, name in ipairs(list) do list[i] = {name, call('HGET', ROOT .. 'notices', name) or ''} end
return list
