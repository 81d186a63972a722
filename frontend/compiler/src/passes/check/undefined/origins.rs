//! Gives out the tags that marks hold. A tag is one byte, so a large kernel's later origins get less exact ones.

use clift_abi::check::UNKNOWN_ORIGIN;
use clift_frontend::checks::Origin;
use rustc_hash::FxHashMap;

/// Past this many tags, a read is known by its object alone and a choice keeps the tag that it got. That leaves some for
/// the variables and objects to come.
const MOST_EXACT: usize = 200;

#[derive(Default)]
pub struct Origins {
    list: Vec<Origin>,
    tags: FxHashMap<Origin, u32>,
}

impl Origins {
    fn has_room(&self) -> bool {
        self.list.len() < MOST_EXACT
    }

    pub fn tag(&mut self, origin: Origin) -> u32 {
        if let Some(&tag) = self.tags.get(&origin) {
            return tag;
        }
        if let (Origin::Memory { object, site: Some(_) }, false) = (&origin, self.has_room()) {
            return self.tag(Origin::Memory { object: *object, site: None });
        }
        let tag = self.list.len() as u32 + 1;
        if tag < UNKNOWN_ORIGIN {
            self.list.push(origin.clone());
            self.tags.insert(origin, tag);
        }
        tag.min(UNKNOWN_ORIGIN)
    }

    pub fn tag_for_choice(&mut self, site: impl FnOnce() -> u32) -> Option<u32> {
        self.has_room().then(|| self.tag(Origin::Choice { site: site() }))
    }

    pub fn into_list(self) -> Vec<Origin> {
        self.list
    }
}
