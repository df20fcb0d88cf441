//! What the syntax tree says of each token.

use radc_syntax::ast::*;
use radc_syntax::{Holds, Span, Token};

/// What stands between a token and the one before it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Gap {
    Nothing,
    Space,
    /// A space, or a new line if what follows, up to the next such gap, does not fit.
    Fill,
    /// The same with nothing for the space, as between the calls of a chain.
    Link,
    Line,
    /// A new line if the source has one, and else a space.
    AsWritten,
}

/// How what lies between two brackets is laid out.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Shape {
    /// Right against the brackets.
    Tight,
    /// On the same line if it fits, and else filling lines of its own.
    Filled,
    /// On the same line if it fits, and else one item to a line.
    Stacked,
    /// On the same line if it fits, with no commas of its own.
    ShortBlock,
    /// On lines of its own.
    Block,
}

/// Whether a comma follows a token.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Comma {
    #[default]
    AsWritten,
    Always,
    Never,
}

/// What is known of a token. Where nothing is, its neighbours decide.
#[derive(Clone, Copy, Default)]
pub struct Role {
    pub gap: Option<Gap>,
    /// For an opening bracket.
    pub shape: Option<Shape>,
    /// Whether it is part of a binary operator, and so neither a prefix nor an angle bracket.
    pub is_infix: bool,
    pub comma: Comma,
    /// How many chains start and end with it. A chain holds the `Fill` and `Link` gaps right in it.
    pub opens: i32,
    pub closes: i32,
}

struct Finder<'a> {
    tokens: &'a [(Token, Span)],
    tree: &'a Tree,
    roles: &'a mut [Role],
}

/// The role of each token.
pub fn find(tokens: &[(Token, Span)], trees: &[Tree]) -> Vec<Role> {
    let mut roles = vec![Role::default(); tokens.len()];
    for tree in trees {
        let mut finder = Finder { tokens, tree, roles: &mut roles };
        tree.items().iter().for_each(|&item| finder.item(&tree[item]));
        Holds::<Stmt>::all(tree).iter().for_each(|stmt| finder.stmt(stmt));
        Holds::<Expr>::all(tree).iter().for_each(|expr| finder.expr(expr));
        Holds::<Let>::all(tree).iter().for_each(|declaration| finder.declaration(declaration));
        Holds::<Pattern>::all(tree).iter().for_each(|pattern| finder.pattern(pattern));
        finder.method_chains();
    }
    roles
}

