//! Tells what kind of source a PFAS sample resembles.
