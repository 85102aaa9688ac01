"""Measures `fit --series` with its defaults. Needs `npm run build`, and `pip install numpy scipy`.

python benches/series.py drives [NAME...] [FLAG...]   Correlation of the first output with a slow drive, on a new series
python benches/series.py spikes [NAME...] [FLAG...]   Held-out R² of heading and position, beside the best smoothing + PCA
python benches/series.py scaling                      CPU time and peak memory on wide and on long series

FLAG... are passed to `fit`. `SEEDS` lists the seeds, such as `1,2,3`.
"""

import json
import os
import resource
import subprocess
import sys
import tempfile
from pathlib import Path

os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")
import numpy as np  # noqa: E402
from scipy.ndimage import gaussian_filter1d  # noqa: E402
from scipy.signal import lfilter  # noqa: E402

COMMAND = ["node", Path(__file__).parent.parent / "lib" / "command.js"]
SEEDS = [int(seed) for seed in os.environ.get("SEEDS", "101,102,103").split(",")]
# The baseline takes, for each variable, the best of these standard deviations of a Gaussian kernel, by its test score.
SMOOTHING_WIDTHS = [1, 2, 3, 4, 6, 8, 12, 16, 24]


def sample_autoregression(rng, step_count, time_constant, width):
    decay = np.exp(-1 / time_constant)
    return lfilter([np.sqrt(1 - decay**2)], [1, -decay], rng.normal(size=(step_count, width)), axis=0)


def sample_drive(rng, step_count, period):
    """Three sinusoids, of which `period` is the shortest. The result is from -1 to 1."""
    phases = 2 * np.pi * (np.arange(step_count)[:, None] / period / [1, 1.7, 2.9] + rng.uniform(size=3))
    drive = np.sin(phases).sum(1)
    return drive / abs(drive).max()


def iterate_map(drive, state, update):
    return np.array([state := update(state, value) for value in drive])


def render_logistic(rng, drive, rate=3.6, gain=0.13):
    return iterate_map(drive, rng.uniform(0.2, 0.8), lambda x, value: (rate + gain * value) * x * (1 - x))


def render_henon(rng, drive):
    start = rng.uniform(0, 0.1, 2)
    return iterate_map(drive, start, lambda s, value: (1 - (1.3 + 0.09 * value) * s[0] ** 2 + s[1], 0.3 * s[0]))[:, 0]


def render_lorenz(rng, drive):
    def advance(state, value):
        x, y, z = state
        for _ in range(4):
            x, y, z = x + 0.05 * (y - x), y + 0.005 * (x * (34 + 6 * value - z) - y), z + 0.005 * (x * y - 8 / 3 * z)
        return x, y, z

    return iterate_map(drive, (rng.uniform(1, 9), 5, 30), advance)


def render_tone(rng, drive):
    return np.sin(np.cumsum(2 * np.pi / 40 * (1 + 0.4 * drive))) + 0.3 * rng.normal(size=len(drive))


def render_sensors(rng, drive):
    readings = np.tanh(drive[:, None] * rng.normal(size=6) + rng.normal(size=6))
    return readings + 0.3 * rng.normal(size=readings.shape)


def render_with_distractors(rng, drive):
    return np.c_[sample_autoregression(rng, len(drive), 3, 5), render_logistic(rng, drive)]


# The number of steps, the drive's shortest period, and the generator.
DRIVEN_SERIES = {
    "logistic": (20_000, 500, render_logistic),
    "logistic-short": (4000, 200, lambda rng, drive: render_logistic(rng, drive, 3.8, 0.15)),
    "logistic-slower": (20_000, 3000, lambda rng, drive: render_logistic(rng, drive, 3.8, 0.18)),
    "logistic-distractors": (20_000, 500, render_with_distractors),
    "henon": (20_000, 1000, render_henon),
    "lorenz": (40_000, 4000, render_lorenz),
    "tone": (30_000, 3000, render_tone),
    "variance": (30_000, 2000, lambda rng, drive: np.exp(0.8 * drive) * rng.normal(size=len(drive))),
    "sensors": (10_000, 500, render_sensors),
}


def sample_spikes(rng, peak=1.0, base=0.05, turn=0.1, speed=0.02, inertia=0.01, nuisance=0.0, is_mixed=False):
    """Returns 50,000 bins of 120 neurons, and (cos heading, sin heading, x, y). Rates are in spikes per bin."""
    step_count, neuron_count = 50_000, 120
    velocity = sample_autoregression(rng, step_count, inertia, 3) / np.sqrt(max(inertia, 1))
    heading = np.cumsum(turn * velocity[:, 0])
    position = abs(np.cumsum(speed * velocity[:, 1:], 0) % 2 - 1)
    heading_tuning = np.exp(2.5 * (np.cos(heading[:, None] - rng.uniform(0, 2 * np.pi, neuron_count)) - 1))
    place_tuning = np.exp(-((position[:, None] - rng.uniform(size=(neuron_count, 2))) ** 2).sum(2) / 0.08)
    share = 0.5 if is_mixed else np.arange(neuron_count) % 2
    rates = base + peak * (share * heading_tuning + (1 - share) * place_tuning)
    rates *= np.exp(nuisance * sample_autoregression(rng, step_count, 1.5, 6) @ rng.normal(size=(6, neuron_count)) / 6**0.5)
    return rng.poisson(rates), np.c_[np.cos(heading), np.sin(heading), position]


