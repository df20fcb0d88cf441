//! Sizes, alignments and offsets, as C has them.
//!
//! A slice is a pointer and a `u32`; a trait object is two pointers. A union is its tag and then a C
//! union of its payloads, and so is an optional, whose tag is a byte, unless it holds a pointer.

use radc_syntax::Problem;

use super::{Type, TypeKind};
use crate::check::Checker;
use crate::queries::{MAX_QUERY_DEPTH, Stuck, remember};
use crate::{DefId, Session};

/// The size of the largest type. Layouts saturate just above it.
pub const MAX_SIZE: u32 = i32::MAX as u32;

/// Where a type's bytes lie.
#[derive(Clone)]
pub struct Layout {
    /// Its size, a multiple of its alignment.
    pub size: u32,
    /// Its alignment.
    pub align: u32,
    /// The offsets of its fields, or of an optional's payload.
    pub offsets: Vec<u32>,
    /// How many records and unions lie one inside another in it.
    depth: usize,
}

static NO_LAYOUT: Layout = Layout { size: 0, align: 1, offsets: Vec::new(), depth: 0 };

impl Layout {
    fn plain(size: u64, align: u32) -> Layout {
        let size = size.next_multiple_of(align.into()).min(u64::from(MAX_SIZE) + 1);
        Layout { size: size as u32, align, offsets: Vec::new(), depth: 0 }
    }

    /// The offset of a field.
    #[inline]
    pub fn offset(&self, field: u32) -> u32 {
        self.offsets.get(field as usize).copied().unwrap_or_default()
    }
}

impl Session {
    /// The layout of a type.
    #[inline]
    pub fn layout(&self, ty: Type) -> &Layout {
        remember(&self.types.entry(ty).layout, || self.lay_out(ty)).unwrap_or_else(|stuck| {
            self.report_endless(ty, stuck);
            &NO_LAYOUT
        })
    }

    #[cold]
    fn report_endless(&self, ty: Type, stuck: Stuck) {
        match self.types.kind(ty) {
            TypeKind::Named(id, _) if stuck == Stuck::Cycle => {
                let message =
                    format!("`{}` holds itself, so its size has no end", self.def_name(id));
                let mut problem = Problem::new(self.def(id).item.ident.span, message);
                problem.help("put the inner value behind a pointer");
                self.report(self.def(id).module, problem);
            }
            TypeKind::Named(id, _) => self.report_stuck(id, stuck),
            TypeKind::Array(inner, _) | TypeKind::Optional(inner) => {
                self.report_endless(inner, stuck)
            }
            _ => self.report(
                self.root_module(),
                Problem::new(Default::default(), format!("a type {}", stuck.predicate())),
            ),
        }
    }

    fn lay_out(&self, ty: Type) -> Layout {
        let word = self.types.pointer_size;
        let scalar = |size: u32| Layout::plain(size.into(), size);
        match self.types.kind(ty) {
            TypeKind::Bool => scalar(1),
            TypeKind::Integer => {
                scalar(self.types.integer(ty).map_or(1, |integer| integer.bits / 8))
            }
            TypeKind::Float => scalar(if ty == Type::F32 { 4 } else { 8 }),
            TypeKind::Vector => scalar(16),
            TypeKind::Function(_) => scalar(word),
            TypeKind::Pointer(pointer) => match self.types.kind(pointer.target) {
                TypeKind::Slice(_) | TypeKind::Object(_) => Layout::plain((2 * word).into(), word),
                _ => scalar(word),
            },
            TypeKind::Array(element, count) => {
                let &Layout { size, align, depth, .. } = self.layout(element);
                Layout { depth, ..Layout::plain(u64::from(size) * u64::from(count), align) }
            }
            TypeKind::Optional(payload) if self.types.is_never_null(payload) => {
                self.layout(payload).clone()
            }
            TypeKind::Optional(payload) => {
                let &Layout { size, align, depth, .. } = self.layout(payload);
                Layout {
                    offsets: vec![align],
                    depth,
                    ..Layout::plain(u64::from(align) + u64::from(size), align)
                }
            }
            TypeKind::Named(def, _) => self.lay_out_named(ty, def),
            _ => NO_LAYOUT.clone(),
        }
    }

    fn lay_out_named(&self, ty: Type, id: DefId) -> Layout {
        let outline = self.outline(id);
        let fields: Vec<_> = self.field_types(ty).iter().map(|&field| self.layout(field)).collect();
        let tag = if outline.is_union { self.layout(self.tags(ty).ty) } else { &NO_LAYOUT };
        let payload_align = fields.iter().map(|field| field.align).max().unwrap_or(1);
        let start = u64::from(tag.size.next_multiple_of(payload_align));
        let (mut offsets, mut size) = (Vec::with_capacity(fields.len()), start);
        for variant in &outline.variants {
            let mut end = start;
            for field in variant.fields.clone().filter_map(|field| fields.get(field as usize)) {
                end = end.next_multiple_of(field.align.into());
                offsets.push(end.min(MAX_SIZE.into()) as u32);
                end += u64::from(field.size);
            }
            size = size.max(end);
        }
        let align = payload_align.max(tag.align).max(self.declared_alignment(id));
        let depth = 1 + fields.iter().map(|field| field.depth).max().unwrap_or(0);
        let layout = Layout { offsets, depth, ..Layout::plain(size, align) };
        let message = match layout.size <= MAX_SIZE {
            true if depth <= MAX_QUERY_DEPTH => return layout,
            true => format!("`{}` holds types more than {MAX_QUERY_DEPTH} deep", self.def_name(id)),
            false => format!("`{}` takes 2 GiB or more", self.type_name(ty)),
        };
        self.report(self.def(id).module, Problem::new(self.def(id).item.ident.span, message));
        NO_LAYOUT.clone()
    }

    /// What `@align` asks of a record or a static.
    pub fn declared_alignment(&self, id: DefId) -> u32 {
        let def = self.def(id);
        let Some(written) = def.attributes.align else { return 1 };
        let evaluate = || Checker::for_declaration(self, id).alignment(written);
        remember(&def.alignment, evaluate)
            .map_err(|stuck| self.report_stuck(id, stuck))
            .map_or(1, |&align| align)
    }
}
