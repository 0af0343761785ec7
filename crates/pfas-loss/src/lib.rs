//! The FOCUS loss and its label-noise models.
