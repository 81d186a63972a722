//! Numbers of any precision, from the system's MPFR. It rounds correctly and follows IEEE 754 on special values.

use std::cell::Cell;
use std::ffi::{c_int, c_long, c_void};
use std::mem::MaybeUninit;

const NEAREST: c_int = 0;

thread_local! {
    /// The bits of each number that this thread makes.
    pub static PRECISION: Cell<c_long> = const { Cell::new(96) };
}

/// MPFR's `mpfr_t`.
#[repr(C)]
pub struct Exact {
    precision: c_long,
    sign: c_int,
    exponent: c_long,
    limbs: *mut c_void,
}

// Every function is safe on initialized numbers, and `Exact::from` is the only way to make one.
#[link(name = "libmpfr.so.6", modifiers = "+verbatim")]
unsafe extern "C" {
    fn mpfr_init2(number: *mut Exact, precision: c_long);
    fn mpfr_clear(number: *mut Exact);
    safe fn mpfr_set_d(number: &mut Exact, value: f64, rounding: c_int) -> c_int;
    safe fn mpfr_get_d(number: &Exact, rounding: c_int) -> f64;
    safe fn mpfr_lgamma(result: &mut Exact, sign: &mut c_int, x: &Exact, rounding: c_int) -> c_int;
    safe fn mpfr_remquo(result: &mut Exact, quotient: &mut c_long, x: &Exact, y: &Exact, rounding: c_int) -> c_int;
}

impl From<f64> for Exact {
    fn from(value: f64) -> Self {
        let mut number = MaybeUninit::uninit();
        // SAFETY: the call initializes the number, which holds no pointer to itself.
        let mut number = unsafe {
            mpfr_init2(number.as_mut_ptr(), PRECISION.get());
            number.assume_init()
        };
        mpfr_set_d(&mut number, value, NEAREST);
        number
    }
}

impl Drop for Exact {
    fn drop(&mut self) {
        // SAFETY: the number is initialized, and is not used again.
        unsafe { mpfr_clear(self) }
    }
}

macro_rules! methods {
    ($parameters:tt: $($name:ident)*) => { $(methods!(@one $name $parameters);)* };
    (@one $name:ident ($($parameter:ident: $type:ty),*)) => {
        pub fn $name(&self, $($parameter: $type),*) -> Self {
            unsafe extern "C" {
                #[link_name = concat!("mpfr_", stringify!($name))]
                safe fn function(result: &mut Exact, x: &Exact, $($parameter: $type,)* rounding: c_int) -> c_int;
            }
            let mut result = Self::from(0.0);
            function(&mut result, self, $($parameter,)* NEAREST);
            result
        }
    };
}

impl Exact {
    methods!((): acos acosh acospi asin asinh asinpi atan atanh atanpi cbrt cos cosh cospi erf erfc exp exp2 exp10);
    methods!((): expm1 gamma log log2 log10 log1p sin sinh sinpi sqrt tan tanh tanpi);
    methods!((y: &Exact): add sub mul div atan2 atan2pi dim fmod hypot pow powr remainder);
    methods!((n: c_long): mul_2si pow_si rootn_si);

    pub fn to_f64(&self) -> f64 {
        mpfr_get_d(self, NEAREST)
    }

    pub fn is_zero(&self) -> bool {
        self.exponent == c_long::MIN + 1
    }

    /// The logarithm of gamma's magnitude, and gamma's sign.
    pub fn lgamma(&self) -> (Self, c_int) {
        let (mut result, mut sign) = (Self::from(0.0), 0);
        mpfr_lgamma(&mut result, &mut sign, self, NEAREST);
        (result, sign)
    }

    /// The sign and low bits of the integer nearest to `self / y`.
    pub fn quotient(&self, y: &Self) -> c_long {
        let mut quotient = 0;
        mpfr_remquo(&mut Self::from(0.0), &mut quotient, self, y, NEAREST);
        quotient
    }
}
