//! Infers type arguments: from typed arguments, then the expected type, then literals' defaults.

use radc_syntax::{Problem, Span, ast};
use smallvec::{SmallVec, smallvec};

use super::Checker;
use super::literals::Literal;
use super::written::TypeVec;
use crate::typed::ExprId;
use crate::{DefId, FunctionType, Type, TypeKind, TypeList};

pub type ExprVec = SmallVec<[ExprId; 6]>;

/// A use of a generic function, record or union.
pub struct Application<'a> {
    pub def: DefId,
    /// The type arguments that are known already; they come first.
    pub known: &'a [Type],
    /// The types of the parameters or fields, in terms of the type parameters.
    pub params: &'a [Type],
    pub args: &'a [ast::ExprId],
    pub result: Type,
    pub hint: Option<Type>,
    pub span: Span,
}

/// What is known of one type argument.
#[derive(Clone, Copy, Default)]
struct Slot {
    ty: Option<Type>,
    /// Whether no conversion could reconcile it with another type.
    is_exact: bool,
    /// What the expected type would have it be.
    expected: Option<Type>,
}

/// An argument that needed a better hint than this one.
struct Held {
    hint: Option<Type>,
    value: ExprId,
    problems: Vec<Problem>,
}

/// Where in a type a part stands.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Position {
    /// Where conversions apply.
    Outer,
    Inner,
}

