//! What ties a program to its source, for debuggers. It never changes what the program does, and
//! RIL text leaves it out.

use cranelift_entity::SecondaryMap;

use crate::{Block, Function, Site, Value};

/// Where code comes from. Line 0 means that nobody knows.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Position {
    /// The start of its statement.
    pub site: Site,
    /// An index into its function's scopes.
    pub scope: u32,
}

/// A part of a function: the whole (the first scope), a block of the source, or an inlined call.
#[derive(Clone, Debug, Default)]
pub struct Scope {
    /// The scope around it, which comes before it.
    pub parent: u32,
    /// For an inlined call, the callee's name and the place of the call.
    pub call: Option<(String, Site)>,
}

/// A parameter or a variable.
#[derive(Clone, Debug)]
pub struct Local {
    /// Its name.
    pub name: String,
    /// Where it is declared.
    pub position: Position,
    /// An index into the program's types.
    pub ty: u32,
    /// The `reserve` that holds it.
    pub slot: Value,
    /// Whether the slot holds only its address.
    pub is_indirect: bool,
    /// Whether it is a parameter.
    pub is_parameter: bool,
}

/// The source of one function.
#[derive(Clone, Debug, Default)]
pub struct Origin {
    /// Where it is declared.
    pub site: Site,
    /// The position that new values get.
    pub current: Position,
    /// The position of each value.
    pub values: SecondaryMap<Value, Position>,
    /// The position of each block's exit, until the optimiser runs.
    pub exits: SecondaryMap<Block, Position>,
    /// Its scopes.
    pub scopes: Vec<Scope>,
    /// Its variables, until the optimiser runs.
    pub locals: Vec<Local>,
}

/// A named part of a type.
#[derive(Clone, Debug)]
pub struct Member {
    /// Its name.
    pub name: String,
    /// An index into the program's types.
    pub ty: u32,
    /// Where it starts in the whole.
    pub offset: u32,
}

/// One case of a union.
#[derive(Clone, Debug)]
pub struct Variant {
    /// Its name.
    pub name: String,
    /// The bits of its tag.
    pub tag: u64,
    /// Its fields.
    pub members: Vec<Member>,
}

/// How to read a type's bytes. Other types are named by their indexes.
#[derive(Clone, Debug)]
pub enum Shape {
    /// A signed integer.
    Signed,
    /// An unsigned integer.
    Unsigned,
    /// A truth value.
    Bool,
    /// A float.
    Float,
    /// A pointer, and what it points to if that is known.
    Pointer(Option<u32>),
    /// So many of an element.
    Array(u32, u32),
    /// A record.
    Record(Vec<Member>),
    /// A tag of this type at the start, and what each tag means.
    Union(u32, Vec<Variant>),
}

/// A type of the source language.
#[derive(Clone, Debug)]
pub struct SourceType {
    /// Its name.
    pub name: String,
    /// Its size in bytes.
    pub size: u32,
    /// How to read it.
    pub shape: Shape,
}

/// The source of a program.
#[derive(Clone, Debug, Default)]
pub struct Sources {
    /// The folder that relative paths start from.
    pub folder: String,
    /// The path of the root file.
    pub root: String,
    /// The path of each file that a [`Site`] names.
    pub files: Vec<String>,
    /// The types of variables, in no fixed order.
    pub types: Vec<SourceType>,
}

impl Origin {
    /// The origin of a function that has no code yet.
    pub fn new(site: Site) -> Origin {
        let current = Position { site, scope: 0 };
        Origin { site, current, scopes: vec![Scope::default()], ..Origin::default() }
    }

    /// Adds a scope inside the current one, and makes it current.
    pub fn open_scope(&mut self) {
        self.scopes.push(Scope { parent: self.current.scope, call: None });
        self.current.scope = self.scopes.len() as u32 - 1;
    }

    /// Takes in the positions of a callee that is called at the current position, and whose values
    /// have been copied in order from `first` on.
    pub fn inline(&mut self, callee: &Function, first: usize) {
        let Some(origin) = &callee.debug else { return };
        let base = self.scopes.len() as u32;
        let call = Some((callee.name.clone(), self.current.site));
        self.scopes.push(Scope { parent: self.current.scope, call });
        let inner = origin.scopes[1..].iter().cloned();
        self.scopes.extend(inner.map(|scope| Scope { parent: base + scope.parent, ..scope }));
        for (value, position) in origin.values.iter() {
            let copy = Value::from_u32(first as u32 + value.as_u32());
            self.values[copy] = Position { scope: base + position.scope, ..*position };
        }
    }
}

impl Function {
    /// Gives the values that are added from now on the position of this one; of none, for
    /// [`Value::NONE`].
    #[inline]
    pub fn follow(&mut self, value: Value) {
        if let Some(origin) = &mut self.debug {
            origin.current = origin.values.get(value).copied().unwrap_or_default();
        }
    }
}
