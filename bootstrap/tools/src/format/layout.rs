//! Builds the pretty-printer's document in one pass over the tokens, with a stack of the brackets
//! and chains that are open.

use pretty::{Arena, Doc, DocAllocator, DocBuilder};
use radc_syntax::{Span, Token};

use super::roles::{Comma, Gap, Role, Shape};

const INDENT: isize = 4;

type Piece<'a> = DocBuilder<'a, Arena<'a>>;

/// An open bracket or chain.
struct Frame<'a> {
    /// Nothing for a chain.
    shape: Option<Shape>,
    /// What separates the brackets from what they hold.
    padding: Piece<'a>,
    /// All up to the last `Fill` gap, if there has been one.
    done: Option<Piece<'a>>,
    current: Piece<'a>,
}

struct Layout<'a> {
    arena: &'a Arena<'a>,
    text: &'a str,
    tokens: &'a [(Token, Span)],
    roles: &'a [Role],
    frames: Vec<Frame<'a>>,
}

/// The text of the tokens and their comments, which may have spaces at the ends of its lines.
pub fn render(text: &str, tokens: &[(Token, Span)], roles: &[Role], width: usize) -> String {
    let arena = Arena::new();
    let mut layout = Layout { arena: &arena, text, tokens, roles, frames: Vec::new() };
    layout.open(Some(Shape::Block), arena.nil());
    let mut previous = None;
    for index in 0..tokens.len() {
        if !layout.is_dropped(index) {
            layout.token(previous, index);
            previous = Some(index);
        }
    }
    let comments = layout.comments(previous, tokens.len());
    let whole = layout.contents().append(comments.map(|(comments, _)| comments));
    let mut out = String::with_capacity(text.len());
    whole.render_fmt(width, &mut out).expect("a string takes all");
    out
}

impl<'a> Layout<'a> {
    /// Whether a token opens (1) or closes (-1) brackets, angle brackets among them.
    fn nesting(&self, index: usize) -> i32 {
        match self.tokens[index].0 {
            _ if self.roles[index].is_infix => 0,
            Token::Less => 1,
            Token::Greater | Token::GreaterBeforeGreater | Token::GreaterBeforeEquals => -1,
            token => token.nesting(),
        }
    }

    /// Whether a token is a comma that the layout decides on.
    fn is_dropped(&self, index: usize) -> bool {
        self.tokens[index].0 == Token::Comma
            && (self.roles[index - 1].comma != Comma::AsWritten || self.nesting(index + 1) < 0)
    }

