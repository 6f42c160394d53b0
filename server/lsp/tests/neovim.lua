-- Works on a new game in Neovim, through its own client and the set-up that the manual gives.
--
-- usage: nvim --clean --headless -l neovim.lua MANUAL, with `ledger` on the PATH

local manual = table.concat(vim.fn.readfile(arg[1]), "\n")
assert(loadstring(manual:match("```lua\n(.-)```")))()

local folder = vim.fn.tempname() .. "/my game"
assert(vim.system({ "ledger", "new", folder }):wait().code == 0)
local passed = 0

---@param what string
---@param holds fun(): any
local function eventually(what, holds)
  assert(vim.wait(120000, function() return holds() and true or false end, 10), "it never happened that " .. what)
  passed = passed + 1
end

---@param words string
local function go_to(words)
  assert(vim.fn.search("\\V" .. words, "cw") > 0, words)
end

---@param words string
---@return boolean
local function has_line(words)
  return vim.fn.search("\\V" .. words, "cnw") > 0
end

---@param words string
---@return vim.Diagnostic?
local function diagnostic(words)
  return vim.iter(vim.diagnostic.get(0)):find(function(found) return found.message:find(words, 1, true) end)
end

---@param method string
---@return any
local function ask(method)
  local params = vim.lsp.util.make_position_params(0, "utf-16")
  params.context = { includeDeclaration = true }
  local answer = vim.lsp.get_clients()[1]:request_sync("textDocument/" .. method, params, 120000, 0)
  return assert(answer.result, method)
end

vim.cmd.edit(vim.fn.fnameescape(folder .. "/game.ledger"))
eventually("the server attached", function() return vim.lsp.get_clients({ bufnr = 0 })[1] end)
eventually("a stat had its colour", function()
  return vim.tbl_get(vim.lsp.semantic_tokens.get_at_pos(0, 2, 6) or {}, 1, "type") == "property"
end)

vim.cmd([[%s/heal 3 \* Power/heal 3 * Powr/]])
eventually("the typo was marked", function() return diagnostic("did you mean `Power`?") end)
go_to("Powr")
eventually("completion offered the stat", function()
  return vim.iter(ask("completion")):any(function(item) return item.label == "Power" end)
end)
vim.lsp.buf.code_action({ apply = true })
eventually("the quick fix mended it", function() return has_line("heal 3 * Power") and #vim.diagnostic.get(0) == 0 end)

go_to("Power to holder")
eventually("hover showed it", function() return ask("hover").contents.value:find("stat Power default 10", 1, true) end)
eventually("its uses were found", function() return #ask("references") == 4 end)
eventually("the outline had it", function() return ask("documentSymbol")[2].name == "Power" end)
vim.lsp.buf.definition()
eventually("the cursor went to it", function() return vim.fn.getline(".") == "stat Power default 10" end)

vim.cmd([[%s/  cooldown 20s/      cooldown   20s/]])
vim.lsp.buf.format({ timeout_ms = 120000 })
eventually("the line was formatted", function() return vim.fn.search("^  cooldown 20s$", "nw") > 0 end)

go_to("Mend when")
vim.lsp.buf.rename("Salve")
eventually("the ability was renamed", function() return has_line("ability Salve") end)
vim.cmd([[%s/heal 3/heal 4/]])
vim.cmd.edit(vim.fn.fnameescape(folder .. "/game.play"))
eventually("the play had the new name", function() return has_line("act hero Salve") end)
eventually("the play failed on its line", function()
  local found = diagnostic("hero.Health is 90, but should be 80")
  return found and vim.fn.getline(found.lnum + 1) == "  expect hero.Health = 80"
end)
print(passed .. " passed, 0 failed\n")
