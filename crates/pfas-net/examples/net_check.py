"""The twin of net_check.rs: the same networks and inputs, dense, in eager PyTorch.

It fails unless its logits agree with those that net_check.rs left in the folder, and prints its
own times. It uses fused attention, channels-last convolutions and the fused AdamW.
Needs torch, numpy and safetensors.
"""

import argparse
import json
import statistics
import time
from collections.abc import Callable
from pathlib import Path

import torch
from safetensors import safe_open
from safetensors.torch import load_file
from torch import Tensor
from torch.nn import functional as f
from torch.optim.swa_utils import get_ema_multi_avg_fn


def positions(side: int, width: int) -> Tensor:
    token, parts = torch.arange(side * side, dtype=torch.float64), []
    for at, sixteenths in (token % side, 6), (token // side, 6), (0 * token, 4):
        half = width // 16 * sixteenths // 2
        angles = at[:, None] / 1e4 ** (torch.arange(half) / half)
        parts += [angles.sin(), angles.cos()]
    return torch.cat(parts, 1).float()


class Network:
    def __init__(self, path: Path, device: str) -> None:
        with safe_open(path, "pt") as file:
            header = json.loads(file.metadata()["pfas-net"])
        self.shape = header["architecture"]
        self.weights: dict[str, Tensor] = load_file(path, device)
        self.weights["encoder.patch_embed.proj.weight"].squeeze_(2)
        for name, weight in self.weights.items():
            if weight.dim() == 4:
                self.weights[name] = weight.contiguous(memory_format=torch.channels_last)
        self.mean, self.sd = (
            torch.tensor([channel[key] for channel in header["channels"]], device=device)
            for key in ("mean", "sd")
        )
        self.side = self.shape["size"] // self.shape["token"]
        self.positions = positions(self.side, self.shape["encoder"]["width"]).to(device)

    def pair(self, name: str) -> tuple[Tensor, Tensor]:
        return self.weights[f"{name}.weight"], self.weights[f"{name}.bias"]

    def linear(self, name: str, x: Tensor) -> Tensor:
        return f.linear(x, *self.pair(name))

    def norm(self, name: str, x: Tensor, eps: float = 1e-5) -> Tensor:
        return f.layer_norm(x, x.shape[-1:], *self.pair(name), eps)

    def encode(self, cells: Tensor) -> Tensor:
        """Return tokens as (batch, row, column, width)."""
        kernel = self.pair("encoder.patch_embed.proj")
        x = f.conv2d(cells.movedim(-1, 1), *kernel, stride=self.shape["token"])
        x = x.flatten(2).mT + self.positions
        x = torch.cat([self.weights["encoder.cls_token"].expand(len(x), -1, -1), x], 1)
        for index in range(self.shape["encoder"]["depth"]):
            block = f"encoder.blocks.{index}"
            qkv = self.linear(f"{block}.attn.qkv", self.norm(f"{block}.norm1", x))
            qkv = qkv.unflatten(2, (3, self.shape["encoder"]["heads"], -1))
            q, k, v = qkv.permute(2, 0, 3, 1, 4)
            attended = f.scaled_dot_product_attention(q, k, v).transpose(1, 2).flatten(2)
            x = x + self.linear(f"{block}.attn.proj", attended)
            hidden = f.gelu(self.linear(f"{block}.mlp.fc1", self.norm(f"{block}.norm2", x)))
            x = x + self.linear(f"{block}.mlp.fc2", hidden)
        return self.norm("encoder.norm", x)[:, 1:].reshape(len(x), self.side, self.side, -1)

    def light_head(self, tokens: Tensor, cells: Tensor, training: bool) -> list[Tensor]:
        context = self.linear("light_head.context", tokens).movedim(-1, 1)
        context = f.dropout2d(context, 0.5, training)
        context = f.interpolate(context, self.shape["size"], mode="bilinear").movedim(1, -1)
        hidden = f.gelu(self.linear("light_head.cell", cells) + context)
        direct = self.linear("light_head.direct", cells)
        return [self.linear("light_head.classify", hidden) + direct]

    def prithvi_heads(self, tokens: Tensor, training: bool) -> list[Tensor]:
        neck = tokens.movedim(-1, 1)
        for stage in "neck.fpn1", "neck.fpn2":
            x = f.conv_transpose2d(neck, *self.pair(f"{stage}.0"), stride=2).movedim(1, -1)
            x = f.gelu(self.norm(f"{stage}.1.ln", x, 1e-6)).movedim(-1, 1)
            neck = f.conv_transpose2d(x, *self.pair(f"{stage}.3"), stride=2)
        logits = []
        for head, blocks in [("decode_head", 1), ("auxiliary_head", 2)][: 1 + training]:
            x = neck
            for block in (f"{head}.convs.{index}" for index in range(blocks)):
                x = f.conv2d(x, self.weights[f"{block}.conv.weight"], padding=1)
                mean, var = (self.weights[f"{block}.bn.running_{key}"] for key in ("mean", "var"))
                x = f.batch_norm(x, mean, var, *self.pair(f"{block}.bn"), training).relu_()
            x = f.conv2d(f.dropout2d(x, 0.1, training), *self.pair(f"{head}.conv_seg"))
            logits.append(x.movedim(1, -1))
        return logits

    def __call__(self, patches: list[Tensor], training: bool) -> list[Tensor]:
        """Return each head's logits as (batch, row, column, class)."""
        raw = torch.stack(patches).to(self.mean.device, non_blocking=True)
        cells = raw.sub_(self.mean).div_(self.sd).nan_to_num_(0, 0, 0)
        if self.shape["head"]["kind"] == "prithvi":
            return self.prithvi_heads(self.encode(cells), training)
        cells = f.dropout2d(cells.movedim(-1, 1), 0.2, training).movedim(1, -1)
        return self.light_head(self.encode(cells), cells, training)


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
        self.name, self.device, self.bf16 = name, device, bf16
        self.network = Network(folder / f"{name}_model.safetensors", device)
        case = load_file(folder / f"{name}_case.safetensors")
        self.patch, self.logits = case["patch"], case["logits"]
        self.rows, self.columns = case["water"].T.to(device)

    def on_water(self, batch: int, training: bool) -> list[Tensor]:
        with torch.autocast(self.device, torch.bfloat16, enabled=self.bf16):
            heads = self.network([self.patch] * batch, training)
        return [logits[:, self.rows, self.columns].float() for logits in heads]

    def predict(self, batch: int) -> None:
        with torch.inference_mode():
            gap = self.on_water(1, False)[0][0].cpu() - self.logits
            share = float(gap.abs().max() / self.logits.abs().max())
            limit = 5e-2 if self.bf16 else 1e-3
            print(f"{self.name} logits differ from pfas-net's by {share:.1e} (limit {limit:.0e})")
            if not share <= limit:
                raise SystemExit(f"{self.name} logits disagree")
            seconds = median_time(lambda: self.on_water(batch, False)[0].cpu(), 1)
        print(f"predict {self.name}, batch {batch}: {seconds:.5f} s")

    def train(self, batch: int, steps: int) -> None:
        weights = self.network.weights
        average = [weight.clone() for weight in weights.values()]
        trained = [w.requires_grad_() for name, w in weights.items() if ".running_" not in name]
        optimiser = torch.optim.AdamW(trained, 5e-4, fused=True)
        update_average = get_ema_multi_avg_fn(0.999)
        labels = (self.patch.to(self.device)[self.rows, self.columns, 0] > 0.5).long().repeat(batch)

        def focal(logits: Tensor) -> Tensor:
            entropy = f.cross_entropy(logits.flatten(0, 1), labels, reduction="none")
            return (0.8 * torch.expm1(-entropy).square() * entropy).mean()

        def step() -> None:
            optimiser.zero_grad()
            torch.stack([focal(logits) for logits in self.on_water(batch, True)]).sum().backward()
            torch.nn.utils.clip_grad_norm_(trained, 1.0, foreach=True)
            optimiser.step()
            update_average(average, list(weights.values()), None)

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
