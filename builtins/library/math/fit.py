#!/usr/bin/env python3
"""Fits the math library's polynomials, and writes them and its constants to the `coefficients_*.h` beside this file.

Needs mpmath. A fit is a weighted least-squares problem on Chebyshev nodes, whose weights Lawson's iteration moves
until the solution is close to minimax. Coefficients are then rounded from the lowest up, and the rest are solved for
again after each one, so that they make up for its rounding.
"""

import textwrap
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from mpmath import mp

Number = Any
Function = Callable[[Number], Number]

mp.prec = 320
NODES = 240
ITERATIONS = 24
LOG_RANGE = (0, (3 - mp.sqrt(8)) ** 2)


@dataclass(frozen=True)
class Format:
    name: str
    precision: int
    exponent_bits: int
    suffix: str

    def either(self, single: Number, double: Number) -> Number:
        return single if self.name == "float" else double

    def round(self, value: Number) -> Number:
        with mp.workprec(self.precision):
            return +value

    def literal(self, value: Number) -> str:
        """The shortest decimal that reads back as the rounded value."""
        value = self.round(value)
        texts = (mp.nstr(value, digits, min_fixed=-4, max_fixed=9) for digits in range(1, 18))
        return str(next(text for text in texts if self.round(mp.mpf(text)) == value)) + self.suffix


FLOAT = Format("float", 24, 8, "f")
DOUBLE = Format("double", 53, 11, "")


@dataclass(frozen=True)
class Fit:
    """The polynomial P of `terms` coefficients for which |weight * (P - target)| is least on the interval."""

    name: str
    meaning: str
    terms: int
    interval: tuple[Number, Number]
    target: Function
    weight: Function | None = None
    """Turns an error of P into the relative error of the function it serves. By default P is that function."""

    def solve(self, form: Format) -> tuple[list[Number], Number]:
        """Gives the rounded coefficients, lowest first, and their greatest weighted error."""
        low, high = map(mp.mpf, self.interval)
        nodes = [(low + high + (high - low) * mp.cospi(mp.mpf(2 * i + 1) / (2 * NODES))) / 2 for i in range(NODES)]
        values = [self.target(x) for x in nodes]
        weights = [abs(self.weight(x) if self.weight else 1 / y) for x, y in zip(nodes, values, strict=True)]
        powers = [[x**k for x in nodes] for k in range(2 * self.terms)]

        def best(emphasis: list[Number], fixed: list[Number]) -> list[Number]:
            squares = [e * w * w for e, w in zip(emphasis, weights, strict=True)]
            left = [s * (y - mp.polyval(fixed[::-1], x)) for s, x, y in zip(squares, nodes, values, strict=True)]
            moments = [mp.fdot(squares, row) for row in powers]
            free = range(len(fixed), self.terms)
            matrix = [[moments[i + j] for j in free] for i in free]
            return fixed + list(mp.lu_solve(matrix, [mp.fdot(left, powers[i]) for i in free]))

        def errors(terms: list[Number]) -> list[Number]:
            return [w * abs(mp.polyval(terms[::-1], x) - y) for w, x, y in zip(weights, nodes, values, strict=True)]

        emphasis = [mp.one] * NODES
        for _ in range(ITERATIONS):
            emphasis = [e * error for e, error in zip(emphasis, errors(best(emphasis, [])), strict=True)]
            total = mp.fsum(emphasis)
            emphasis = [e / total + 1e-5 for e in emphasis]
        rounded: list[Number] = []
        for index in range(self.terms):
            rounded.append(form.round(best(emphasis, rounded)[index]))
        return rounded, max(errors(rounded))


def after_one(name: str, meaning: str, terms: int, interval: tuple[Number, Number], function: Function) -> Fit:
    """function(v) = 1 + v P(v)."""
    return Fit(name, meaning, terms, interval, lambda v: (function(v) - 1) / v, lambda v: v / function(v))


def odd(name: str, spelling: str, terms: int, limit: Number, function: Function) -> Fit:
    """function(r) = r (1 + z P(z)), where z is the square of r."""
    meaning = f"{spelling}(r) = r + r^3 P(r^2)"
    return after_one(name, meaning, terms, (0, limit**2), lambda z: function(mp.sqrt(z)) / mp.sqrt(z))


