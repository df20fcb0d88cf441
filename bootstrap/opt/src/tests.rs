//! Tests of single passes, and of the analyses that they rest on.

mod ranges;

use std::fs;

use radc_ril::Target;

use crate::pipeline::{self, Step};
use crate::unit::Stage;
use crate::{Options, legalise, schedule};

fn step(name: &str) -> Step {
    match name {
        "late" => Step::Enter(Stage::Late),
        "clean" => Step::Simplify,
        _ => pipeline::find(name).unwrap_or_else(|| panic!("there is no pass `{name}`")),
    }
}

/// Each `cases/NAME.ril` starts with `// passes: …`, and `cases/NAME.snap` holds what they make of it.
#[test]
fn cases() {
    let folder = concat!(env!("CARGO_MANIFEST_DIR"), "/cases");
    let paths = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    for path in paths.filter(|path| path.extension().is_some_and(|extension| extension == "ril")) {
        let (name, text) =
            (path.file_stem().unwrap().to_str().unwrap(), fs::read_to_string(&path).unwrap());
        let names = text.lines().next().and_then(|line| line.strip_prefix("// passes: ")).unwrap();
        let mut program = radc_ril::read(&text, Target::RISCV64.with_march("rv64gcv").unwrap())
            .unwrap_or_else(|error| panic!("{name}: {error}"));
        let options = Options { optimise: true, verify: true, limit: None };
        if names == "legalise" {
            legalise(&mut program, &options).unwrap();
        } else {
            let steps: Vec<Step> = names.split(' ').chain(["compact"]).map(step).collect();
            // `unfold` needs the function's own summary, which the early passes leave.
            let (early, late) =
                if name == "unfold" { (&[][..], &steps[..]) } else { (&steps[..], &[][..]) };
            schedule::optimise(&mut program, &options, early, late);
        }
        insta::with_settings!({ snapshot_path => folder, prepend_module_to_snapshot => false, omit_expression => true }, {
            insta::assert_snapshot!(name, program);
        });
    }
}
