// Arithmetic that strict checking reports.

KERNEL(first_nan) {
    float root = sqrt(I - 1.0f); // not-finite
    out[I] = as_int(root * 2 + 1);
}
KERNEL(first_infinity) {
    double2 inverse = 1 / (double2)(I, 1); // not-finite
    out[I] = isinf(inverse.x + 1);
}
KERNEL(difference_of_infinities) {
    float far = I ? 0 : INFINITY;
    out[I] = isnan(far - far); // not-finite
}
KERNEL(integer_division_by_zero) {
    out[I] = 100 % in[I]; // division-by-zero
}
KERNEL(signed_overflow) {
    out[I] = INT_MAX - 62 + I; // overflow
}
KERNEL(overflow_of_a_product) {
    out[I] = (LONG_MAX / 62 * I) >> 40; // overflow
}
KERNEL(least_divided_by_minus_one) {
    out[I] = (INT_MIN + I) / -one; // overflow
}
KERNEL(factor_past_24_bits) {
    out[I] = mul24(I << 18, 3); // out-of-range
}
KERNEL(cast_out_of_range) {
    out[I] = (uchar)(I * 5.0f); // out-of-range
}
KERNEL(conversion_out_of_range) {
    out[I] = convert_uint2((float2)(1, I - 1)).y; // out-of-range
}

KERNEL(all_at_the_edge) {
    out[I] = (uint)INT_MAX + I * 0x7000000u;
    out[I] = INT_MAX - 63 + I;
    out[I] = mad24(-(1 << 23) + I, one, 0) + mul24((1u << 24) - 1, (uint)one);
    out[I] = (uchar)(192.9f + I) + convert_char_sat(I * 1e9f) + (uint)(I - 0.9f) + (int)((long)(-0x1p63f * one) >> 60);
    out[I] = isnan(nan((uint)I) + 1) + isinf(INFINITY * one) + (I ? 100 / I : 0);
}
