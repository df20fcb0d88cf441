//! `radc fmt`.

use std::fs;
use std::path::{Path, PathBuf};

use radc_lower::{Detail, Input, Product, Std};
use radc_ril::Target;
use rayon::prelude::*;
use walkdir::WalkDir;

use super::text;
use crate::Folder;

#[test]
fn fmt_gives_the_one_style() {
    let messy = "\u{feff}use std::{ io,vec::Vec, };\r\n\n\n\nrecord R<T>:Copy{a:? ?T,// why\nb:& &u8}
        fn(r:&R<T>)f( )->Vec<Vec<u8>>{\n\n// first\nlet x=g(1,\n2,)else{return-1;};set x>>=a<b;
        match x{case 1,2=>{}, else=>g(&mut x[1..],*p*2)}
        assert aVeryLongNameForTheFirstOperand+aVeryLongNameForTheSecondOperand>0 and aVeryLongNameForTheThirdOne;}";
    let expected = "use std::{io, vec::Vec};

record R<T>: Copy {
    a: ? ?T, // why
    b: & &u8,
}
fn (r: &R<T>) f() -> Vec<Vec<u8>> {
    // first
    let x = g(1, 2) else { return -1; };
    set x >>= a < b;
    match x {
        case 1, 2 => {}
        else => g(&mut x[1..], *p * 2),
    }
    assert aVeryLongNameForTheFirstOperand + aVeryLongNameForTheSecondOperand > 0
        and aVeryLongNameForTheThirdOne;
}
";
    let folder = Folder::with(&[("a.rad", messy), ("broken.rad", "fn  f( {")]);
    folder.fails("fmt --check a.rad", 1, "a.rad is not formatted");
    assert_eq!(text(&folder, "a.rad"), messy);
    folder.fails("fmt .", 1, "broken.rad:1:");
    assert_eq!(text(&folder, "broken.rad"), "fn  f( {");
    assert_eq!(text(&folder, "a.rad"), expected);
}

#[test]
fn long_lines_and_lines_that_a_comment_ends_go_on_indented() {
    let expected = "fn f() {
    let result = someReceiver.firstMethodCall(argumentOne).secondMethodCall(argumentTwo)
        .thirdMethodCall(argumentThree).fourth();
    set table[someIndexExpression + anotherIndexExpression].field.anotherField.yetAnotherField =
        theValue.field;
    let sum = // why
        1;
    a.b // first
        .c();
    if sum {} // then
    // otherwise
    else {}
}
";
    let unindented = expected.lines().map(|it| it.trim().to_owned() + "\r\n").collect::<String>();
    let folder =
        Folder::with(&[("a.rad", &unindented.replace(")\r\n.", ").").replace("=\r\n", "="))]);
    folder.succeeds("fmt a.rad");
    assert_eq!(text(&folder, "a.rad"), expected);
}

#[test]
fn a_file_keeps_its_permissions_and_its_links() {
    let folder = Folder::with(&[("real.txt", "fn  main(){}")]);
    let script = "chmod 640 real.txt; ln -s real.txt a.rad; $RADC fmt a.rad
        stat -c %a real.txt; readlink a.rad; cat real.txt; ls | wc -l";
    assert_eq!(folder.shell(script), "640\nreal.txt\nfn main() {}\n2\n");
}

/// What formatting must keep: each character but white space and commas, and each comment whole.
fn substance(text: &str) -> (String, Vec<&str>) {
    let comments = text.lines().filter_map(|line| Some(line[comment_start(line)?..].trim_end()));
    (text.chars().filter(|&c| is_substance(c)).collect(), comments.collect())
}

fn is_substance(c: char) -> bool {
    !c.is_whitespace() && !",\u{feff}".contains(c)
}

fn comment_start(line: &str) -> Option<usize> {
    let (mut quote, mut characters) = (None, line.char_indices());
    while let Some((at, c)) = characters.next() {
        match quote {
            None if line[at..].starts_with("//") => return Some(at),
            None => quote = "\"'".contains(c).then_some(c),
            Some(_) if c == '\\' => _ = characters.next(),
            Some(opener) => quote = (c != opener).then_some(opener),
        }
    }
    None
}

/// Formats a folder, and checks that a second run has nothing to change.
fn format_twice(folder: &Folder) -> usize {
    let [first, second] = ["fmt .", "fmt --check ."].map(|it| folder.radc(it).stderr);
    assert!(!second.contains("is not formatted"), "{second}");
    assert_eq!(first.matches("error: ").count(), second.matches("error: ").count());
    first.matches("error: ").count()
}

#[test]
fn a_comment_may_stand_between_any_two_tokens() {
    let folder = Folder::with(&[]);
    let (mut random, mut variants) = (fastrand::Rng::with_seed(1), Vec::new());
    for source in ["lib/std/map.rad", "examples/lisp.rad", "lib/std/json/reader.rad"] {
        let source = fs::read_to_string(source).unwrap();
        let lines = source.lines().map(|line| &line[..comment_start(line).unwrap_or(line.len())]);
        for density in [2, 5, 20, 50] {
            let mut variant = String::new();
            for line in lines.clone() {
                let gaps = line.split_inclusive([' ', '(', ')', '[', '{', ',']);
                for piece in gaps {
                    variant += piece;
                    if !line.contains(['"', '\'']) && random.u32(..density) == 0 {
                        variant +=
                            random.choice([" // a, b\n", "\n\n// c\n", "\n/// d\n\n"]).unwrap();
                    }
                }
                variant += "\n";
            }
            folder.write(format!("{}.rad", variants.len()), &variant);
            variants.push(variant);
        }
    }
    assert_eq!(format_twice(&folder), 0);
    for (number, variant) in variants.iter().enumerate() {
        assert!(substance(&text(&folder, &format!("{number}.rad"))) == substance(variant));
    }
}

