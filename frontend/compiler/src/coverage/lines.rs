//! Finds the regions that decide each line's count, by the rule that `llvm-cov` has.
//!
//! A line has run as often as the busiest of these: the innermost region that goes on from the line before, and each piece
//! of code that starts on the line. A line that holds nothing but skipped text has no count.

use std::cmp::Reverse;

use clift_frontend::coverage::Count;

use super::take::RegionKind;

#[derive(Clone, Copy)]
pub struct Extent {
    pub kind: RegionKind,
    /// A line and a column.
    pub start: [u32; 2],
    pub end: [u32; 2],
    pub count: Count,
}

/// Regions of one kind that cover the same text, as those of a macro with several uses do. Their counts add up.
type Area<'a> = &'a [Extent];

fn areas(regions: &mut [Extent]) -> impl Iterator<Item = Area<'_>> {
    regions.sort_by_key(|region| (region.start, Reverse(region.end), region.kind));
    let alike = regions.chunk_by(|one, other| (one.start, one.end) == (other.start, other.end));
    alike.map(|alike| &alike[..alike.partition_point(|region| region.kind == alike[0].kind)])
}

/// Calls `found` with a line, a column and a count, as `CoverageMap::lines` has them. The regions lie in one file.
pub fn find_counts(regions: &mut [Extent], mut found: impl FnMut(u32, u32, Count)) {
    let mut areas = areas(regions).peekable();
    // The areas that reach this line, with the innermost last.
    let mut open: Vec<Area> = Vec::new();
    let mut line = 0;
    loop {
        line += 1;
        open.retain(|area| area[0].end[0] >= line);
        if open.is_empty() {
            let Some(next) = areas.peek() else { return };
            line = next[0].start[0];
        }
        let mut continued = open.last().copied().filter(|area| area[0].kind != RegionKind::Skipped);
        // After a block with a jump in it, clang may leave a gap with a wrong count, and start no region where it ends.
        // The code there belongs to the region around the gap.
        if let Some(&[Extent { kind: RegionKind::Gap, end, .. }, ..]) = continued
            && end[0] == line
            && areas.peek().is_none_or(|next| next[0].start > end)
        {
            continued = open.iter().copied().rfind(|area| area[0].end > end);
        }

        let mut starting: Vec<(u32, Area)> = Vec::new();
        while let Some(area) = areas.next_if(|area| area[0].start[0] <= line) {
            let Extent { kind, start, end, .. } = area[0];
            let holds_no_code = start == end && matches!(kind, RegionKind::Code | RegionKind::Expansion);
            let around = open.iter().rfind(|other| holds_no_code && other[0].end > start);
            // Of the areas that start at one column, the innermost stands for all.
            starting.pop_if(|(column, _)| *column == start[1]);
            starting.push((start[1], around.copied().unwrap_or(area)));
            open.push(area);
        }

        let starts_skipped = starting.first().is_some_and(|(_, area)| area[0].kind == RegionKind::Skipped);
        starting.retain(|(_, area)| matches!(area[0].kind, RegionKind::Code | RegionKind::Expansion));
        if !(starts_skipped && starting.is_empty()) {
            for (column, area) in continued.map(|area| (0, area)).into_iter().chain(starting) {
                area.iter().for_each(|region| found(line, column, region.count));
            }
        }
    }
}
