//! `==` on values of any type. Small ones compare in line, and others by a function for their type.

use radc_resolver::{Type, TypeKind};
use radc_ril::{self as ril, Block, Cond, Op, Value};
use radc_syntax::ast::PointerKind;

use super::Lowerer;
use super::calls::Operands;
use super::conditions::Comparison;
use super::places::Place;
use super::slices::Collection;
use crate::unit::Job;

impl Lowerer<'_> {
    /// Goes on where two values are equal, and to `otherwise` where they are not.
    pub(super) fn require_equal(&mut self, places: [Place; 2], ty: Type, otherwise: Block) {
        if self.size(ty) == 0 {
            return;
        }
        let is_small = match (self.types.kind(ty), self.types.as_slice(ty)) {
            (_, Some((slice, element))) => {
                slice.kind == PointerKind::Raw || self.is_plain_word(element)
            }
            (TypeKind::Named(def, _), _) if self.session.outline(def).is_union => {
                self.is_plain_word(ty)
            }
            (TypeKind::Optional(_), _) => true,
            _ => self.repr(ty).is_some(),
        };
        if is_small {
            return self.compare_contents(places, ty, otherwise);
        }
        let mut operands = Operands::from_slice(&[self.job_address(Job::Equal(ty))]);
        places.into_iter().for_each(|place| self.pass(place, ty, &mut operands));
        let is_equal = self.b.call(Op::Call, &operands, &[ril::Type::W32])[0];
        self.require_nonzero(is_equal, otherwise);
    }

    fn require_same(&mut self, [a, b]: [Value; 2], otherwise: Block) {
        self.require_that(Comparison(Cond::Eq, a, b), otherwise);
    }

    /// The same, with the outermost level always in line.
    pub(super) fn compare_contents(&mut self, places: [Place; 2], ty: Type, otherwise: Block) {
        match (self.types.kind(ty), self.types.as_slice(ty)) {
            (TypeKind::Float, _) => {
                let [a, b] = places.map(|place| self.read(place, ty)[0]);
                let is_equal = self.b.binary(Op::Feq, a, b);
                self.require_nonzero(is_equal, otherwise);
            }
            (_, Some((slice, _))) if slice.kind == PointerKind::Raw => {
                let [a, b] = places.map(|place| self.read(place, ty));
                (0..2).for_each(|part| self.require_same([a[part], b[part]], otherwise));
            }
            (TypeKind::Array(..), _) | (_, Some(_)) => self.require_same_elements(
                places.map(|place| self.collection_at(place, ty)),
                otherwise,
            ),
            (kind, _) if matches!(kind, TypeKind::Pointer(_)) || self.is_plain_word(ty) => {
                let words = places.map(|place| self.read(place, ty)[0]);
                self.require_same(words, otherwise);
            }
            (TypeKind::Optional(_), _) => self.compare_optionals(places, ty, otherwise),
            (TypeKind::Named(def, _), _) if self.session.outline(def).is_union => {
                self.compare_unions(places, ty, otherwise)
            }
            (TypeKind::Named(def, _), _) => {
                let outline = self.session.outline(def);
                let fields = outline
                    .slice_field
                    .map_or(0..outline.fields.len() as u32, |field| field..field + 1);
                self.compare_fields(places, ty, fields, otherwise);
            }
            _ => unreachable!("the checker allows `==` on no other type"),
        }
    }

    pub(super) fn require_same_elements(&mut self, collections: [Collection; 2], otherwise: Block) {
        let lengths = collections.map(|collection| self.length(collection));
        self.require_same(lengths, otherwise);
        let (starts, element) =
            (collections.map(|collection| self.start(collection)), collections[0].element);
        if self.known(lengths[1]) == Some(0) {
            return;
        }
        if self.is_plain_word(element) && self.shape(element)[0].ty.size() == self.size(element) {
            let count = self.resize_small(lengths[1], self.pointer);
            let arguments = [
                self.pointer_to(starts[0]),
                self.pointer_to(starts[1]),
                self.scaled(count, element),
            ];
            if let [is_equal] = self.call_hook("rt", "equalBytes", &arguments)[..] {
                self.require_nonzero(is_equal, otherwise);
            }
            return;
        }
        self.each_index(
            |_| lengths[1],
            |lowerer, index, _| {
                let pair =
                    starts.map(|start| Place::Memory(lowerer.element(start, index, element)));
                lowerer.require_equal(pair, element, otherwise);
            },
        );
    }

    fn compare_fields(
        &mut self,
        places: [Place; 2],
        ty: Type,
        fields: std::ops::Range<u32>,
        otherwise: Block,
    ) {
        for field in fields {
            let pair = places.map(|place| self.field(place, ty, field));
            self.require_equal(pair, self.session.field_type(ty, field), otherwise);
        }
    }

    fn compare_optionals(&mut self, places: [Place; 2], ty: Type, otherwise: Block) {
        let (first_is_nil, done) = (self.b.block(), self.b.block());
        let presences = places.map(|place| self.presence(place, ty));
        self.require_nonzero(presences[0], first_is_nil);
        self.require_nonzero(presences[1], otherwise);
        let payloads = places.map(|place| self.payload(place, ty));
        self.require_equal(payloads.map(|(place, _)| place), payloads[0].1, otherwise);
        self.b.jump(done, &[]);
        self.b.switch_to(first_is_nil);
        let second_is_nil = self.against(Cond::Eq, presences[1], 0);
        self.branch_on(second_is_nil, done, otherwise);
        self.b.switch_to(done);
    }

    fn compare_unions(&mut self, places: [Place; 2], ty: Type, otherwise: Block) {
        let tags = places.map(|place| self.tag(place, ty));
        self.require_same(tags, otherwise);
        let variants = &self.session.outline_of(ty).expect("it is a union").variants;
        let loaded = (0..variants.len()).filter(|&variant| !variants[variant].fields.is_empty());
        let cases: Vec<_> = loaded.map(|variant| (variant as i64, self.b.block())).collect();
        let done = self.b.block();
        self.b.switch(tags[0], &cases, done);
        for (variant, block) in cases {
            self.b.switch_to(block);
            self.compare_fields(places, ty, variants[variant as usize].fields.clone(), otherwise);
            self.b.jump(done, &[]);
        }
        self.b.switch_to(done);
    }
}