/// A package's RIL with the text of each file that its positions name; or its errors.
fn lowered(folder: &Folder, root: &Path, target: Target) -> Result<(String, Vec<String>), String> {
    let product = if root.ends_with("std.rad") { Product::Tests } else { Product::Either };
    let (root, std) = (folder.path(root), Std::Folder(folder.path("lib")));
    let (packages, files) = Default::default();
    let input = Input { root, packages, std, target, product, files, debug: false };
    let (mut program, _) =
        radc_lower::compile_with_debug(&input, Detail::Lines).map_err(|errors| {
            errors.messages().iter().map(|it| it.problem.message.as_str()).collect::<String>()
        })?;
    program.prune();
    let files = &program.sources.as_ref().unwrap().files;
    Ok((program.to_string(), files.iter().map(|it| fs::read_to_string(it).unwrap()).collect()))
}

/// The file of a packed position, and its text from there for as long as tells places apart.
fn place(files: &[Vec<&str>], word: &str) -> Option<(usize, String)> {
    let bits = word.parse::<i64>().ok()? as usize;
    let file = bits >> 24 & 0x7F | (bits >> 54) << 7;
    let line = bits >> 8 & 0xFFFF | (bits >> 44 & 0x3FF) << 16;
    let column = bits & 0xFF | (bits >> 32 & 0xFFF) << 8;
    let rest = files.get(file)?.get(line.checked_sub(1)?..)?.iter().flat_map(|it| it.chars());
    Some((file, rest.skip(column.checked_sub(1)?).filter(|&c| is_substance(c)).take(60).collect()))
}

/// How many positions have moved, each to the same token. Nothing else may differ.
fn moved_positions(root: &Path, [old, new]: [&(String, Vec<String>); 2]) -> usize {
    let words = [old, new].map(|it| it.0.split([' ', ',', ';', '(', ')']).collect::<Vec<_>>());
    let files = [old, new].map(|(_, files)| {
        let lines = files.iter().map(|it| it.trim_start_matches('\u{feff}').lines().collect());
        lines.collect::<Vec<Vec<_>>>()
    });
    assert_eq!(words[0].len(), words[1].len(), "{root:?}");
    let moved = words[0].iter().zip(&words[1]).filter(|(old, new)| old != new);
    let check = |&(old, new): &(&&str, &&str)| {
        let places = [place(&files[0], old), place(&files[1], new)];
        assert!(places[0].is_some() && places[0] == places[1], "{root:?}: {old} {new} {places:?}");
    };
    moved.inspect(check).count()
}

#[test]
fn every_source_of_the_repository_keeps_its_comments_and_its_ril() {
    let (folder, tops) = (Folder::with(&[]), ["lib", "test", "examples", "bench"]);
    tops.iter().for_each(|top| folder.import(top));
    let files = tops.iter().flat_map(WalkDir::new).map(|file| file.unwrap().into_path());
    let sources: Vec<PathBuf> = files.filter(|it| it.extension() == Some("rad".as_ref())).collect();
    let read =
        |path: &PathBuf| String::from_utf8_lossy(&fs::read(folder.path(path)).unwrap()).into();
    // The library is formatted already, which would leave nothing to compare.
    for path in sources.iter().filter(|it| it.starts_with("lib")) {
        let text: String = read(path);
        folder.write(path, text.replace("\n    ", "\n\t").replace("{\n", "{\n\n"));
    }
    let texts: Vec<String> = sources.iter().map(read).collect();
    let roots = sources.iter().filter(|it| !it.starts_with("lib/std"));
    let mut builds: Vec<_> = roots.map(|root| (root.as_path(), Target::RISCV64)).collect();
    builds.extend([Target::WASM32, Target::BARE].map(|it| (Path::new("lib/std.rad"), it)));
    let pool = rayon::ThreadPoolBuilder::new().stack_size(64 << 20).build().unwrap();
    let lower_all = || -> Vec<_> {
        pool.install(|| builds.par_iter().map(|it| lowered(&folder, it.0, it.1)).collect())
    };

    let before = lower_all();
    format_twice(&folder);
    for (path, old) in sources.iter().zip(&texts) {
        let new: String = read(path);
        assert!(substance(&new) == substance(old), "{path:?}");
    }
    let mut moved = 0;
    for ((root, _), outcomes) in builds.iter().zip(before.iter().zip(&lower_all())) {
        match outcomes {
            (Ok(old), Ok(new)) => moved += moved_positions(root, [old, new]),
            (old, new) => assert_eq!(old.as_ref().err(), new.as_ref().err(), "{root:?}"),
        }
    }
    assert!(moved > 1000, "only {moved} positions were compared");
}
