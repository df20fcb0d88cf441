if exists('b:current_syntax')
  finish
endif
let b:current_syntax = 'rad'

syntax keyword radKeyword and as assert break case catch constant continue defer else errdefer
syntax keyword radKeyword export extern fn for if in instance let loop match mod mut not opaque
syntax keyword radKeyword or panic record ref return set static super throw throws trait try
syntax keyword radKeyword union unsafe use while
syntax keyword radType bool u8 u16 u32 u64 usize i8 i16 i32 i64 f32 f64 v128
syntax keyword radConstant true false nil undefined
syntax match radType '\<\u\w*\l\w*\>'
syntax match radNumber '\<\d\w*\%(\.\d\w*\)\?'
syntax match radMacro '@\h\w*'
syntax match radString /"\%([^"\\]\|\\.\)*"\|'\%([^'\\]\|\\.\)*'/
syntax match radComment '//.*' contains=@Spell

for s:group in ['Keyword', 'Type', 'Constant', 'Number', 'Macro', 'String', 'Comment']
  execute 'highlight default link rad' . s:group s:group
endfor
