//! The precompiled library, as `build/main.rs` lays it out. It is plain bytes, so loading it relocates nothing.

use std::ops::Range;

const DECLARATIONS: &str = include_str!("../library/declarations.h");

/// Whether [`declarations`] may have this name, which clang lacks in some version of the language.
pub fn can_declare(name: &str) -> bool {
    let macros = DECLARATIONS.lines().filter_map(|line| line.strip_prefix("#define __CLIFT_FOR_"));
    macros.filter_map(|rest| rest.strip_prefix(name)).any(|rest| rest.starts_with([' ', '(']))
}

/// OpenCL C that declares those of these builtins that the program may use. It follows clang's `opencl-c-base.h`.
pub fn declarations<'a>(names: impl Iterator<Item = &'a str>) -> String {
    let half = |state: &str| format!("#ifdef cl_khr_fp16\n#pragma OPENCL EXTENSION cl_khr_fp16 : {state}\n#endif\n");
    let declare = |name| format!("#ifdef __CLIFT_FOR_{name}\n__CLIFT_FOR_{name}({name})\n#endif\n");
    [DECLARATIONS, &half("enable"), &names.map(declare).collect::<String>(), &half("disable")].concat()
}

/// OpenCL C that corrects `opencl-c-base.h`.
pub const OVERRIDES: &str = include_str!("../library/overrides.h");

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
