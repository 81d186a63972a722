//! Puts compiled functions into executable pages.

use std::ops::Range;

use clift_ir::{Function, Location, Value};
use cranelift_codegen::binemit::Reloc;
use cranelift_codegen::ir::{ExternalName, LibCall};
use cranelift_codegen::{Context, FinalizedRelocTarget};
use memmap2::{Mmap, MmapMut};

use crate::Error;

pub type Entry = unsafe extern "C" fn(&crate::context::Context);

pub struct Code {
    pages: Mmap,
    /// In the order of addresses.
    locations: Vec<(Range<u32>, Location)>,
}

impl Code {
    pub fn entry(&self) -> Entry {
        // SAFETY: the pages start with the kernel, which was compiled with this signature.
        unsafe { std::mem::transmute::<*const u8, Entry>(self.pages.as_ptr()) }
    }

    pub fn locate(&self, address: usize) -> Option<Location> {
        let offset = u32::try_from(address.checked_sub(self.pages.as_ptr() as usize)?).ok()?;
        let (range, location) = self.locations.get(self.locations.partition_point(|entry| entry.0.end <= offset))?;
        range.contains(&offset).then_some(*location)
    }
}

enum Symbol {
    Function(usize),
    Address(usize),
}

#[derive(Default)]
pub struct Linker {
    bytes: Vec<u8>,
    starts: Vec<usize>,
    /// Where an absolute address goes.
    relocations: Vec<(usize, Symbol)>,
    locations: Vec<(Range<u32>, Location)>,
}

impl Linker {
    /// Takes the code that the context has just compiled. Its source locations are the numbers of IR values.
    pub fn add(&mut self, function: &Function, context: &Context) {
        let buffer = &context.compiled_code().expect("the function was compiled").buffer;
        let start = self.bytes.len().next_multiple_of(64);
        self.bytes.resize(start, 0);
        self.bytes.extend(buffer.data());
        self.starts.push(start);
        for relocation in buffer.relocs() {
            let symbol = match (relocation.kind, &relocation.target) {
                (Reloc::Abs8, FinalizedRelocTarget::ExternalName(ExternalName::User(name))) => {
                    Symbol::Function(context.func.params.user_named_funcs()[*name].index as usize)
                }
                (Reloc::Abs8, FinalizedRelocTarget::ExternalName(ExternalName::LibCall(call))) => {
                    Symbol::Address(library_function(*call) as usize)
                }
                other => panic!("an unexpected relocation: {other:?}"),
            };
            self.relocations.push((start + relocation.offset as usize, symbol));
        }
        for span in buffer.get_srclocs_sorted().iter().filter(|span| !span.loc.is_default()) {
            let location = function.insts[Value::from_u32(span.loc.bits())].location;
            let range = start as u32 + span.start..start as u32 + span.end;
            match self.locations.last_mut() {
                Some(last) if last.1 == location => last.0.end = range.end,
                _ if location.line != 0 => self.locations.push((range, location)),
                _ => {}
            }
        }
    }

    pub fn finish(self) -> Result<Code, Error> {
        let no_memory = |error| Error::Memory("a kernel's code", error);
        let mut pages = MmapMut::map_anon(self.bytes.len()).map_err(no_memory)?;
        pages.copy_from_slice(&self.bytes);
        for (at, symbol) in self.relocations {
            let address = match symbol {
                Symbol::Function(index) => pages.as_ptr() as usize + self.starts[index],
                Symbol::Address(address) => address,
            };
            pages[at..][..8].copy_from_slice(&address.to_ne_bytes());
        }
        if cfg!(debug_assertions)
            && let Some(path) = std::env::var_os("CLIFT_DUMP_PASSES")
        {
            _ = std::fs::write(std::path::Path::new(&path).with_extension("bin"), &self.bytes);
        }
        Ok(Code { pages: pages.make_exec().map_err(no_memory)?, locations: self.locations })
    }
}

/// What Cranelift calls where the CPU lacks an instruction.
fn library_function(call: LibCall) -> *const () {
    macro_rules! wrap {
        ($name:ident($($argument:ident),*): $ty:ty) => {{
            extern "C" fn wrapper($($argument: $ty),*) -> $ty {
                libm::$name($($argument),*)
            }
            wrapper as *const ()
        }};
    }
    match call {
        LibCall::CeilF32 => wrap!(ceilf(x): f32),
        LibCall::CeilF64 => wrap!(ceil(x): f64),
        LibCall::FloorF32 => wrap!(floorf(x): f32),
        LibCall::FloorF64 => wrap!(floor(x): f64),
        LibCall::TruncF32 => wrap!(truncf(x): f32),
        LibCall::TruncF64 => wrap!(trunc(x): f64),
        LibCall::NearestF32 => wrap!(rintf(x): f32),
        LibCall::NearestF64 => wrap!(rint(x): f64),
        LibCall::FmaF32 => wrap!(fmaf(x, y, z): f32),
        LibCall::FmaF64 => wrap!(fma(x, y, z): f64),
        other => panic!("Cranelift wants the library function {other}"),
    }
}
