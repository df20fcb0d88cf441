//! The data of a program: statics, constants, literals, method tables, and the runtime's lists.

use std::sync::Arc;

use radc_resolver::{DefId, Image, Literal, ModuleId, Symbol, Type};
use radc_ril::{self as ril, DataId};

use crate::unit::{Job, Unit};

/// A RIL datum to make.
#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Datum {
    Global(DefId),
    Literal(Arc<Literal>),
    /// The method table of a type for a trait.
    Table(Type, DefId),
    /// The elements of `intrinsics::tests()`.
    Tests,
    /// The slice that `intrinsics::sourceFiles()` gives, and its bytes. Both are made last.
    SourceFiles,
    SourceFileText,
}

/// One word of a table.
enum Word {
    Address(ril::Symbol),
    Number(usize),
}

impl Unit<'_> {
    /// The RIL symbol for something that a constant points to.
    pub fn symbol(&self, symbol: &Symbol) -> ril::Symbol {
        ril::Symbol::Data(self.data_id(match *symbol {
            Symbol::Function(function) => {
                return ril::Symbol::Function(self.function_id(self.pointed_to(function)));
            }
            Symbol::Global(def) => Datum::Global(def),
            Symbol::Literal(ref literal) => Datum::Literal(literal.clone()),
            Symbol::Table(ty, of) => Datum::Table(ty, of),
        }))
    }

    pub fn build(&self, datum: &Datum) -> ril::Data {
        let session = self.session;
        match *datum {
            Datum::Global(def) => {
                let layout = session.layout(session.global_type(def));
                let align = layout.align.max(session.declared_alignment(def));
                let (name, writable) = (session.def_path(def), session.def(def).is_static());
                ril::Data {
                    name,
                    writable,
                    ..self.image(session.global_value(def), layout.size, align)
                }
            }
            Datum::Literal(ref literal) => self.image(&literal.image, literal.size, literal.align),
            Datum::Table(ty, of) => {
                let table = session.trait_table(of);
                let methods =
                    table.methods.iter().filter_map(|&method| session.implementation(ty, method));
                let supertraits =
                    table.supertraits.iter().map(|&supertrait| Symbol::Table(ty, supertrait));
                let words = methods
                    .map(|method| ril::Symbol::Function(self.function_id(self.addressed(method))))
                    .chain(supertraits.map(|table| self.symbol(&table)))
                    .map(Word::Address);
                self.words(format!("{}::{}", session.type_name(ty), session.def_name(of)), words)
            }
            Datum::Tests => {
                let entry = |test| {
                    let name = session.def_path(test);
                    let text = ril::Symbol::Data(
                        self.data_id(Datum::Literal(Literal::text(name.as_bytes()))),
                    );
                    let run = ril::Symbol::Function(self.function_id(Job::Entry(test)));
                    [Word::Address(text), Word::Number(name.len()), Word::Address(run)]
                };
                self.words(String::new(), session.tests().into_iter().flat_map(entry))
            }
            Datum::SourceFiles | Datum::SourceFileText => ril::Data::default(),
        }
    }

    fn image(&self, image: &Image, size: u32, align: u32) -> ril::Data {
        let used = image.bytes.iter().rposition(|&byte| byte != 0).map_or(0, |last| last + 1);
        let relocations = image.pointers.iter().map(|pointer| ril::Relocation {
            offset: pointer.offset,
            symbol: self.symbol(&pointer.symbol),
            addend: pointer.addend as i32,
        });
        ril::Data {
            size,
            align,
            bytes: image.bytes[..used].to_vec(),
            relocations: relocations.collect(),
            ..ril::Data::default()
        }
    }

    fn words(&self, name: String, words: impl Iterator<Item = Word>) -> ril::Data {
        let align = self.session.types.pointer_size;
        let mut data = ril::Data { name, align, ..ril::Data::default() };
        for word in words {
            match word {
                Word::Address(symbol) => {
                    data.relocations.push(ril::Relocation { offset: data.size, symbol, addend: 0 })
                }
                Word::Number(number) => {
                    data.bytes.resize(data.size as usize, 0);
                    data.bytes.extend((number as u32).to_le_bytes());
                }
            }
            data.size += align;
        }
        data
    }

    /// The slice of the files' names, and the datum `text` that it points to.
    pub fn source_files(&self, files: &[ModuleId], text: DataId) -> [ril::Data; 2] {
        let names: String =
            files.iter().flat_map(|&file| [self.session.file_name(file), "\0"]).collect();
        let slice = [Word::Address(ril::Symbol::Data(text)), Word::Number(names.len())];
        [
            self.words(String::new(), slice.into_iter()),
            self.build(&Datum::Literal(Literal::text(names.as_bytes()))),
        ]
    }
}
