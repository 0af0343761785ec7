//! One band of a file: where its pixels lie, and what their values mean.

use std::path::{Path, PathBuf};

use gdal::raster::{ColorInterpretation, GdalDataType, GdalType, RasterBand};
use gdal::{Dataset, GdalOpenFlags, GeoTransform, GeoTransformEx, Metadata};
use geo::{BoundingRect, Coord, LineString};

use super::pool::Pool;
use super::resample::Tile;
use super::session::{self, Quiet};
use crate::{CellSize, Crs, Error, Grid, Result, Window, memory};

/// Values that stand for no data by custom, in a file that declares none.
const CUSTOMARY_NODATA: [f64; 5] = [-9999.0, -32767.0, -32768.0, -99999.0, -999_999.0];

#[derive(Debug)]
pub(super) struct Band {
    pub path: PathBuf,
    /// The file's own cells, turned north up.
    pub grid: Grid,
    /// All the pixels, in the file's order.
    pub pixels: Window,
    pub nodata: Option<f64>,
    number: usize,
    to_pixel: GeoTransform,
    kind: GdalDataType,
    signed_bytes: bool,
    masked: bool,
    scale_and_offset: (f64, f64),
    datasets: Pool<Dataset>,
}

/// Turns a stored value, or NaN for nodata, into a `T`.
pub(super) struct Decoder<F> {
    /// Gives `None` for a value that `scheme` does not know.
    pub decode: F,
    pub scheme: String,
}

impl Band {
    /// Opens band `number`, or the only one.
    pub fn open(path: &Path, number: Option<usize>) -> Result<Self> {
        let _quiet = Quiet::new();
        let dataset = session::open(path, GdalOpenFlags::GDAL_OF_RASTER)?;
        let bands = dataset.rasterbands().flatten();
        let count = bands
            .filter(|band| band.color_interpretation() != ColorInterpretation::AlphaBand)
            .count();
        let number = match number {
            None if count == 1 => 1,
            Some(number) if (1..=dataset.raster_count()).contains(&number) => number,
            None => {
                return Err(Error::Content(format!(
                    "it has {count} bands where one is expected: pick one with gdal_translate -b"
                )));
            }
            Some(number) => {
                return Err(Error::Content(format!(
                    "it has {count} bands, and no band {number}"
                )));
            }
        };
        let (Ok(system), Ok(to_map)) = (dataset.spatial_ref(), dataset.geo_transform()) else {
            return Err(Error::NotGeoreferenced);
        };
        let band = dataset.rasterband(number)?;
        let (kind, flags) = (band.band_type(), band.mask_flags()?);
        let pixels = Window::new(0, 0, band.y_size(), band.x_size());
        let as_stored = |value: f64| {
            if kind == GdalDataType::Float32 {
                f64::from(value as f32)
            } else {
                value
            }
        };
        Ok(Self {
            path: path.to_owned(),
            grid: north_up_grid(Crs::from_gdal(&system)?, &to_map, pixels)?,
            pixels,
            nodata: band.no_data_value().map(as_stored),
            number,
            to_pixel: to_map.invert()?,
            kind,
            signed_bytes: band
                .metadata_item("PIXELTYPE", "IMAGE_STRUCTURE")
                .as_deref()
                == Some("SIGNEDBYTE"),
            masked: flags.is_per_dataset(),
            scale_and_offset: (band.scale().unwrap_or(1.0), band.offset().unwrap_or(0.0)),
            datasets: Pool::new(Some(dataset)),
        })
    }

    /// The fractional column (`x`) and row (`y`) in the file of a point in its coordinate system.
    pub fn pixel_of(&self, point: Coord) -> Coord {
        self.to_pixel.apply(point.x, point.y).into()
    }

    /// The quantity that a stored value stands for.
    pub fn quantity(&self, stored: f64) -> f32 {
        let customary = self.nodata.is_none()
            && (stored < -9000.0 && CUSTOMARY_NODATA.contains(&stored)
                || matches!(
                    (self.kind, stored),
                    (GdalDataType::UInt16, 65535.0) | (GdalDataType::Int16, 32767.0)
                ));
        let (scale, offset) = self.scale_and_offset;
        if customary {
            f32::NAN
        } else {
            (stored * scale + offset) as f32
        }
    }

