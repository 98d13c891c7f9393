"""Loops whose speed is a matter of reuse and coalescing."""

from everyday.description import Each, For, Loop, Sum

IMAGE = {"h": (4096, 4001, 19), "w": (4096, 4201, 70)}
PHOTO = {"h": (4096, 4001, 19), "w": (8192, 8009, 70)}
STAR = [
    f"{1 / 2**r}F * (u[z - {r}, y, x] + u[z + {r}, y, x] + u[z, y - {r}, x] + u[z, y + {r}, x]"
    f" + u[z, y, x - {r}] + u[z, y, x + {r}])"
    for r in range(1, 5)
]


def tridiagonal(name: str, layout: str) -> Loop:
    """The Thomas algorithm for each system `s`. The copy moves its scratch array, `c`, too."""

    def at(array: str, i: str) -> str:
        return f"{array}[{layout.format(s='s', i=i)}]"

    shape = layout.format(s="count", i="n")
    return Loop(
        name,
        {"count": (32768, 30011, 70), "n": (256, 301, 19)},
        Each(
            "s < count",
            f"{at('c', '0')} = -1 / (3 + {at('b', '0')});",
            f"{at('x', '0')} = {at('d', '0')} / (3 + {at('b', '0')});",
            For(
                "1 <= i < n",
                f"const float pivot = 3 + {at('b', 'i')} + {at('c', 'i - 1')};",
                f"{at('c', 'i')} = -1 / pivot;",
                f"{at('x', 'i')} = ({at('d', 'i')} + {at('x', 'i - 1')}) / pivot;",
            ),
            For("i < n - 1", f"{at('x', 'i')} -= {at('c', 'i')} * {at('x', 'i + 1')};", down=True),
        ),
        reads=f"float b[{shape}]; float d[{shape}]",
        writes=f"float x[{shape}]; float c[{shape}]",
    )


LOOPS = [
    Loop(
        "periodic_stencil",
        IMAGE,
        Each(
            "y < h, x < w",
            "const float vertical = u[(y + h - 1) % h, x] + u[(y + 1) % h, x];",
            "const float level = u[y, (x + w - 1) % w] + u[y, (x + 1) % w];",
            "next[y, x] = 0.2F * (u[y, x] + vertical + level);",
        ),
        reads="float u[h, w]",
        writes="float next[h, w]",
    ),
    Loop(
        "clamped_blur",
        IMAGE,
        Each(
            "y < h, x < w",
            Sum(
                "out[y, x]",
                "dy < 5, dx < 5",
                "taps[dy, dx] * image[bench::clamp(y + dy - 2, h), bench::clamp(x + dx - 2, w)]",
            ),
        ),
        reads="float image[h, w]; float taps[5, 5]",
        writes="float out[h, w]",
    ),
    Loop(
        "star_of_25_points",
        {"n": (320, 331, 13)},
        Each(
            "4 <= z < n - 4, 4 <= y < n - 4, 4 <= x < n - 4",
            f"next[z, y, x] = u[z, y, x] + {' + '.join(STAR)};",
        ),
        reads="float u[n, n, n]",
        writes="float next[n, n, n]",
    ),
    Loop(
        "box_of_27_points",
        {"n": (256, 259, 11)},
        Each(
            "1 <= z < n - 1, 1 <= y < n - 1, 1 <= x < n - 1",
            Sum(
                "next[z, y, x]",
                "dz < 3, dy < 3, dx < 3",
                "taps[dz, dy, dx] * u[z + dz - 1, y + dy - 1, x + dx - 1]",
            ),
        ),
        reads="double u[n, n, n]; double taps[3, 3, 3]",
        writes="double next[n, n, n]",
    ),
    Loop(
        "filter_of_any_length",
        {"n": (1 << 24, 17000023, 300), "length": (16, 21, 5)},
        Each("i < n", Sum("y[i]", "k < length", "taps[k] * x[i + k]")),
        reads="float x[n + length]; float taps[length]",
        writes="float y[n]",
    ),
    Loop(
        "edges_in_bytes",
        PHOTO,
        Each(
            "1 <= y < h - 1, 1 <= x < w - 1",
            "const int gx = a[y - 1, x + 1] + 2 * a[y, x + 1] + a[y + 1, x + 1]"
            " - a[y - 1, x - 1] - 2 * a[y, x - 1] - a[y + 1, x - 1];",
            "const int gy = a[y + 1, x - 1] + 2 * a[y + 1, x] + a[y + 1, x + 1]"
            " - a[y - 1, x - 1] - 2 * a[y - 1, x] - a[y - 1, x + 1];",
            "out[y, x] = std::min(std::abs(gx) + std::abs(gy), 255);",
        ),
        reads="uint8_t a[h, w]",
        writes="uint8_t out[h, w]",
    ),
    tridiagonal("tridiagonal_rows", "{s}, {i}"),
    tridiagonal("tridiagonal_columns", "{i}, {s}"),
    Loop(
        "running_sums_of_rows",
        {"m": (16384, 16001, 70), "n": (1024, 1101, 37)},
        Each("i < m", "float total = 0;", For("j < n", "total += x[i, j];", "y[i, j] = total;")),
        reads="float x[m, n]",
        writes="float y[m, n]",
        library=lambda t: t.x.cumsum(1),
    ),
    Loop(
        "particles",
        {"n": (1 << 21, 2000003, 300)},
        Each(
            "i < n",
            "const float kick = 0.01F / (1 + p[i].mass);",
            *(f"p[i].v{axis} += kick * p[i].f{axis};" for axis in "xyz"),
            *(f"p[i].{axis} += 0.01F * p[i].v{axis};" for axis in "xyz"),
            "p[i].age += 0.01F;",
        ),
        updates="float p[n].{x y z vx vy vz fx fy fz mass charge radius age heat}",
    ),
    Loop(
        "colour_to_grey",
        PHOTO,
        Each(
            "y < h, x < w",
            "grey[y, x] = (77 * rgb[y, x, 0] + 150 * rgb[y, x, 1] + 29 * rgb[y, x, 2]) >> 8;",
        ),
        reads="uint8_t rgb[h, w, 3]",
        writes="uint8_t grey[h, w]",
    ),
    Loop(
        "alpha_blend",
        IMAGE,
        Each(
            "y < h, x < w",
            "const int alpha = top[y, x, 3];",
            Each(
                "c < 3",
                "out[y, x, c] = (alpha * top[y, x, c] + (255 - alpha) * under[y, x, c]) / 255;",
            ),
        ),
        reads="uint8_t top[h, w, 4]; uint8_t under[h, w, 3]",
        writes="uint8_t out[h, w, 3]",
    ),
]