impl Finder<'_> {
    fn first(&self, span: Span) -> usize {
        self.tokens.partition_point(|(_, token)| token.start < span.start)
    }

    fn last(&self, span: Span) -> usize {
        self.tokens.partition_point(|(_, token)| token.start < span.end) - 1
    }

    fn next_brace(&self, from: usize) -> usize {
        (from..).find(|&index| self.tokens[index].0 == Token::OpenBrace).expect("the parser saw it")
    }

    fn chain(&mut self, span: Span, count: i32) {
        self.roles[self.first(span)].opens += count;
        self.roles[self.last(span)].closes += count;
    }

    fn gap_before(&mut self, span: Span, gap: Gap) {
        self.roles[self.first(span)].gap = Some(gap);
    }

    /// Marks the operator between two operands.
    fn infix(&mut self, left: Span, right: Span, gap: Gap) {
        let start = self.last(left) + 1;
        for index in start..self.first(right) {
            self.roles[index].is_infix = true;
            self.roles[index].gap = Some(if index == start { gap } else { Gap::Nothing });
        }
    }

    fn item(&mut self, item: &Item) {
        let (tree, first) = (self.tree, self.first(item.span));
        for attribute in &tree[item.modifiers.attributes] {
            let name = self.first(attribute.ident.span);
            let end = match self.tokens[name + 1].0 {
                Token::OpenParen => self.closer(name + 1),
                _ => name,
            };
            self.roles[end + 1].gap = Some(Gap::AsWritten);
        }
        self.roles[first].gap = Some(Gap::Line);
        match item.kind {
            ItemKind::Function(Function { receiver: Some(_), .. }) => {
                let word = (first..)
                    .find(|&index| self.tokens[index].0 == Token::Fn)
                    .expect("it is a function");
                (self.roles[word + 1].gap, self.roles[word + 1].shape) =
                    (Some(Gap::Space), Some(Shape::Tight));
            }
            ItemKind::Constant(_, value) | ItemKind::Static(_, value) => self.assigned(value),
            ItemKind::Record(_, Fields { style: FieldStyle::Named, .. }) | ItemKind::Union(..) => {
                self.roles[self.opener(self.last(item.span))].shape = Some(Shape::Stacked);
            }
            ItemKind::Trait(_, methods) | ItemKind::Instance(_, _, methods) => {
                self.roles[self.opener(self.last(item.span))].shape = Some(Shape::Block);
                tree[methods].iter().for_each(|method| self.item(method));
            }
            _ => {}
        }
    }

    fn closer(&self, opener: usize) -> usize {
        self.partner(opener..self.tokens.len())
    }

    fn opener(&self, closer: usize) -> usize {
        self.partner((0..=closer).rev())
    }

    fn partner(&self, mut from_bracket: impl Iterator<Item = usize>) -> usize {
        let mut depth = 0;
        let balances = |&index: &usize| {
            depth += self.tokens[index].0.nesting();
            depth == 0
        };
        from_bracket.find(balances).expect("brackets pair up")
    }

    fn stmt(&mut self, stmt: &Stmt) {
        let tree = self.tree;
        match stmt.kind {
            StmtKind::Block(stmts) => {
                self.roles[self.first(stmt.span)].shape.get_or_insert(Shape::Block);
                tree[stmts].iter().for_each(|&inner| self.gap_before(tree[inner].span, Gap::Line));
            }
            StmtKind::LetCase(_, block) => self.short_block(block),
            StmtKind::Set(_, place, value) => {
                self.infix(tree[place].span, tree[value].span, Gap::Space);
                self.assigned(value);
            }
            StmtKind::Assert(condition, Some(message)) => {
                self.chain(tree[condition].span.to(tree[message].span), 1);
                self.gap_before(tree[message].span, Gap::Fill);
            }
            _ => {}
        }
    }

    fn declaration(&mut self, declaration: &Let) {
        declaration.value.into_iter().for_each(|value| self.assigned(value));
        declaration.otherwise.into_iter().for_each(|block| self.short_block(block));
    }

    /// Lets a value that has no place of its own to break move to the line after its `=`.
    fn assigned(&mut self, value: ExprId) {
        let span = self.tree[value].span;
        let (first, last) = (self.first(span), self.last(span));
        let is_plain = |(token, _): &(Token, Span)| {
            matches!(token, Token::Name(_) | Token::Dot | Token::ColonColon | Token::Position)
        };
        if first == last || self.tokens[first..=last].iter().all(is_plain) {
            self.chain(self.tokens[first - 1].1.to(span), 1);
            self.roles[first].gap = Some(Gap::Fill);
        }
    }

    /// The receiver of a method call.
    fn receiver(&self, call: &Expr) -> Option<ExprId> {
        let ExprKind::Call(callee, _) = call.kind else { return None };
        match self.tree[callee].kind {
            ExprKind::Field(receiver, ..) | ExprKind::GenericMethod(receiver, _) => Some(receiver),
            _ => None,
        }
    }

    /// Lets a run of three or more method calls break before each dot but the first.
    fn method_chains(&mut self) {
        let tree = self.tree;
        // A node comes after its parts, so each chain is met from its end first.
        let calls =
            Holds::<Expr>::all(tree).iter().filter(|it| matches!(it.kind, ExprKind::Call(..)));
        for call in calls.rev() {
            let is_inner = self.roles.get(self.last(call.span) + 1).and_then(|next| next.gap);
            let receivers =
                std::iter::successors(self.receiver(call), |&it| self.receiver(&tree[it]));
            if is_inner != Some(Gap::Link) && receivers.clone().nth(2).is_some() {
                let dots: Vec<_> = receivers.map(|it| self.last(tree[it].span) + 1).collect();
                dots[..dots.len() - 1]
                    .iter()
                    .for_each(|&dot| self.roles[dot].gap = Some(Gap::Link));
                self.chain(call.span, 1);
            }
        }
    }

    fn pattern(&mut self, pattern: &Pattern) {
        if let PatternKind::Array(_) = pattern.kind {
            self.roles[self.first(pattern.span)].shape = Some(Shape::Filled);
        }
    }

    /// Lets a block of one statement stay on its line.
    fn short_block(&mut self, block: StmtId) {
        if let Stmt { kind: StmtKind::Block(stmts), span } = self.tree[block]
            && stmts.len() == 1
        {
            self.roles[self.first(span)].shape = Some(Shape::ShortBlock);
        }
    }

    fn expr(&mut self, &Expr { kind, span }: &Expr) {
        let tree = self.tree;
        match kind {
            ExprKind::Binary(op, left, right) => self.binary(op, &tree[left], &tree[right]),
            ExprKind::Conditional(choices, _) => {
                self.chain(span, 1);
                for choice in &tree[choices] {
                    self.roles[self.last(tree[choice.condition].span) + 1].gap = Some(Gap::Fill);
                }
            }
            ExprKind::Text(_) => {
                self.chain(span, 1);
                (self.first(span) + 1..=self.last(span))
                    .for_each(|index| self.roles[index].gap = Some(Gap::Fill));
            }
            ExprKind::Array(_) => self.roles[self.first(span)].shape = Some(Shape::Filled),
            ExprKind::Record(path, _) => {
                self.roles[self.last(tree[path].span) + 1].shape = Some(Shape::Stacked)
            }
            ExprKind::Call(_, args)
                if let &[only] = &tree[args]
                    && self.can_hug(only) =>
            {
                self.roles[self.first(tree[only].span) - 1].shape = Some(Shape::Tight);
            }
            ExprKind::Unsafe(_) => self.roles[self.first(span) + 1].shape = Some(Shape::ShortBlock),
            ExprKind::UnsafeBlock(block) => self.short_block(block),
            ExprKind::Catch(_, handlers) => {
                tree[handlers].iter().for_each(|handler| self.short_block(handler.body))
            }
            ExprKind::Test(value, test) => self.test(value, &tree[test]),
            ExprKind::Match(subject, prongs) => {
                let brace = self.next_brace(self.last(tree[subject].span) + 1);
                self.roles[brace].shape = Some(Shape::Block);
                tree[prongs].iter().fold(brace + 1, |start, prong| self.prong(start, prong));
            }
            _ => {}
        }
    }

    /// Operators of one precedence make one chain.
    fn binary(&mut self, op: BinaryOp, left: &Expr, right: &Expr) {
        self.infix(left.span, right.span, Gap::Fill);
        self.chain(left.span.to(right.span), 1);
        if matches!(left.kind, ExprKind::Binary(inner, ..) if inner.precedence() == op.precedence())
        {
            self.chain(left.span, -1);
        }
    }

    fn test(&mut self, value: ExprId, test: &Test) {
        self.patterns(test.patterns);
        if let Some(guard) = test.guard.map(|guard| self.tree[guard].span) {
            self.chain(self.tree[value].span.to(guard), 1);
            self.gap_before(guard, Gap::Fill);
        }
    }

    /// Whether a lone argument has brackets of its own to break at.
    fn can_hug(&self, argument: ExprId) -> bool {
        match self.tree[argument].kind {
            ExprKind::Address(_, inner) => self.can_hug(inner),
            kind => matches!(kind, ExprKind::Record(..) | ExprKind::Array(_) | ExprKind::Match(..)),
        }
    }

    fn patterns(&mut self, patterns: radc_syntax::List<PatternId>) {
        let tree = self.tree;
        if let [first, rest @ ..] = &tree[patterns]
            && let Some(&last) = rest.last()
        {
            // Parentheses round a pattern lie outside its span.
            let is_bare = |&id: &PatternId| {
                matches!(self.tokens[self.first(tree[id].span) - 1].0, Token::Case | Token::Comma)
            };
            if tree[patterns].iter().all(is_bare) {
                self.chain(tree[*first].span.to(tree[last].span), 1);
                rest.iter().for_each(|&id| self.gap_before(tree[id].span, Gap::Fill));
            }
        }
    }

    /// Marks the prong that starts at a token, and gives the token after it.
    fn prong(&mut self, start: usize, prong: &Prong) -> usize {
        let Stmt { kind, span } = self.tree[prong.body];
        let (body, end) = (self.first(span), self.last(span));
        self.roles[start].gap = Some(Gap::Line);
        self.patterns(prong.test.patterns);
        self.roles[end].comma =
            if matches!(kind, StmtKind::Block(_)) { Comma::Never } else { Comma::Always };
        let is_literal = matches!(kind, StmtKind::Expr(value)
            if matches!(self.tree[value].kind, ExprKind::Record(..)));
        if is_literal || self.tokens[end].0 != Token::CloseBrace {
            self.chain(self.tokens[body - 1].1.to(span), 1);
            self.roles[body].gap = Some(Gap::Fill);
        }
        end + 1 + usize::from(self.tokens[end + 1].0 == Token::Comma)
    }
}
