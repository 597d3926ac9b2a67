-- run, kind, holder, worker, limit, ttl -> held
local id, kind, holder, worker, limit, ttl = text(), text(), text(), text(), number(), number()
local r = load_run(id)
if not r then return no_run(id) end

local field, taken, seated = seat_field(kind, holder), 0, false
local seats = call('HGETALL', r.keys .. 'seats')
for i = 1, #seats, 2 do
  local its_kind, _, ends = unpack_values(seats[i + 1])
  if ends <= now then
    call('HDEL', r.keys .. 'seats', seats[i])
  elseif its_kind == kind then
    taken, seated = taken + 1, seated or seats[i] == field
  end
end
if not seated and taken >= limit then return {0} end
call('HSET', r.keys .. 'seats', field, pack(kind, worker, now + ttl))
return {1}
