"""Writes answers.json: what scikit-learn and scipy give on small synthetic inputs.

Run it with numpy, scipy and scikit-learn installed: python make_answers.py
"""

import json
from pathlib import Path
from typing import Any

import numpy as np
import scipy
import sklearn
from scipy import stats
from sklearn import metrics
from sklearn.calibration import _sigmoid_calibration, calibration_curve

Case = dict[str, Any]


def confusion(rng: np.random.Generator, true: int, called: int) -> Case:
    """Five classes, of which only the first few are true and the first few called."""
    truth = rng.integers(0, true, 40)
    predicted = np.where(rng.random(40) < 0.5, truth % called, rng.integers(0, called, 40))
    scorers = {
        "iou": metrics.jaccard_score,
        "f1": metrics.f1_score,
        "precision": metrics.precision_score,
        "recall": metrics.recall_score,
    }
    return {
        "truth": truth,
        "predicted": predicted,
        "accuracy": metrics.accuracy_score(truth, predicted),
        "balanced_accuracy": metrics.balanced_accuracy_score(truth, predicted),
        "macro": [f(truth, predicted, average="macro", zero_division=0) for f in scorers.values()],
        "per_class": np.transpose(
            [
                f(truth, predicted, labels=range(5), average=None, zero_division=0)
                for f in scorers.values()
            ]
        ),
    }


def binary(rng: np.random.Generator, size: int, decimals: int) -> Case:
    """Probabilities in eighths or finer, so that some tie and some lie on a bin's edge."""
    scores = np.round(rng.beta(2, 1, size) * 8, decimals) / 8
    labels = rng.random(size) < scores**2
    weights = rng.integers(1, 9, size)
    observed, forecast = calibration_curve(labels, scores, n_bins=8)
    counts = np.bincount(np.searchsorted(np.arange(1, 8) / 8, scores))
    return {
        "labels": labels,
        "scores": scores,
        "weights": weights,
        "auc": metrics.roc_auc_score(labels, scores),
        "brier": metrics.brier_score_loss(labels, scores),
        "brier_skill": metrics.r2_score(labels.astype(float), scores),
        "ece": np.average(np.abs(observed - forecast), weights=counts[counts > 0]),
        "platt": np.negative(_sigmoid_calibration(scores, labels)),
        "weighted_platt": np.negative(
            _sigmoid_calibration(scores, labels, weights / weights.mean())
        ),
    }


def wilcoxon(differences: np.ndarray, tied: bool) -> Case:
    """With ties, only scipy's full enumeration is exact."""
    method = stats.PermutationMethod(n_resamples=np.inf) if tied else "exact"
    return {
        "differences": differences,
        "p": [
            stats.wilcoxon(differences, alternative=side, method=method).pvalue
            for side in ("two-sided", "greater", "less")
        ],
    }


def bootstrap(rng: np.random.Generator) -> Case:
    """The percentile interval of a skewed sample's mean."""
    values = np.round(rng.exponential(size=60), 3)
    result = stats.bootstrap([values], np.mean, n_resamples=200_000, method="percentile", rng=rng)
    return {"values": values, "interval": list(result.confidence_interval)}


def main() -> None:
    rng = np.random.default_rng(0)
    answers = {
        "versions": {"scikit-learn": sklearn.__version__, "scipy": scipy.__version__},
        "confusion": [confusion(rng, *counts) for counts in [(5, 5), (4, 2), (2, 4), (3, 3)]],
        "binary": [binary(rng, *shape) for shape in [(30, 0), (60, 1), (80, 3)]],
        "wilcoxon": [
            *(wilcoxon(np.round(rng.normal(0.4, 1, n), 5), False) for n in (6, 20, 60)),
            *(wilcoxon(rng.integers(-4, 3, n).astype(float), True) for n in (7, 11)),
        ],
        "bootstrap": bootstrap(rng),
    }
    text = json.dumps(answers, default=lambda array: array.tolist())
    Path(__file__).with_name("answers.json").write_text(text + "\n")


if __name__ == "__main__":
    main()
