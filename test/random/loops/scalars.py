"""C expressions that know their type and bounds, and so avoid undefined behaviour.

Floats hold whole numbers that their type represents exactly. Fusing or reordering operations then
changes nothing, and results can be compared bit for bit.
"""

from __future__ import annotations

from dataclasses import dataclass, replace


@dataclass(frozen=True)
class Type:
    name: str
    bits: int
    lo: int
    hi: int
    # What an ordinary array of this type holds at all times, however often a loop feeds it back.
    data: tuple[int, int]
    suffix: str = ""
    is_float: bool = False

    def holds(self, lo: int, hi: int) -> bool:
        return self.lo <= lo and hi <= self.hi

    @property
    def wraps(self) -> bool:
        """Whether `+=` of a small number is always defined."""
        return self.data == (self.lo, self.hi)

    def __str__(self) -> str:
        return self.name


def signed(name: str, bits: int, limit: int = 0, suffix: str = "") -> Type:
    lo, hi = -(1 << bits - 1), (1 << bits - 1) - 1
    return Type(name, bits, lo, hi, (-limit, limit) if limit else (lo, hi), suffix)


def unsigned(name: str, bits: int, suffix: str = "") -> Type:
    return Type(name, bits, 0, (1 << bits) - 1, (0, (1 << bits) - 1), suffix)


I8, U8 = signed("int8_t", 8), unsigned("uint8_t", 8)
I16, U16 = signed("int16_t", 16), unsigned("uint16_t", 16)
I32, U32 = signed("int", 32, 30_000), unsigned("unsigned", 32, "u")
I64, U64 = signed("long", 64, 1 << 40, "L"), unsigned("size_t", 64, "UL")
F32 = Type("float", 32, -(1 << 24), 1 << 24, (-1000, 1000), ".0f", is_float=True)
F64 = Type("double", 64, -(1 << 53), 1 << 53, (-(1 << 25), 1 << 25), ".0", is_float=True)
INTEGERS = [I8, U8, I16, U16, I32, U32, I64, U64]


@dataclass(frozen=True)
class Expr:
    """The operators build arithmetic that never wraps, as an index needs."""

    text: str
    type: Type
    lo: int
    hi: int
    compound: bool = False

    def __str__(self) -> str:
        """The text as an operand."""
        return f"({self.text})" if self.compound else self.text

    @property
    def count(self) -> int:
        return self.hi - self.lo + 1

    def within(self, lo: int, hi: int) -> Expr:
        """For where a guard says more than the bounds do."""
        return replace(self, lo=lo, hi=max(lo, hi))

    def __add__(self, other: Expr | int) -> Expr:
        return self if other == 0 else exact("+", self, other)

    def __sub__(self, other: Expr | int) -> Expr:
        return self if other == 0 else exact("-", self, other)

    def __mul__(self, other: Expr | int) -> Expr:
        return self if other == 1 else exact("*", self, other)

    def __floordiv__(self, other: Expr | int) -> Expr:
        return exact("/", self, other)

    def __mod__(self, other: Expr | int) -> Expr:
        return exact("%", self, other)


def literal(value: int, type: Type | None = None) -> Expr:
    type = promoted(type or next(t for t in (I32, I64, U64) if t.holds(value, value)))
    if value == type.lo < 0 and not type.is_float:
        return Expr(f"{value + 1}{type.suffix} - 1", type, value, value, True)
    return Expr(f"{value}{type.suffix}", type, value, value, value < 0)


def promoted(type: Type) -> Type:
    return I32 if type.bits < 32 else type


def common_type(a: Expr, b: Expr) -> Type:
    return max(promoted(a.type), promoted(b.type), key=[I32, U32, I64, U64, F32, F64].index)


def fit(e: Expr, lo: int, hi: int) -> Expr:
    """Something like `e` that lies between the bounds, which must include zero."""
    if lo <= e.lo and e.hi <= hi:
        return e
    if e.type.is_float:
        return fit(cast(e, I32 if I32.holds(e.lo, e.hi) else I64), lo, hi)
    if e.lo >= 0:
        return binary("%", e, literal(hi + 1))
    if lo < 0:
        return binary("%", e, literal(min(-lo, hi) + 1))
    return binary("&", e, literal((1 << (hi + 1).bit_length() - 1) - 1))


