//! What the tests of the code generator share: running under each back end, and saying when this CPU has only one.

/// Whether this CPU gets code from the LLVM back end. If not, says that the current test is skipped.
pub fn has_llvm_or_skip() -> bool {
    #[cfg(target_arch = "x86_64")]
    if !is_x86_feature_detected!("avx2") {
        use std::io::Write;
        // The test harness hides what a passing test prints with `eprintln!`.
        let thread = std::thread::current();
        _ = writeln!(std::io::stderr(), "skipped {}: this CPU has no AVX2", thread.name().unwrap_or("a test"));
        return false;
    }
    true
}

/// Defines a test for Cranelift, one for LLVM with each kind of vectors, and one for tailored code.
macro_rules! under_both_back_ends {
    ($(fn $name:ident() $body:block)*) => {$(
        mod $name {
            use super::*;

            fn check() $body

            #[test]
            fn cranelift() {
                clift_conformance::in_child(&[("CLIFT_TIER", "cranelift")], check);
            }

            #[test]
            fn llvm() {
                if crate::back_ends::has_llvm_or_skip() {
                    clift_conformance::in_child(&[("CLIFT_TIER", "wide")], check);
                }
            }

            #[test]
            fn tailored() {
                if crate::back_ends::has_llvm_or_skip() {
                    clift_conformance::in_child(&[("CLIFT_TIER", "tailored")], check);
                }
            }

            #[test]
            #[cfg(target_arch = "x86_64")]
            fn llvm_with_avx2() {
                if crate::back_ends::has_llvm_or_skip() {
                    clift_conformance::in_child(&[("CLIFT_TIER", "wide"), ("CLIFT_CPU_LEVEL", "3")], check);
                }
            }

            #[test]
            #[cfg(target_arch = "x86_64")]
            fn llvm_like_neon() {
                if crate::back_ends::has_llvm_or_skip() {
                    clift_conformance::in_child(&[("CLIFT_TIER", "wide"), ("CLIFT_LIKE_NEON", "1")], check);
                }
            }
        }
    )*};
}
pub(crate) use under_both_back_ends;
