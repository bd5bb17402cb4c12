//! Has criterion sample the ratio of two routines' times.
//!
//! It runs one benchmark after another, so a drift in the machine's speed would show in the ratio
//! of two of its results. Here an iteration runs both routines, and its value is their ratio.

use std::time::Duration;

use criterion::measurement::{Measurement, ValueFormatter};
use criterion::{Criterion, SamplingMode, Throughput};
use lma_twins::Cost;

const SAMPLES: usize = 11;

pub struct Sampler(Criterion<Ratio>);

impl Sampler {
    /// Takes criterion's arguments.
    pub fn from_args() -> Self {
        let criterion = Criterion::default()
            .with_measurement(Ratio)
            .warm_up_time(Duration::from_millis(20))
            .measurement_time(Duration::from_millis(200))
            .sample_size(SAMPLES)
            .nresamples(2000);
        Self(criterion.configure_from_args())
    }

    /// The median of the samples, unless the arguments leave this benchmark out.
    pub fn sample(
        &mut self,
        cell: &str,
        name: &str,
        turn: &mut dyn FnMut() -> Cost,
    ) -> Option<Cost> {
        let mut samples = Vec::new();
        let mut group = self.0.benchmark_group(cell);
        group.sampling_mode(SamplingMode::Flat).bench_function(name, |bencher| {
            bencher.iter_custom(|turns| {
                let sample = Cost::median(&Vec::from_iter((0..turns).map(|_| turn())));
                samples.push(sample);
                // Criterion divides by the number of iterations.
                sample.ratio * turns as f64
            });
        });
        // Those before them are of the warm-up.
        samples.last_chunk::<SAMPLES>().map(|samples| Cost::median(samples))
    }
}

struct Ratio;

impl Measurement for Ratio {
    type Intermediate = ();
    type Value = f64;

    fn start(&self) {}

    fn end(&self, (): ()) -> f64 {
        unreachable!("ratios come from `iter_custom`")
    }

    fn add(&self, a: &f64, b: &f64) -> f64 {
        a + b
    }

    fn zero(&self) -> f64 {
        0.0
    }

    fn to_f64(&self, value: &f64) -> f64 {
        *value
    }

    fn formatter(&self) -> &dyn ValueFormatter {
        self
    }
}

impl ValueFormatter for Ratio {
    fn scale_values(&self, _: f64, _: &mut [f64]) -> &'static str {
        "x"
    }

    fn scale_throughputs(&self, _: f64, _: &Throughput, _: &mut [f64]) -> &'static str {
        "x"
    }

    fn scale_for_machines(&self, _: &mut [f64]) -> &'static str {
        "x"
    }
}
