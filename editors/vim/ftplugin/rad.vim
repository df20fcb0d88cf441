setlocal commentstring=//\ %s comments=:///,://!,:// expandtab shiftwidth=4
setlocal formatprg=radc\ fmt\ -

if has('nvim-0.8')
  lua vim.lsp.start({ name = 'radc', cmd = { 'radc', 'lsp' }, root_dir = vim.fn.getcwd() })
elseif has('nvim')
  lua Radc = Radc or vim.lsp.start_client({ name = 'radc', cmd = { 'radc', 'lsp' } })
  lua vim.lsp.buf_attach_client(0, Radc)
endif
