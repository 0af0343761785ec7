//! Screens samples.
fn main() {}
