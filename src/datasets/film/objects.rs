//! The film's objects, as triangle meshes that are assembled from surfaces of revolution.

use std::f32::consts::{FRAC_PI_2, PI, TAU};

use nalgebra::{Isometry3, Point3, Vector2, Vector3};

/// The name of each object, by index.
pub const OBJECT_NAMES: [&str; 8] = ["cube", "ring", "cone", "dumbbell", "jack", "mug", "table", "gyroscope"];

/// The sides of a surface of revolution that looks round.
const ROUND_SIDE_COUNT: usize = 20;
/// Two faces are shaded as one smooth surface if the cosine of the angle between them is above this.
const MIN_SMOOTH_COSINE: f32 = 0.7;

#[derive(Clone, Copy, Debug)]
pub struct Vertex {
    pub position: Point3<f32>,
    /// Points outwards.
    pub normal: Vector3<f32>,
}

/// Triangles whose vertices run anticlockwise when seen from outside.
pub type Mesh = Vec<[Vertex; 3]>;

/// Returns the mesh of an object of [`OBJECT_NAMES`]. It fits in about the unit sphere.
pub fn build_mesh(object_index: usize) -> Mesh {
    let create_rod = |radius, half_length| create_prism(radius, half_length, ROUND_SIDE_COUNT / 2);
    let create_torus = |radius, tube_radius| revolve_profile(&sample_arc(radius, tube_radius, TAU), ROUND_SIDE_COUNT);
    let translate = |mesh: &Mesh, x, y, z| transform_mesh(mesh, Isometry3::translation(x, y, z));
    let rotate_about = |mesh: &Mesh, axis: Vector3<f32>| transform_mesh(mesh, Isometry3::rotation(FRAC_PI_2 * axis));
    match OBJECT_NAMES[object_index] {
        "cube" => create_prism(0.8, 0.566, 4),
        "ring" => create_torus(0.72, 0.24),
        "cone" => revolve_profile(&[[0.0, -0.6], [0.62, -0.6], [0.0, 1.0]], ROUND_SIDE_COUNT),
        "dumbbell" => {
            let ball = revolve_profile(&sample_arc(0.0, 0.38, PI), ROUND_SIDE_COUNT);
            [translate(&ball, 0.0, -0.66, 0.0), translate(&ball, 0.0, 0.66, 0.0), create_rod(0.12, 0.4)].concat()
        }
        "jack" => {
            let rod = create_rod(0.17, 0.98);
            [rotate_about(&rod, Vector3::x()), rotate_about(&rod, Vector3::z()), rod].concat()
        }
        "mug" => {
            let wall = [[0.0, -0.55], [0.48, -0.55], [0.52, 0.55], [0.42, 0.55], [0.38, -0.45], [0.0, -0.45]];
            let handle = rotate_about(&create_torus(0.3, 0.09), Vector3::x());
            [translate(&revolve_profile(&wall, ROUND_SIDE_COUNT), -0.22, 0.0, 0.0), translate(&handle, 0.55, 0.0, 0.0)]
                .concat()
        }
        "table" => {
            let legs = [[-0.6, 0.0], [0.6, 0.0], [0.0, -0.6], [0.0, 0.6]]
                .map(|[x, z]| translate(&create_rod(0.09, 0.5), x, -0.1, z));
            [legs.concat(), translate(&create_prism(0.88, 0.07, 4), 0.0, 0.42, 0.0)].concat()
        }
        _ => {
            let hoop = create_torus(0.88, 0.07);
            [rotate_about(&hoop, Vector3::x()), hoop, create_rod(0.07, 0.9), create_prism(0.45, 0.07, ROUND_SIDE_COUNT)]
                .concat()
        }
    }
}

fn create_prism(radius: f32, half_height: f32, side_count: usize) -> Mesh {
    let profile = [[0.0, -half_height], [radius, -half_height], [radius, half_height], [0.0, half_height]];
    revolve_profile(&profile, side_count)
}

/// Returns `[radius, height]` along an arc of `angle` radians, which starts at the bottom of its circle.
fn sample_arc(centre_radius: f32, arc_radius: f32, angle: f32) -> [[f32; 2]; 11] {
    std::array::from_fn(|index| {
        let (sin, cos) = (angle * index as f32 / 10.0).sin_cos();
        [centre_radius + arc_radius * sin, -arc_radius * cos]
    })
}

/// Revolves `profile`, whose points are `[radius, height]` with the solid on their left, about the y axis.
fn revolve_profile(profile: &[[f32; 2]], side_count: usize) -> Mesh {
    let edge_normals = Vec::from_iter(
        profile.array_windows().map(|[start, end]| Vector2::new(end[1] - start[1], start[0] - end[0]).normalize()),
    );
    let side_angle = TAU / side_count as f32;
    let rotate_point = |[radius, height]: [f32; 2], side: f32| {
        let (sin, cos) = (side * side_angle).sin_cos();
        Vector3::new(radius * cos, height, -radius * sin)
    };
    let mut mesh = Mesh::new();
    for (edge, side) in ndarray::indices((edge_normals.len(), side_count)) {
        let [a, b, c, d] = [(0, 0), (0, 1), (1, 1), (1, 0)].map(|(end, side_offset)| {
            let neighbour = edge_normals[(edge + edge_normals.len() + 2 * end - 1) % edge_normals.len()];
            let is_smooth = neighbour.dot(&edge_normals[edge]) > MIN_SMOOTH_COSINE;
            let normal = if is_smooth { (edge_normals[edge] + neighbour).normalize() } else { edge_normals[edge] };
            let normal_offset = if side_angle.cos() > MIN_SMOOTH_COSINE { side_offset as f32 } else { 0.5 };
            Vertex {
                position: rotate_point(profile[edge + end], (side + side_offset) as f32).into(),
                normal: rotate_point(normal.into(), side as f32 + normal_offset),
            }
        });
        mesh.extend([[a, b, c], [a, c, d]]);
    }
    mesh
}

fn transform_mesh(mesh: &Mesh, isometry: Isometry3<f32>) -> Mesh {
    let transform_vertex =
        |Vertex { position, normal }| Vertex { position: isometry * position, normal: isometry * normal };
    mesh.iter().map(|triangle| triangle.map(transform_vertex)).collect()
}
