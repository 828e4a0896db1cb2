//! Load, kills, a full disk and hostile input. Each has a quick size, and with `SOAK=1`, as in `make soak`, a long one.

mod crowd;
mod fuzzing;
mod hostile;
mod neighbour;
mod old_home;
#[cfg(target_os = "linux")]
mod syncs;
#[cfg(target_os = "linux")]
mod writes;

use proptest::prelude::*;
use proptest::strategy::ValueTree;
use proptest::test_runner::{Config, RngSeed, TestRunner};

fn is_soak() -> bool {
    std::env::var_os("SOAK").is_some()
}

fn sized(quick: usize, long: usize) -> usize {
    if is_soak() { long } else { quick }
}

/// Seeded choices.
struct Dice(TestRunner);

impl Dice {
    fn new(seed: usize) -> Self {
        Self(TestRunner::new(Config { rng_seed: RngSeed::Fixed(seed as u64), ..Config::default() }))
    }

    fn below(&mut self, limit: usize) -> usize {
        (0..limit).new_tree(&mut self.0).unwrap().current()
    }

    fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        choices[self.below(choices.len())].clone()
    }
}
