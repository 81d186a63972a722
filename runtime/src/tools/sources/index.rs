//! Says which files share phrases with a text. A process reads its source roots for this once, when it first asks.

use std::collections::BTreeMap;
use std::fs;
use std::path::PathBuf;
use std::sync::{Arc, OnceLock};
use std::time::Instant;

use clift_system::fork::PerProcess;
use clift_system::sync::Lock;
use memchr::memmem;

use super::align::Phrases;
use super::text::Text;
use super::tokens::{Language, PHRASE, Token, phrase_hash, tokenize};
use super::tree::{self, Kind, Listed, Listing, Tier};
use crate::settings;

/// The most bytes that one index reads, and the most that it takes apart.
const MOST_READ: u64 = 256 << 20;
const MOST_INDEXED: u64 = 64 << 20;
/// A tree with fewer names than this is looked at again for each program, since tests may write their kernels' files.
const SMALL_TREE: usize = 2000;
/// A project's header of this size may hold helpers and nothing that shows them to be OpenCL C.
const SMALL_HEADER: u64 = 64 << 10;
/// Any other file must have one of these to be taken for a host with kernels in it.
const SIGNS: &[&str] =
    &["get_global_id", "get_local_id", "__kernel", "kernel void", "__global", "GLOBAL_MEM", "OpenCL", "opencl"];

pub struct Index {
    listing: Listing,
    /// Each key of each file, with the file's number, in order.
    keys: Vec<(u32, u32)>,
    key_counts: Vec<usize>,
    candidates: Vec<OnceLock<Option<Arc<Candidate>>>>,
}

/// A file that a program may have come from.
pub struct Candidate {
    pub path: PathBuf,
    pub text: Text,
    pub phrases: Phrases,
}

/// The hashes of the phrases that end a statement or a bracket, each once.
pub fn keys_of(tokens: &[Token]) -> Vec<u32> {
    let ends_well = |phrase: &&[Token]| matches!(phrase[PHRASE - 1].mark(), Some(b';' | b'{' | b')' | b']'));
    let mut keys: Vec<_> = tokens.windows(PHRASE).filter(ends_well).map(phrase_hash).collect();
    keys.sort_unstable();
    keys.dedup();
    keys
}

fn tokens_of(file: &Listed, text: &Text) -> Vec<Token> {
    tokenize(text, if file.kind == Kind::OpenCl { Language::OpenCl } else { Language::Host })
}

impl Index {
    /// The index for a program that was built at this time.
    pub fn get(tier: Tier, built: Instant) -> Arc<Self> {
        type Slot = Lock<Option<(Instant, Arc<Index>)>>;
        static INDEXES: PerProcess<[Slot; 2]> = PerProcess::new();
        let mut slot = INDEXES.get(Default::default)[tier as usize].lock();
        let may_be_stale = |listed: Instant, index: &Self| {
            tier == Tier::Project && listed < built && index.listing.names_seen < SMALL_TREE
        };
        if let Some((_, index)) = slot.as_ref().filter(|(listed, index)| !may_be_stale(*listed, index)) {
            return index.clone();
        }
        let (now, listing) = (Instant::now(), tree::list(tier));
        let unchanged = slot.take().map(|(_, index)| index).filter(|index| index.listing.files == listing.files);
        slot.insert((now, unchanged.unwrap_or_else(|| Arc::new(Self::new(tier, listing))))).1.clone()
    }

    fn new(tier: Tier, listing: Listing) -> Self {
        let signs: Vec<_> = SIGNS.iter().map(memmem::Finder::new).collect();
        let (mut keys, mut key_counts) = (Vec::new(), vec![0; listing.files.len()]);
        let (mut read, mut indexed) = (0, 0);
        for (number, file) in listing.files.iter().enumerate() {
            if read > MOST_READ || indexed > MOST_INDEXED {
                settings::log("the source roots are too large to search whole; name smaller ones in CLIFT_SOURCE_ROOT");
                break;
            }
            let Ok(bytes) = fs::read(&file.path) else { continue };
            read += file.size;
            let is_small_header = tier == Tier::Project && file.kind == Kind::Header && file.size <= SMALL_HEADER;
            // Headers come before hosts, and must leave room for them.
            let needs_no_sign = file.kind == Kind::OpenCl || is_small_header && indexed < MOST_INDEXED / 4;
            if needs_no_sign || signs.iter().any(|sign| sign.find(&bytes).is_some()) {
                indexed += file.size;
                let own = keys_of(&tokens_of(file, &Text::new(bytes)));
                key_counts[number] = own.len();
                keys.extend(own.into_iter().map(|key| (key, number as u32)));
            }
        }
        keys.sort_unstable();
        Self { candidates: listing.files.iter().map(|_| OnceLock::new()).collect(), listing, keys, key_counts }
    }

    /// How many of these keys each file has, by the file's number. Lower numbers are likelier files.
    pub fn shared(&self, keys: &[u32]) -> BTreeMap<usize, usize> {
        let mut counts = BTreeMap::new();
        for &key in keys {
            let from = &self.keys[self.keys.partition_point(|&(it, _)| it < key)..];
            for &(_, file) in from.iter().take_while(|&&(it, _)| it == key) {
                *counts.entry(file as usize).or_default() += 1;
            }
        }
        counts
    }

    pub fn key_count(&self, file: usize) -> usize {
        self.key_counts[file]
    }

    pub fn kind(&self, file: usize) -> Kind {
        self.listing.files[file].kind
    }

    pub fn candidate(&self, file: usize) -> Option<Arc<Candidate>> {
        let listed = &self.listing.files[file];
        let read = || {
            let text = Text::read(&listed.path)?;
            let phrases = Phrases::new(tokens_of(listed, &text));
            Some(Arc::new(Candidate { path: listed.path.canonicalize().ok()?, text, phrases }))
        };
        self.candidates[file].get_or_init(read).clone()
    }
}
