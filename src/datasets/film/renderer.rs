//! A small z-buffer rasteriser, with an orthographic camera, Blinn-Phong shading and supersampling.

use nalgebra::{Rotation3, Vector2, Vector3};

use super::objects::Mesh;

/// A pixel is the mean of this many samples along each axis.
const SUPERSAMPLING_FACTOR: usize = 2;
const AMBIENT_INTENSITY: f32 = 0.3;
const SPECULAR_INTENSITY: f32 = 0.4;
const SPECULAR_EXPONENT: i32 = 24;

/// Everything in a frame but the object's shape. The frame spans -1 to 1, with y upwards and z towards the camera.
/// Colours are red, green and blue from 0 to 1.
pub struct Scene {
    pub orientation: Rotation3<f32>,
    pub position: Vector2<f32>,
    pub scale: f32,
    pub colour: Vector3<f32>,
    /// A unit vector towards the light.
    pub light_direction: Vector3<f32>,
    /// At the top and at the bottom of the frame.
    pub background_colours: [Vector3<f32>; 2],
}

/// The nearest surface at one sample.
#[derive(Clone, Copy)]
struct Fragment {
    depth: f32,
    /// In the object's coordinates.
    normal: Vector3<f32>,
}

impl Scene {
    /// Appends a picture of `mesh` to `bytes`, as `[side, side, 3]`.
    pub fn render_mesh(&self, mesh: &Mesh, side: usize, bytes: &mut Vec<u8>) {
        let sample_side = SUPERSAMPLING_FACTOR * side;
        let fragments = self.rasterise_mesh(mesh, sample_side);
        let half_vector = (self.light_direction + Vector3::z()).normalize();
        let [top, bottom] = &self.background_colours;
        for (row, column) in ndarray::indices((side, side)) {
            let background = top.lerp(bottom, (row as f32 + 0.5) / side as f32);
            let mut sum = Vector3::zeros();
            for (y, x) in ndarray::indices((SUPERSAMPLING_FACTOR, SUPERSAMPLING_FACTOR)) {
                let index = (SUPERSAMPLING_FACTOR * row + y) * sample_side + SUPERSAMPLING_FACTOR * column + x;
                sum += fragments[index].map_or(background, |each| self.shade_surface(each.normal, half_vector));
            }
            let scale = 255.0 / SUPERSAMPLING_FACTOR.pow(2) as f32;
            bytes.extend(sum.iter().map(|value| (scale * value + 0.5) as u8));
        }
    }

    fn shade_surface(&self, normal: Vector3<f32>, half_vector: Vector3<f32>) -> Vector3<f32> {
        let normal = (self.orientation * normal).normalize();
        // Half-Lambert shading keeps the shape visible on the unlit side.
        let diffuse = (0.5 + 0.5 * normal.dot(&self.light_direction)).powi(2);
        let specular = SPECULAR_INTENSITY * normal.dot(&half_vector).max(0.0).powi(SPECULAR_EXPONENT);
        (self.colour * (AMBIENT_INTENSITY + (1.0 - AMBIENT_INTENSITY) * diffuse))
            .add_scalar(specular)
            .map(|x| x.min(1.0))
    }

    /// Returns `[row, column]` of `side` x `side` samples.
    fn rasterise_mesh(&self, mesh: &Mesh, side: usize) -> Vec<Option<Fragment>> {
        let mut fragments = vec![None::<Fragment>; side * side];
        let half_side = 0.5 * side as f32;
        for triangle in mesh {
            // Samples are at integer coordinates, with y downwards.
            let [a, b, c] = triangle.map(|vertex| {
                let point = self.orientation * vertex.position * self.scale;
                let [x, y] = [point.x + self.position.x, -point.y - self.position.y].map(|x| (x + 1.0) * half_side);
                Vector3::new(x - 0.5, y - 0.5, -point.z)
            });
            let double_area = (c - a).xy().perp(&(b - a).xy());
            if double_area <= 0.0 {
                continue;
            }
            let (min, max) = (a.inf(&b).inf(&c), a.sup(&b).sup(&c));
            let [columns, rows] = [0, 1].map(|axis| min[axis].ceil() as usize..side.min((max[axis] + 1.0) as usize));
            for row in rows {
                for column in columns.clone() {
                    let [u, v, w] = [a, b, c].map(|corner| corner.xy() - Vector2::new(column as f32, row as f32));
                    let weights = Vector3::new(w.perp(&v), u.perp(&w), v.perp(&u));
                    if weights.iter().any(|&weight| weight < 0.0) {
                        continue;
                    }
                    let depth = weights.dot(&Vector3::new(a.z, b.z, c.z)) / double_area;
                    let fragment = &mut fragments[row * side + column];
                    if fragment.is_none_or(|nearest| depth < nearest.depth) {
                        let normal = (0..3).map(|corner| triangle[corner].normal * weights[corner]).sum();
                        *fragment = Some(Fragment { depth, normal });
                    }
                }
            }
        }
        fragments
    }
}
