//! Programs that grow in one direction build and run. `bench/scale.py` times the same shapes.

use rayon::prelude::*;

use crate::Folder;
use crate::driver::{CONFIGURATIONS, finish, radc};

const SHAPES: &str = include_str!("../../scale/shapes.txt");
const DEFAULT_SIZE: u64 = 600;

/// A shape at a size, as `shapes.txt` describes.
pub fn expand(shape: &str, n: u64) -> String {
    let instance = |text: &str, i: u64| {
        let numbers = [
            ("$i", i),
            ("$back", n - 1 - i),
            ("$next", i + 1),
            ("$value", (i * 40503 + 1) % 65521),
            ("$left", n.min(2 * i + 1)),
            ("$right", n.min(2 * i + 2)),
        ];
        let used = numbers.iter().filter(|(name, _)| text.contains(name));
        used.fold(text.to_owned(), |text, (name, number)| text.replace(name, &number.to_string()))
    };
    let part = |(index, text): (usize, &str)| match index % 2 {
        0 => text.to_owned(),
        _ => (0..n).map(|i| instance(text, i)).collect(),
    };
    shape.replace("$N", &n.to_string()).split(['«', '»']).enumerate().map(part).collect()
}

/// Builds a program for both targets with each compiler and mode. Each must run to its end.
pub fn passes_everywhere(name: &str, program: &str) {
    let folder = Folder::with(&[("main.rad", program)]);
    let ways = CONFIGURATIONS.iter().filter(|way| !["extended", "vectors"].contains(&way.mode));
    for way in ways {
        let built = way.build(&folder.path("main.rad"), &folder.path("program"));
        assert_eq!(built.status, Some(0), "{name}, {way}: {}", built.stderr);
        let ran = finish(radc().arg("run").arg(folder.path("program")), None);
        assert_eq!(ran.status, Some(0), "{name}, {way}: {}", ran.stderr);
    }
}

/// `RADC_SCALE=N` sets the size.
#[test]
fn every_shape_builds_and_runs() {
    let size = std::env::var("RADC_SCALE").map_or(DEFAULT_SIZE, |size| size.parse().unwrap());
    let sections = SHAPES.split("\n## ").skip(1);
    let shapes: Vec<_> = sections.map(|section| section.split_once('\n').unwrap()).collect();
    let (_, prelude) = shapes[0];
    shapes[1..].par_iter().for_each(|(head, shape)| {
        let most = head.split_once(" up to ").map_or(size, |(_, most)| most.parse().unwrap());
        passes_everywhere(head, &expand(&format!("{prelude}{shape}"), size.min(most)));
    });
}

#[test]
fn a_thousand_modules_build_and_run() {
    let root = "«mod m$i; use m$i::*;\n»fn main() { assert 0 «+ f$i()» == $N; }";
    let folder = Folder::with(&[("main.rad", &expand(root, 1000))]);
    for i in 0..1000 {
        folder.write(format!("m{i}.rad"), format!("export fn f{i}() -> u32 {{ return 1; }}"));
    }
    folder.succeeds("run main.rad");
    folder.succeeds("run main.rad --self-hosted");
}
