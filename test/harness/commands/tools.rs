//! The tools that make no code, and the manners of the command line.

#[path = "tools/doc.rs"]
mod doc;
#[path = "tools/format.rs"]
mod format;
#[path = "tools/manners.rs"]
mod manners;

use crate::Folder;

fn text(folder: &Folder, name: &str) -> String {
    String::from_utf8(folder.read(name)).unwrap()
}
