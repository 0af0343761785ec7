"""Convert a Prithvi checkpoint from PyTorch's pickle to safetensors, for `Model::from_prithvi`.

    pip install torch numpy safetensors
    python scripts/convert_prithvi.py Prithvi_EO_V1_100M.pt

It writes 32-bit floats under their own names; pfas-net checks names and shapes when it loads them.
The pickle is read with `weights_only`, so no code in it is run.
"""

import argparse
import tempfile
from pathlib import Path

import torch
from safetensors.torch import save


def read_tensors(path: Path) -> dict[str, torch.Tensor]:
    with path.open("rb") as file:
        try:
            state = torch.load(file, map_location="cpu", weights_only=True)
        except Exception as error:  # A damaged pickle can raise anything.
            raise ValueError(f"it is damaged, or holds more than weights ({error!r})") from error
    # Training frameworks nest the weights under one of these keys.
    for key in "state_dict", "model":
        if isinstance(state, dict) and isinstance(state.get(key), dict):
            state = state[key]
    if not isinstance(state, dict) or not any("patch_embed.proj" in str(name) for name in state):
        raise ValueError("it has no tensor `patch_embed.proj`, so it is not a Prithvi checkpoint")
    return {
        name: value.detach().to(torch.float32, copy=True, memory_format=torch.contiguous_format)
        for name, value in state.items()
        if isinstance(value, torch.Tensor) and value.is_floating_point()
    }


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("checkpoint", type=Path, help="a .pt or .pth file")
    parser.add_argument("output", type=Path, nargs="?", help="default: beside the checkpoint")
    args = parser.parse_args()
    output: Path = args.output or args.checkpoint.with_suffix(".safetensors")
    if output.exists():
        raise SystemExit(f"{output} exists: delete it, or name another output")
    try:
        tensors = read_tensors(args.checkpoint)
        with tempfile.TemporaryDirectory(dir=output.parent) as folder:
            staged = Path(folder, output.name)
            staged.write_bytes(save(tensors))
            staged.replace(output)
    except (OSError, ValueError) as error:
        raise SystemExit(f"cannot convert {args.checkpoint}: {error}") from error
    values = sum(tensor.numel() for tensor in tensors.values())
    print(f"wrote {output}: {len(tensors)} tensors, {values:,} values")


if __name__ == "__main__":
    main()
