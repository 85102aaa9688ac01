// A module's output for each left patch, paired with the right patch at each disparity. The module has one hidden layer
// of ReLUs, whose pre-activations are a term from the left patch plus a term from the right patch.
//
// The state holds those terms, `[image, patch, hidden unit]`, then the output unit's weights and its bias. The output is
// `[pixel, disparity]`.

const PATCH_COUNT = MAP_HEIGHT * MAP_WIDTH;
const WEIGHT_OFFSET = 2 * PATCH_COUNT * HIDDEN_VECTOR_COUNT;
// The first columns of the map are dropped, because their right patches would be outside the image.
const OUTPUT_WIDTH = MAP_WIDTH + 1 - 4 * DISPARITY_VECTOR_COUNT;

// One thread per pixel and four disparities.
fn evaluate_disparities(index: u32) {
    let pixel_index = index / DISPARITY_VECTOR_COUNT;
    let patch_index = pixel_index / OUTPUT_WIDTH * MAP_WIDTH + MAP_WIDTH - OUTPUT_WIDTH + pixel_index % OUTPUT_WIDTH;
    let disparities = index % DISPARITY_VECTOR_COUNT * 4 + vec4u(0, 1, 2, 3);
    let right_offsets = (PATCH_COUNT + patch_index - disparities) * HIDDEN_VECTOR_COUNT;

    var sums = vec4f(state[WEIGHT_OFFSET + HIDDEN_VECTOR_COUNT].x);
    for (var vector_index = 0u; vector_index < HIDDEN_VECTOR_COUNT; vector_index++) {
        let left_term = state[patch_index * HIDDEN_VECTOR_COUNT + vector_index];
        let offsets = right_offsets + vector_index;
        sums += state[WEIGHT_OFFSET + vector_index] * mat4x4f(
            max(left_term + state[offsets.x], vec4f()),
            max(left_term + state[offsets.y], vec4f()),
            max(left_term + state[offsets.z], vec4f()),
            max(left_term + state[offsets.w], vec4f()),
        );
    }
    output[index] = sums;
}
