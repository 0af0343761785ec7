//! Maps PFAS risk in surface water from sparse samples with FOCUS.
