setlocal commentstring=//\ %s comments=:///,://!,:// expandtab shiftwidth=4
setlocal formatprg=radc\ fmt\ -

if !has('nvim') || !executable('radc')
  finish
endif

lua << EOF
local server = { name = 'radc', cmd = { 'radc', 'lsp' }, root_dir = vim.fn.getcwd() }
server.init_options = { packages = vim.g.radc_packages }
if vim.lsp.start then
  vim.lsp.start(server)
else
  -- Neovim 0.7 neither reuses a client nor sets these by itself.
  vim.g.radc_client = vim.g.radc_client or vim.lsp.start_client(server)
  vim.lsp.buf_attach_client(0, vim.g.radc_client)
  vim.bo.omnifunc = 'v:lua.vim.lsp.omnifunc'
  vim.bo.tagfunc = 'v:lua.vim.lsp.tagfunc'
end
EOF
