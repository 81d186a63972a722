//! The precompiled library, as `build/main.rs` lays it out. It is plain bytes, so loading it relocates nothing.

use std::ops::Range;

/// OpenCL C that declares the builtins which clang lacks. It follows clang's `opencl-c-base.h`.
pub const DECLARATIONS: &str = include_str!("../library/declarations.h");

/// Every name in [`DECLARATIONS`] starts with one of these.
pub const DECLARED_PREFIXES: [&str; 3] = ["intel_sub_group_", "work_group_reduce_", "work_group_scan_"];

/// OpenCL C that corrects `opencl-c-base.h`.
pub const OVERRIDES: &str = include_str!("../library/overrides.h");

/// Changes whenever the bitcode does.
pub const FINGERPRINT: &str = env!("LIBRARY_FINGERPRINT");

/// LLVM reads bitcode a word at a time.
#[repr(align(4))]
struct Aligned<Bytes: ?Sized>(Bytes);

static BITCODE: &Aligned<[u8]> = &Aligned(*include_bytes!(concat!(env!("OUT_DIR"), "/bitcode")));
static NAMES: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/names"));
/// For each name in order, its span in `NAMES` and its unit's span in `BITCODE`.
static INDEX: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/index"));

/// A small module of bitcode that defines the function with this mangled name.
///
/// Its functions are `linkonce_odr` or internal, so linking it lazily brings in only those that are used. They may
/// call builtins of other units: link until no declaration has a unit.
pub fn unit(name: &str) -> Option<&'static [u8]> {
    let (entries, _) = INDEX.as_chunks::<16>();
    let found = entries.binary_search_by_key(&name.as_bytes(), |entry| &NAMES[span(&entry[..8])]).ok()?;
    Some(&BITCODE.0[span(&entries[found][8..])])
}

fn span(bytes: &[u8]) -> Range<usize> {
    let (words, _) = bytes.as_chunks();
    u32::from_le_bytes(words[0]) as usize..u32::from_le_bytes(words[1]) as usize
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_builtin_has_a_unit_of_bitcode_and_other_names_have_none() {
        assert!(unit("_Z13get_global_idj").unwrap().starts_with(b"BC\xc0\xde"));
        assert_eq!(unit("_Z13get_global_id"), None);
        assert_eq!(unit(""), None);
    }
}
