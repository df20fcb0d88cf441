if exists('b:did_indent')
  finish
endif
let b:did_indent = 1
let b:undo_indent = 'setlocal indentexpr< indentkeys<'

setlocal indentexpr=RadIndent(v:lnum) indentkeys=0},0),0],o,O

" One level in after an opening bracket, and one out at a closing one.
function! RadIndent(number) abort
  let above = prevnonblank(a:number - 1)
  let opens = getline(above) =~# '[{([]\s*\%(//.*\)\?$'
  let closes = getline(a:number) =~# '^\s*[})\]]'
  return max([0, indent(above) + (opens - closes) * shiftwidth()])
endfunction