    fn top(&self) -> &Frame<'a> {
        self.frames.last().expect("the file's frame is open")
    }

    fn shape(&self) -> Option<Shape> {
        self.top().shape
    }

    fn top_mut(&mut self) -> &mut Frame<'a> {
        self.frames.last_mut().expect("the file's frame is open")
    }

    fn put(&mut self, piece: Piece<'a>) {
        self.top_mut().current += piece;
    }

    fn open(&mut self, shape: Option<Shape>, padding: Piece<'a>) {
        self.frames.push(Frame { shape, padding, done: None, current: self.arena.nil() });
    }

    /// Ends the run since the last `Fill` gap.
    fn settle(&mut self) -> Piece<'a> {
        let nil = self.arena.nil();
        let frame = self.top_mut();
        let run = std::mem::replace(&mut frame.current, nil);
        match (frame.done.take(), frame.shape) {
            (None, _) => run,
            (Some(done), None) => done.append(run.nest(INDENT).group()),
            (Some(done), Some(_)) => done.append(run.group()),
        }
    }

    /// Ends the innermost frame.
    fn contents(&mut self) -> Piece<'a> {
        let contents = self.settle();
        self.frames.pop();
        contents
    }

    /// The comments between two tokens, if there are any, and whether an empty line follows them.
    fn comments(&self, previous: Option<usize>, next: usize) -> Option<(Piece<'a>, bool)> {
        let between = self.between(previous, next);
        if !between.contains('/') {
            return None;
        }
        let (mut piece, mut empty_lines) = (self.arena.nil(), 0);
        for (number, line) in between.split('\n').enumerate() {
            let Some(start) = line.find('/') else {
                empty_lines += usize::from(number > 0 && !line.contains(','));
                continue;
            };
            let comment = line[start..].trim_end();
            if number == 0 && previous.is_some() {
                // It takes no room, so the code before it breaks as it would without it.
                let text = self.arena.alloc(Doc::OwnedText(format!(" {comment}").into()));
                piece += DocBuilder(self.arena, Doc::RenderLen(0, text).into());
            } else {
                let follows_opener =
                    number == empty_lines + 1 && previous.is_some_and(|it| self.nesting(it) > 0);
                piece += self.new_line(empty_lines > 0 && !follows_opener).append(comment);
            }
            empty_lines = 0;
        }
        Some((piece, empty_lines > 1))
    }

    fn between(&self, previous: Option<usize>, next: usize) -> &'a str {
        let end = self.tokens.get(next).map_or(self.text.len(), |(_, span)| span.start as usize);
        &self.text[previous.map_or(0, |index| self.tokens[index].1.end as usize)..end]
    }

    fn new_line(&self, leaves_empty_line: bool) -> Piece<'a> {
        self.arena.hardline().append(leaves_empty_line.then(|| self.arena.hardline()))
    }

    fn token(&mut self, previous: Option<usize>, index: usize) {
        let ((token, span), role) = (self.tokens[index], self.roles[index]);
        let text = self.arena.text(&self.text[span.range()]);
        match previous {
            Some(previous) if self.nesting(index) < 0 => self.close(previous, index, text),
            _ => {
                if previous.is_some_and(|it| matches!(self.gap(it, index), Gap::Fill | Gap::Link)) {
                    self.top_mut().done = Some(self.settle());
                }
                self.put(self.lead(previous, index));
                (0..role.opens).for_each(|_| self.open(None, self.arena.nil()));
                self.put(text);
            }
        }
        if let Some(previous) = previous.filter(|_| self.nesting(index) > 0) {
            let is_padded =
                token == Token::OpenBrace && self.tokens[previous].0 != Token::ColonColon;
            let shape = role.shape.unwrap_or_else(|| self.usual_shape(previous, index));
            self.open(Some(shape), if is_padded { self.arena.line() } else { self.arena.line_() });
        }
        for _ in 0..role.closes {
            let chain = self.contents();
            self.put(chain);
        }
        if role.comma == Comma::Always {
            self.put(self.arena.text(","));
        }
    }

    fn close(&mut self, previous: usize, index: usize, bracket: Piece<'a>) {
        let (arena, comments) =
            (self.arena, self.comments(Some(previous), index).map(|(piece, _)| piece));
        let (shape, padding) = (self.top().shape, self.top().padding.clone());
        let (is_empty, contents) = (self.nesting(previous) > 0, self.contents());
        let must_break = matches!(shape, Some(Shape::Block)) || comments.is_some();
        let padding = if must_break { arena.hardline() } else { padding };
        let is_list = matches!(shape, Some(Shape::Filled | Shape::Stacked));
        let comma = is_list.then(|| arena.text(",").flat_alt(arena.nil()));
        self.put(match (is_empty, shape, comments) {
            (true, _, None) => bracket,
            (true, _, Some(comments)) => comments.nest(INDENT) + padding + bracket,
            (_, Some(Shape::Tight), None) => contents + bracket,
            (_, _, comments) => {
                (contents.append(comma).append(comments).nest(INDENT) + padding + bracket).group()
            }
        });
    }

    /// The white space and the comments that lead to a token that closes nothing.
    fn lead(&self, previous: Option<usize>, index: usize) -> Piece<'a> {
        match (previous, self.comments(previous, index)) {
            (None, None) => self.arena.nil(),
            (Some(previous), None) => self.white_space(previous, index),
            // A new line takes its indentation from the piece after it, so that cannot be nested.
            (Some(previous), Some((comments, is_apart))) if self.continues(previous, index) => {
                comments.nest(INDENT) + self.new_line(is_apart) + " ".repeat(INDENT as usize)
            }
            (_, Some((comments, is_apart))) => comments + self.new_line(is_apart),
        }
    }

    /// Whether a token starts an item of a list, other than the first.
    fn starts_item(&self, previous: usize) -> bool {
        self.tokens[previous].0 == Token::Comma
            && matches!(self.shape(), Some(Shape::Filled | Shape::Stacked))
    }

    fn gap(&self, previous: usize, index: usize) -> Gap {
        match self.roles[index].gap {
            _ if self.tokens[index].0 == Token::Semicolon => Gap::Nothing,
            None if self.starts_item(previous) && self.shape() == Some(Shape::Filled) => Gap::Fill,
            gap => gap.unwrap_or_else(|| self.usual_gap(previous, index)),
        }
    }

    /// Whether a token that a comment forces onto a new line goes on with what stands above.
    fn continues(&self, previous: usize, index: usize) -> bool {
        let is_in_filled_chain = self.shape().is_none() && self.top().done.is_some();
        !self.starts_item(previous)
            && !is_in_filled_chain
            && matches!(self.gap(previous, index), Gap::Nothing | Gap::Space)
            && !matches!(self.tokens[index].0, Token::OpenBrace | Token::Else | Token::Catch)
            && (self.nesting(previous) <= 0 || self.shape() == Some(Shape::Tight))
    }

    fn white_space(&self, previous: usize, index: usize) -> Piece<'a> {
        let (arena, shape) = (self.arena, self.shape());
        let line_ends = || {
            let lines = self.between(Some(previous), index).split('\n').skip(1);
            lines.filter(|line| !line.contains(',')).count()
        };
        let is_first = self.nesting(previous) > 0;
        match self.gap(previous, index) {
            _ if is_first && shape == Some(Shape::Tight) => arena.nil(),
            _ if is_first && shape != Some(Shape::Block) => self.top().padding.clone(),
            _ if is_first => arena.hardline(),
            _ if self.starts_item(previous) && line_ends() > 1 => self.new_line(true),
            _ if self.starts_item(previous) => arena.line(),
            Gap::Nothing => arena.nil(),
            Gap::Fill => arena.line(),
            Gap::Link => arena.line_(),
            Gap::Line => self.new_line(line_ends() > 1),
            Gap::AsWritten if line_ends() > 0 => arena.hardline(),
            Gap::Space | Gap::AsWritten => arena.space(),
        }
    }

    fn ends_operand(&self, index: usize) -> bool {
        use Token::*;
        self.nesting(index) < 0
            || matches!(
                self.tokens[index].0,
                Name(_) | At(_) | SizeOf | AlignOf | Position | Text | Integer | Float
            )
    }

    fn usual_shape(&self, previous: usize, index: usize) -> Shape {
        match self.tokens[index].0 {
            Token::OpenBrace => Shape::Filled,
            Token::OpenParen if self.tokens[previous].0 == Token::Fn => Shape::Filled,
            Token::OpenParen if self.ends_operand(previous) && self.roles[index].gap.is_none() => {
                Shape::Filled
            }
            _ => Shape::Tight,
        }
    }

    fn usual_gap(&self, previous: usize, index: usize) -> Gap {
        use Token::*;
        let is_angle = |index: usize| self.tokens[index].0 == Less && self.nesting(index) > 0;
        match (self.tokens[previous].0, self.tokens[index].0) {
            // Together these would be other tokens.
            (Ampersand, Ampersand) | (Question, Question) | (Integer, Position) => Gap::Space,
            _ if self.roles[previous].is_infix => Gap::Space,
            (_, Comma | Colon | ColonColon | Dot | Position) => Gap::Nothing,
            (Comma, _) => Gap::Space,
            (ColonColon | Dot | DotDot | DotDotEquals | Question, _)
            | (_, DotDot | DotDotEquals) => Gap::Nothing,
            (Minus | Star | Ampersand | Tilde, _) | (Fn | Align, OpenParen) => Gap::Nothing,
            (_, OpenParen | OpenBracket) if self.ends_operand(previous) => Gap::Nothing,
            _ if is_angle(index) => Gap::Nothing,
            _ => Gap::Space,
        }
    }
}
