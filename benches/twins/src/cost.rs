//! A pair of measurements, and the median of several pairs.

/// What something costs in each layout, in seconds or in bytes.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Cost {
    /// The cost in the normal layout.
    pub normal: f64,
    /// The cost in the split layout.
    pub split: f64,
    /// Split over normal.
    pub ratio: f64,
}

impl Cost {
    /// One pair of measurements.
    pub fn new(normal: f64, split: f64) -> Self {
        Self { normal, split, ratio: split / normal }
    }

    /// The median of each field. That of the ratios is steadier than the ratio of the other two,
    /// because a drift in the machine's speed cancels within a pair.
    ///
    /// # Panics
    ///
    /// If there are no costs.
    pub fn median(costs: &[Self]) -> Self {
        let median = |field: fn(&Self) -> f64| {
            let mut figures = Vec::from_iter(costs.iter().map(field));
            *figures.select_nth_unstable_by(costs.len() / 2, f64::total_cmp).1
        };
        Self {
            normal: median(|cost| cost.normal),
            split: median(|cost| cost.split),
            ratio: median(|cost| cost.ratio),
        }
    }
}
