//! `@print` and its like: reads the format, and finds how each argument prints.

use radc_syntax::ast::{self, PointerKind};
use radc_syntax::{Name, Span};

use super::Checker;
use super::calls::CallSite;
use crate::typed::{ExprId, ExprKind, Piece, Sink};
use crate::{FunctionId, Session, Type, TypeKind, TypeList};

// The parts of a spec; see `docs/runtime.md`.
const STYLE_MASK: u64 = 7;
const CHARACTER_STYLE: u64 = 4;
const ALIGNMENT_SHIFT: u32 = 3;
const PAD_WITH_ZEROS: u64 = 1 << 5;
const HAS_PRECISION: u64 = 1 << 6;
const WIDTH_SHIFT: u32 = 8;
const PRECISION_SHIFT: u32 = 24;

/// The options of a placeholder, as `std::fmt` takes them.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Spec(pub u64);

impl Spec {
    /// `{}`
    pub const PLAIN: Spec = Spec(0);

    /// Whether an integer prints in decimal digits.
    pub fn is_decimal(self) -> bool {
        self.0 & STYLE_MASK == 0
    }

    /// Only its width and alignment, which is all that applies to `nil`.
    pub fn padding(self) -> Spec {
        Spec(self.0 & (0xFFFF << WIDTH_SHIFT | 3 << ALIGNMENT_SHIFT))
    }
}

/// How a type prints.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Printer {
    /// As an integer or a float.
    Number,
    /// As `true` or `false`.
    Bool,
    /// As text: it is a slice of bytes.
    Text,
    /// As text: it is an array of this many bytes, behind a pointer.
    Bytes(u32),
    /// As this `@slice` field does.
    Field(u32),
    /// As `nil`, or as this payload does.
    Optional(Type),
    /// As what it points to does.
    Pointee(Type),
    /// Through this `format` method.
    Instance(FunctionId),
    /// Through its table: it is an object of `Format`, or of a trait that extends it.
    Object,
    /// As its variant's name.
    Variant,
}

impl Session {
    /// How a type prints, if it does.
    pub fn printer(&self, ty: Type) -> Option<Printer> {
        let format = || self.runtime_item("fmt", "Format");
        match self.types.kind(ty) {
            TypeKind::Integer | TypeKind::Float => Some(Printer::Number),
            TypeKind::Bool => Some(Printer::Bool),
            TypeKind::Optional(payload) => {
                self.printer(payload).and(Some(Printer::Optional(payload)))
            }
            TypeKind::Pointer(pointer) => match self.types.kind(pointer.target) {
                TypeKind::Slice(Type::U8) => Some(Printer::Text),
                TypeKind::Array(Type::U8, count) => Some(Printer::Bytes(count)),
                TypeKind::Object(of) => self.extends(of, format()?).then_some(Printer::Object),
                TypeKind::Named(..) => {
                    let prints =
                        self.printer(pointer.target).is_some_and(|how| how != Printer::Variant);
                    prints.then_some(Printer::Pointee(pointer.target))
                }
                _ => None,
            },
            TypeKind::Named(def, _) => {
                let method = *self.trait_table(format()?).methods.first()?;
                let bytes = self
                    .slice_field(ty)
                    .filter(|&(_, field)| self.printer(field) == Some(Printer::Text));
                let plain = bytes
                    .map(|(field, _)| Printer::Field(field))
                    .or(self.outline(def).is_union.then_some(Printer::Variant));
                self.implementation(ty, method).map(Printer::Instance).or(plain)
            }
            _ => None,
        }
    }
}

/// A stretch of a format.
enum Part {
    Text(Vec<u8>),
    Placeholder(u64),
}

fn split_format(mut rest: &[u8]) -> Result<Vec<Part>, &'static str> {
    let mut parts = Vec::new();
    while let Some(&byte) = rest.first() {
        rest = match rest {
            [b'{', b'{', after @ ..] | [b'}', b'}', after @ ..] => after,
            [b'}', ..] => return Err("a `}` in a format is written `}}`"),
            [b'{', after @ ..] => {
                let end = after
                    .iter()
                    .position(|&byte| byte == b'}')
                    .ok_or("a `{` in a format is written `{{`")?;
                let spec = read_spec(&after[..end])
                    .ok_or("a placeholder is `{}` or `{:[<>][0][width][.precision][xXbc]}`")?;
                parts.push(Part::Placeholder(spec));
                rest = &after[end + 1..];
                continue;
            }
            _ => &rest[1..],
        };
        match parts.last_mut() {
            Some(Part::Text(text)) => text.push(byte),
            _ => parts.push(Part::Text(vec![byte])),
        }
    }
    Ok(parts)
}

/// What to write for a wrong format that follows the habit of another language.
fn format_help(format: &[u8]) -> Option<&'static str> {
    format.windows(2).find_map(|pair| match pair {
        [b'%', b'a'..=b'z' | b'.' | b'0'..=b'9'] => Some("write `{}` for each argument, not `%`"),
        [b'{', b'a'..=b'z' | b'0'..=b'9'] => Some("a placeholder names nothing: write `\"{}\", x`"),
        [b'?', b'}'] => Some("write `{}`; a record prints through an instance of `fmt::Format`"),
        _ => None,
    })
}

