//! Puts the paths and lines of real files into a map, in place of the compiler's names and numbers.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::Path;

use clift_frontend::coverage::{CoverageMap, Spot, Uncovered};
use clift_frontend::place::Place;

use crate::tools::sources::Sources;

pub fn move_to_real_files(map: &mut CoverageMap, sources: &Sources) {
    let spots = Vec::from_iter(map.spots_mut().map(|spot| *spot).collect::<BTreeSet<_>>());
    let mut paths = Vec::new();
    let mut indices = HashMap::new();
    let moves = find_moves(&spots, |Spot { file, line, column }| {
        let site = sources.site(&Place { file: map.files[file as usize].clone(), line, column, ..Place::default() });
        let file = *indices.entry(site.file.unwrap_or_default()).or_insert_with_key(|path| {
            paths.push(path.clone());
            paths.len() as u32 - 1
        });
        Spot { file, line: site.line.unwrap_or(line), column: site.column.unwrap_or(column) }
    });

    // The lines of different programs must not be merged under a name such as `<source>`.
    if paths.iter().any(|path| Path::new(path).is_relative()) {
        let functions = map.functions.iter().map(|function| function.name.clone()).collect();
        let reason = "its text is in no file, and could not be saved. Set CLIFT_SAVED_SOURCES to a folder".into();
        let mut uncovered = std::mem::take(&mut map.uncovered);
        uncovered.push(Uncovered { functions, reason });
        *map = CoverageMap { uncovered, ..CoverageMap::default() };
        return;
    }
    map.spots_mut().for_each(|spot| *spot = moves[spot]);
    map.files = paths;
}

/// Gives the real place of each spot. They come in order.
///
/// A line that is empty, or holds only a comment, cannot be found by its contents. So spots are taken in stretches, each
/// with a piece of code and the lines that go on from it. If the ends of a stretch are as far apart in a file as they were,
/// the other lines lie between them.
fn find_moves(spots: &[Spot], mut locate: impl FnMut(Spot) -> Spot) -> BTreeMap<Spot, Spot> {
    let mut moves = BTreeMap::new();
    for stretch in spots.chunk_by(|before, spot| spot.file == before.file && spot.column == 0) {
        let (first, last) = (stretch[0], stretch[stretch.len() - 1]);
        let start = locate(first);
        let in_step = |spot: Spot| Spot { file: start.file, line: start.line + (spot.line - first.line), column: 0 };
        let is_whole = stretch.len() > 2 && locate(last) == in_step(last);
        moves.insert(first, start);
        moves.extend(stretch[1..].iter().map(|&spot| (spot, if is_whole { in_step(spot) } else { locate(spot) })));
    }
    moves
}
