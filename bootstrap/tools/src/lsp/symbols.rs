//! The outline of a file, from its syntax alone.

use lsp_types::{DocumentSymbol, DocumentSymbolParams, DocumentSymbolResponse, SymbolKind};
use radc_syntax::ast::{Field, FieldStyle, Fields, Item, ItemKind, Tree, Variant};
use radc_syntax::{Names, Span, Threads};

use super::positions::Positions;
use super::workspace::Workspace;

struct Outliner<'a> {
    text: &'a str,
    positions: &'a Positions<'a>,
    tree: &'a Tree,
}

pub fn symbols(
    workspace: &mut Workspace,
    params: DocumentSymbolParams,
) -> Option<DocumentSymbolResponse> {
    let text = &workspace.text(&params.text_document.uri.to_file_path().ok()?)?;
    let (positions, mut symbols) = (&Positions::new(text), Vec::new());
    for tree in &radc_syntax::parse(text, &Names::default(), Threads::Many).trees {
        let outliner = Outliner { text, positions, tree };
        symbols.extend(tree.items().iter().filter_map(|&item| outliner.item(&tree[item])));
    }
    Some(symbols.into())
}

impl Outliner<'_> {
    fn item(&self, item: &Item) -> Option<DocumentSymbol> {
        let tree = self.tree;
        let methods = |list| self.methods(list);
        let (mut name, mut detail) = (item.ident.span, None);
        let (kind, children) = match item.kind {
            ItemKind::Use(_) => return None,
            ItemKind::Module => (SymbolKind::MODULE, Vec::new()),
            ItemKind::Constant(..) => (SymbolKind::CONSTANT, Vec::new()),
            ItemKind::Static(..) => (SymbolKind::VARIABLE, Vec::new()),
            ItemKind::Function(function) => {
                let receiver = function.receiver.map(|it| tree[tree[it].ty].span);
                detail = receiver.map(|span| self.text[span.range()].into());
                (receiver.map_or(SymbolKind::FUNCTION, |_| SymbolKind::METHOD), Vec::new())
            }
            ItemKind::Record(_, fields) => (SymbolKind::STRUCT, self.fields(fields)),
            ItemKind::Union(_, variants) => {
                (SymbolKind::ENUM, tree[variants].iter().map(|it| self.variant(it)).collect())
            }
            ItemKind::Trait(_, list) => (SymbolKind::INTERFACE, methods(list)),
            ItemKind::Instance(of, subject, list) => {
                name = tree[of].span.to(tree[subject].span);
                (SymbolKind::OBJECT, methods(list))
            }
        };
        // An item whose body is broken may end before its name does.
        let whole = Span::new(item.span.start, item.span.end.max(name.end));
        Some(DocumentSymbol { detail, children: Some(children), ..self.symbol(kind, name, whole) })
    }

    fn methods(&self, methods: radc_syntax::List<Item>) -> Vec<DocumentSymbol> {
        self.tree[methods].iter().filter_map(|method| self.item(method)).collect()
    }

    fn fields(&self, Fields { style, list }: Fields) -> Vec<DocumentSymbol> {
        let symbol = |&Field { ident, ty, .. }: &Field| {
            self.symbol(SymbolKind::FIELD, ident.span, ident.span.to(self.tree[ty].span))
        };
        self.tree[list].iter().filter(|_| style == FieldStyle::Named).map(symbol).collect()
    }

    fn variant(&self, variant: &Variant) -> DocumentSymbol {
        self.symbol(SymbolKind::ENUM_MEMBER, variant.ident.span, variant.ident.span)
    }

    #[expect(deprecated, reason = "the type has no other way to be made")]
    fn symbol(&self, kind: SymbolKind, name: Span, whole: Span) -> DocumentSymbol {
        DocumentSymbol {
            name: self.text[name.range()].into(),
            kind,
            range: self.positions.range(whole),
            selection_range: self.positions.range(name),
            detail: None,
            tags: None,
            deprecated: None,
            children: None,
        }
    }
}
