//! Random modules from wasm-smith must do on RV64 what they do on wasmtime.
//!
//! What wasmtime does with each export is written as a script, which then runs as the
//! specification's do. `RADC_SEEDS=FIRST..END` picks the modules.

#[path = "wasm_spec/script.rs"]
mod script;
mod seeds;
#[path = "wasm_spec/session.rs"]
mod session;
#[path = "wasm_spec/tally.rs"]
mod tally;
#[path = "wasm_spec/values.rs"]
mod values;

use std::path::Path;

use fastrand::Rng;
use libtest_mimic::Failed;
use wasmtime::{Config, Engine, Extern, Func, Instance, Module, Store, Trap, Val, ValType};

use crate::tally::MODES;

/// How many calls and loop iterations a module may make in all.
const FUEL: u32 = 3000;

fn generate(rng: &mut Rng) -> Result<Vec<u8>, Failed> {
    let config = wasm_smith::Config {
        canonicalize_nans: true,
        disallow_traps: rng.bool(),
        export_everything: true,
        max_imports: 0,
        min_types: 1,
        min_funcs: 4,
        max_funcs: 12,
        min_memories: 1,
        max_memory32_bytes: 1 << 20,
        memory_max_size_required: true,
        max_table_elements: 100,
        table_max_size_required: true,
        // Our build of wasmtime has no collector for `externref`.
        reference_types_enabled: false,
        // What lies beyond wasm 2.0, and threads, whose waits would not end.
        custom_descriptors_enabled: false,
        exceptions_enabled: false,
        extended_const_enabled: false,
        gc_enabled: false,
        memory64_enabled: false,
        relaxed_simd_enabled: false,
        threads_enabled: false,
        wide_arithmetic_enabled: false,
        ..Default::default()
    };
    let entropy: Vec<u8> = std::iter::repeat_with(|| rng.u8(..)).take(20_000).collect();
    let mut module = wasm_smith::Module::new(config, &mut arbitrary::Unstructured::new(&entropy))?;
    module.ensure_termination(FUEL)?;
    Ok(module.to_bytes())
}

fn quoted(bytes: &[u8]) -> String {
    format!("\"{}\"", bytes.iter().map(|byte| format!("\\{byte:02x}")).collect::<String>())
}

/// A value as a script writes it.
fn constant(value: &Val) -> String {
    let float = |bits: u64, fraction_bits: u32, exponent_bits: u32, number: String| {
        let (fraction, sign) =
            (bits & ((1 << fraction_bits) - 1), bits >> (fraction_bits + exponent_bits));
        let sign = if sign == 1 { "-" } else { "" };
        if number == "NaN" { format!("{sign}nan:{fraction:#x}") } else { number }
    };
    match value {
        Val::I32(n) => format!("(i32.const {n})"),
        Val::I64(n) => format!("(i64.const {n})"),
        Val::F32(bits) => format!(
            "(f32.const {})",
            float((*bits).into(), 23, 8, format!("{:e}", f32::from_bits(*bits)))
        ),
        Val::F64(bits) => {
            format!("(f64.const {})", float(*bits, 52, 11, format!("{:e}", f64::from_bits(*bits))))
        }
        Val::V128(bits) => {
            format!("(v128.const i64x2 {} {})", bits.as_u128() as u64, bits.as_u128() >> 64)
        }
        Val::FuncRef(Some(_)) => "(ref.func)".to_owned(),
        _ => "(ref.null func)".to_owned(),
    }
}

/// Calls an export, and gives the command that expects the same. There is none if the stack runs
/// out, since how far a call then gets is each engine's own affair.
fn call(store: &mut Store<()>, name: &str, function: Func, rng: &mut Rng) -> Option<String> {
    let ty = function.ty(&store);
    let args = ty.params().map(|ty| match ty {
        ValType::I32 => Val::I32(rng.i32(..) >> rng.u32(..32)),
        ValType::I64 => Val::I64(rng.i64(..) >> rng.u32(..64)),
        ValType::F32 => (rng.i32(..) as f32 / 1024.0).into(),
        ValType::F64 => (rng.i64(..) as f64 / 1e12).into(),
        ValType::V128 => Val::V128(rng.u128(..).into()),
        reference => reference.default_value().expect("a reference may be null"),
    });
    let (args, mut results) = (args.collect::<Vec<_>>(), vec![Val::I32(0); ty.results().len()]);
    let action = format!("(invoke {name} {})", args.iter().map(constant).collect::<String>());
    Some(match function.call(store, &args, &mut results) {
        Ok(()) => format!(
            "(assert_return {action} {})\n",
            results.iter().map(constant).collect::<String>()
        ),
        Err(error) if error.downcast_ref() == Some(&Trap::StackOverflow) => return None,
        Err(_) => format!("(assert_trap {action} \"trap\")\n"),
    })
}

fn observe(bytes: &[u8], rng: &mut Rng) -> Result<String, Failed> {
    // wasm-smith leaves the NaN of a promotion or demotion open, and RISC-V gives the canonical one.
    let engine = Engine::new(Config::new().cranelift_nan_canonicalization(true))?;
    let (mut store, module) =
        (Store::new(&engine, ()), format!("(module binary {})", quoted(bytes)));
    let Ok(instance) = Instance::new(&mut store, &Module::new(&engine, bytes)?, &[]) else {
        return Ok(format!("(assert_trap {module} \"trap\")\n"));
    };
    let exports = instance
        .exports(&mut store)
        .map(|export| (quoted(export.name().as_bytes()), export.into_extern()));
    let (exports, mut script) = (exports.collect::<Vec<_>>(), module + "\n");
    for (name, export) in exports.iter().cycle().take(2 * exports.len()) {
        script += &match export {
            Extern::Func(function) => match call(&mut store, name, *function, rng) {
                Some(command) => command,
                None => break,
            },
            Extern::Global(global) => {
                format!("(assert_return (get {name}) {})\n", constant(&global.get(&mut store)))
            }
            _ => String::new(),
        };
    }
    Ok(script)
}

fn try_seed(seed: u64) -> Result<(), Failed> {
    let mut rng = Rng::with_seed(seed);
    let text = observe(&generate(&mut rng)?, &mut rng)?;
    for mode in MODES {
        let tally = script::run(&text, mode);
        assert_eq!(tally.skipped, 0, "a module with no imports needs no other instance");
        if let Some(failure) = tally.describe(&text, mode).next() {
            let kept = Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("random{seed}.wast"));
            std::fs::write(&kept, &text)?;
            return Err(format!("{}:{failure}", kept.display()).into());
        }
    }
    Ok(())
}

fn main() -> std::process::ExitCode {
    seeds::run(0..30, try_seed)
}