/// The spec for what stands between a placeholder's braces.
fn read_spec(inside: &[u8]) -> Option<u64> {
    /// Takes one of the choices, and gives its number from 1.
    fn choice(rest: &mut &str, choices: &str) -> u64 {
        let found = rest.chars().next().and_then(|first| choices.find(first));
        *rest = &rest[usize::from(found.is_some())..];
        found.map_or(0, |index| index as u64 + 1)
    }
    fn digits<'t>(rest: &mut &'t str) -> &'t str {
        let taken;
        (taken, *rest) = rest.split_at(rest.bytes().take_while(u8::is_ascii_digit).count());
        taken
    }
    let mut rest =
        if inside.is_empty() { "" } else { str::from_utf8(inside).ok()?.strip_prefix(':')? };
    let mut spec = choice(&mut rest, "<>") << ALIGNMENT_SHIFT;
    spec |= choice(&mut rest, "0") * PAD_WITH_ZEROS;
    spec |= u64::from(format!("0{}", digits(&mut rest)).parse::<u16>().ok()?) << WIDTH_SHIFT;
    if choice(&mut rest, ".") != 0 {
        spec |=
            HAS_PRECISION | u64::from(digits(&mut rest).parse::<u16>().ok()?) << PRECISION_SHIFT;
    }
    spec |= choice(&mut rest, "xXbc");
    rest.is_empty().then_some(spec)
}

impl Checker<'_> {
    pub(super) fn format(&mut self, builtin: Name, site: CallSite) -> ExprId {
        let (session, span) = (self.session, site.span);
        let (sink, args) = self.sink(builtin, site.args);
        let Some((ast::Expr { kind: ast::ExprKind::Text(format), span: format_span }, args)) =
            args.split_first().map(|(&format, args)| (self.tree[format], args))
        else {
            return self.refuse_with_help(
                span,
                "the format must be a string literal",
                "to print a value, write `\"{}\", value`",
            );
        };
        let site = CallSite { args, ..site };
        let parts = split_format(&self.tree[format]).map_err(String::from).and_then(|parts| {
            match parts.iter().filter(|part| matches!(part, Part::Placeholder(_))).count() {
                count if count == args.len() => Ok(parts),
                1 => Err(format!("this format takes 1 argument, not {}", args.len())),
                count => Err(format!("this format takes {count} arguments, not {}", args.len())),
            }
        });
        let help =
            parts.is_err().then(|| format_help(&self.tree[format])).flatten().map(String::from);
        let Ok(parts) = parts.map_err(|message| self.error(format_span, message).help = help)
        else {
            return self.abandon_call(site);
        };
        let (pieces, mut args) = (self.work.body.pieces.begin(), args.iter());
        for part in parts {
            let piece = match part {
                Part::Text(text) => {
                    Piece { value: self.text_literal(&text, format_span), spec: Spec::PLAIN }
                }
                Part::Placeholder(spec) => {
                    self.argument(*args.next().expect("they were counted"), spec)
                }
            };
            self.work.body.pieces.push(piece);
        }
        let ty = match sink {
            Sink::String => session
                .runtime_item("string", "String")
                .map_or(Type::ERROR, |def| session.named_type(def, TypeList::EMPTY)),
            _ => Type::VOID,
        };
        let pieces = self.work.body.pieces.finish(pieces);
        self.add(ExprKind::Format(sink, pieces), ty, span)
    }

    /// Where a built-in's text goes, and the arguments from its format on.
    fn sink<'a>(&mut self, builtin: Name, args: &'a [ast::ExprId]) -> (Sink, &'a [ast::ExprId]) {
        let session = self.session;
        match (builtin, args) {
            (Name::WRITE, [writer, rest @ ..]) => {
                let wanted = session
                    .runtime_item("fmt", "Writer")
                    .map_or(Type::ERROR, |of| session.mutable_object(of));
                (Sink::Writer(self.expect(*writer, wanted)), rest)
            }
            (Name::FORMAT, all) => (Sink::String, all),
            (Name::EPRINT, all) => (Sink::Errors, all),
            (_, all) => (Sink::Output, all),
        }
    }

    fn argument(&mut self, written: ast::ExprId, spec: u64) -> Piece {
        let is_character = spec & STYLE_MASK == CHARACTER_STYLE;
        let value = self.expr(written, Some(Type::U8).filter(|_| is_character));
        let (ty, span) = (self.type_of(value), self.node(value).span);
        if !self.types.has_error(ty) {
            self.require_printable(ty, spec, span);
        }
        Piece { value, spec: Spec(spec) }
    }

    fn require_printable(&mut self, ty: Type, spec: u64, span: Span) {
        if self.types.as_pointer(ty).is_some_and(|pointer| pointer.kind == PointerKind::Raw)
            && self.session.printer(ty).is_some()
        {
            self.require_unsafe(span, "printing through a raw pointer");
        }
        let printer = match self.session.printer(ty) {
            Some(Printer::Optional(inner) | Printer::Pointee(inner)) => {
                return self.require_printable(inner, spec, span);
            }
            Some(printer) => printer,
            None => {
                let help = match self.types.kind(self.types.innermost(ty)) {
                    TypeKind::Named(..) => Some("give it an instance of `std::fmt::Format`"),
                    TypeKind::Array(Type::U8, _) => Some("print bytes as text with `&bytes[..]`"),
                    TypeKind::Pointer(to) if self.types.is_sized(to.target) => {
                        Some("print what it points to with `*`")
                    }
                    _ => None,
                };
                self.error(span, format!("`{}` cannot be printed", self.name(ty))).help =
                    help.map(String::from);
                return;
            }
        };
        if let Printer::Instance(function) = printer {
            self.note_use(function, span);
        }
        let takes_precision = ty.is_float()
            || matches!(printer, Printer::Text | Printer::Bytes(_) | Printer::Field(_));
        let complaint = match spec & STYLE_MASK {
            CHARACTER_STYLE if ty != Type::U8 => "`{:c}` prints a `u8`",
            1.. if !ty.is_integer() => "`x`, `X` and `b` print integers",
            _ if spec & HAS_PRECISION != 0 && !takes_precision => {
                "a precision is for floats and text"
            }
            _ => return,
        };
        self.error(span, format!("{complaint}, not `{}`", self.name(ty)));
    }
}