def converted(e: Expr, type: Type) -> Expr:
    """`e` after an implicit conversion."""
    if type.is_float or e.type.is_float:
        e = fit(e, type.lo, type.hi)
    if type.holds(e.lo, e.hi):
        return replace(e, type=type)
    return replace(e, type=type, lo=type.lo, hi=type.hi)


def cast(e: Expr, type: Type) -> Expr:
    if e.type == type:
        return e
    e = converted(e, type)
    return Expr(f"({type}){e}", type, e.lo, e.hi)


def stored(e: Expr, type: Type) -> Expr:
    """`e` as it may be assigned to an element of an ordinary array."""
    return converted(e if type.wraps else fit(e, *type.data), type)


def truncate(a: int, b: int) -> int:
    return abs(a) // abs(b) * (1 if (a < 0) == (b < 0) else -1)


def bounds(op: str, a: Expr, b: Expr) -> tuple[int, int]:
    """Of the result in unlimited integers. A divisor must be positive."""
    if op == "+":
        return a.lo + b.lo, a.hi + b.hi
    if op == "-":
        return a.lo - b.hi, a.hi - b.lo
    if op in "*/":
        ends = [x * y if op == "*" else truncate(x, y) for x in (a.lo, a.hi) for y in (b.lo, b.hi)]
        return min(ends), max(ends)
    if op == "%":
        return max(min(a.lo, 0), 1 - b.hi), min(max(a.hi, 0), b.hi - 1)
    if op == "&" and max(a.lo, b.lo) >= 0:
        return 0, min(e.hi for e in (a, b) if e.lo >= 0)
    top = 1 << max(a.hi, b.hi, ~a.lo, ~b.lo).bit_length()
    return -top if min(a.lo, b.lo) < 0 else 0, top - 1


def binary(op: str, a: Expr, b: Expr) -> Expr:
    """Unsigned results may wrap; operands that would overflow another type are made smaller."""
    type = common_type(a, b)
    if type.is_float:
        a, b = fit(a, type.lo, type.hi), fit(b, type.lo, type.hi)
    lo, hi = bounds(op, converted(a, type), converted(b, type))
    if not type.holds(lo, hi):
        if type.lo < 0:
            return binary(op, fit(a, -1000, 1000), fit(b, -1000, 1000))
        lo, hi = type.lo, type.hi
    return Expr(f"{a} {op} {b}", type, lo, hi, True)


def exact(op: str, a: Expr, other: Expr | int) -> Expr:
    b = literal(other) if isinstance(other, int) else other
    lo, hi = bounds(op, a, b)
    if not common_type(a, b).holds(min(lo, a.lo, b.lo), max(hi, a.hi, b.hi)):
        a, b = cast(a, I64), cast(b, I64) if b.type == U64 else b
    return binary(op, a, b)


def shift(op: str, a: Expr, amount: Expr) -> Expr:
    """The amount must lie between 0 and 31."""
    type = promoted(a.type)
    ends = [x << n if op == "<<" else x >> n for x in (a.lo, a.hi) for n in (amount.lo, amount.hi)]
    if op == "<<" and (a.lo < 0 or max(ends) > type.hi):
        type = U64 if type.bits == 64 else U32
        a, ends = cast(a, type), [0, type.hi]
    return Expr(f"{a} {op} {amount}", type, min(ends), max(ends), True)


def relate(op: str, a: Expr, b: Expr | int) -> Expr:
    """A comparison, `&&` or `||`."""
    return Expr(f"{a} {op} {literal(b) if isinstance(b, int) else b}", I32, 0, 1, True)


def choose(condition: Expr, a: Expr, b: Expr) -> Expr:
    type = common_type(a, b)
    a, b = converted(a, type), converted(b, type)
    return Expr(f"{condition} ? {a} : {b}", type, min(a.lo, b.lo), max(a.hi, b.hi), True)
