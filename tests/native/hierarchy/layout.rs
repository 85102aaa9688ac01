use coherence_playground::hierarchy::{LevelLayout, WeightTying};

#[test]
fn receptive_fields_cover_input_for_any_size_and_stride() {
    for (width, field_size) in (1..12).flat_map(|width| (1..7).map(move |field_size| (width, field_size))) {
        for stride in 1..=field_size {
            let layout = LevelLayout {
                input_size: [width, 9],
                field_size: [field_size; 2],
                stride: [stride; 2],
                tying: WeightTying::Regions,
            };
            let fields: Vec<_> = (0..layout.count_units()).map(|index| layout.get_child_indices(index)).collect();
            assert!((0..width * 9).all(|input_index| fields.iter().any(|field| field.contains(&input_index))));
            assert!(fields.iter().all(|field| field[0] < width * 9), "a receptive field contains only padding");
        }
    }
}

#[test]
fn region_tying_assigns_five_subnets_to_three_by_three_grid() {
    let layout = LevelLayout { input_size: [9, 9], field_size: [3, 3], stride: [3, 3], tying: WeightTying::Regions };
    assert_eq!(Vec::from_iter((0..9).map(|index| layout.get_subnet_index(index))), [3, 4, 4, 3, 0, 1, 2, 2, 1]);
}
