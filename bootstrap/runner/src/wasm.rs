//! Runs WASI preview 1 modules on an embedded wasmtime.

use std::path::Path;
use std::sync::OnceLock;

use anyhow::{Result, anyhow};
use rustix::process::{Resource, getrlimit};
use wasmtime::{Cache, Config, Engine, InstancePre, Linker, Store, Trap, WasmBacktrace};
use wasmtime_wasi::p1::{self, WasiP1Ctx};
use wasmtime_wasi::p2::pipe::MemoryOutputPipe;
use wasmtime_wasi::{FsPerms, I32Exit, WasiCtxBuilder};

use crate::{Exit, Stack, Streams};

/// The exit status after a trap: that of a process killed by `SIGABRT`.
const TRAP_STATUS: i32 = 134;
/// The engine's own stack. Its frames are larger than ours, so this is well above our 8 MiB.
const WASM_STACK: usize = 64 << 20;
/// Room for the host functions that run on top of the deepest wasm frame.
const HOST_STACK: usize = 2 << 20;
/// How far a memory can grow before it must move, where address space is scarce.
const GROWTH_ROOM: u64 = 256 << 20;

/// How many calls a [`Stack`] holds at most.
pub const MAX_FRAMES: usize = 10_000;

/// A compiled module, ready to run any number of times.
pub struct Module(InstancePre<WasiP1Ctx>);

impl Module {
    /// Compiles a module, or finds it in wasmtime's cache.
    pub fn new(bytes: &[u8]) -> Result<Module> {
        Module::link(&wasmtime::Module::new(engine(), bytes).map_err(convert)?)
    }

    /// The machine code of the module, for [`Module::deserialize_file`].
    pub fn serialize(&self) -> Result<Vec<u8>> {
        self.0.module().serialize().map_err(convert)
    }

    /// Maps a module that [`Module::serialize`] wrote. Fails if another engine wrote it.
    ///
    /// # Safety
    ///
    /// The file holds machine code. It must be unaltered, and stay so while the module lives.
    pub unsafe fn deserialize_file(path: &Path) -> Result<Module> {
        // SAFETY: the caller vouches for the file.
        let module = unsafe { wasmtime::Module::deserialize_file(engine(), path) };
        Module::link(&module.map_err(convert)?)
    }

    fn link(module: &wasmtime::Module) -> Result<Module> {
        let mut linker = Linker::new(engine());
        p1::add_to_linker_sync(&mut linker, |context| context).map_err(convert)?;
        // Wasmtime's own `proc_exit` refuses statuses from 126 up.
        linker.allow_shadowing(true);
        let exit = |status: i32| -> wasmtime::Result<()> { Err(I32Exit(status & 0xff).into()) };
        linker.func_wrap("wasi_snapshot_preview1", "proc_exit", exit).map_err(convert)?;
        linker.instantiate_pre(module).map(Module).map_err(convert)
    }

    /// Runs `_start` with this process's environment; `args[0]` is the program. The current
    /// folder is preopened as `.`, those above it as `..` and so on, and the root as `/`.
    pub fn run(&self, args: &[String], streams: Streams) -> Result<Exit> {
        std::thread::scope(|scope| {
            let thread = std::thread::Builder::new().stack_size(WASM_STACK + HOST_STACK);
            let running = thread.spawn_scoped(scope, || self.run_here(args, streams))?;
            running.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
        })
    }

