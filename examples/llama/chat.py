"""Tokenises a prompt, has `llama` continue it, and prints the answer."""

import argparse
import subprocess
import sys
from pathlib import Path

import torch
from transformers import AutoModelForCausalLM, AutoTokenizer, TextStreamer


def reference_tokens(name: str, prompt: list[int], count: int) -> list[int]:
    """In float, since `llama` keeps only its weights in bf16."""
    model = AutoModelForCausalLM.from_pretrained(name, dtype=torch.float32)
    output = model.generate(torch.tensor([prompt]), max_new_tokens=count, do_sample=False)
    tokens: list[int] = output[0, len(prompt) :].tolist()
    return tokens


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", type=Path, help="llama.cpp, compiled")
    parser.add_argument("folder", help="what convert.py made")
    parser.add_argument("prompt")
    parser.add_argument("--tokens", type=int, default=200, help="the most to generate")
    parser.add_argument("--raw", action="store_true", help="use no chat template")
    parser.add_argument("--compare", metavar="MODEL", help="check each token with transformers")
    args = parser.parse_args()

    tokenizer = AutoTokenizer.from_pretrained(args.folder)
    if tokenizer.chat_template and not args.raw:
        chat = [{"role": "user", "content": args.prompt}]
        prompt = tokenizer.apply_chat_template(chat, add_generation_prompt=True)["input_ids"]
    else:
        prompt = tokenizer.encode(args.prompt)

    tokens = []
    streamer = TextStreamer(tokenizer, skip_special_tokens=True)
    command = [args.program.resolve(), args.folder, str(args.tokens), *map(str, prompt)]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        for line in process.stdout or ():
            tokens.append(int(line))
            streamer.put(torch.tensor(tokens[-1:]))
            if tokens[-1] == tokenizer.eos_token_id:
                process.terminate()
                break
        else:
            if process.wait():
                sys.exit(f"error: {args.program} ended with status {process.returncode}")
    streamer.end()

    if args.compare:
        wanted = reference_tokens(args.compare, prompt, args.tokens)
        if tokens != wanted:
            sys.exit(f"error: the tokens differ\nllama:        {tokens}\ntransformers: {wanted}")
        print(f"All {len(tokens)} tokens match those of transformers.")


if __name__ == "__main__":
    main()
