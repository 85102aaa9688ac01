"""hmmlearn's side of em.ts. Reads the problem as JSON, and writes each implementation's time and fitted tables."""

import json
import sys
import time

import hmmlearn
import numpy as np
from hmmlearn.hmm import CategoricalHMM

MIN_PSEUDO_COUNT = 1e-6

problem = json.load(sys.stdin)
class_count = problem["classCount"]
sequence_length = problem["sequenceLength"]
iteration_count = problem["iterationCount"]
symbols = np.array(problem["symbols"])[:, None]
lengths = np.full(len(symbols) // sequence_length, sequence_length)
self_transition_pseudo_count = problem["kappa"] * (lengths - 1).sum() / class_count


def time_fit(implementation):
    # hmmlearn takes the mode of the posterior, so its prior is the pseudo-counts plus 1.
    model = CategoricalHMM(
        class_count,
        startprob_prior=1 + MIN_PSEUDO_COUNT,
        emissionprob_prior=1 + MIN_PSEUDO_COUNT,
        transmat_prior=1 + 1 / class_count + self_transition_pseudo_count * np.eye(class_count),
        n_iter=iteration_count,
        tol=-np.inf,
        init_params="",
        implementation=implementation,
    )
    rows = np.array(problem["initialTables"]).reshape(-1, class_count)
    model.startprob_ = rows[0]
    model.transmat_ = rows[1 : 1 + class_count]
    model.emissionprob_ = rows[1 + class_count :].T
    start_time = time.process_time()
    model.fit(symbols, lengths)
    return {
        "secondsPerIteration": (time.process_time() - start_time) / iteration_count,
        "name": f"hmmlearn {hmmlearn.__version__} ({implementation})",
        "tables": np.vstack([model.startprob_, model.transmat_, model.emissionprob_.T]).ravel().tolist(),
    }


json.dump([time_fit("scaling"), time_fit("log")], sys.stdout)
