//! The actions of the grammar: they add nodes to a tree, and give operators their precedence.
//!
//! The grammar sees a flat chain of operands and operators. Each operator waits on a stack, with
//! its left operand, until one that binds no tighter arrives or the chain ends.

use crate::ast::*;
use crate::{Id, List, Mark, Name, Problem, Span, literal};

const NOT_PRECEDENCE: u8 = 3;

/// An operator whose right operand is not complete.
#[derive(Clone, Copy)]
enum Waiting {
    Infix(ExprId, BinaryOp),
    /// `not`, at this offset.
    Not(u32),
}

impl Waiting {
    fn precedence(self) -> u8 {
        match self {
            Waiting::Infix(_, op) => op.precedence(),
            Waiting::Not(_) => NOT_PRECEDENCE,
        }
    }
}

/// A chain that ends in an operator: the height of the stack below its operators.
#[derive(Clone, Copy)]
pub struct Open(u32);

/// A word or an attribute before an item's keyword.
#[derive(Clone, Copy)]
pub enum Modifier {
    Attribute,
    Export,
    Extern,
    Unsafe,
}

/// A tree under construction.
pub struct Builder<'s> {
    source: &'s str,
    pub tree: Tree,
    pub problems: Vec<Problem>,
    /// The items that have begun and not ended, innermost last.
    open_items: Vec<Item>,
    /// The start and the modifiers of the item whose keyword comes next.
    next_item: (u32, Modifiers),
    operators: Vec<Waiting>,
    /// The bytes of the literal being decoded.
    bytes: Vec<u8>,
}

