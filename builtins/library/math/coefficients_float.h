// Constants and polynomials for `float`. Written by fit.py: change that, not this.
#pragma once

#define PI 3.1415927f
#define INVERSE_PI 0.31830987f
#define LN2 0.6931472f
#define LN10 2.3025851f
#define LOG2_E 1.442695f
#define LOG2_10 3.321928f
#define LOG10_E 0.4342945f
#define LOG10_2 0.30103f
#define SQRT_HALF 0.70710677f
#define SQRT_TWO_PI 2.5066283f
#define CBRT_2 1.2599211f
#define TWO_THIRDS 0.6666667f

// Sums of pieces. Multiplying the first by an exponent is exact.
#define LN2_1 0.69314575f
#define LN2_2 1.4286068e-6f
#define LOG10_2_1 0.3010254f
#define LOG10_2_2 4.605039e-6f

// Pi in pieces for fused arithmetic, and in doubles whose products with 24 bits are exact.
#define PI_1 3.1415925f
#define PI_2 1.5099579e-7f
#define PI_3 1.0780606e-14f
#define SHORT_PI_1 3.141592651605606
#define SHORT_PI_2 1.9841871548575973e-9
#define SHORT_PI_3 4.5034835412693156e-18
#define SHORT_PI_4 7.0431197303664e-27

// The fraction of 1 / pi in base 2^24.
#define INVERSE_PI_DIGITS \
    0x517cc1, 0xb72722, 0x0a94fe, 0x13abe8, 0xfa9a6e, 0xe06db1, 0x4acc9e, 0x21c820, 0xff28b1

// Coefficients come lowest first. An error is that of the formula in exact arithmetic.

// exp(r) = 1 + r P(r); P on [-0.3467, 0.3467], error 2^-23.4.
#define EXP_TERMS \
    0.9999997f, 0.49999148f, 0.16667649f, 0.041898157f, 0.008289619f

// 2^r = 1 + r P(r); P on [-0.5, 0.5], error 2^-23.3.
#define EXP2_TERMS \
    0.693147f, 0.24022242f, 0.055507008f, 0.009671497f, 0.0013274067f

// exp(r) = 1 + r + r^2 P(r); P on [-0.3467, 0.3467], error 2^-26.1.
#define EXPM1_TERMS \
    0.49999997f, 0.16666543f, 0.041667502f, 0.008366539f, 0.0013864554f

// log((1 + s) / (1 - s)) = 2 s + s^3 P(s^2); P on [0, 0.02944], error 2^-30.2.
#define LOG_TERMS \
    0.66666776f, 0.39977583f, 0.29870796f

// log((1 + s) / (1 - s)) = 2 s + s^3 (TWO_THIRDS + P(s^2)); P on [0, 0.02944], error 2^-30.2.
#define LOG_WIDE_TERMS \
    1.0774042e-6f, 0.39977542f, 0.2987171f

// cbrt(m) = P(m); P on [0.7071, 1.414], error 2^-13.7.
#define CBRT_TERMS \
    0.49251348f, 0.7397061f, -0.2903676f, 0.05821726f

// sin(r) = r + r^3 P(r^2); P on [0, 2.48], error 2^-27.2.
#define SIN_TERMS \
    -0.1666666f, 0.008333068f, -1.980966e-4f, 2.6057558e-6f

// sin(r) = r + r^3 P(r^2); P on [0, 0.6231], error 2^-27.8.
#define SIN_OCTANT_TERMS \
    -0.16666654f, 0.008332115f, -1.9509619e-4f

// cos(r) = 1 + r^2 P(r^2); P on [0, 0.6231], error 2^-24.6.
#define COS_OCTANT_TERMS \
    -0.4999988f, 0.041655537f, -0.0013588658f

// cos(r) = 1 + r^2 P(r^2); P on [0, 0.6231], error 2^-32.9.
#define FINE_COS_OCTANT_TERMS \
    -0.5f, 0.041666646f, -0.0013887305f, 2.4431421e-5f

// asin(r) = r + r^3 P(r^2); P on [0, 0.25], error 2^-27.6.
#define ASIN_TERMS \
    0.16666752f, 0.0749531f, 0.04546902f, 0.024185503f, 0.042157013f

// atan(r) = r + r^3 P(r^2); P on [0, 1], error 2^-25.8.
#define ATAN_TERMS \
    -0.33333153f, 0.19993769f, -0.14211023f, 0.1066588f, -0.075519525f, 0.043208793f, -0.01636605f, 0.0029202239f

// erf(x) = x P(x^2); P on [0, 1], error 2^-24.2.
#define ERF_TERMS \
    1.1283791f, -0.37612465f, 0.11282327f, -0.026811404f, 0.0051185936f, -7.458386e-4f, 6.171297e-5f

// erfc(x) = exp(-x^2) P((x - 3) / (x + 3)) / (x + 3); P on [-1, 0.56], error 2^-22.9.
#define ERFC_TERMS \
    1.074007f, -0.8833951f, 0.5902205f, -0.3104513f, 0.119621225f, -0.02690749f, -0.001615867f, 0.0030607902f, \
    7.373536e-5f

// 1 / gamma(1 + r) = 1 + r P(r); P on [-0.5, 0.5], error 2^-28.0.
#define GAMMA_TERMS \
    0.5772157f, -0.65587825f, -0.042003706f, 0.16654316f, -0.042177998f, -0.0096595725f, 0.007101954f, -0.0010441171f

// lgamma(x) = (x - 1/2) log(x) - x + log(2 pi) / 2 + P(1 / x^2) / x; P on [0, 0.006944], error 2^-32.1.
#define STIRLING_TERMS \
    0.08333332f, -0.002770832f

// 2^r = 1 + r P(r); P on [-0.5, 0.5], error 2^-13.3.
#define HALF_EXP2_TERMS \
    0.693283f, 0.24221101f, 0.055008456f

// log2(1 + f) = f P(f); P on [-0.2929, 0.4142], error 2^-11.5.
#define HALF_LOG2_TERMS \
    1.4422706f, -0.7242993f, 0.5112669f, -0.32774162f

// log2((1 + s) / (1 - s)) = s P(s^2); P on [0, 0.02944], error 2^-22.7.
#define NATIVE_LOG2_TERMS \
    2.8853905f, 0.9615753f, 0.5961336f

// sin(r) = r + r^3 P(r^2); P on [0, 2.48], error 2^-12.8.
#define HALF_SIN_TERMS \
    -0.16612354f, 0.0076530874f

// sin(pi t) = t P(t^2), with an absolute error; P on [0, 0.25], error 2^-26.9.
#define NATIVE_SIN_TERMS \
    3.1415925f, -5.167704f, 2.5499995f, -0.5978982f, 0.07698448f

// cos(pi t) = 1 + t^2 P(t^2), with an absolute error; P on [0, 0.25], error 2^-24.1.
#define NATIVE_COS_TERMS \
    -4.9347954f, 4.0584483f, -1.3320743f, 0.22004163f
