// In-place Gauss-Jordan elimination with partial pivoting. Rows are not swapped: step k eliminates column k with the
// unused row whose element there is largest, and the permutation is undone at the end.
//
// A matrix's workspace holds its elements, and then for each row the step that used it, or -1.

const AREA = SIZE * SIZE;

var<workgroup> pivot_column: array<f32, SIZE>;
// 0 for a used row. Otherwise it increases with the magnitude, and is greatest for a NaN.
var<workgroup> pivot_priorities: array<u32, SIZE>;
var<workgroup> scaled_pivot_row: array<f32, SIZE>;

fn eliminate_columns(matrix_index: u32, lane: u32, workspace: u32, result: u32, first_step: u32, end_step: u32) {
    if matrix_index >= MATRIX_COUNT {
        return;
    }
    let elements = workspace + matrix_index * (AREA + SIZE);
    let row_steps = elements + AREA;
    if first_step == 0 {
        for (var index = lane; index < AREA; index += WORKGROUP_SIZE) {
            scratch[elements + index] = read_input(matrix_index * AREA + index);
        }
        for (var row = lane; row < SIZE; row += WORKGROUP_SIZE) {
            scratch[row_steps + row] = -1.0;
        }
    }
    storageBarrier();

    var log_determinant = 0.0;
    for (var step = first_step; step < end_step; step++) {
        log_determinant += compute_log(abs(eliminate_column(lane, elements, step)));
    }

    if IS_INVERSE == 0 && lane == 0 {
        scratch[result + matrix_index] = log_determinant + select(scratch[result + matrix_index], 0.0, first_step == 0);
    }
    if IS_INVERSE == 1 && end_step == SIZE {
        for (var index = lane; index < AREA; index += WORKGROUP_SIZE) {
            let row = index / SIZE;
            let column = index % SIZE;
            let value = scratch[elements + row * SIZE + u32(scratch[row_steps + column])];
            scratch[result + matrix_index * AREA + u32(scratch[row_steps + row]) * SIZE + column] = value;
        }
    }
}

// Returns the pivot.
fn eliminate_column(lane: u32, elements: u32, step: u32) -> f32 {
    let row_steps = elements + AREA;
    for (var row = lane; row < SIZE; row += WORKGROUP_SIZE) {
        let value = scratch[elements + row * SIZE + step];
        pivot_column[row] = value;
        pivot_priorities[row] = select(0, (bitcast<u32>(value) & 0x7fffffff) + 1, scratch[row_steps + row] < 0.0);
    }
    workgroupBarrier();

    var pivot_row = 0u;
    for (var row = 1u; row < SIZE; row++) {
        pivot_row = select(pivot_row, row, pivot_priorities[row] > pivot_priorities[pivot_row]);
    }
    let pivot = pivot_column[pivot_row];
    for (var column = lane; column < SIZE; column += WORKGROUP_SIZE) {
        scaled_pivot_row[column] = select(scratch[elements + pivot_row * SIZE + column], 1.0, column == step) / pivot;
    }
    workgroupBarrier();
    storageBarrier();

    for (var index = lane; index < AREA; index += WORKGROUP_SIZE) {
        let row = index / SIZE;
        let column = index % SIZE;
        let remainder = select(scratch[elements + index], 0.0, column == step) - pivot_column[row] * scaled_pivot_row[column];
        scratch[elements + index] = select(remainder, scaled_pivot_row[column], row == pivot_row);
    }
    if lane == 0 {
        scratch[row_steps + pivot_row] = f32(step);
    }
    workgroupBarrier();
    storageBarrier();
    return pivot;
}
