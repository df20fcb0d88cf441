//! The source map of a wasm module. Its one line is the file, and a column is an offset into that.

use std::path::{Path, PathBuf};

use anyhow::Result;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_encode};
use radc_ril::Site;
use radc_ril::debug::Sources;
use radc_wasm::Sites;
use sourcemap::SourceMapBuilder;

use crate::library;

/// The map, as JSON. It holds the sources' text, so a browser need not fetch them.
pub fn encode(sources: &Sources, sites: &Sites) -> Result<Vec<u8>> {
    let mut map = SourceMapBuilder::new(None);
    let ids: Vec<u32> = sources.files.iter().map(|file| map.add_source(file)).collect();
    for (&id, file) in ids.iter().zip(&sources.files) {
        let on_disk = std::fs::read_to_string(Path::new(&sources.folder).join(file)).ok();
        let embedded =
            || library::FILES.iter().find(|(path, _)| path == file).map(|&(_, text)| text);
        map.set_source_contents(id, on_disk.as_deref().or_else(embedded));
    }
    for &(offset, _, position) in sites {
        let Site { file, line, column } = position.site;
        let source = (line != 0).then(|| ids[file as usize]);
        map.add_raw(
            0,
            offset,
            line.saturating_sub(1),
            column.saturating_sub(1),
            source,
            None,
            false,
        );
    }
    let mut json = Vec::new();
    map.into_sourcemap().to_writer(&mut json)?;
    Ok(json)
}

/// A module that names its map, and that map, each with its path.
pub fn beside(output: &Path, mut module: Vec<u8>, map: Vec<u8>) -> Vec<(PathBuf, Vec<u8>)> {
    const ESCAPED: AsciiSet = NON_ALPHANUMERIC.remove(b'.').remove(b'-').remove(b'_');
    let path = output.with_added_extension("map");
    let name = path.file_name().unwrap_or_default().as_encoded_bytes();
    radc_wasm::link_source_map(&mut module, &percent_encode(name, &ESCAPED).to_string());
    vec![(path, map), (output.into(), module)]
}