impl Checker<'_> {
    /// Runs a check, and holds its errors back if a hint could have spared one of them.
    #[inline]
    pub(super) fn attempt(
        &mut self,
        check: impl FnOnce(&mut Self) -> ExprId,
    ) -> Result<ExprId, (ExprId, Vec<Problem>)> {
        let (problems, questions) = (self.problems.len(), self.open_questions);
        let checked = check(self);
        if self.open_questions == questions {
            return Ok(checked);
        }
        self.open_questions = questions;
        Err((checked, self.problems.split_off(problems)))
    }

    /// Finds what a type says of the parameters in a pattern, where one converts to the other.
    fn gather(
        &self,
        pattern: Type,
        ty: Type,
        position: Position,
        found: &mut impl FnMut(usize, Type, Position),
    ) {
        if !self.types.has_parameters(pattern) {
            return;
        }
        let element = |ty| match self.types.kind(ty) {
            TypeKind::Array(element, _) | TypeKind::Slice(element) => Some(element),
            _ => self
                .session
                .slice_field(ty)
                .and_then(|(_, field)| self.types.as_slice(field))
                .map(|(_, element)| element),
        };
        let is_slice = |ty| matches!(self.types.kind(ty), TypeKind::Slice(_));
        match (self.types.kind(pattern), self.types.kind(ty), position) {
            (TypeKind::Parameter(..), TypeKind::Never | TypeKind::Slice(_), _) => {}
            (TypeKind::Parameter(index, _), ..) => found(index as usize, ty, position),
            (TypeKind::Optional(inner), TypeKind::Optional(payload), _) => {
                self.gather(inner, payload, position, found)
            }
            (TypeKind::Optional(inner), _, Position::Outer) => {
                self.gather(inner, ty, position, found)
            }
            (_, TypeKind::Optional(payload), Position::Outer) => {
                self.gather(pattern, payload, position, found)
            }
            (TypeKind::Pointer(a), TypeKind::Pointer(b), Position::Outer)
                if is_slice(a.target) || is_slice(b.target) =>
            {
                if let Some((a, b)) = element(a.target).zip(element(b.target)) {
                    self.gather(a, b, Position::Inner, found);
                }
            }
            _ => {
                self.types.all_part_pairs(pattern, ty, |pattern, ty| {
                    self.gather(pattern, ty, Position::Inner, found);
                    true
                });
            }
        }
    }

    fn learn(&self, slots: &mut [Slot], pattern: Type, value: ExprId) {
        self.gather(pattern, self.type_of(value), Position::Outer, &mut |index, ty, position| {
            let slot = &mut slots[index];
            if !slot.is_exact {
                slot.is_exact = position == Position::Inner;
                let earlier = slot.ty.filter(|_| !slot.is_exact);
                slot.ty = Some(
                    earlier.map_or(ty, |earlier| self.session.join(earlier, ty).unwrap_or(earlier)),
                );
            }
        });
    }

    fn guess(&self, slots: &[Slot], pattern: Type) -> Option<Type> {
        self.types.fill(pattern, &|index| slots[index].ty.or(slots[index].expected))
    }

    /// The hint for an argument that has waited for the others. A generic function's name can do
    /// with its parameters alone, so `!` stands for a result that is still open.
    fn last_hint(&self, slots: &[Slot], pattern: Type, arg: ast::ExprId) -> Option<Type> {
        self.guess(slots, pattern).or_else(|| {
            match (self.types.kind(pattern), self.tree[arg].kind) {
                (TypeKind::Function(wanted), ast::ExprKind::Name(_) | ast::ExprKind::Path(_)) => {
                    let head =
                        FunctionType { result: Type::NEVER, throws: TypeList::EMPTY, ..wanted };
                    self.guess(slots, self.types.intern(TypeKind::Function(head)))
                }
                _ => None,
            }
        })
    }

    fn open_slots(&self, application: &Application) -> SmallVec<[Slot; 4]> {
        let count = self.session.generics(application.def).names.len();
        let mut slots: SmallVec<[Slot; 4]> = smallvec![Slot::default(); count];
        for (slot, &ty) in slots.iter_mut().zip(application.known) {
            (slot.ty, slot.is_exact) = (Some(ty), true);
        }
        if let Some(hint) = application.hint.filter(|&hint| hint != Type::VOID) {
            self.gather(application.result, hint, Position::Outer, &mut |index, ty, _| {
                slots[index].expected = Some(ty).filter(|&ty| self.types.is_sized(ty));
            });
        }
        slots
    }

    /// Checks the arguments, and gives them unconverted, with the type arguments if there are any.
    pub(super) fn infer(&mut self, application: &Application) -> (Option<TypeVec>, ExprVec) {
        let Application { def, result, hint, span, .. } = *application;
        let mut slots = self.open_slots(application);
        let values = self.learn_from_arguments(&mut slots, application);
        self.yield_to_expected(&mut slots, result, hint);
        let found: Option<TypeVec> = slots.iter().map(|slot| slot.ty.or(slot.expected)).collect();
        if found.is_none() {
            self.explain_unknown(&slots, application, &values);
        }
        (found.filter(|found| self.accepts_arguments(def, found, span)), values)
    }

    fn learn_from_arguments(&mut self, slots: &mut [Slot], application: &Application) -> ExprVec {
        let Application { params, args, .. } = *application;
        let mut values: SmallVec<[Option<ExprId>; 6]> = smallvec![None; args.len()];
        let mut held: SmallVec<[Option<Held>; 6]> = args.iter().map(|_| None).collect();
        for index in 0..args.len() {
            if self.literal(args[index]).is_some() {
                continue;
            }
            let hint = self.guess(slots, params[index]);
            match self.attempt(|checker| checker.value(args[index], hint)) {
                Ok(value) => {
                    self.learn(slots, params[index], value);
                    values[index] = Some(value);
                }
                Err((value, problems)) => held[index] = Some(Held { hint, value, problems }),
            }
        }
        self.settle_numbers(slots, application);
        // An argument waits for a second round if its hint is no better than at its first failure.
        for (round, index) in (0..2).flat_map(|round| (0..args.len()).map(move |i| (round, i))) {
            if values[index].is_some() {
                continue;
            }
            let hint = self.last_hint(slots, params[index], args[index]);
            match held[index].as_mut().filter(|first| first.hint == hint) {
                Some(_) if round == 0 => {}
                Some(first) => {
                    self.problems.append(&mut first.problems);
                    self.open_questions += 1;
                    values[index] = Some(first.value);
                }
                None => {
                    let value = self.value(args[index], hint);
                    self.learn(slots, params[index], value);
                    values[index] = Some(value);
                }
            }
        }
        values.into_iter().flatten().collect()
    }

    /// Gives a type to each open parameter for which only number literals are passed.
    fn settle_numbers(&self, slots: &mut [Slot], application: &Application) {
        let mut literals: SmallVec<[Option<Literal>; 4]> = smallvec![None; slots.len()];
        for (&param, &arg) in application.params.iter().zip(application.args) {
            if let TypeKind::Parameter(index, _) = self.types.kind(self.types.innermost(param))
                && let Some(literal) = self.number_literal(arg)
            {
                let so_far = &mut literals[index as usize];
                *so_far = Some(so_far.map_or(literal, |others| others.with(literal)));
            }
        }
        let result_is_parameter =
            matches!(self.types.kind(application.result), TypeKind::Parameter(..));
        for (slot, literal) in slots.iter_mut().zip(literals) {
            if let (None, Some(Literal::Number(default))) = (slot.ty, literal) {
                let number = self.number_type(default, slot.expected);
                let keeps_optional =
                    |&ty: &Type| !result_is_parameter && self.types.innermost(ty) == number;
                slot.ty = Some(slot.expected.filter(keeps_optional).unwrap_or(number));
            }
        }
    }

    /// Takes the expected type's arguments where the result would otherwise not convert to it.
    fn yield_to_expected(&self, slots: &mut [Slot], result: Type, hint: Option<Type>) {
        let Some((found, hint)) = self.guess(slots, result).zip(hint) else { return };
        if !self.accepts(found, hint) {
            for slot in slots.iter_mut().filter(|slot| !slot.is_exact) {
                let widens = |&wanted: &Type| {
                    slot.ty.is_some_and(|ty| self.session.converts(ty, wanted))
                        && !self.types.is_borrow(wanted)
                };
                slot.ty = slot.expected.filter(widens).or(slot.ty);
            }
        }
    }

    #[cold]
    fn explain_unknown(&mut self, slots: &[Slot], application: &Application, values: &[ExprId]) {
        let is_spoilt = |&value: &ExprId| self.types.has_error(self.type_of(value));
        if application.hint == Some(Type::ERROR) || values.iter().any(is_spoilt) {
            return;
        }
        let Some(open) = slots.iter().position(|slot| slot.ty.or(slot.expected).is_none()) else {
            return;
        };
        let mentions_open = |&(&param, _): &(&Type, _)| {
            self.types.fill(param, &|index| (index != open).then_some(Type::U8)).is_none()
        };
        if let Some((&param, &value)) = application.params.iter().zip(values).find(mentions_open) {
            self.mismatch(value, param);
            return;
        }
        let (item, name) = (
            self.session.def_name(application.def),
            self.text(self.session.generics(application.def).names[open]),
        );
        let help = format!("write `{item}::<…>`, or declare the type of the result");
        self.cannot_infer(
            application.span,
            &format!("the type argument `{name}` of `{item}`"),
            help,
        );
    }
}