def log_tail(z: Number) -> Number:
    return (2 * mp.atanh(mp.sqrt(z)) / mp.sqrt(z) - 2) / z


def scaled_erfc(t: Number) -> Number:
    x = 3 * (1 + t) / (1 - t)
    return mp.erfc(x) * mp.exp(x * x) * (x + 3)


def stirling_tail(z: Number) -> Number:
    x = 1 / mp.sqrt(z)
    return (mp.loggamma(x) - (x - 0.5) * mp.log(x) + x - mp.log(2 * mp.pi) / 2) * x


def fits(form: Format) -> Iterator[Fit]:
    by = form.either
    # Intervals leave room for a quotient that was rounded the wrong way during argument reduction.
    octave = (-0.3467, 0.3467)
    around_one = (mp.sqrt(0.5), mp.sqrt(2))
    yield after_one("EXP", "exp(r) = 1 + r P(r)", by(5, 11), octave, mp.exp)
    yield after_one("EXP2", "2^r = 1 + r P(r)", by(5, 11), (-0.5, 0.5), lambda r: 2**r)
    yield after_one("EXPM1", "exp(r) = 1 + r + r^2 P(r)", by(5, 11), octave, lambda r: mp.expm1(r) / r)
    meaning = "log((1 + s) / (1 - s)) = 2 s + s^3 P(s^2)"
    yield Fit("LOG", meaning, by(3, 7), LOG_RANGE, log_tail, lambda z: z / 2)
    meaning = "log((1 + s) / (1 - s)) = 2 s + s^3 (TWO_THIRDS + P(s^2))"
    two_thirds = form.round(mp.mpf(2) / 3)
    yield Fit("LOG_WIDE", meaning, by(3, 8), LOG_RANGE, lambda z: log_tail(z) - two_thirds, lambda z: z / 2)
    yield Fit("CBRT", "cbrt(m) = P(m)", by(4, 5), around_one, mp.cbrt)
    yield odd("SIN", "sin", by(4, 8), mp.pi / 2 + by(0.004, 1e-6), mp.sin)
    yield odd("SIN_OCTANT", "sin", by(3, 6), mp.pi / 4 + by(0.004, 1e-6), mp.sin)
    octant = (0, (mp.pi / 4 + by(0.004, 1e-6)) ** 2)
    for name, terms in ("COS_OCTANT", by(3, 6)), ("FINE_COS_OCTANT", by(4, 7)):
        yield after_one(name, "cos(r) = 1 + r^2 P(r^2)", terms, octant, lambda z: mp.cos(mp.sqrt(z)))
    yield odd("ASIN", "asin", by(5, 12), 0.5, mp.asin)
    yield odd("ATAN", "atan", by(8, 19), 1, mp.atan)
    yield Fit("ERF", "erf(x) = x P(x^2)", by(7, 12), (0, 1), lambda z: mp.erf(mp.sqrt(z)) / mp.sqrt(z))
    meaning = "erfc(x) = exp(-x^2) P((x - 3) / (x + 3)) / (x + 3)"
    yield Fit("ERFC", meaning, by(9, 21), (-1, by(0.56, 0.81)), scaled_erfc)
    yield after_one("GAMMA", "1 / gamma(1 + r) = 1 + r P(r)", by(8, 15), (-0.5, 0.5), lambda r: mp.rgamma(1 + r))
    meaning = "lgamma(x) = (x - 1/2) log(x) - x + log(2 pi) / 2 + P(1 / x^2) / x"
    yield Fit("STIRLING", meaning, by(2, 5), (0, 1 / 144), stirling_tail, mp.sqrt)
    if form == FLOAT:
        yield from fast_fits()


