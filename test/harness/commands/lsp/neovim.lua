-- Uses each part of the set-up on app.rad as a user would, and prints what Neovim then shows.
local function say(...)
  io.stdout:write(table.concat({ ... }, ' '), '\n')
end

local function await(condition)
  assert(vim.wait(20000, condition, 10), 'the server is silent')
end

local function group(line, column)
  return vim.fn.synIDattr(vim.fn.synID(line, column, 1), 'name')
end

say(group(3, 1), group(6, 12))
await(vim.lsp.buf.server_ready or function() return #vim.lsp.get_clients() > 0 end)

-- The edit, and the error, lie after characters that are wider in UTF-8 than in UTF-16.
vim.cmd('call search("area") | normal! lx')
await(function() return #vim.diagnostic.get(0) > 0 end)
local problem = vim.diagnostic.get(0)[1]
say(problem.lnum .. ':' .. problem.col, problem.message:match('[^\n]*'))
vim.cmd('undo')
await(function() return #vim.diagnostic.get(0) == 0 end)

vim.lsp.buf.definition()
await(function() return vim.fn.expand('%:t') ~= 'app.rad' end)
say(vim.fn.expand('%:t'), vim.fn.line('.'))

vim.cmd('buffer app.rad')
vim.fn.append(5, '    if square. {')
local params = vim.lsp.util.make_position_params(0, 'utf-16')
params.position = { line = 5, character = 14 }
local _, reply = next(vim.lsp.buf_request_sync(0, 'textDocument/completion', params, 20000))
say(unpack(vim.tbl_map(function(item) return item.label end, reply.result)))

vim.cmd('6normal! oreturn;')
say(vim.fn.indent(7))
