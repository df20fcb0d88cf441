//! The ways to run a script, and how a run went.

use radc_ril::Target;

/// One way to translate a module.
#[derive(Clone, Copy)]
pub struct Mode {
    march: &'static str,
    pub optimise: bool,
}

pub const MODES: [Mode; 4] = [
    Mode { march: "rv64gc", optimise: true },
    Mode { march: "rv64gc", optimise: false },
    Mode { march: "rv64gcv", optimise: true },
    Mode { march: "rv64gcv", optimise: false },
];

impl Mode {
    pub fn target(self) -> Target {
        Target::RISCV64.with_march(self.march).expect("each mode's ISA string is valid")
    }
}

/// How a script's commands went.
#[derive(Default)]
pub struct Tally {
    pub passed: usize,
    pub skipped: usize,
    /// The byte offset of each command that failed, and why.
    failures: Vec<(usize, String)>,
}

impl Tally {
    pub fn record(&mut self, offset: usize, outcome: Result<(), String>) {
        match outcome {
            Ok(()) => self.passed += 1,
            Err(why) => self.failures.push((offset, why)),
        }
    }

    /// A line for each failure, which starts with its line in the script.
    pub fn describe(&self, script: &str, mode: Mode) -> impl Iterator<Item = String> {
        let level = if mode.optimise { "" } else { " -O0" };
        self.failures.iter().map(move |(offset, why)| {
            format!(
                "{} [{}{level}]: {why}",
                script[..*offset].matches('\n').count() + 1,
                mode.march
            )
        })
    }
}