def fast_fits() -> Iterator[Fit]:
    near_zero = (mp.sqrt(0.5) - 1, mp.sqrt(2) - 1)
    yield after_one("HALF_EXP2", "2^r = 1 + r P(r)", 3, (-0.5, 0.5), lambda r: 2**r)
    yield Fit("HALF_LOG2", "log2(1 + f) = f P(f)", 4, near_zero, lambda f: mp.log(1 + f, 2) / f)
    meaning = "log2((1 + s) / (1 - s)) = s P(s^2)"
    yield Fit("NATIVE_LOG2", meaning, 3, LOG_RANGE, lambda z: (2 + z * log_tail(z)) / mp.ln2)
    yield odd("HALF_SIN", "sin", 2, mp.pi / 2 + 0.004, mp.sin)
    meaning = "sin(pi t) = t P(t^2), with an absolute error"
    yield Fit("NATIVE_SIN", meaning, 5, (0, 0.25), lambda z: mp.sinpi(mp.sqrt(z)) / mp.sqrt(z), mp.sqrt)
    meaning = "cos(pi t) = 1 + t^2 P(t^2), with an absolute error"
    yield Fit("NATIVE_COS", meaning, 4, (0, 0.25), lambda z: (mp.cospi(mp.sqrt(z)) - 1) / z, lambda z: z)


def pieces(name: str, value: Number, widths: list[int], form: Format) -> Iterator[str]:
    """Splits a constant into positive pieces of these many bits, and a last one that is rounded."""
    for index, width in enumerate(widths, 1):
        piece = mp.fadd(value, 0, prec=width, rounding="d")
        value -= piece
        yield f"#define {name}_{index} {form.literal(piece)}"
    yield f"#define {name}_{len(widths) + 1} {form.literal(value)}"


def listing(name: str, items: list[str]) -> str:
    lines = textwrap.wrap(", ".join(items), 114)
    return " \\\n    ".join([f"#define {name}", *lines])


def digits_of_inverse_pi(count: int) -> list[str]:
    with mp.workprec(24 * count + 64):
        return [f"0x{int(mp.ldexp(1 / mp.pi, 24 * place)) % 2**24:06x}" for place in range(1, count + 1)]


def header(form: Format) -> Iterator[str]:
    yield f"// Constants and polynomials for `{form.name}`. Written by fit.py: change that, not this."
    yield "#pragma once\n"
    whole = {
        "PI": mp.pi,
        "INVERSE_PI": 1 / mp.pi,
        "LN2": mp.ln2,
        "LN10": mp.ln10,
        "LOG2_E": 1 / mp.ln2,
        "LOG2_10": mp.ln10 / mp.ln2,
        "LOG10_E": 1 / mp.ln10,
        "LOG10_2": mp.ln2 / mp.ln10,
        "SQRT_HALF": mp.sqrt(0.5),
        "SQRT_TWO_PI": mp.sqrt(2 * mp.pi),
        "CBRT_2": mp.cbrt(2),
        "TWO_THIRDS": mp.mpf(2) / 3,
    }
    yield from (f"#define {name} {form.literal(+value)}" for name, value in whole.items())
    yield "\n// Sums of pieces. Multiplying the first by an exponent is exact."
    for name in "LN2", "LOG10_2":
        yield from pieces(name, whole[name], [form.precision - form.exponent_bits], form)
    yield "\n// Pi in pieces for fused arithmetic, and in doubles whose products with 24 bits are exact."
    yield from pieces("PI", mp.pi, [form.precision] * 2, form)
    yield from pieces("SHORT_PI", mp.pi, [29] * 3, DOUBLE)
    yield "\n// The fraction of 1 / pi in base 2^24."
    yield listing("INVERSE_PI_DIGITS", digits_of_inverse_pi(form.either(9, 49)))
    yield "\n// Coefficients come lowest first. An error is that of the formula in exact arithmetic."
    for fit in fits(form):
        terms, error = fit.solve(form)
        low, high = (f"{float(end):.4g}" for end in fit.interval)
        yield f"\n// {fit.meaning}; P on [{low}, {high}], error 2^{float(mp.log(error, 2)):.1f}."
        yield listing(f"{fit.name}_TERMS", [form.literal(term) for term in terms])


def main() -> None:
    for form in FLOAT, DOUBLE:
        Path(__file__).with_name(f"coefficients_{form.name}.h").write_text("\n".join(header(form)) + "\n")


if __name__ == "__main__":
    main()
