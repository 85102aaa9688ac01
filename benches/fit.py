"""Measures `fit_model` on two views. Needs `pip install numpy torch`.

python benches/fit.py quality [CONFIG_JSON]   R² of a nearest-neighbour decoder, beside linear CCA, on each generator
python benches/fit.py scaling                 CPU time and peak memory at 2,000, 20,000 and 1,000,000 rows
python benches/fit.py pytorch                 CPU time against deep CCA in PyTorch, to the same held-out correlation

Everything runs on one core. `FIT_BINARY` may name a build of `fit.rs`, which Cargo otherwise makes.
"""

import json
import os
import resource
import subprocess
import sys
import time

os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1", RAYON_NUM_THREADS="1")
import numpy as np  # noqa: E402

HELD_OUT_COUNT = 4000
QUERY_COUNT = 1000
# That of `fit_model`, which keeps the first four canonical variates of its outputs.
NETWORK_OUTPUT_SIZE = 16
ROUND_COUNT = 3
SEED_COUNT = int(os.environ.get("SEED_COUNT", 3))


def mix_sources(rng, sources, width, private_count, noise):
    sources = np.c_[sources, rng.normal(size=(len(sources), private_count))]
    weights = rng.normal(size=(sources.shape[1], width)) / np.sqrt(sources.shape[1])
    return sources @ weights + noise * rng.normal(size=(len(sources), width))


def render_rings(rng, z, width):
    angles = rng.uniform(0, 2 * np.pi, z.shape)
    return mix_sources(rng, np.c_[(z + 1.5) * np.cos(angles), (z + 1.5) * np.sin(angles)], width, 3, 0.05)


def render_signs(rng, z, width):
    return mix_sources(rng, (z + 1.3) * rng.choice([-1, 1], z.shape), width, 4, 0.05)


