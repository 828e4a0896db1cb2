//! The adapter for `toolbay:plugin@0.1.0`.

mod git;
