//! Bools as branches, and as values.

use radc_resolver::Type;
use radc_resolver::typed::{BinaryOp, ExprId, ExprKind, UnaryOp};
use radc_ril::{Block, Cond, Op, Value};

use super::Lowerer;
use super::values::Destination;

/// A condition that takes no branches to work out.
#[derive(Clone, Copy)]
pub struct Comparison(pub Cond, pub Value, pub Value);

impl Lowerer<'_> {
    /// Goes on where a condition holds, and to `otherwise` where it does not.
    pub(super) fn require(&mut self, condition: ExprId, otherwise: Block) {
        if let ExprKind::Test(subject, test) = self.body[condition].kind {
            return self.test_expr(subject, &self.body[test], otherwise);
        }
        let holds = self.b.block();
        self.branch(condition, holds, otherwise);
        self.b.switch_to(holds);
    }

    pub(super) fn require_that(&mut self, comparison: Comparison, otherwise: Block) {
        let holds = self.b.block();
        self.branch_on(comparison, holds, otherwise);
        self.b.switch_to(holds);
    }

    pub(super) fn require_nonzero(&mut self, value: Value, otherwise: Block) {
        let comparison = self.against(Cond::Ne, value, 0);
        self.require_that(comparison, otherwise);
    }

    /// A comparison with a constant.
    pub(super) fn against(&mut self, cond: Cond, value: Value, constant: i64) -> Comparison {
        Comparison(cond, value, self.b.constant(self.b.type_of(value), constant))
    }

    pub(super) fn branch_on(&mut self, Comparison(cond, a, b): Comparison, yes: Block, no: Block) {
        match self.known(a).and_then(|a| Some(cond.holds(a, self.known(b)?))) {
            Some(holds) => self.b.jump(if holds { yes } else { no }, &[]),
            None => self.b.branch(cond, a, b, yes, no),
        }
    }

    /// Ends the block with a branch on a condition.
    pub(super) fn branch(&mut self, condition: ExprId, yes: Block, no: Block) {
        if let Some(comparison) = self.comparison(condition) {
            return self.branch_on(comparison, yes, no);
        }
        match self.body[condition].kind {
            ExprKind::Unary(_, operand) => self.branch(operand, no, yes),
            ExprKind::Logic(op, operands) => {
                let (&last, others) =
                    self.body[operands].split_last().expect("there are two operands");
                for &operand in others {
                    let next = self.b.block();
                    if op == BinaryOp::And {
                        self.branch(operand, next, no)
                    } else {
                        self.branch(operand, yes, next)
                    }
                    self.b.switch_to(next);
                }
                self.branch(last, yes, no);
            }
            ExprKind::Compare(op, a, b) => {
                let (equal, unequal) = if op == BinaryOp::Equal { (yes, no) } else { (no, yes) };
                let left = if self.is_quiet(b, 4) { self.place(a) } else { self.snapshot(a) };
                let right = self.place(b);
                self.require_equal([left, right], self.body[a].ty, unequal);
                self.b.jump(equal, &[]);
            }
            _ => {
                self.require(condition, no);
                self.b.jump(yes, &[]);
            }
        }
    }

    /// Evaluates a condition as one comparison. Where that takes branches it gives nothing, and has
    /// evaluated nothing.
    pub(super) fn comparison(&mut self, condition: ExprId) -> Option<Comparison> {
        match self.body[condition].kind {
            ExprKind::Logic(..) | ExprKind::Test(..) => None,
            ExprKind::Unary(UnaryOp::Not, operand) => self
                .comparison(operand)
                .map(|Comparison(cond, a, b)| Comparison(cond.negated(), a, b)),
            ExprKind::Compare(op, a, b) => self.compare(op, a, b),
            _ => {
                let value = self.scalar(condition);
                Some(self.against(Cond::Ne, value, 0))
            }
        }
    }

    fn compare(&mut self, op: BinaryOp, a: ExprId, b: ExprId) -> Option<Comparison> {
        let ty = self.body[a].ty;
        if ty.is_float() {
            let value = self.compare_floats(op, a, b);
            return Some(self.against(Cond::Ne, value, 0));
        }
        let (left, right) = match ty.is_primitive() || self.is_plain_word(ty) {
            true => (self.scalar(a), self.scalar(b)),
            false => self.tags_to_compare(a, b).or_else(|| self.tags_to_compare(b, a))?,
        };
        let less = if ty.is_signed() { Cond::Slt } else { Cond::Ult };
        Some(match op {
            BinaryOp::Equal => Comparison(Cond::Eq, left, right),
            BinaryOp::NotEqual => Comparison(Cond::Ne, left, right),
            BinaryOp::Less => Comparison(less, left, right),
            BinaryOp::Greater => Comparison(less, right, left),
            BinaryOp::GreaterEqual => Comparison(less.negated(), left, right),
            _ => Comparison(less.negated(), right, left),
        })
    }

    /// Whether a type is one integer or address, whose bits are equal exactly when its values are.
    pub(super) fn is_plain_word(&mut self, ty: Type) -> bool {
        matches!(self.repr(ty).as_deref(), Some([only]) if only.ty.is_integer())
    }

    /// Against `nil` or a variant with no payload, only the tags need comparing.
    fn tags_to_compare(&mut self, value: ExprId, bare: ExprId) -> Option<(Value, Value)> {
        let ty = self.body[value].ty;
        let (tag, wanted) = match self.body[bare].kind {
            ExprKind::Nil => {
                let place = self.place(value);
                (self.presence(place, ty), 0)
            }
            ExprKind::Record(variant, fields)
                if fields.is_empty() && self.session.outline_of(ty)?.is_union =>
            {
                let place = self.place(value);
                (self.tag(place, ty), variant)
            }
            _ => return None,
        };
        Some((tag, self.b.constant(self.b.type_of(tag), wanted.into())))
    }

    fn compare_floats(&mut self, op: BinaryOp, a: ExprId, b: ExprId) -> Value {
        let (a, b) = (self.scalar(a), self.scalar(b));
        match op {
            BinaryOp::Equal => self.b.binary(Op::Feq, a, b),
            BinaryOp::NotEqual => self.b.binary(Op::Fne, a, b),
            BinaryOp::Less => self.b.binary(Op::Flt, a, b),
            BinaryOp::LessEqual => self.b.binary(Op::Fle, a, b),
            BinaryOp::Greater => self.b.binary(Op::Flt, b, a),
            _ => self.b.binary(Op::Fle, b, a),
        }
    }

    /// A comparison or a logical operation, as 0 or 1.
    pub(super) fn truth(&mut self, condition: ExprId) -> Value {
        if let ExprKind::Compare(op, a, b) = self.body[condition].kind
            && self.body[a].ty.is_float()
        {
            return self.compare_floats(op, a, b);
        }
        if let Some(Comparison(cond, a, b)) = self.comparison(condition) {
            return self.b.binary(cond.op(), a, b);
        }
        let join = self.join(Type::BOOL, Destination::Registers);
        match self.body[condition].kind {
            // The last operand is the value, so it needs no branch.
            ExprKind::Logic(op, operands) => {
                let (&last, others) =
                    self.body[operands].split_last().expect("there are two operands");
                let decided = self.b.block();
                for &operand in others {
                    let next = self.b.block();
                    if op == BinaryOp::And {
                        self.branch(operand, next, decided)
                    } else {
                        self.branch(operand, decided, next)
                    }
                    self.b.switch_to(next);
                }
                self.deliver(last, &join);
                self.arrive_from(decided, op == BinaryOp::Or, &join);
            }
            _ => {
                let (yes, no) = (self.b.block(), self.b.block());
                self.branch(condition, yes, no);
                self.arrive_from(yes, true, &join);
                self.arrive_from(no, false, &join);
            }
        }
        self.meet(join)[0]
    }

    fn arrive_from(&mut self, block: Block, truth: bool, join: &super::values::Join) {
        self.b.switch_to(block);
        let value = self.w32(truth.into());
        self.arrive(&[value], join);
    }
}
