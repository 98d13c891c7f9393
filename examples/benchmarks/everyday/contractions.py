"""Sums of products."""

from everyday.description import Each, For, Loop, Sum

SQUARE = {"m": (2048, 2011, 37), "n": (2048, 2075, 70), "d": (2048, 1999, 21)}
TRIANGLE = {"n": (2048, 2075, 70), "d": (2048, 1999, 21)}

LOOPS = [
    *(
        Loop(
            name,
            SQUARE,
            Each("i < m, j < n", Sum("c[i, j]", "k < d", "a[i, k] * b[k, j]")),
            reads=f"{kind} a[m, d]; {kind} b[d, n]",
            writes=f"{kind} c[m, n]",
            library=lambda t: t.a @ t.b,
            blas=True,
        )
        for name, kind in (("product", "float"), ("product_double", "double"))
    ),
    Loop(
        "dense_layer",
        {"m": (4096, 4001, 37), "n": (3072, 3001, 70), "d": (768, 777, 21)},
        Each(
            "i < m, j < n",
            Sum("y[i, j]", "k < d", "x[i, k] * w[j, k]", "bias[j]", "std::max({}, 0.0F)"),
        ),
        reads="float x[m, d]; float w[n, d]; float bias[n]",
        writes="float y[m, n]",
        library=lambda t: t.F.linear(t.x, t.w, t.bias).relu_(),
    ),
    Loop(
        "transposed_submatrices",
        SQUARE | {"ld": (2112, 2101, 75)},
        Each("i < m, j < n", Sum("c[i, j]", "k < d", "2 * a[k, i] * b[k, j]", "0.5F * c[i, j]")),
        reads="float a[d, ld]; float b[d, ld]",
        updates="float c[m, n]",
        library=lambda t: t.c.addmm_(t.a[:, : t.m].T, t.b[:, : t.n], beta=0.5, alpha=2),
    ),
    Loop(
        "gram_of_tall_matrix",
        {"n": (64, 50, 9), "d": (262144, 300007, 700)},
        Each("i < n, j < n", Sum("g[i, j]", "k < d", "x[k, i] * x[k, j]")),
        reads="float x[d, n]",
        writes="float g[n, n]",
        library=lambda t: t.x.T @ t.x,
        blas=True,
        tolerance=2e-3,
    ),
    *(
        Loop(
            name,
            {"count": count, "n": n},
            Each("p < count, i < n, j < n", Sum("c[p, i, j]", "k < n", "a[p, i, k] * b[p, k, j]")),
            reads="float a[count, n, n]; float b[count, n, n]",
            writes="float c[count, n, n]",
            library=lambda t: t.a @ t.b,
            blas=True,
        )
        for name, count, n in (
            ("batched_products", (4096, 4001, 3), (64, 57, 19)),
            ("batched_tiny_products", (262144, 400009, 50), (8, 5, 3)),
        )
    ),
    # PyTorch has no triangular products, so the next two peers do twice the arithmetic.
    Loop(
        "symmetric_update",
        TRIANGLE,
        Each("i < n, j <= i", Sum("c[i, j]", "k < d", "a[i, k] * a[j, k]", "c[i, j]")),
        reads="double a[n, d]",
        updates="double c[n, n]",
        library=lambda t: t.c.addmm_(t.a, t.a.T),
    ),
    Loop(
        "triangular_product",
        TRIANGLE,
        Each("i < n, j < d", Sum("c[i, j]", "k <= i", "a[i, k] * b[k, j]")),
        reads="float a[n, n]; float b[n, d]",
        writes="float c[n, d]",
        library=lambda t: t.a.tril() @ t.b,
    ),
    Loop(
        "product_unrolled_by_hand",
        SQUARE | {"m": (2048, 2008, 40)},
        Each(
            "block < m / 8, j < n",
            "float sums[8];",
            Each("u < 8", "sums[u] = 0;"),
            For(
                "k < d",
                "const float weight = w[j, k];",
                Each("u < 8", "sums[u] += x[block * 8 + u, k] * weight;"),
            ),
            Each("u < 8", "y[block * 8 + u, j] = sums[u];"),
        ),
        reads="float x[m, d]; float w[n, d]",
        writes="float y[m, n]",
        library=lambda t: t.x @ t.w.T,
        blas=True,
    ),
    Loop(
        "change_of_basis",
        {"m": (512, 501, 5), "n": (256, 263, 9), "d": (128, 135, 21)},
        Each(
            "r < m, q < n",
            "float row[160];",
            Each("p < d", "row[p] = 0;", For("s < d", "row[p] += a[r, q, s] * basis[s, p];")),
            Each("p < d", "a[r, q, p] = row[p] * (2.0F / d);"),
        ),
        reads="float basis[d, d]",
        updates="float a[m, n, d]",
        library=lambda t: t.a @ (t.basis * (2 / t.d)),
        blas=True,
    ),
    Loop(
        "vector_times_matrix",
        {"m": (8192, 8009, 70), "n": (4096, 4201, 37)},
        Each("j < n", Sum("y[j]", "i < m", "x[i] * a[i, j]")),
        reads="float a[m, n]; float x[m]",
        writes="float y[n]",
        library=lambda t: t.x @ t.a,
        blas=True,
    ),
    Loop(
        "convolution_layer",
        {"count": (16, 13, 2), "cin": (64, 61, 3), "cout": (64, 70, 5), "n": (56, 59, 9)},
        Each(
            "p < count, o < cout, y < n, x < n",
            Sum(
                "out[p, o, y, x]",
                "c < cin, dy < 3, dx < 3",
                "image[p, c, y + dy - 1, x + dx - 1] * w[o, c, dy, dx]",
                start="bias[o]",
                where="bench::inside(y + dy - 1, n) && bench::inside(x + dx - 1, n)",
            ),
        ),
        reads="float image[count, cin, n, n]; float w[cout, cin, 3, 3]; float bias[cout]",
        writes="float out[count, cout, n, n]",
        library=lambda t: t.F.conv2d(t.image, t.w, t.bias, padding=1),
    ),
    Loop(
        "strided_convolution",
        {"count": (1, 3, 1), "cout": (64, 48, 5), "n": (512, 301, 9)},
        Each(
            "p < count, o < cout, y < n, x < n",
            Sum(
                "out[p, o, y, x]",
                "c < 3, dy < 7, dx < 7",
                "image[p, c, 2 * y + dy, 2 * x + dx] * w[o, c, dy, dx]",
            ),
        ),
        reads="float image[count, 3, 2 * n + 5, 2 * n + 5]; float w[cout, 3, 7, 7]",
        writes="float out[count, cout, n, n]",
        library=lambda t: t.F.conv2d(t.image, t.w, stride=2),
    ),
    Loop(
        "distance_matrix",
        {"m": (4096, 4001, 37), "n": (4096, 4099, 70), "d": (128, 100, 21)},
        Each(
            "i < m, j < n",
            Sum(
                "r[i, j]",
                "k < d",
                "(a[i, k] - b[j, k]) * (a[i, k] - b[j, k])",
                finish="std::sqrt({})",
            ),
        ),
        reads="float a[m, d]; float b[n, d]",
        writes="float r[m, n]",
        library=lambda t: t.torch.cdist(t.a, t.b),
    ),
    Loop(
        "nearest_centre",
        {"n": (1048576, 1000003, 70), "centres": (64, 50, 7), "d": (32, 34, 5)},
        Each(
            "i < n",
            "float best = 1e30F;",
            "int which = 0;",
            For(
                "c < centres",
                "float distance = 0;",
                For("k < d", "const float gap = x[i, k] - mean[c, k];", "distance += gap * gap;"),
                "if (distance < best) { best = distance; which = c; }",
            ),
            "label[i] = which;",
        ),
        reads="float x[n, d]; float mean[centres, d]",
        writes="int label[n]",
        library=lambda t: t.torch.addmm((t.mean**2).sum(1), t.x, t.mean.T, alpha=-2).argmin(1),
    ),
    Loop(
        "causal_attention",
        {"count": (4, 3, 1), "heads": (12, 10, 3), "n": (512, 601, 19), "d": (64, 72, 8)},
        Each(
            "p < count, h < heads, t < n",
            "float top = -1e30F;",
            "float total = 0;",
            Each(
                "u <= t",
                Sum("att[p, h, t, u]", "e < d", "q[p, h, t, e] * k[p, h, u, e]", finish="{} / 8"),
            ),
            For("u <= t", "top = std::max(top, att[p, h, t, u]);"),
            For(
                "u <= t",
                "float weight = std::exp(att[p, h, t, u] - top);",
                "att[p, h, t, u] = weight;",
                "total += weight;",
            ),
            Each(
                "e < d",
                Sum(
                    "out[p, h, t, e]",
                    "u <= t",
                    "att[p, h, t, u] * v[p, h, u, e]",
                    finish="{} / total",
                ),
            ),
        ),
        reads="; ".join(f"float {name}[count, heads, n, d]" for name in "qkv"),
        writes="float out[count, heads, n, d]; float att[count, heads, n, n]",
        library=lambda t: t.F.scaled_dot_product_attention(
            t.q, t.k, t.v, is_causal=True, scale=1 / 8
        ),
    ),
]