    pub fn with_dataset<R>(&self, work: impl FnOnce(&Dataset) -> Result<R>) -> Result<R> {
        let _quiet = Quiet::new();
        self.datasets.with(
            || session::open(&self.path, GdalOpenFlags::GDAL_OF_RASTER),
            work,
        )?
    }

    /// Reads and decodes pixels, all of which the file must have.
    pub fn read<T: Copy>(
        &self,
        window: Window,
        decoder: &Decoder<impl Fn(f64) -> Option<T>>,
    ) -> Result<Tile<T>> {
        let decode = |stored: f64| {
            let missing = Some(stored) == self.nodata || stored.abs() >= 1e30;
            (decoder.decode)(if missing { f64::NAN } else { stored })
        };
        self.with_dataset(|dataset| {
            let band = dataset.rasterband(self.number)?;
            let mask = if self.masked {
                read_pixels::<u8>(&band.open_mask_band()?, window)?
            } else {
                Vec::new()
            };
            let hidden = |i: usize| mask.get(i) == Some(&0);
            let unknown = |i: usize, value: f64| Error::UnknownCode {
                value,
                cell: (
                    window.row as usize + i / window.cols,
                    window.col as usize + i % window.cols,
                ),
                scheme: decoder.scheme.clone(),
            };
            let values = if self.kind == GdalDataType::UInt8 {
                let value = |byte: u8| {
                    if self.signed_bytes {
                        f64::from(byte as i8)
                    } else {
                        f64::from(byte)
                    }
                };
                let (table, missing) = (
                    std::array::from_fn::<_, 256, _>(|byte| decode(value(byte as u8))),
                    decode(f64::NAN),
                );
                let look_up = |i, byte: u8| {
                    if hidden(i) {
                        missing
                    } else {
                        table[usize::from(byte)]
                    }
                };
                decode_all(&read_pixels(&band, window)?, look_up, |i, byte| {
                    unknown(i, value(byte))
                })
            } else {
                decode_all(
                    &read_pixels(&band, window)?,
                    |i, stored| decode(if hidden(i) { f64::NAN } else { stored }),
                    unknown,
                )
            }?;
            Ok(Tile { window, values })
        })
    }
}

fn read_pixels<S: GdalType + bytemuck::Pod>(band: &RasterBand, window: Window) -> Result<Vec<S>> {
    let mut stored = memory::zeroed(window.rows * window.cols)?;
    let size = (window.cols, window.rows);
    band.read_into_slice((window.col, window.row), size, size, &mut stored, None)?;
    Ok(stored)
}

fn decode_all<S: Copy, T: Copy>(
    stored: &[S],
    decode: impl Fn(usize, S) -> Option<T>,
    unknown: impl Fn(usize, S) -> Error,
) -> Result<Vec<T>> {
    let decode = |i: usize, stored: S| decode(i, stored).ok_or_else(|| unknown(i, stored));
    let mut values = memory::filled(stored.len(), decode(0, stored[0])?)?;
    for (i, (value, &stored)) in values.iter_mut().zip(stored).enumerate() {
        *value = decode(i, stored)?;
    }
    Ok(values)
}

/// The file's cells from north to south and west to east. If it is rotated, cells of the same size
/// that cover it.
fn north_up_grid(crs: Crs, to_map: &GeoTransform, pixels: Window) -> Result<Grid> {
    let (rows, cols) = (pixels.rows as f64, pixels.cols as f64);
    let corners: LineString = [(0.0, 0.0), (cols, 0.0), (0.0, rows), (cols, rows)]
        .into_iter()
        .map(|(col, row)| to_map.apply(col, row))
        .collect();
    let bounds = corners.bounding_rect().ok_or(Error::NotGeoreferenced)?;
    let size = CellSize {
        height: to_map[5].hypot(to_map[2]),
        width: to_map[1].hypot(to_map[4]),
    };
    let count = |length: f64, step: f64| (length / step - 1e-3).ceil() as usize;
    let shape = (
        count(bounds.height(), size.height),
        count(bounds.width(), size.width),
    );
    Grid::new(crs, (bounds.min().x, bounds.max().y), size, shape)
}