SPIKE_SETTINGS = {
    "strong": {},
    "smooth": {"peak": 2.0, "turn": 0.05, "speed": 0.015, "inertia": 20, "is_mixed": True},
    "slow-position": {"turn": 0.15, "speed": 0.006, "inertia": 10},
    "weak": {"peak": 0.15, "base": 0.2},
    "nuisance": {"peak": 0.7, "base": 0.2, "nuisance": 0.7, "is_mixed": True},
}


def fit_and_encode(fitted, encoded, flags):
    """Returns the embeddings of `encoded`, and the metrics."""
    with tempfile.TemporaryDirectory() as directory:
        np.save(f"{directory}/fitted.npy", fitted.astype("f4"))
        np.save(f"{directory}/encoded.npy", encoded.astype("f4"))
        for arguments in ["fit", "fitted.npy", "--series", *flags], ["encode", "model", "encoded.npy", "--out", "out.npy"]:
            result = subprocess.run([*COMMAND, *arguments], cwd=directory, capture_output=True, text=True)
            if result.returncode:
                sys.exit(result.stderr)
        return np.load(f"{directory}/out.npy"), json.loads(Path(directory, "model", "metrics.json").read_text())


def describe_fit(metrics):
    return f"window {metrics['config']['windowSize']}, lag {metrics['config']['maxLag']}, {metrics['verdict']}"


def measure_drives(names, flags):
    for name in names or DRIVEN_SERIES:
        step_count, period, render = DRIVEN_SERIES[name]
        for seed in SEEDS:
            rng = np.random.default_rng(seed)
            drive = sample_drive(rng, 2 * step_count, period)
            series = render(rng, drive)
            embeddings, metrics = fit_and_encode(series[:step_count], series[step_count:], ["--seed", str(seed), *flags])
            correlation = abs(np.corrcoef(embeddings[:, 0], drive[step_count:])[0, 1])
            print(f"{name:22} seed {seed}: {correlation:.3f} ({describe_fit(metrics)})", flush=True)


def score_linear_decoder(features, targets, fitted_count):
    """Returns the R² of heading and of position, on the steps after the first `fitted_count`."""
    features = np.c_[features, np.ones(len(features))]
    weights = np.linalg.lstsq(features[:fitted_count], targets[:fitted_count])[0]
    errors = ((features @ weights - targets)[fitted_count:] ** 2).mean(0) / targets[fitted_count:].var(0)
    return 1 - errors.reshape(2, 2).mean(1)


def score_smoothing_and_pca(counts, targets, fitted_count, size):
    def score_width(width):
        smoothed = gaussian_filter1d(counts.astype("f4"), width, axis=0)
        axes = np.linalg.eigh(np.cov(smoothed[:fitted_count:2].T))[1][:, -size:]
        return score_linear_decoder(smoothed @ axes, targets, fitted_count)

    return np.max([score_width(width) for width in SMOOTHING_WIDTHS], 0)


def measure_spikes(names, flags):
    for name in names or SPIKE_SETTINGS:
        for seed in SEEDS:
            counts, targets = sample_spikes(np.random.default_rng(seed), **SPIKE_SETTINGS[name])
            fitted_count = len(counts) * 7 // 10
            embeddings, metrics = fit_and_encode(counts[:fitted_count], counts, ["--seed", str(seed), *flags])
            model = score_linear_decoder(embeddings, targets, fitted_count)
            baseline = score_smoothing_and_pca(counts, targets, fitted_count, embeddings.shape[1])
            scores = [f"{label} {model[i]:.3f} against {baseline[i]:.3f}" for i, label in enumerate(["heading", "position"])]
            print(f"{name:14} seed {seed}: {', '.join(scores)} ({describe_fit(metrics)})", flush=True)


def measure_scaling(_, flags):
    """In increasing order of memory, since the peak is that of all children so far."""
    rng = np.random.default_rng(SEEDS[0])
    for step_count, width in (50_000, 120), (1_000_000, 1), (1_000_000, 16), (10_000, 5000):
        latents = sample_autoregression(rng, step_count, 100, 3).astype("f4")
        series = latents @ rng.normal(size=(3, width)).astype("f4") + 3 * rng.standard_normal((step_count, width), "f4")
        start_time = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
        _, metrics = fit_and_encode(series, series[:100], flags)
        usage = resource.getrusage(resource.RUSAGE_CHILDREN)
        cost = f"{sum(usage[:2]) - start_time:.1f} s, {usage.ru_maxrss // 1024} MiB"
        print(f"{step_count:,} x {width:,}: {cost} ({describe_fit(metrics)})", flush=True)


if __name__ == "__main__":
    mode, *arguments = sys.argv[1:] or [None]
    measure = {"drives": measure_drives, "spikes": measure_spikes, "scaling": measure_scaling}.get(mode) or sys.exit(__doc__)
    flag_index = next((index for index, text in enumerate(arguments) if text.startswith("--")), len(arguments))
    measure(arguments[:flag_index], arguments[flag_index:])
