//! What a module's imports are bound to, and the program that runs a WASI command.

use radc_lower::Std;
use radc_ril::{Program, Target, Type};
use wasmparser::{ExternalKind, FuncType, Import, ValType};

use crate::runtime::Routine;
use crate::{Error, Instance};

/// What stands behind an import.
pub enum Provided {
    /// The function at this path of `std::wasm`.
    Runtime(String),
    /// A function that only gives this number, if it has a result.
    Stub(i64),
    /// A global with these bits.
    Global(u128),
    /// A new table or memory, with its size and its limit.
    Limits(u64, Option<u64>),
}

/// A folder that a module may use.
#[derive(Clone, Debug)]
pub struct Folder {
    /// Its path when the program runs.
    pub host: String,
    /// The name that the module knows it by.
    pub guest: String,
}

impl From<&str> for Folder {
    /// Reads `HOST` or `HOST::GUEST`.
    fn from(text: &str) -> Folder {
        let (host, guest) = text.split_once("::").unwrap_or((text, text));
        Folder { host: host.to_owned(), guest: guest.to_owned() }
    }
}

const WASI: &str = "wasi_snapshot_preview1";
const ENOSYS: i64 = 52;

/// The calls that each module of `std::wasm` has.
const CALLS: [(&str, &str); 5] = [
    (
        "wasi",
        "args_get args_sizes_get environ_get environ_sizes_get proc_exit random_get sched_yield",
    ),
    ("wasi::clocks", "clock_res_get clock_time_get poll_oneoff"),
    ("wasi::descriptors", "fd_close fd_prestat_dir_name fd_prestat_get fd_renumber"),
    (
        "wasi::files",
        "fd_advise fd_datasync fd_fdstat_get fd_fdstat_set_flags fd_filestat_get fd_filestat_set_size \
         fd_filestat_set_times fd_pread fd_pwrite fd_read fd_readdir fd_seek fd_sync fd_tell fd_write",
    ),
    (
        "wasi::paths",
        "path_create_directory path_filestat_get path_filestat_set_times path_link path_open \
         path_readlink path_remove_directory path_rename path_symlink path_unlink_file",
    ),
];

fn camel_case(name: &str) -> String {
    let mut words = name.split('_');
    let first = words.next().unwrap_or_default().to_owned();
    words.fold(first, |text, word| text + &word[..1].to_uppercase() + &word[1..])
}

fn wasi(import: &Import, ty: Option<&FuncType>) -> Result<Provided, String> {
    let ty = ty.filter(|_| import.module == WASI).ok_or("unknown import")?;
    match CALLS.iter().find(|(_, calls)| calls.split(' ').any(|call| call == import.name)) {
        Some((module, _)) => {
            Ok(Provided::Runtime(format!("{module}::{}", camel_case(import.name))))
        }
        None if ty.results() == [ValType::I32] => Ok(Provided::Stub(ENOSYS)),
        None => Err("unknown import".to_owned()),
    }
}

/// The program that instantiates a WASI module and calls its `_start`.
pub fn command(
    bytes: &[u8],
    target: Target,
    std: Std,
    folders: &[Folder],
) -> Result<Program, Error> {
    let mut instance = Instance::new(bytes, target, &wasi)?;
    let start = instance
        .export("_start", ExternalKind::Func)
        .filter(|&start| instance.function_type(start).params().is_empty());
    let start = start
        .ok_or_else(|| Error::new("the module exports no `_start` function that takes nothing"))?;
    let folders: Vec<_> = folders
        .iter()
        .map(|folder| [&folder.host, &folder.guest].map(|text| instance.add_text(text)))
        .collect();
    instance.finish(std, |emitter| {
        for texts in folders {
            let builder = &mut emitter.builder;
            let args = texts.map(|(id, length)| {
                [builder.data_address(id, 0), builder.constant(Type::W32, length as i64)]
            });
            emitter.routine(Routine::Preopen, args.as_flattened());
        }
        emitter.instantiate();
        emitter.call(start, &[]);
    })
}