impl<'s> Builder<'s> {
    pub fn new(source: &'s str, part: Span) -> Builder<'s> {
        let mut tree = Tree::default();
        tree.exprs.reserve(part.range().len() / 6);
        tree.stmts.reserve(part.range().len() / 48);
        Builder {
            source,
            tree,
            problems: Vec::new(),
            open_items: Vec::new(),
            next_item: (0, Modifiers::default()),
            operators: Vec::new(),
            bytes: Vec::new(),
        }
    }

    fn error(&mut self, span: Span, message: impl Into<String>) -> &mut Problem {
        self.problems.push_mut(Problem::new(span, message))
    }

    #[inline]
    pub fn expr(&mut self, start: u32, kind: ExprKind, end: u32) -> ExprId {
        self.tree.exprs.add(Expr { kind, span: Span::new(start, end) })
    }

    /// An expression that starts where its first operand does.
    #[inline]
    pub fn suffixed(&mut self, first: ExprId, kind: ExprKind, end: u32) -> ExprId {
        self.expr(self.tree[first].span.start, kind, end)
    }

    #[inline]
    pub fn stmt(&mut self, start: u32, kind: StmtKind, end: u32) -> StmtId {
        self.tree.stmts.add(Stmt { kind, span: Span::new(start, end) })
    }

    pub fn expr_stmt(&mut self, expr: ExprId) -> StmtId {
        self.tree.stmts.add(Stmt { kind: StmtKind::Expr(expr), span: self.tree[expr].span })
    }

    #[inline]
    pub fn ty(&mut self, start: u32, kind: TypeKind, end: u32) -> TypeId {
        self.tree.types.add(Type { kind, span: Span::new(start, end) })
    }

    #[inline]
    pub fn pattern(&mut self, start: u32, kind: PatternKind, end: u32) -> PatternId {
        self.tree.patterns.add(Pattern { kind, span: Span::new(start, end) })
    }

    pub fn signature(&mut self, result: Option<TypeId>, throws: List<TypeId>) -> Id<Signature> {
        self.tree.signatures.add(Signature { result, throws })
    }

    pub fn integer(&mut self, start: u32, end: u32) -> ExprId {
        let span = Span::new(start, end);
        let kind = literal::integer(&self.source[span.range()]).unwrap_or_else(|message| {
            let has_suffix = self.source[span.range()].contains(['u', 'i', 'f', 'U', 'L']);
            self.error(span, message).help = has_suffix.then(|| {
                "a number has no suffix: it takes its type from its context, or from `as`".into()
            });
            ExprKind::Integer(Integer(0))
        });
        self.expr(start, kind, end)
    }

    /// The number in a token such as `.0`.
    pub fn position(&self, start: u32, end: u32) -> u32 {
        self.source[Span::new(start + 1, end).range()].parse().unwrap_or(u32::MAX)
    }

    /// Decodes one more piece of a quoted literal.
    pub fn quoted(&mut self, start: u32, end: u32) {
        let decoded = literal::unescape(self.source, Span::new(start, end), &mut self.bytes);
        self.problems.extend(decoded.err());
    }

    pub fn text(&mut self, start: u32, end: u32) -> ExprId {
        let bytes = self.tree.bytes.add_all(self.bytes.drain(..));
        self.expr(start, ExprKind::Text(bytes), end)
    }

    pub fn character(&mut self, start: u32, end: u32) -> ExprId {
        let earlier_problems = self.problems.len();
        self.quoted(start, end);
        if self.bytes.len() != 1 && self.problems.len() == earlier_problems {
            self.error(Span::new(start, end), "a character literal holds exactly one byte")
                .help("write text between double quotes");
        }
        let byte = self.bytes.drain(..).next().unwrap_or(0);
        self.expr(start, ExprKind::Character(byte), end)
    }

    /// Adds a segment to the innermost unfinished path, or begins one.
    #[inline]
    pub fn segment(&mut self, ident: Ident) -> Mark {
        self.tree.segments.begin_with(Segment { ident, args: List::EMPTY })
    }

    pub fn import(&mut self, path: Mark, kind: ImportKind) -> Mark {
        let path = self.tree.segments.finish(path);
        self.tree.imports.begin_with(Import { path, kind })
    }

    /// Gives type arguments to the last segment of an unfinished path.
    pub fn with_args(&mut self, path: Mark, args: List<TypeId>) -> Mark {
        self.tree.segments.unfinished(path).last_mut().expect("a path is never empty").args = args;
        path
    }

    #[inline]
    pub fn named_type(&mut self, ident: Ident) -> TypeId {
        let kind = match ident.name.is_builtin_type() {
            true => TypeKind::Builtin(ident.name),
            false => {
                TypeKind::Path(self.tree.segments.add_all([Segment { ident, args: List::EMPTY }]))
            }
        };
        self.ty(ident.span.start, kind, ident.span.end)
    }

    pub fn path_type(&mut self, start: u32, path: Mark, end: u32) -> TypeId {
        let path = self.tree.segments.finish(path);
        self.ty(start, TypeKind::Path(path), end)
    }

    /// Begins a chain of operators.
    #[inline]
    pub fn open(&self) -> Open {
        Open(self.operators.len() as u32)
    }

    #[inline]
    pub fn infix(&mut self, open: Open, last: ExprId, op: BinaryOp) -> Open {
        let groups_right = op == BinaryOp::Fallback;
        let left = self.reduce(open, last, op.precedence() + u8::from(groups_right));
        if op.is_comparison()
            && let Expr { kind: ExprKind::Binary(earlier, ..), span } = self.tree[left]
            && earlier.is_comparison()
        {
            self.error(span, "comparisons do not chain")
                .help("join them with `and`; type arguments in an expression are written `f::<T>`");
        }
        self.operators.push(Waiting::Infix(left, op));
        open
    }

    pub fn not(&mut self, open: Open, start: u32) -> Open {
        if let [.., Waiting::Infix(_, op)] = self.operators[open.0 as usize..]
            && op.precedence() > NOT_PRECEDENCE
        {
            let message = format!("`not` after `{}` needs parentheses", op.text());
            self.error(Span::new(start, start + 3), message);
        }
        self.operators.push(Waiting::Not(start));
        open
    }

    /// Applies the chain's waiting operators that bind at least as tightly as `precedence`.
    #[inline]
    pub fn reduce(&mut self, open: Open, mut right: ExprId, precedence: u8) -> ExprId {
        while self.operators.len() > open.0 as usize
            && let Some(waiting) = self.operators.pop_if(|top| top.precedence() >= precedence)
        {
            let end = self.tree[right].span.end;
            right = match waiting {
                Waiting::Infix(left, op) => {
                    self.suffixed(left, ExprKind::Binary(op, left, right), end)
                }
                Waiting::Not(start) => self.expr(start, ExprKind::Unary(UnaryOp::Not, right), end),
            };
        }
        right
    }

    /// `unsafe` before a block. The grammar reads a lone `match` in it as a statement, but it may
    /// as well be the value.
    pub fn unsafe_block(&mut self, start: u32, block: StmtId, end: u32) -> ExprId {
        if let StmtKind::Block(list) = self.tree[block].kind
            && let [only] = self.tree[list]
            && let StmtKind::Expr(value) = self.tree[only].kind
            && matches!(self.tree[value].kind, ExprKind::Match(..) | ExprKind::Unsafe(_))
        {
            return self.expr(start, ExprKind::Unsafe(value), end);
        }
        self.expr(start, ExprKind::UnsafeBlock(block), end)
    }

    /// Checks that the last prong needs no comma, since it has none.
    pub fn without_comma(&mut self, prongs: Mark) -> Mark {
        let [.., earlier] = *self.tree.prongs.unfinished(prongs) else { return prongs };
        let Stmt { kind, span } = self.tree[earlier.body];
        let is_block = match kind {
            StmtKind::Expr(value) => matches!(
                self.tree[value].kind,
                ExprKind::Match(..) | ExprKind::Unsafe(_) | ExprKind::UnsafeBlock(_)
            ),
            _ => matches!(kind, StmtKind::Block(_)),
        };
        if !is_block {
            self.error(Span::new(span.end, span.end), "expected `,` after this prong");
        }
        prongs
    }

    /// The field that a lone binding in a record pattern names.
    pub fn bound_field(&mut self, pattern: PatternId) -> Mark {
        let Pattern { kind: PatternKind::Binding(_, name), span } = self.tree[pattern] else {
            unreachable!("the grammar passes only bindings");
        };
        self.tree.field_patterns.begin_with(FieldPattern { field: Ident { name, span }, pattern })
    }

    pub fn begin_modifiers(&mut self) -> Mark {
        self.next_item = (u32::MAX, Modifiers::default());
        self.tree.attributes.begin()
    }

    pub fn modifier(&mut self, start: u32, modifier: Modifier, end: u32) {
        let (first, modifiers) = &mut self.next_item;
        *first = start.min(*first);
        let is_repeated = match modifier {
            Modifier::Attribute => false,
            Modifier::Export => std::mem::replace(&mut modifiers.is_exported, true),
            Modifier::Extern => std::mem::replace(&mut modifiers.is_extern, true),
            Modifier::Unsafe => {
                std::mem::replace(&mut modifiers.safety, Safety::Unsafe) == Safety::Unsafe
            }
        };
        if is_repeated {
            self.error(Span::new(start, end), "this word is repeated");
        }
    }

    /// Begins an item, once its name and type parameters are known.
    pub fn begin_item(
        &mut self,
        attributes: Mark,
        start: u32,
        ident: Ident,
        generics: List<Generic>,
    ) {
        let (first, mut modifiers) = self.next_item;
        modifiers.attributes = self.tree.attributes.finish(attributes);
        let span = Span::new(start.min(first), ident.span.end);
        self.open_items.push(Item { kind: ItemKind::Module, ident, generics, modifiers, span });
    }

    /// Begins an item that has no name.
    pub fn begin_unnamed(&mut self, attributes: Mark, keyword: Span, generics: List<Generic>) {
        let ident = Ident { name: Name::EMPTY, span: keyword };
        self.begin_item(attributes, keyword.start, ident, generics);
    }

    /// Says what the innermost open item is.
    pub fn set_kind(&mut self, kind: ItemKind) {
        self.open_items.last_mut().expect("an item is open").kind = kind;
    }

    pub fn set_body(&mut self, body: FunctionBody) {
        if let Some(Item { kind: ItemKind::Function(function), .. }) = self.open_items.last_mut() {
            function.body = body;
        }
    }

    /// Ends the innermost open item.
    pub fn end_item(&mut self, end: u32) -> Item {
        let mut item = self.open_items.pop().expect("an item is open");
        item.span.end = end;
        item
    }

    /// Ends an item that stands at module level.
    pub fn end_top_level(&mut self, end: u32) {
        let item = self.end_item(end);
        let id = self.tree.items.add(item);
        self.tree.top_level.add(id);
    }

    /// Keeps a syntax error, unless it is on the line of the last and so likely follows from that.
    pub fn report(&mut self, problem: Problem) {
        let since_last = self.problems.last().and_then(|last| {
            self.source.get(last.span.start as usize..problem.span.start as usize)
        });
        if since_last.is_none_or(|text| text.contains('\n')) {
            self.problems.push(problem);
        }
    }

    /// Forgets what was unfinished at a syntax error. Gives whether that was only a function's
    /// body, in which case the function stays.
    pub fn abandon(&mut self, is_inside_brackets: bool) -> bool {
        let in_body = is_inside_brackets
            && matches!(self.open_items[..], [Item { kind: ItemKind::Function(_), .. }]);
        if in_body {
            self.end_top_level(self.open_items[0].span.end);
        }
        self.open_items.clear();
        self.operators.clear();
        self.bytes.clear();
        in_body
    }
}
