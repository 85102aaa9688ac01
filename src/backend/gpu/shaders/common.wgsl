// Part of every shader. The compiler appends `run_thread`, and whatever else no file declares. `Value` is
// `f32` or `vec4f`, and `Bits` has as many `u32`s.

// Both are bound at the current run's row. The feed is bits, because it also holds integers.
@group(0) @binding(0) var<storage, read> feed: array<Bits>;
@group(0) @binding(1) var<storage, read_write> output: array<Value>;
// The bits of f32 values, or the bytes of images.
@group(0) @binding(2) var<storage, read> data: array<u32>;
@group(0) @binding(3) var<storage, read_write> state: array<Value>;
@group(0) @binding(4) var<storage, read_write> scratch: array<Value>;
@group(1) @binding(0) var<uniform> parameters: array<vec4u, PARAMETER_VECTOR_COUNT>;

@compute @workgroup_size(WORKGROUP_SIZE)
fn main(
    @builtin(workgroup_id) workgroup_id: vec3u,
    @builtin(num_workgroups) grid_size: vec3u,
    @builtin(local_invocation_index) lane: u32,
) {
    run_thread(workgroup_id.y * grid_size.x + workgroup_id.x, lane);
}

// A compiler may assume that no float is NaN, and `max` and `clamp` may discard one. This test is on integers.
fn propagate_nan(argument: Value, result: Value) -> Value {
    return select(result, argument, (bitcast<Bits>(argument) & Bits(0x7fffffff)) > Bits(0x7f800000));
}

fn compute_maximum(x: Value, y: Value) -> Value {
    return propagate_nan(x, max(x, y));
}

// Some GPUs give NaN where `exp` and `tanh` overflow internally. Here only the last product can overflow, to infinity.
fn compute_exp(x: Value) -> Value {
    let root = exp(clamp(0.5 * x, Value(-60), Value(60)));
    return propagate_nan(x, root * root);
}

// `log` is undefined unless its argument is positive.
fn compute_log(x: Value) -> Value {
    let bits = select(select(bitcast<Bits>(log(x)), Bits(0x7fc00000), x < Value()), Bits(0xff800000), x == Value());
    return propagate_nan(x, bitcast<Value>(bits));
}

fn compute_tanh(x: Value) -> Value {
    return propagate_nan(x, tanh(clamp(x, Value(-15), Value(15))));
}

fn compute_sigmoid(x: Value) -> Value {
    return propagate_nan(x, 1.0 / (1.0 + exp(clamp(-x, Value(-87), Value(87)))));
}

// `pow` is undefined unless its base is positive.
fn compute_power(base: Value, exponent: Value) -> Value {
    let power_of_zero = select(1.0 / abs(base), Value(), exponent > Value());
    let magnitude = select(pow(abs(base), exponent), power_of_zero, base == Value());
    let signed_power = select(magnitude, -magnitude, (base < Value()) & (fract(0.5 * exponent) == Value(0.5)));
    let is_undefined = (base < Value()) & (fract(exponent) != Value());
    let bits = select(bitcast<Bits>(signed_power), Bits(0x7fc00000), is_undefined);
    return select(bitcast<Value>(bits), Value(1), exponent == Value());
}
