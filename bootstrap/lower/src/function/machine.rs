//! The intrinsics for devices and for the processor's own registers.

use radc_resolver::FunctionId;
use radc_ril::{self as ril, Class, Op, Value};

use super::places::{Address, Place};
use super::{Lowerer, Parts};
use crate::unit::Job;

/// `csrrs a0, 0, zero` and `csrrw zero, 0, a0`; the register's number goes in the top 12 bits.
const READ_CSR: u32 = 0x0000_2573;
const WRITE_CSR: u32 = 0x0005_1073;

impl Lowerer<'_> {
    /// Does one of these intrinsics, or says what is wrong with its use. Gives nothing for others.
    pub(super) fn machine_intrinsic(
        &mut self,
        function: FunctionId,
        arguments: &[Value],
    ) -> Option<Result<Parts, &'static str>> {
        let signature = self.session.signature(function);
        let device =
            |base| Place::Memory(Address { class: Some(Class::Volatile), ..Address::at(base) });
        let name = self.session.def_name(self.session.function_def(function));
        Some(match (name, arguments) {
            ("readDevice", &[address]) if signature.result.is_integer() => {
                Ok(self.read(device(address), signature.result))
            }
            ("writeDevice", &[address, value])
                if self.types.items(signature.params)[1].is_integer() =>
            {
                self.write(device(address), self.types.items(signature.params)[1], &[value]);
                Ok(Parts::EMPTY)
            }
            ("readDevice" | "writeDevice", _) => Err("a device's register is an integer"),
            ("readCsr" | "writeCsr", &[number, ref value @ ..]) => match self.known(number) {
                Some(number @ 0..4096) => {
                    let word =
                        (number as u32) << 20 | if value.is_empty() { READ_CSR } else { WRITE_CSR };
                    let operands = [
                        self.job_address(Job::Instruction(word)),
                        value.first().copied().unwrap_or_else(|| self.word(0)),
                    ];
                    let result = self.b.call(Op::Call, &operands, &[ril::Type::W64]);
                    Ok(Parts::of(&result[value.len()..]))
                }
                _ => Err("a CSR's number is a constant below 4096"),
            },
            _ => return None,
        })
    }
}

/// The import that the RV64 back end turns into one instruction, which may use `a0`.
pub fn instruction(word: u32) -> ril::Function {
    let linkage =
        ril::Linkage::Import { module: "instruction".into(), name: format!("{word:08x}") };
    ril::Function {
        linkage,
        ..ril::Function::new(format!("@{word:08x}"), vec![ril::Type::W64], vec![ril::Type::W64])
    }
}
