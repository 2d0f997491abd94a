-- wrk's script: it numbers each request, and compares each answer with the sample that the driver verified.
-- The plan, which src/wrk.ts writes, gives the first number and each exchange's request and answer.

local threads = {}
function setup(thread) table.insert(threads, thread) end

local exchanges, last, digits
local unanswered = {}
right, wrong, firstWrong = 0, 0, ''

function init(args)
  last, exchanges = dofile(args[1])
  digits = #tostring(last)
  io.stderr:write('ready')
end

local function exchangeOf(number) return exchanges[number % #exchanges + 1] end

function request()
  last = last + 1
  local number = tostring(last)
  unanswered[number] = true
  return table.concat(exchangeOf(last).request, number)
end

local function isRight(status, body)
  -- Every number starts with 1. A card has none.
  local _, numberAt = body:find('"id":1', 1, true)
  local number = numberAt and body:sub(numberAt, numberAt + digits - 1)
  if number and not unanswered[number] then return false end
  local expected = exchangeOf(tonumber(number or 0))
  if status ~= expected.status or #body ~= expected.length then return false end
  for _, at in ipairs(expected.numbers) do
    if body:sub(at, at + digits - 1) ~= number then return false end
  end
  for _, part in ipairs(expected.fixed) do
    if body:sub(part.at, part.at + #part.text - 1) ~= part.text then return false end
  end
  if number then unanswered[number] = nil end
  return true
end

function response(status, _, body)
  if isRight(status, body) then
    right = right + 1
  else
    wrong = wrong + 1
    if wrong == 1 then firstWrong = status .. ' ' .. body:sub(1, 500) end
  end
end

function done(summary, latency)
  local thread, errors = threads[1], summary.errors
  local lost = errors.connect + errors.read + errors.write + errors.timeout
  io.write(string.format('\nRESULT %d %d %d %d %d %s', thread:get('right'), thread:get('wrong'), lost,
    summary.duration, latency:percentile(99), thread:get('firstWrong')))
end
