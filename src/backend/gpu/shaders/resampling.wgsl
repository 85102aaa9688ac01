// Applies an `ImageTransform`, whose documentation defines each step. A point is (column, row).

// The four grid points around a point, and their weights in bilinear interpolation.
struct Corners {
    indices: vec4u,
    weights: vec4f,
}

// Clamps `point` to a row-major grid of `size` points.
fn find_corners(point: vec2f, size: vec2u) -> Corners {
    let clamped = clamp(point, vec2f(), vec2f(size - 1));
    let low = vec2u(clamped);
    let high = min(low + 1, size - 1);
    let fraction = clamped - vec2f(low);
    let column_weights = vec2f(1.0 - fraction.x, fraction.x);
    return Corners(
        vec4u(low.y, low.y, high.y, high.y) * size.x + vec4u(low.x, high.x, low.x, high.x),
        vec4f(column_weights * (1.0 - fraction.y), column_weights * fraction.y),
    );
}

fn read_feed(indices: vec4u) -> vec4f {
    return bitcast<vec4f>(vec4u(feed[indices.x], feed[indices.y], feed[indices.z], feed[indices.w]));
}

fn read_bytes(indices: vec4u) -> vec4f {
    let word_indices = indices >> vec4u(2);
    let words = vec4u(data[word_indices.x], data[word_indices.y], data[word_indices.z], data[word_indices.w]);
    return vec4f((words >> ((indices & vec4u(3)) * 8)) & vec4u(255));
}

fn hash_to_noise(counter: u32) -> f32 {
    var bits = (counter ^ (counter >> 16)) * 0x7feb352du;
    bits = (bits ^ (bits >> 15)) * 0x846ca68bu;
    return f32((bits ^ (bits >> 16)) >> 8) / 16777216.0 - 0.5;
}

fn compute_source_point(transform: u32, point: vec2f) -> vec2f {
    let grid_scale = f32(WARP_GRID_SIZE - 1) / vec2f(max(vec2u(VIEW_WIDTH, VIEW_HEIGHT), vec2u(2)) - 1);
    let corners = find_corners(point * grid_scale, vec2u(WARP_GRID_SIZE));
    var source_point = vec2f();
    for (var axis = 0u; axis < 2; axis++) {
        let affine_row = read_feed(transform + AFFINE_OFFSET + 3 * axis + vec4u(0, 1, 2, 2)).xyz;
        let warp_offsets = read_feed(transform + WARP_OFFSET + 2 * corners.indices + axis);
        source_point[axis] = dot(affine_row, vec3f(point, 1.0)) + dot(warp_offsets, corners.weights);
    }
    return source_point;
}

// `index` is into `[view, row, column]`. `transforms` is an offset into the feed, and `result` one into the scratch.
fn resample_pixel(index: u32, transforms: u32, result: u32) {
    let transform = transforms + index / (VIEW_HEIGHT * VIEW_WIDTH) * TRANSFORM_LENGTH;
    let pixel_index = index % (VIEW_HEIGHT * VIEW_WIDTH);
    let point = vec2f(vec2u(pixel_index % VIEW_WIDTH, pixel_index / VIEW_WIDTH));
    let corners = find_corners(compute_source_point(transform, point), vec2u(IMAGE_WIDTH, IMAGE_HEIGHT));
    let source_pixels = feed[transform + IMAGE_INDEX_OFFSET] * (IMAGE_HEIGHT * IMAGE_WIDTH) + corners.indices;

    let tone = bitcast<f32>(feed[transform + TONE_OFFSET]);
    var colour = vec4f(0.0, 0.0, 0.0, 1.0);
    for (var channel = 0u; channel < CHANNEL_COUNT; channel++) {
        let value = dot(read_bytes(source_pixels * CHANNEL_COUNT + channel), corners.weights) / 255.0;
        colour[channel] = value / (value + tone * (1.0 - value));
    }

    let mask = read_feed(transform + MASK_OFFSET + vec4u(0, 1, 2, 3));
    let is_masked = all(point >= mask.xy) && all(point < mask.zw);
    let noise_scale = bitcast<f32>(feed[transform + NOISE_SCALE_OFFSET]);
    for (var channel = 0u; channel < CHANNEL_COUNT; channel++) {
        let colour_row = read_feed(transform + COLOUR_OFFSET + 4 * channel + vec4u(0, 1, 2, 3));
        let noise = hash_to_noise(feed[transform + NOISE_SEED_OFFSET] + pixel_index * CHANNEL_COUNT + channel);
        let value = dot(colour_row, colour) + noise_scale * noise;
        scratch[result + index * CHANNEL_COUNT + channel] = select(value, 0.0, is_masked);
    }
}
