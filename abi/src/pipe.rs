//! Pipes. A kernel has the address of the driver's object for a pipe, and only the driver takes a reservation's id apart.

use crate::c::{CHeader, constants};

constants! {
    fn shared_constants;
    /// The id of a reservation that was refused, which is `CLK_NULL_RESERVE_ID` to programs.
    pub const NO_RESERVATION: u32 = 0;
}

pub(crate) fn header() -> CHeader {
    CHeader::new("pipe").define_constants(shared_constants())
}
