"""The `rdtc` command."""

import argparse
import sys
from collections.abc import Sequence
from pathlib import Path


def build_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="rdtc", description="Train an RDTC and ask it why.")
    commands = parser.add_subparsers(dest="command", required=True)

    train = commands.add_parser("train", help="train on images and save the model")
    train.add_argument("data", help="drawn-birds, CUB's folder, or a folder of class folders")
    train.add_argument("--out", type=Path, required=True, metavar="RUN", help="a new folder")
    train.add_argument("--backbone", help="'small-cnn' or a timm model (default: DINOv2 ViT-S/14)")
    train.add_argument("--size", type=int, help="pixels a side (default: 224; small-cnn: 64)")
    train.add_argument("--fine-tune", action="store_true", help="train a pretrained backbone too")
    train.add_argument("--recipe", choices=["tuned", "paper"], default="tuned")
    train.add_argument("--loss", choices=["full", "leaf"], default="full")
    train.add_argument("--max-steps", type=int, metavar="T", help="the most questions to ask")
    train.add_argument("--attribute-weight", type=float, metavar="LAMBDA", help="0: unnamed")
    train.add_argument("--updates", type=int, help="the number of batches to train on")
    train.add_argument("--seed", type=int, default=0)

    explain = commands.add_parser("explain", help="print the questions, answers and class")
    explain.add_argument("run", type=Path, help="a folder that `rdtc train` wrote")
    explain.add_argument("images", type=Path, nargs="+", metavar="image")

    for command in (train, explain):
        command.add_argument("--device", default="auto", help="auto, cuda, mps or cpu")
    return parser


def main(arguments: Sequence[str] | None = None) -> int:
    options = vars(build_parser().parse_args(arguments))
    try:
        from rdtc_lib import commands  # loads torch, which --help should not wait for

        getattr(commands, options.pop("command"))(**options)
    except (ValueError, OSError, FloatingPointError) as error:
        print(f"rdtc: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        print("rdtc: interrupted", file=sys.stderr)
        return 130
    return 0
