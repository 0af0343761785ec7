"""Prediction and training against the same networks, dense, in eager PyTorch.

Features and weights are synthetic. The water is real: NLCD's open water near Salt Lake City.
The case in bf16 exists only on a processor that has instructions for it.
"""

import sys
import time
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from geo import OPEN_WATER, read
from harness import ROOT, THREADS, Case, Work, load, main, save, within
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

sys.path.append(str(ROOT / "crates" / "pfas-net" / "examples"))

CHANNELS = 45
# The paper's patch. The region is two of them, side by side.
PAPER = 256
# The default patch, the side of the neighbourhood that it is cut from, and the number of those.
PATCH, HOOD, SITES = 16, 24, 320
BATCH, CLASS_WEIGHTS = 16, (0.7, 1.3)


def real_water() -> NDArray[np.bool_]:
    return np.asarray(read("reference/salt_lake_30m/NLCD_2016_SL.tif") == OPEN_WATER)


def prepare_region(folder: Path) -> None:
    """Take the window whose two patches both come nearest to 5% water."""
    windows = sliding_window_view(real_water(), (PAPER, 2 * PAPER))[::32, ::32]
    gaps = sum(abs(half.mean((2, 3)) - 0.05) for half in np.split(windows, 2, 3))
    water = windows[np.unravel_index(np.argmin(gaps), windows.shape[:2])]
    save(folder, "water", water.astype(np.uint8))
    save(folder, "features", np.random.default_rng(0).random((water.size, CHANNELS), np.float32))


def predict(folder: Path, bf16: bool) -> Work:
    import torch
    from twin import Network

    network = Network(folder / "ours_model.safetensors", bf16=bf16)
    water = torch.from_numpy(load(folder, "water", np.uint8))
    features = torch.from_numpy(load(folder, "features", np.float32)).view(1, *water.shape, -1)

    def work() -> Any:
        with torch.inference_mode():
            patches = zip(features.split(PAPER, 2), water.split(PAPER, 1), strict=True)
            logits = [network(x.clone(), wet.flatten().nonzero()[:, 0])[0] for x, wet in patches]
            return torch.cat(logits).softmax(1).numpy()

    return work


def check_probabilities(limit: float, folder: Path, theirs: Any) -> str:
    """Scale the gap by the spread, since an untrained network's probabilities are all near 0.5."""
    gap = abs(load(folder, "ours", np.float32)[:, 0] - theirs[:, 1]).max() / np.ptp(theirs[:, 1])
    return within("the largest gap in a probability, as a share of their range,", gap, limit)


def prepare_sites(folder: Path) -> None:
    """Draw sites and label the water around them: a quarter of the cells, as in real studies."""
    rng, margin = np.random.default_rng(0), HOOD - PATCH
    hoods = sliding_window_view(real_water(), (HOOD, HOOD))[::margin, ::margin]
    hoods = hoods[hoods[..., margin:PATCH, margin:PATCH].any((2, 3))]
    hoods = hoods[abs(hoods.mean((1, 2)) - 0.25) < 0.15]
    water = rng.choice(hoods, SITES, replace=False).reshape(-1)
    features = rng.random((water.size, CHANNELS), np.float32)
    confidence = water * rng.uniform(0.2, 1, water.size)
    save(folder, "features", features)
    save(folder, "targets", np.stack([features[:, 0] > 0.5, confidence], 1).astype(np.float32))


def train(folder: Path) -> Work:
    """Train on our run's own crops and dropout, which the peer is thus spared from drawing."""
    import torch
    from twin import Network, Trainer

    features = torch.from_numpy(load(folder, "features", np.float32))
    labels, confidence = torch.from_numpy(load(folder, "targets", np.float32)).T.contiguous()
    labels = labels.long()
    costs = confidence * torch.tensor(CLASS_WEIGHTS)[labels] / BATCH
    crops = torch.from_numpy(load(folder, "ours_crops", np.int64)).view(-1, BATCH, 3)
    masks = torch.from_numpy(load(folder, "ours_masks", np.float32))
    along = torch.arange(PATCH)

    def work(steps: int = len(crops)) -> Any:
        network = Network(folder / "ours_model.safetensors")
        trainer, losses = Trainer(network, steps), []
        for crop, mask in zip(crops[:steps], masks, strict=False):
            start, down, across = crop.T[..., None, None]
            places = (start + down * along[:, None] + across * along).view(-1)
            raw = features.index_select(0, places).view(BATCH, PATCH, PATCH, -1)
            weights = costs.index_select(0, places).view(BATCH, -1)
            weights = (weights / weights.count_nonzero(1)[:, None]).view(-1)
            wanted = weights.nonzero()[:, 0]
            inputs, context = mask.tensor_split([BATCH * CHANNELS])
            dropout = inputs.view(BATCH, 1, 1, -1), context.view(BATCH, 1, 1, -1)
            heads = network(raw, wanted, True, dropout)
            losses.append(trainer.step(heads, labels[places[wanted]], weights[wanted]))
        return torch.stack(losses).numpy(), dict(zip(network.weights, trainer.average, strict=True))

    def seconds(threads: int) -> float:
        torch.set_num_threads(threads)
        work(5)
        start = time.perf_counter()
        work(30)
        return time.perf_counter() - start

    # So small a network may be faster on one thread.
    torch.set_num_threads(min({1, THREADS}, key=seconds))
    return work


def check_training(folder: Path, answer: Any) -> str:
    from safetensors.numpy import load_file

    losses, weights = answer
    ours = load(folder, "ours_losses", np.float64)[:, 0]
    gap = abs(losses.reshape(len(ours), -1).mean(1) / ours - 1).max()
    start, end, theirs = (
        np.concatenate([np.asarray(tensors[name]).ravel() for name in weights])
        for tensors in (
            load_file(folder / "ours_model.safetensors"),
            load_file(folder / "ours_trained.safetensors"),
            weights,
        )
    )
    apart = float(np.linalg.norm(end - theirs) / np.linalg.norm(theirs - start))
    return "; ".join(
        [
            within("the largest relative gap in an epoch's loss", gap, 1e-4),
            within("the distance between the weights, as a share of their change,", apart, 1e-3),
        ]
    )


def prediction(name: str, bf16: bool, limit: float) -> Case:
    peers = {"pytorch": partial(predict, bf16=bf16)}
    return Case(name, "net", prepare_region, peers, partial(check_probabilities, limit))


if __name__ == "__main__":
    cases = [
        prediction("net_predict", False, 1e-3),
        Case("net_train", "net", prepare_sites, {"pytorch": train}, check_training),
    ]
    if {"avx512_bf16", "amx_bf16", "bf16"} & set(Path("/proc/cpuinfo").read_text().split()):
        cases.append(prediction("net_predict_bf16", True, 0.1))
    main(cases)
