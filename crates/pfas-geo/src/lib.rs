//! Grids, rasters, distance transforms, D8 hydrology and land-cover legends.
