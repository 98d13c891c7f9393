"""Nests whose parallelism is not all in their first two loops."""

from everyday.description import Each, For, Loop, Sum

ROWS = {"m": (8192, 8009, 37), "n": (2048, 2075, 70)}
IMAGES = {"count": (32, 29, 2), "channels": (64, 70, 3), "n": (112, 110, 10)}

LOOPS = [
    Loop(
        "softmax",
        ROWS,
        Each(
            "i < m",
            "float top = -1e30F;",
            "float total = 0;",
            For("j < n", "top = std::max(top, x[i, j]);"),
            For("j < n", "y[i, j] = std::exp(x[i, j] - top);", "total += y[i, j];"),
            Each("j < n", "y[i, j] /= total;"),
        ),
        reads="float x[m, n]",
        writes="float y[m, n]",
        library=lambda t: t.x.softmax(1),
    ),
    Loop(
        "layer_norm",
        {"count": (4, 3, 1), "m": (8192, 9001, 37), "n": (768, 777, 70)},
        Each(
            "p < count, i < m",
            "float total = 0;",
            "float squares = 0;",
            For("j < n", "total += x[p, i, j];"),
            "const float mean = total / n;",
            For("j < n", "const float gap = x[p, i, j] - mean;", "squares += gap * gap;"),
            "const float scale = 1 / std::sqrt(squares / n + 1e-5F);",
            Each("j < n", "y[p, i, j] = (x[p, i, j] - mean) * scale * gain[j] + bias[j];"),
        ),
        reads="float x[count, m, n]; float gain[n]; float bias[n]",
        writes="float y[count, m, n]",
        library=lambda t: t.F.layer_norm(t.x, (t.n,), t.gain, t.bias),
    ),
    Loop(
        "scale_three_planes",
        {"count": (1, 3, 1), "h": (2048, 1201, 9), "w": (4096, 2075, 37)},
        Each(
            "p < count, c < 3, y < h, x < w",
            "const float centred = image[p, c, y, x] - mean[c];",
            "out[p, c, y, x] = centred * scale[c];",
        ),
        reads="float image[count, 3, h, w]; float mean[3]; float scale[3]",
        writes="float out[count, 3, h, w]",
    ),
    Loop(
        "channel_means",
        IMAGES,
        Each(
            "c < channels",
            Sum(
                "mean[c]", "p < count, y < n, x < n", "a[p, c, y, x]", finish="{} / (count * n * n)"
            ),
        ),
        reads="float a[count, channels, n, n]",
        writes="float mean[channels]",
        library=lambda t: t.a.mean((0, 2, 3)),
        tolerance=2e-3,
    ),
    Loop(
        "max_pool",
        IMAGES,
        Each(
            "p < count, c < channels, y < n / 2, x < n / 2",
            "float top = -1e30F;",
            For("dy < 2, dx < 2", "top = std::max(top, a[p, c, 2 * y + dy, 2 * x + dx]);"),
            "out[p, c, y, x] = top;",
        ),
        reads="float a[count, channels, n, n]",
        writes="float out[count, channels, n / 2, n / 2]",
    ),
    Loop(
        "channels_last",
        IMAGES,
        Each("p < count, y < n, x < n, c < channels", "out[p, y, x, c] = a[p, c, y, x];"),
        reads="float a[count, channels, n, n]",
        writes="float out[count, n, n, channels]",
    ),
    Loop(
        "lower_triangle_update",
        {"n": (8192, 8009, 70)},
        Each("i < n, j <= i", "a[i, j] -= u[i] * u[j];"),
        reads="float u[n]",
        updates="float a[n, n]",
        traffic=0.5,
    ),
    Loop(
        "moving_average_of_frames",
        {"count": (4, 3, 2), "frames": (64, 75, 9), "n": (65536, 70001, 70)},
        Each(
            "p < count",
            Each("j < n", "y[p, 0, j] = x[p, 0, j];"),
            For(
                "1 <= t < frames",
                Each("j < n", "y[p, t, j] = 0.9F * y[p, t - 1, j] + 0.1F * x[p, t, j];"),
            ),
        ),
        reads="float x[count, frames, n]",
        writes="float y[count, frames, n]",
        separable="j",
    ),
    Loop(
        "fluxes_in_scratch",
        {"n": (256, 259, 11)},
        Each(
            "1 <= z < n - 1, 1 <= y < n - 1",
            "double across[264];",
            Each(
                "x < n",
                "across[x] = u[z, y - 1, x] + u[z, y + 1, x] + u[z - 1, y, x] + u[z + 1, y, x];",
            ),
            Each(
                "1 <= x < n - 1",
                "r[z, y, x] = 3 * u[z, y, x] - across[x] - 0.5 * (across[x - 1] + across[x + 1]);",
            ),
        ),
        reads="double u[n, n, n]",
        writes="double r[n, n, n]",
    ),
    Loop(
        "bias_and_gelu",
        ROWS,
        Each(
            "i < m, j < n",
            "const float v = x[i, j] + bias[j];",
            "y[i, j] = 0.5F * v * (1 + std::tanh(0.7978846F * (v + 0.044715F * v * v * v)));",
        ),
        reads="float x[m, n]; float bias[n]",
        writes="float y[m, n]",
    ),
]
