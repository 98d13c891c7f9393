"""Converts a Hugging Face model of the Llama architecture into the folder that `llama` reads."""

import argparse
import struct
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import torch
from transformers import AutoModelForCausalLM, AutoTokenizer


def pair_up(rows: torch.Tensor, head_size: int) -> torch.Tensor:
    """Hugging Face rotates a head's row i with row i + head_size / 2; this puts them together."""
    return rows.view(-1, 2, head_size // 2, rows.shape[1]).transpose(1, 2).reshape(rows.shape)


def matrices(model: Any) -> Iterator[torch.Tensor]:
    """In the order of Model::for_each_matrix."""
    yield model.model.embed_tokens.weight
    for layer in model.model.layers:
        attention, mlp = layer.self_attn, layer.mlp
        yield layer.input_layernorm.weight
        yield pair_up(attention.k_proj.weight, attention.head_dim)
        yield attention.v_proj.weight
        yield pair_up(attention.q_proj.weight, attention.head_dim)
        yield attention.o_proj.weight
        yield layer.post_attention_layernorm.weight
        yield from (mlp.gate_proj.weight, mlp.up_proj.weight, mlp.down_proj.weight)
    yield model.model.norm.weight
    if not model.config.tie_word_embeddings:
        yield model.lm_head.weight


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", help="a folder, or a name on the Hugging Face Hub")
    parser.add_argument("folder", type=Path, help="where to put the weights and the tokeniser")
    args = parser.parse_args()

    model = AutoModelForCausalLM.from_pretrained(args.model, dtype=torch.bfloat16)
    config = model.config
    if config.model_type != "llama":
        sys.exit(f"error: the architecture is {config.model_type}, not llama")
    rotary = model.model.rotary_emb
    if config.attention_bias or config.mlp_bias or config.hidden_act != "silu":
        sys.exit("error: biases, and activations other than SiLU, are not supported")
    if rotary.rope_type not in ("default", "linear", "llama3"):
        sys.exit(f"error: rotary embeddings of type {rotary.rope_type} are not supported")

    args.folder.mkdir(parents=True, exist_ok=True)
    AutoTokenizer.from_pretrained(args.model).save_pretrained(args.folder)
    shape = (
        config.num_hidden_layers,
        config.hidden_size,
        config.intermediate_size,
        config.num_attention_heads,
        config.num_key_value_heads,
        config.head_dim,
        config.vocab_size,
        config.tie_word_embeddings,
        config.rms_norm_eps,
    )
    with (args.folder / "model.bin").open("wb") as file:
        file.write(struct.pack("8s8if", b"llama v1", *shape))
        file.write(rotary.inv_freq.float().numpy().tobytes())
        for matrix in matrices(model):
            file.write(matrix.detach().view(torch.int16).numpy().tobytes())


if __name__ == "__main__":
    main()
