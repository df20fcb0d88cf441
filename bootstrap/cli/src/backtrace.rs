//! Backtraces that cost a wasm program nothing: the engine walks its stack when it ends, and the
//! compiler, which is still there, says where each frame is.

use std::io::{self, Write};

use anyhow::Result;
use radc_ril::Program;
use radc_ril::debug::{Scope, Sources};
use radc_runner::{Executable, Exit, MAX_FRAMES, Stack, Streams};
use radc_wasm::Sites;

/// Of a longer backtrace, only so many calls at each end are shown, as `std::rt::backtrace` does.
const SHOWN: usize = 20;
const GAP: &str = "    ...\n";
/// The function that every panic passes through.
const PANIC: &str = "std::rt::panicAt";

/// Where in the source each offset of a module is.
pub struct StackMap {
    sites: Sites,
    /// The name and the scopes of each function.
    functions: Vec<(String, Vec<Scope>)>,
    files: Vec<String>,
}

impl StackMap {
    pub fn new(program: &Program, sources: &Sources, sites: Sites) -> StackMap {
        let functions = program.functions.values().map(|function| {
            let scopes = function.debug.as_ref().map(|origin| origin.scopes.clone());
            (function.name.clone(), scopes.unwrap_or_default())
        });
        StackMap { sites, functions: functions.collect(), files: sources.files.clone() }
    }

    /// The lines for a stack, if a panic or a trap left it.
    fn describe(&self, Stack { offsets, has_trapped }: &Stack) -> String {
        let frames = offsets.iter().filter_map(|&offset| {
            let sites = &self.sites[..self.sites.partition_point(|site| site.0 <= offset)];
            let &(_, id, position) = sites.last()?;
            Some((&self.functions[id.as_u32() as usize], position))
        });
        if !has_trapped && !frames.clone().any(|((name, _), _)| name == PANIC) {
            return String::new();
        }
        let texts = frames.map(|((name, scopes), position)| {
            radc_opt::describe_call(name, scopes, position, &self.files)
        });
        let mut calls: Vec<String> = texts.filter(|text| !text.is_empty()).collect();
        if offsets.len() == MAX_FRAMES {
            calls.splice(SHOWN.min(calls.len()).., [GAP.into()]);
        } else if calls.len() > 2 * SHOWN {
            calls.splice(SHOWN..calls.len() - SHOWN, [GAP.into()]);
        }
        calls.concat()
    }
}

/// Runs a program, and adds any backtrace to its standard error.
pub fn run(
    program: &Executable,
    map: Option<&StackMap>,
    args: &[String],
    streams: Streams,
) -> Result<Exit> {
    let mut exit = program.run(args, streams)?;
    let trace = map.map_or(String::new(), |map| map.describe(&exit.stack));
    match streams {
        Streams::Inherit => _ = io::stderr().write_all(trace.as_bytes()),
        Streams::Capture => exit.stderr.extend(trace.bytes()),
    }
    Ok(exit)
}