    fn run_here(&self, args: &[String], streams: Streams) -> Result<Exit> {
        let [stdout, stderr] = [(); 2].map(|()| MemoryOutputPipe::new(usize::MAX));
        let mut wasi = WasiCtxBuilder::new();
        wasi.allow_blocking_current_thread(true).args(args);
        for (name, value) in std::env::vars_os() {
            wasi.env(name.to_string_lossy(), value.to_string_lossy());
        }
        match streams {
            Streams::Inherit => wasi.inherit_stdio(),
            Streams::Capture => wasi.stdout(stdout.clone()).stderr(stderr.clone()),
        };
        for folder in [".", "/"] {
            wasi.preopened_dir(folder, folder, FsPerms::ReadWrite).map_err(convert)?;
        }
        // No path may climb out of a preopened folder, so each above this one is preopened too.
        for height in 1..std::env::current_dir()?.components().count() {
            let above = vec![".."; height].join("/");
            _ = wasi.preopened_dir(&above, &above, FsPerms::ReadWrite);
        }

        let mut store = Store::new(engine(), wasi.build_p1());
        let outcome = self.0.instantiate(&mut store).and_then(|instance| {
            instance.get_typed_func::<(), ()>(&mut store, "_start")?.call(&mut store, ())
        });
        let (stdout, stderr) = (stdout.contents().into(), stderr.contents().into());
        let mut exit = Exit { stdout, stderr, ..Exit::default() };
        let Err(error) = outcome else { return Ok(exit) };
        let offsets = frames(&error).iter().filter_map(|frame| Some(frame.module_offset()? as u32));
        exit.stack = Stack { offsets: offsets.collect(), has_trapped: error.is::<Trap>() };
        if let Some(I32Exit(status)) = error.downcast_ref() {
            exit.status = *status;
            return Ok(exit);
        }
        let Some(message) = describe_trap(&error) else { return Err(convert(error)) };
        match streams {
            Streams::Inherit => eprint!("{message}"),
            Streams::Capture => exit.stderr.extend(message.bytes()),
        }
        exit.status = TRAP_STATUS;
        Ok(exit)
    }
}

fn frames(error: &wasmtime::Error) -> &[wasmtime::FrameInfo] {
    error.downcast_ref::<WasmBacktrace>().map_or(&[], WasmBacktrace::frames)
}

/// A line that gives the kind of a trap and the function that it came from.
fn describe_trap(error: &wasmtime::Error) -> Option<String> {
    let trap = error.downcast_ref::<Trap>()?;
    Some(match frames(error).first().and_then(|frame| frame.func_name()) {
        Some(function) => format!("{trap}, in {function}\n"),
        None => format!("{trap}\n"),
    })
}

fn engine() -> &'static Engine {
    static ENGINE: OnceLock<Engine> = OnceLock::new();
    ENGINE.get_or_init(|| {
        let mut config = Config::new();
        config.max_wasm_stack(WASM_STACK).async_stack_size(WASM_STACK + HOST_STACK);
        config.wasm_backtrace_max_frames(std::num::NonZeroUsize::new(MAX_FRAMES));
        // The 4 GiB that spare the code its bounds checks may be more than `ulimit -v` allows.
        if getrlimit(Resource::As).current.is_some() {
            config.memory_reservation(0).memory_reservation_for_growth(GROWTH_ROOM);
        }
        // Without a writable cache folder, modules are compiled each time.
        config.cache(Cache::from_file(None).ok());
        Engine::new(&config).expect("the configuration is fixed and valid")
    })
}

fn convert(error: wasmtime::Error) -> anyhow::Error {
    anyhow!("{error:#}")
}

#[cfg(test)]
mod tests {
    use super::*;

    fn run(body: &str) -> Exit {
        let exit = r#"(import "wasi_snapshot_preview1" "proc_exit" (func $exit (param i32)))"#;
        let text = format!(r#"(module {exit} (func $start (export "_start") {body}))"#);
        Module::new(&wat::parse_str(text).unwrap()).unwrap().run(&[], Streams::Capture).unwrap()
    }

    #[test]
    fn any_exit_status_is_passed_on() {
        assert_eq!(run("").status, 0);
        assert_eq!(run("(call $exit (i32.const 200))").status, 200);
    }

    #[test]
    fn endless_recursion_is_a_trap() {
        let exit = run("(call $start)");
        assert_eq!(exit.status, TRAP_STATUS);
        assert!(String::from_utf8_lossy(&exit.stderr).contains("call stack exhausted"));
    }
}
