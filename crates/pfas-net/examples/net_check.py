"""The twin of net_check.rs: the same networks and inputs, dense, in eager PyTorch.

It fails unless its logits agree with those that net_check.rs left in the folder, and prints its
own times. Needs torch, numpy and safetensors.
"""

import argparse
import statistics
import time
from collections.abc import Callable
from pathlib import Path

import torch
from safetensors.torch import load_file
from torch import Tensor
from torch.nn.functional import dropout
from twin import Masks, Network, Trainer


def median_time(work: Callable[[], object], repeats: int) -> float:
    """Return the median seconds of a call over five rounds, after one to warm up."""
    times = []
    for _ in range(6):
        start = time.perf_counter()
        for _ in range(repeats):
            work()
        if torch.cuda.is_initialized():
            torch.cuda.synchronize()
        times.append((time.perf_counter() - start) / repeats)
    return statistics.median(times[1:])


class Case:
    def __init__(self, folder: Path, name: str, device: str, bf16: bool) -> None:
        self.name, self.network = name, Network(folder / f"{name}_model.safetensors", device, bf16)
        case = load_file(folder / f"{name}_case.safetensors")
        self.patch, self.logits = case["patch"], case["logits"]
        self.water = case["water"][:, 0] * len(self.patch) + case["water"][:, 1]

    def run(self, batch: int, training: bool = False, masks: Masks | None = None) -> list[Tensor]:
        raw = torch.empty(batch, *self.patch.shape, pin_memory=self.network.device == "cuda")
        wanted = torch.arange(batch)[:, None] * len(self.patch) ** 2 + self.water
        return self.network(raw.copy_(self.patch), wanted.flatten(), training, masks)

    def predict(self, batch: int) -> None:
        with torch.inference_mode():
            share = float(
                (self.run(1)[0].cpu() - self.logits).abs().max() / self.logits.abs().max()
            )
            limit = 5e-2 if self.network.bf16 else 1e-3
            print(f"{self.name} logits differ from pfas-net's by {share:.1e} (limit {limit:.0e})")
            if not share <= limit:
                raise SystemExit("the results disagree")
            seconds = median_time(lambda: self.run(batch)[0].cpu(), 1)
        print(f"predict {self.name}, batch {batch}: {seconds:.5f} s")

    def train(self, batch: int, steps: int) -> None:
        trainer, device = Trainer(self.network, 6 * steps), self.network.device
        labels = (self.patch[..., 0].flatten()[self.water] > 0.5).long().repeat(batch).to(device)
        weights = torch.full(labels.shape, 0.8 / len(labels), device=device)
        widths = self.patch.shape[-1], self.network.shape["head"]["width"]
        inputs, context = (torch.ones(batch, 1, 1, width, device=device) for width in widths)

        def step() -> None:
            masks = dropout(inputs, 0.2), dropout(context, 0.5)
            trainer.step(self.run(batch, True, masks), labels, weights)

        print(f"train {self.name}, batch {batch}: {median_time(step, steps):.5f} s")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("device", nargs="?", default="auto", choices=["auto", "cpu", "cuda"])
    parser.add_argument("precision", nargs="?", default="auto", choices=["auto", "f32", "bf16"])
    args = parser.parse_args()
    gpu = args.device == "cuda" or (args.device == "auto" and torch.cuda.is_available())
    device = "cuda" if gpu else "cpu"
    bf16 = args.precision == "bf16" or (args.precision == "auto" and gpu)
    torch.backends.cudnn.benchmark = True
    torch.backends.cudnn.allow_tf32 = bf16
    print(f"{device}, {'bf16' if bf16 else 'f32'}, {torch.get_num_threads()} threads")

    tiny = Case(args.folder, "tiny", device, bf16)
    tiny.predict(256)
    tiny.train(16, 50)
    paper = Case(args.folder, "paper", device, bf16)
    paper.predict(16 if gpu else 1)
    if gpu:
        paper.train(4, 5)


if __name__ == "__main__":
    main()
