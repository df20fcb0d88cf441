//! `radc new`.

use std::io::{self, Write};
use std::path::Path;

use anyhow::{Result, ensure};

use crate::files::{self, Mode};

const FIRST_PROGRAM: &str = r#"fn greeting() -> *[u8] {
    return "Hello, world!";
}

fn main() {
    @print("{}\n", greeting());
}

@test fn greets() {
    assert greeting() == "Hello, world!";
}
"#;

pub fn new(folder: &Path) -> Result<()> {
    ensure!(folder.symlink_metadata().is_err(), "{} exists already", folder.display());
    let root = folder.join("main.rad");
    files::write_with_folders(&root, FIRST_PROGRAM.as_bytes(), Mode::Plain)?;
    Ok(writeln!(io::stdout(), "now try: radc run {}", root.display())?)
}
