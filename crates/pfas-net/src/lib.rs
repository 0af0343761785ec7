//! A Prithvi vision transformer on libtorch: pretraining, segmentation, training and model files.
