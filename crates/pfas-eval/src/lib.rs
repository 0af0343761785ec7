//! Metrics, spatial folds, thresholds and calibration for classifiers of sparse samples.
