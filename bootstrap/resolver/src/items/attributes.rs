//! Reads the attributes and words before an item, and refuses those that do not suit it.

use radc_ril::{Arch, Os, Type};
use radc_syntax::ast::{Attribute, ExprId, ExprKind, Item, ItemKind, Safety, Tree};
use radc_syntax::{Name, Problem, Span};

use super::{ModuleId, noun};
use crate::{Product, Session};

/// What a function asks of the inliner.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Inlining {
    /// `@inline`
    Always,
    /// `@noinline`
    Never,
}

/// What an item's attributes say.
#[derive(Default)]
pub struct Attributes {
    /// `@default`
    pub is_default: bool,
    /// `@test`
    pub is_test: bool,
    /// `@caller`
    pub is_caller: bool,
    /// `@intrinsic`
    pub is_intrinsic: bool,
    /// The name and the lane type that `@intrinsic("vadd w8")` gives.
    pub operation: Option<(Box<str>, Type)>,
    /// `@inline` or `@noinline`
    pub inlining: Option<Inlining>,
    /// The symbol that `@export` gives it.
    pub export: Option<Box<str>>,
    /// The module and the name that `@import` gives.
    pub import: Option<Box<[String; 2]>>,
    pub(crate) align: Option<ExprId>,
}

struct Reader<'a> {
    session: &'a Session,
    module: ModuleId,
    tree: &'a Tree,
    item: &'a Item,
    attributes: Attributes,
    exists: bool,
}

impl Session {
    /// The attributes of an item, or nothing if they leave it out of this build.
    pub(super) fn read_attributes(
        &self,
        module: ModuleId,
        tree: &Tree,
        item: &Item,
    ) -> Option<Attributes> {
        let attributes = Attributes::default();
        let mut reader = Reader { session: self, module, tree, item, attributes, exists: true };
        for attribute in &tree[item.modifiers.attributes] {
            if let Err(message) = reader.read(attribute) {
                self.report(module, Problem::new(attribute.ident.span, message));
            }
        }
        let modifiers = item.modifiers;
        let word = match item.kind {
            ItemKind::Function(_) => None,
            _ if modifiers.is_extern => Some("extern"),
            _ if modifiers.safety == Safety::Unsafe => Some("unsafe"),
            ItemKind::Instance(..) if modifiers.is_exported => Some("export"),
            _ => None,
        };
        if let Some(word) = word {
            let span = Span::new(item.span.start, item.ident.span.end);
            self.report(module, Problem::new(span, format!("{} cannot be `{word}`", noun(item))));
        }
        reader.exists.then_some(reader.attributes)
    }
}

impl Reader<'_> {
    fn read(&mut self, attribute: &Attribute) -> Result<(), String> {
        let (session, name) = (self.session, attribute.ident.name);
        let text = session.text(name);
        let is_function = matches!(self.item.kind, ItemKind::Function(_));
        let is_static = matches!(self.item.kind, ItemKind::Static(..));
        let mut suits = is_function || is_static && name == Name::EXPORT;
        match (name, &self.tree[attribute.args]) {
            (Name::TARGET, names @ [_, ..]) => {
                let holds = names.iter().map(|&name| self.holds(name));
                self.exists &= holds.collect::<Result<Vec<_>, _>>()?.contains(&true);
                suits = true;
            }
            (Name::TEST, []) => {
                let is_own = session.module(self.module).root == session.root_module();
                self.exists &= session.product == Product::Tests && is_own;
                self.attributes.is_test = true;
                suits |= matches!(self.item.kind, ItemKind::Module | ItemKind::Use(_));
            }
            (Name::ALIGN, &[value]) => {
                self.attributes.align = Some(value);
                suits = matches!(self.item.kind, ItemKind::Record(..) | ItemKind::Static(..));
            }
            (Name::DEFAULT, []) => self.attributes.is_default = is_function,
            (Name::CALLER, []) => self.attributes.is_caller = true,
            (Name::INLINE, []) => self.attributes.inlining = Some(Inlining::Always),
            (Name::NOINLINE, []) => self.attributes.inlining = Some(Inlining::Never),
            (Name::INTRINSIC, written @ ([] | [_])) => {
                self.attributes.is_intrinsic = true;
                self.attributes.operation =
                    written.first().map(|&text| self.operation(text)).transpose()?;
                if Some(session.module(self.module).root) != session.package(Name::STD) {
                    return Err("only `std` may declare an `@intrinsic`".into());
                }
            }
            (Name::EXPORT, []) => {
                self.attributes.export = Some(session.text(self.item.ident.name).into())
            }
            (Name::EXPORT, &[symbol]) => self.attributes.export = Some(self.string(symbol)?.into()),
            (Name::IMPORT, &[module, symbol]) if self.item.modifiers.is_extern => {
                self.attributes.import = Some([self.string(module)?, self.string(symbol)?].into());
            }
            (Name::IMPORT, _) => {
                return Err("write `@import(\"module\", \"name\") extern fn`".into());
            }
            (Name::TARGET, _) => return Err("`@target` takes the names of targets".into()),
            (Name::ALIGN | Name::EXPORT, _) => return Err(format!("`@{text}` takes one argument")),
            (Name::TEST | Name::DEFAULT | Name::CALLER | Name::INLINE | Name::NOINLINE, _) => {
                return Err(format!("`@{text}` takes no arguments"));
            }
            _ => return Err(format!("there is no attribute `@{text}`")),
        }
        if suits { Ok(()) } else { Err(format!("`@{text}` does not apply to {}", noun(self.item))) }
    }

    fn holds(&self, name: ExprId) -> Result<bool, String> {
        let target = self.session.target;
        let name = match self.tree[name].kind {
            ExprKind::Name(name) => self.session.text(name),
            _ => "",
        };
        Ok(match name {
            "riscv64" => target.arch == Arch::Riscv64,
            "wasm32" => target.arch == Arch::Wasm32,
            "vectors" => target.features.vectors,
            "scalars" => !target.features.vectors,
            "linux" => target.os == Os::Linux,
            "wasi" => target.os == Os::Wasi,
            "none" => target.os == Os::None,
            _ => {
                return Err(
                    "the targets are riscv64, wasm32, linux, wasi, none, vectors and scalars"
                        .into(),
                );
            }
        })
    }

    fn operation(&self, literal: ExprId) -> Result<(Box<str>, Type), String> {
        let text = self.string(literal)?;
        let typed = |(name, ty): (&str, &str)| {
            Some((name.into(), *Type::ALL.iter().find(|known| known.name() == ty)?))
        };
        text.split_once(' ')
            .and_then(typed)
            .ok_or_else(|| "write an operation and a type, as in \"vadd w8\"".into())
    }

    fn string(&self, literal: ExprId) -> Result<String, String> {
        match self.tree[literal].kind {
            ExprKind::Text(bytes) => String::from_utf8(self.tree[bytes].to_vec()).ok(),
            _ => None,
        }
        .ok_or_else(|| "a symbol's name is a string literal in UTF-8".into())
    }
}
