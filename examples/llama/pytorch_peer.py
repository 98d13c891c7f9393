"""Times PyTorch at what `llama --random 1b COUNT` does, in bf16, and gives the bandwidth bound."""

import argparse
import time
from collections.abc import Callable

import torch
from torch.nn import functional

LAYERS, WIDTH, HIDDEN, HEADS, KV_HEADS, HEAD_SIZE, VOCABULARY = 16, 2048, 8192, 32, 8, 64, 128256


class Decoder:
    """Keeps its token and position on the device, and its shapes fixed, as a CUDA graph needs."""

    def __init__(self, context: int) -> None:
        self.weight_bytes = 0
        self.embedding, self.final_gain = self.random(VOCABULARY, WIDTH), self.random(WIDTH)
        shapes = [
            (WIDTH,),
            ((HEADS + 2 * KV_HEADS) * HEAD_SIZE, WIDTH),
            (WIDTH, WIDTH),
            (WIDTH,),
            (2 * HIDDEN, WIDTH),
            (WIDTH, HIDDEN),
        ]
        self.layers = [[self.random(*shape) for shape in shapes] for _ in range(LAYERS)]
        cache = (1, KV_HEADS, context, HEAD_SIZE)
        self.caches = [(torch.zeros(cache), torch.zeros(cache)) for _ in range(LAYERS)]
        self.positions = torch.arange(context)
        frequencies = 500000.0 ** -(torch.arange(0, HEAD_SIZE, 2).float() / HEAD_SIZE)
        angles = self.positions[:, None] * frequencies
        self.cos = torch.cat([angles.cos(), angles.cos()], 1).bfloat16()
        self.sin = torch.cat([-angles.sin(), angles.sin()], 1).bfloat16()
        self.token, self.position = torch.tensor([1]), torch.tensor([0])

    def random(self, *shape: int) -> torch.Tensor:
        weights = torch.randn(shape) * shape[-1] ** -0.5 + (len(shape) == 1)
        self.weight_bytes += weights.nbytes
        return weights

    def step(self) -> None:
        def normed(x: torch.Tensor, gain: torch.Tensor) -> torch.Tensor:
            return functional.rms_norm(x, (WIDTH,), gain, 1e-5)

        x = self.embedding[self.token]
        cos, sin = self.cos[self.position], self.sin[self.position]
        seen = (self.positions <= self.position).view(1, 1, 1, -1)
        for layer, (keys, values) in zip(self.layers, self.caches, strict=True):
            attention_gain, qkv, output, feed_forward_gain, gate_up, down = layer
            heads = (normed(x, attention_gain) @ qkv.T).view(1, -1, 1, HEAD_SIZE)
            qk, v = heads.split([HEADS + KV_HEADS, KV_HEADS], 1)
            q, k = (qk * cos + qk.roll(HEAD_SIZE // 2, -1) * sin).split([HEADS, KV_HEADS], 1)
            keys.index_copy_(2, self.position, k)
            values.index_copy_(2, self.position, v)
            q = q.reshape(1, KV_HEADS, -1, HEAD_SIZE)  # The heads that share keys form a batch.
            mixed = functional.scaled_dot_product_attention(q, keys, values, seen)
            x = x + mixed.reshape(1, WIDTH) @ output.T
            gate, up = (normed(x, feed_forward_gain) @ gate_up.T).chunk(2, 1)
            x = x + (functional.silu(gate) * up) @ down.T
        self.token.copy_((normed(x, self.final_gain) @ self.embedding.T).argmax(1))
        self.position += 1


def tokens_a_second(decoder: Decoder, step: Callable[[], None], count: int) -> float:
    def generate(tokens: int) -> float:
        decoder.position.zero_()
        start = time.perf_counter()
        for _ in range(tokens):
            step()
            decoder.token.item()  # Each token reaches the host, as it does in `llama`.
        return tokens / (time.perf_counter() - start)

    generate(2)
    return generate(count)


def as_graph(decoder: Decoder, step: Callable[[], None]) -> Callable[[], None]:
    decoder.position.zero_()
    step()  # Compiles, if it is to, before the capture.
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        step()
    replay: Callable[[], None] = graph.replay
    return replay


def read_bandwidth(size: int) -> float:
    data = torch.ones(size // 4, dtype=torch.float32, device="cuda")
    seconds = []
    for _ in range(4):
        start = time.perf_counter()
        data.sum().item()
        seconds.append(time.perf_counter() - start)
    return size / min(seconds)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("count", type=int, help="how many tokens to time")
    parser.add_argument("--compile", action="store_true", help="also time torch.compile")
    parser.add_argument("--repeats", type=int, default=1, help="how often to time each")
    args = parser.parse_args()
    if args.count < 2:
        parser.error("count must be at least 2")
    if not torch.cuda.is_available():
        parser.error("PyTorch finds no CUDA device")
    torch.set_default_device("cuda")
    torch.set_default_dtype(torch.bfloat16)
    decoder = Decoder(args.count)
    torch.set_default_device(None)  # It slows every call.

    def report(name: str, step: Callable[[], None]) -> None:
        for _ in range(args.repeats):
            print(f"{name}: {tokens_a_second(decoder, step, args.count):.1f} tokens/s", flush=True)

    print(f"PyTorch {torch.__version__} on {torch.cuda.get_device_name()}")
    report("eager", decoder.step)
    report("CUDA graph", as_graph(decoder, decoder.step))
    size = decoder.weight_bytes
    bandwidth = read_bandwidth(size)
    print(
        f"bandwidth bound: {bandwidth / size:.1f} tokens/s,"
        f" for {size / 1e9:.3f} GB of weights at {bandwidth / 1e9:.0f} GB/s",
        flush=True,
    )
    if args.compile:  # Last, since compiling is slow and may be cut off.
        report("torch.compile and CUDA graph", as_graph(decoder, torch.compile(decoder.step)))


if __name__ == "__main__":
    main()
