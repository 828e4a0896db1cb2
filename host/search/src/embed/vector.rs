//! A unit vector in a byte per dimension. That is a quarter of the memory, for an error in the
//! cosine of about a thousandth.

#[derive(Debug, Clone, Default, PartialEq)]
pub(crate) struct Vector {
    pub(super) scale: f32,
    pub(super) values: Box<[i8]>,
}

impl Vector {
    /// Keeps only the direction.
    pub fn new(exact: &[f32]) -> Self {
        let largest =
            exact.iter().fold(f32::MIN_POSITIVE, |largest, value| value.abs().max(largest));
        let values: Box<[i8]> =
            exact.iter().map(|value| (value / largest * 127.0).round() as i8).collect();
        let length = (dot(&values, &values) as f32).sqrt();
        Self { scale: if length > 0.0 { length.recip() } else { 0.0 }, values }
    }

    /// The direction of a weighted sum.
    pub fn blend(parts: &[(f32, Self)]) -> Self {
        let mut sum = vec![0.0; parts.first().map_or(0, |(_, first)| first.values.len())];
        for (weight, part) in parts {
            sum.iter_mut()
                .zip(&part.values)
                .for_each(|(sum, &value)| *sum += weight * part.scale * f32::from(value));
        }
        Self::new(&sum)
    }

    pub fn cosine(&self, other: &Self) -> f32 {
        dot(&self.values, &other.values) as f32 * self.scale * other.scale
    }
}

/// Four times as fast where the processor has AVX2, which a portable build cannot assume.
#[multiversion::multiversion(targets("x86_64+avx2"))]
fn dot(a: &[i8], b: &[i8]) -> i32 {
    a.iter().zip(b).map(|(&a, &b)| i32::from(i16::from(a) * i16::from(b))).sum()
}
