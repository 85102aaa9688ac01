"""PyTorch's entry in the comparison, on one thread. programs.ts runs it, and defines its input and output."""

import json
import math
import sys
import time

import torch
from torch.nn import functional

torch.set_num_threads(1)
request = json.loads(sys.argv[1])
batch_shape, kernel_sizes = request["batchShape"], request["kernelSizes"]
values = torch.frombuffer(bytearray(sys.stdin.buffer.read()), dtype=torch.float32)


def read_tensor(*shape):
    """Removes a row-major tensor from the start of `values`."""
    global values
    tensor, values = values[: math.prod(shape)], values[math.prod(shape) :]
    return tensor.reshape(shape).clone()


inputs = read_tensor(*batch_shape)
side, input_size = batch_shape[1] if kernel_sizes else 1, batch_shape[-1]
layers = []
for index, size in enumerate(request["layerSizes"]):
    if index < len(kernel_sizes):
        weights = read_tensor(kernel_sizes[index], kernel_sizes[index], input_size, size).permute(3, 2, 0, 1)
        weights = weights.contiguous(memory_format=torch.channels_last)
        side = math.ceil(side / 2)
    else:
        weights = read_tensor(side * side * input_size, size).T.contiguous()
        side = 1
    layers.append((weights.requires_grad_(), read_tensor(size).requires_grad_()))
    input_size = size


def compute_dense_outputs():
    outputs = functional.linear(functional.linear(inputs, *layers[0]).tanh(), *layers[1])[:, :, 0]
    return outputs[:-1].T, outputs[1:].T


def compute_convolutional_outputs():
    # The memory stays in channels-last order, which is the faster one.
    activations = inputs.permute(0, 3, 1, 2)
    for layer, kernel_size in zip(layers, kernel_sizes):
        activations = functional.conv2d(activations, *layer, stride=2, padding=kernel_size // 2).relu()
    hidden = functional.linear(activations.permute(0, 2, 3, 1).flatten(1), *layers[-2]).relu()
    return functional.linear(hidden, *layers[-1]).chunk(2)


def evaluate_objective():
    a, b = compute_convolutional_outputs() if kernel_sizes else compute_dense_outputs()
    objective = 0.5 * ((a + b).var(0).log() - (a - b).var(0).log()).sum()
    return objective, torch.autograd.grad(objective, [tensor for layer in layers for tensor in layer])


def time_round():
    start, call_count, duration_ms = time.perf_counter(), 0, 0
    while call_count == 0 or duration_ms < request["minRoundDurationMs"]:
        evaluate_objective()
        call_count += 1
        duration_ms = 1000 * (time.perf_counter() - start)
    return duration_ms / call_count


objective, (gradient, *_) = evaluate_objective()
gradient = gradient.permute(2, 3, 1, 0) if kernel_sizes else gradient.T
durations_ms = [time_round() for _ in range(request["roundCount"])]
print(json.dumps({"objective": objective.item(), "gradient": gradient.flatten().tolist(), "durationsMs": durations_ms}))
