//! Names the launch to capture.

use std::fmt;
use std::num::NonZeroU64;
use std::str::FromStr;

/// A launch of a kernel, counted from one in each process. Its text is `KERNEL` for the first, or `KERNEL:N`.
#[derive(Clone)]
pub struct NthLaunch {
    pub kernel: String,
    pub number: u64,
}

impl FromStr for NthLaunch {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let (kernel, number) = text.split_once(':').unwrap_or((text, "1"));
        match number.parse::<NonZeroU64>() {
            Ok(number) if !kernel.is_empty() => Ok(Self { kernel: kernel.into(), number: number.get() }),
            _ => Err("expected a kernel's name, and perhaps a colon and the number of a launch, counted from 1"),
        }
    }
}

impl fmt::Display for NthLaunch {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{}:{}", self.kernel, self.number)
    }
}
