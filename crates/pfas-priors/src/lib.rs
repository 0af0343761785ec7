//! The four environmental priors of FOCUS and its label confidence M.