def render_waves(rng, z, width):
    """Each latent is the frequency of a wave with a random phase and offset."""
    phases = rng.uniform(0, 2 * np.pi, (*z.shape, 1))
    waves = np.sin((1.2 + 0.3 * z[..., None]) * np.arange(width // 2) + phases) + rng.uniform(-3, 3, phases.shape)
    return (waves + 0.3 * rng.normal(size=waves.shape)).reshape(len(z), -1)


def render_network(rng, z, width):
    hidden = np.tanh(1.5 * mix_sources(rng, 1.7 * z, 32, 2, 0) + rng.normal(size=32))
    return np.cos(3 * mix_sources(rng, hidden, width, 0, 0)) + 0.1 * rng.normal(size=(len(z), width))


def create_fourier_renderer(frequency):
    def render_fourier(rng, z, width):
        phases = frequency * z @ rng.normal(size=(2, width)) + rng.uniform(0, 2 * np.pi, width)
        return np.sin(phases) + 0.2 * rng.normal(size=phases.shape)

    return render_fourier


# The renderer and the width of each view.
GENERATORS = {
    "rings": [(render_rings, 10), (render_rings, 16)],
    "signs and network": [(render_signs, 8), (render_network, 30)],
    "waves and rings": [(render_waves, 32), (render_rings, 100)],
    "networks": [(render_network, 20), (render_network, 40)],
    "Fourier 4": [(create_fourier_renderer(4), 16), (create_fourier_renderer(4), 12)],
    "Fourier 7": [(create_fourier_renderer(7), 20), (create_fourier_renderer(7), 30)],
}


def sample_views(name, row_count, seed):
    """Returns two views of `row_count` rows and the held-out rows, and the 2-D latent of the latter."""
    rng = np.random.default_rng(seed)
    z = rng.uniform(-1, 1, (row_count + HELD_OUT_COUNT, 2))
    return [render(rng, z, width).astype(np.float32) for render, width in GENERATORS[name]], z[row_count:]


def build_binary():
    command = ["cargo", "build", "--release", "--bench", "fit", "--no-default-features", "--message-format=json"]
    messages = map(json.loads, subprocess.check_output(command).splitlines())
    return next(message["executable"] for message in messages if message.get("executable"))


def fit_model(views, config):
    """Returns the output of `fit.rs`, and the CPU time of its whole process."""
    sizes = [len(views[0]) - HELD_OUT_COUNT, views[0].shape[1], views[1].shape[1]]
    rows = np.hstack(views).tobytes()
    start_time = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    result = json.loads(subprocess.check_output([BINARY, *map(str, sizes), json.dumps(config)], input=rows))
    result["seconds"] = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - start_time
    result["embeddings"] = [np.reshape(values, (HELD_OUT_COUNT, -1)) for values in result["embeddings"]]
    return result


def project_by_cca(fitted, scored):
    """Returns the first four canonical variates of the two `scored` views."""
    a, b = (view - view.mean(0) for view in fitted)
    whiten_a, whiten_b = (np.linalg.inv(np.linalg.cholesky(np.cov(x.T) + 1e-9 * np.eye(x.shape[1]))).T for x in (a, b))
    u, _, vt = np.linalg.svd(whiten_a.T @ (a.T @ b) @ whiten_b)
    return scored[0] @ whiten_a @ u[:, :4], scored[1] @ whiten_b @ vt[:4].T


def score_decoder(embeddings, z):
    """Returns the lower of the two views' R² for the mean of 10 nearest neighbours."""
    scores = []
    for view in embeddings:
        queries, references = view[:QUERY_COUNT], view[QUERY_COUNT:]
        nearest = np.argpartition((references**2).sum(1) - 2 * queries @ references.T, 10)[:, :10]
        scores.append(1 - ((z[QUERY_COUNT:][nearest].mean(1) - z[:QUERY_COUNT]) ** 2).mean() / z.var())
    return min(scores)


def compute_mean_correlation(embeddings):
    return np.mean([np.corrcoef(a, b)[0, 1] for a, b in zip(embeddings[0].T, embeddings[1].T)])


def measure_quality(config="{}"):
    for name in GENERATORS:
        scores, linear_scores = [], []
        for seed in range(1, SEED_COUNT + 1):
            views, z = sample_views(name, 10_000, seed)
            result = fit_model(views, {"outputSize": 4, "seed": seed, **json.loads(config)})
            scores.append(score_decoder(result["embeddings"], z))
            variates = project_by_cca([view[:10_000] for view in views], [view[10_000:] for view in views])
            linear_scores.append(score_decoder(variates, z))
        print(f"{name}: R² {np.round(scores, 3)}, linear CCA {np.round(linear_scores, 2)}, {result['seconds']:.2f} s")


def measure_scaling():
    for row_count in [2000, 20_000, 1_000_000]:
        views, _ = sample_views("rings", row_count, 1)
        result = min((fit_model(views, {}) for _ in range(ROUND_COUNT)), key=lambda result: result["seconds"])
        data_size = sum(view.nbytes for view in views) // 1024
        print(f"{row_count} rows ({data_size} kB): {result['seconds']:.2f} s, peak memory {result['peakMemory']}")


def train_deep_cca(views, config, step_count):
    """Trains deep CCA (Andrew et al. 2013) with the layers, batch size, optimiser and schedule of `config`, on all rows.

    Returns the mean held-out correlation, and the CPU time of the training loop alone.
    """
    import torch
    from torch import nn

    def build_encoder(width):
        sizes = [width, *config["layers"]]
        hidden = [module for pair in zip(sizes, sizes[1:]) for module in (nn.Linear(*pair), nn.ReLU())]
        return nn.Sequential(*hidden, nn.Linear(sizes[-1], NETWORK_OUTPUT_SIZE))

    torch.manual_seed(1)
    inputs = [torch.tensor((view - view.mean(0)) / view.std(0)) for view in views]
    encoders = nn.ModuleList(build_encoder(view.shape[1]) for view in views)
    optimiser = torch.optim.AdamW(encoders.parameters(), weight_decay=config["weightDecay"], fused=True)
    ridge = 1e-3 * torch.eye(NETWORK_OUTPUT_SIZE)
    start_time = time.process_time()
    for step in range(step_count):
        factor = min(1, 10 * (step + 1) / step_count) * max(0.02, 0.5 + 0.5 * np.cos(np.pi * step / step_count))
        optimiser.param_groups[0]["lr"] = config["learningRate"] * factor
        batch = torch.randint(len(views[0]) - HELD_OUT_COUNT, (config["batchSize"],))
        outputs = [encoder(view[batch]) for encoder, view in zip(encoders, inputs)]
        centred = [(y - y.mean(0)).T / len(y) ** 0.5 for y in outputs]
        a, b = (torch.linalg.solve_triangular(torch.linalg.cholesky(y @ y.T + ridge), y, upper=False) for y in centred)
        optimiser.zero_grad()
        (-torch.linalg.svdvals(a @ b.T).sum()).backward()
        optimiser.step()
    seconds = time.process_time() - start_time
    outputs = [encoder(view).detach().double().numpy() for encoder, view in zip(encoders, inputs)]
    variates = project_by_cca([y[:-HELD_OUT_COUNT] for y in outputs], [y[-HELD_OUT_COUNT:] for y in outputs])
    return compute_mean_correlation(variates), seconds


def compare_with_pytorch():
    """Each side gets the shortest of the same schedules that comes within 0.005 of the default fit's correlation."""
    for row_count in [2000, 20_000]:
        views, _ = sample_views("rings", row_count, 1)
        default = fit_model(views, {})
        correlation = compute_mean_correlation(default["embeddings"])
        print(f"{row_count} rows, defaults: correlation {correlation:.3f} in {default['seconds']:.2f} s")

        def fit_for_steps(step_count):
            result = fit_model(views, {"steps": step_count})
            return compute_mean_correlation(result["embeddings"]), result["seconds"]

        contenders = {"fit_model": fit_for_steps, "PyTorch": lambda n: train_deep_cca(views, default["config"], n)}
        for name, fit in contenders.items():
            for step_count in [250, 350, 500, 700, 1000, 1400, 2000, 3000, 4000, 6000]:
                reached, seconds = fit(step_count)
                if reached >= correlation - 0.005:
                    break
            seconds = min(seconds, *(fit(step_count)[1] for _ in range(ROUND_COUNT - 1)))
            print(f"  {name}: {reached:.3f} after {step_count} steps, in {seconds:.2f} s")


if __name__ == "__main__":
    BINARY = os.environ.get("FIT_BINARY") or build_binary()
    {"quality": measure_quality, "scaling": measure_scaling, "pytorch": compare_with_pytorch}[sys.argv[1]](*sys.argv[2:])
