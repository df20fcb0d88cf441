//! The shapes that the parser gives to operators, and its work on large files.

use radc_syntax::ast::{ExprId, ExprKind, ItemKind, Tree};
use radc_syntax::{Lines, Names, Threads, parse};

/// An expression with parentheses around each operator.
fn grouped(expression: &str) -> String {
    fn show(text: &str, tree: &Tree, id: ExprId) -> String {
        let (whole, part) = (tree[id].span.range(), |part| show(text, tree, part));
        match tree[id].kind {
            ExprKind::Binary(op, a, b) => format!("({} {} {})", part(a), op.text(), part(b)),
            ExprKind::Cast(a, ty) => format!("({} as {})", part(a), &text[tree[ty].span.range()]),
            ExprKind::Unary(_, a) | ExprKind::Address(_, a) | ExprKind::Try(_, a) => {
                format!("({}{})", &text[whole.start..tree[a].span.start as usize], part(a))
            }
            ExprKind::Conditional(choices, last) => {
                tree[choices].iter().rev().fold(part(last), |rest, choice| {
                    format!("({} if {} else {rest})", part(choice.value), part(choice.condition))
                })
            }
            _ => text[whole].to_owned(),
        }
    }
    let text = format!("constant C: T = {expression};");
    let parsed = parse(&text, &Names::default(), Threads::One);
    assert_eq!(parsed.problems, []);
    let tree = &parsed.trees[0];
    let ItemKind::Constant(_, value) = tree[tree.items()[0]].kind else { panic!("not a constant") };
    show(&text, tree, value)
}

#[test]
fn operators_bind_by_their_levels() {
    assert_eq!(grouped("a | b ^ c & d << e + f * g"), "(a | (b ^ (c & (d << (e + (f * g))))))");
    assert_eq!(grouped("a * b + c >> d & e ^ f | g"), "((((((a * b) + c) >> d) & e) ^ f) | g)");
    assert_eq!(grouped("a - b - c"), "((a - b) - c)");
    assert_eq!(grouped("a ?? b | c ?? d >= e"), "((a ?? ((b | c) ?? d)) >= e)");
}

#[test]
fn not_is_looser_than_comparisons() {
    assert_eq!(
        grouped("not a == b and not not c or d"),
        "(((not (a == b)) and (not (not c))) or d)"
    );
}

#[test]
fn casts_lie_between_prefixes_and_products() {
    assert_eq!(grouped("a * -b as u8 as *T < c"), "((a * (((-b) as u8) as *T)) < c)");
    assert_eq!(grouped("&mut *try? f().x"), "(&mut (*(try? f().x)))");
}

#[test]
fn conditionals_group_to_the_right() {
    assert_eq!(
        grouped("a + 1 if b or c else d * 2 if e else f - 3"),
        "((a + 1) if (b or c) else ((d * 2) if e else (f - 3)))"
    );
}

/// The start of each item, and how many trees hold them.
fn item_starts(text: &str, threads: Threads) -> (Vec<u32>, usize) {
    let parsed = parse(text, &Names::default(), threads);
    assert_eq!(parsed.problems, []);
    let starts =
        parsed.trees.iter().flat_map(|tree| tree.items().iter().map(|&id| tree[id].span.start));
    (starts.collect(), parsed.trees.len())
}

#[test]
fn a_large_file_is_split_between_items() {
    let text = "/// Größe.\nfn f() {\nif a {\n}\nlet b = \"}\";\n}\n\n".repeat(10_000);
    let (whole, split) = (item_starts(&text, Threads::One), item_starts(&text, Threads::Many));
    assert_eq!((whole.0.len(), whole.1), (10_000, 1));
    assert!(split.0 == whole.0 && split.1 > 1);
}

#[test]
fn a_wrong_split_falls_back_to_the_whole_file() {
    let text = format!("instance A for B {{\n{}}}\n", "fn (b: &B) f() {\n}\n".repeat(20_000));
    assert_eq!(item_starts(&text, Threads::Many), (vec![0], 1));
}

#[test]
fn columns_count_characters() {
    let text = "é\nab大c\n";
    let lines = Lines::new(text);
    assert_eq!(lines.position(0), (1, 1));
    assert_eq!(lines.position(text.find('c').unwrap() as u32), (2, 4));
    assert_eq!(lines.position(text.len() as u32), (3, 1));
}
