autocmd BufRead,BufNewFile *.rad setlocal filetype=rad
