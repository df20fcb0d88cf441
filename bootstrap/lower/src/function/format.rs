//! The formatting built-ins, as one call into `std::fmt` for each piece.

use radc_resolver::typed::{Piece, Sink};
use radc_resolver::{Printer, Spec, Type, TypeKind};
use radc_ril::{self as ril, Op, Value};

use super::calls::Operands;
use super::places::{Address, Place};
use super::values::Destination;
use super::{Lowerer, Parts};
use crate::unit::Job;

impl Lowerer<'_> {
    pub(super) fn format(
        &mut self,
        sink: Sink,
        pieces: &[Piece],
        ty: Type,
        destination: Destination,
    ) -> Parts {
        let writer =
            if let Sink::Writer(writer) = sink { self.parts(writer) } else { Parts::EMPTY };
        let values: Vec<_> = pieces.iter().map(|piece| self.snapshot(piece.value)).collect();
        let string = matches!(sink, Sink::String).then(|| self.empty_string(ty, destination));
        let out = match (sink, string) {
            (_, Some(string)) => {
                let pointer = self.pointer_to(string);
                self.object(Parts::of(&[pointer]), ty, "Writer")
            }
            (Sink::Output, _) => self.call_hook("fmt", "stdout", &[]),
            (Sink::Errors, _) => self.call_hook("fmt", "stderr", &[]),
            _ => writer,
        };
        for (piece, place) in pieces.iter().zip(values) {
            self.print(out, place, self.body[piece.value].ty, piece.spec);
        }
        match (string, destination) {
            (Some(string), Destination::Registers) => self.read(Place::Memory(string), ty),
            _ => Parts::EMPTY,
        }
    }

    /// `String {}`, in memory.
    fn empty_string(&mut self, ty: Type, destination: Destination) -> Address {
        let address =
            if let Destination::Memory(address) = destination { address } else { self.slot(ty, 1) };
        for (&field_type, field) in self.session.field_types(ty).iter().zip(0..) {
            let (image, into) = (
                self.session.default_value(ty, field),
                self.field(Place::Memory(address), ty, field),
            );
            match self.repr(field_type) {
                Some(shape) => {
                    let values: Parts =
                        shape.iter().map(|&part| self.immediate(image, 0, part)).collect();
                    self.write(into, field_type, &values);
                }
                None => self.store_image(
                    image,
                    field_type,
                    address.plus(self.session.layout(ty).offset(field)),
                ),
            }
        }
        address
    }

    /// A pointer to `pointee` as an object of a trait of `std::fmt`.
    fn object(&mut self, pointer: Parts, pointee: Type, name: &str) -> Parts {
        let object =
            self.session.runtime_item("fmt", name).map(|of| self.session.mutable_object(of));
        let target = object
            .and_then(|object| self.types.as_pointer(object))
            .map_or(pointee, |object| object.target);
        self.convert_pointer(pointer, pointee, target)
    }

    fn put(&mut self, hook: &'static str, out: Parts, value: &[Value], spec: Option<Spec>) {
        let mut arguments = Operands::from_slice(&out);
        arguments.extend_from_slice(value);
        arguments.extend(spec.map(|spec| self.b.constant(ril::Type::W64, spec.0 as i64)));
        self.call_hook("fmt", hook, &arguments);
    }

    pub(super) fn put_text(&mut self, out: Parts, text: Parts, spec: Spec) {
        if spec == Spec::PLAIN {
            self.put("putText", out, &text, None)
        } else {
            self.put("putPadded", out, &text, Some(spec))
        }
    }

    /// Prints a value of a type that has a printer.
    pub(super) fn print(&mut self, out: Parts, place: Place, ty: Type, spec: Spec) {
        let text = match self.session.printer(ty).expect("the checker saw that it prints") {
            Printer::Number => return self.print_number(out, place, ty, spec),
            Printer::Bool => {
                let (truth, yes, no) =
                    (self.read(place, ty)[0], self.text(b"true"), self.text(b"false"));
                (0..2).map(|part| self.b.select(truth, yes[part], no[part])).collect()
            }
            Printer::Text => self.read(place, ty),
            Printer::Bytes(count) => Parts::of(&[self.read(place, ty)[0], self.w32(count)]),
            Printer::Variant => self.variant_name(place, ty),
            Printer::Field(_) => {
                let (place, ty) = self.slice_field(place, ty);
                self.read(place, ty)
            }
            Printer::Pointee(pointee) => {
                let kind = self.types.as_pointer(ty).expect("it is a pointer").kind;
                let address = Address::through(self.read(place, ty)[0], kind);
                return self.print(out, Place::Memory(address), pointee, spec);
            }
            Printer::Optional(_) => return self.print_optional(out, place, ty, spec),
            Printer::Instance(method) if spec == Spec::PLAIN => {
                let arguments = Operands::from_slice(&[self.address_of(place, ty), out[0], out[1]]);
                let (callee, signature) =
                    (self.job_address(self.unit.addressed(method)), self.session.signature(method));
                self.invoke(callee, signature, &arguments, Destination::Nowhere);
                return;
            }
            Printer::Instance(_) | Printer::Object => {
                let (pointer, pointee) = match self.types.kind(ty) {
                    TypeKind::Pointer(object) => (self.read(place, ty), object.target),
                    _ => (Parts::of(&[self.address_of(place, ty)]), ty),
                };
                let object = self.object(pointer, pointee, "Format");
                return self.put("putFormatted", out, &object, Some(spec));
            }
        };
        self.put_text(out, text, spec);
    }

    fn print_number(&mut self, out: Parts, place: Place, ty: Type, spec: Spec) {
        let value = self.read(place, ty)[0];
        let (hook, value) = match ty {
            Type::F32 => ("putF32", value),
            Type::F64 => ("putF64", value),
            _ if ty.is_signed() && spec.is_decimal() => {
                ("putSigned", self.convert_integer(value, ty, Type::I64))
            }
            _ => {
                let unsigned =
                    [Type::U8, Type::U16, Type::U32, Type::U64][self.size(ty).ilog2() as usize];
                let bits = self.convert_integer(value, ty, unsigned);
                ("putUnsigned", self.convert_integer(bits, unsigned, Type::U64))
            }
        };
        self.put(hook, out, &[value], Some(spec));
    }

    fn print_optional(&mut self, out: Parts, place: Place, ty: Type, spec: Spec) {
        let (absent, done) = (self.b.block(), self.b.block());
        let presence = self.presence(place, ty);
        self.require_nonzero(presence, absent);
        let (payload, payload_type) = self.payload(place, ty);
        self.print(out, payload, payload_type, spec);
        self.b.jump(done, &[]);
        self.b.switch_to(absent);
        let nil = self.text(b"nil");
        self.put_text(out, nil, spec.padding());
        self.b.switch_to(done);
    }

    pub(super) fn variant_name(&mut self, place: Place, union: Type) -> Parts {
        let operands = [self.job_address(Job::VariantName(union)), self.tag(place, union)];
        Parts::of(&self.b.call(Op::Call, &operands, &[self.pointer, ril::Type::W32]))
    }
}
