use std::path::Path;
use std::sync::{Arc, Mutex};

use gdal::Metadata;
use rayon::prelude::*;

use super::band::{Band, Decoder};
use super::patches::{BLOCK, Patch, Placer};
use super::pool::lock;
use super::resample::Resample;
use crate::hydrology::{D8Encoding, Flow, FlowGrid};
use crate::raster::whole_number;
use crate::{ClassId, Error, Grid, Legend, Raster, Result, Transform, Window, memory};

/// The most pixels fetched at once, unless one cell covers more.
const MAX_PIXELS: usize = 1 << 21;
/// A read of up to this many cells stays on the calling thread.
const SMALL_READ: usize = 1 << 17;
/// How far, in pixels, a D8 file's cells may be from a grid's. The NAD83 and WGS 84 versions of one
/// 30 m grid are within it.
const D8_TOLERANCE: f64 = 0.1;

/// One band of a raster file or http(s) URL, to be read onto any grid.
///
/// It is `Send + Sync`, and keeps its open files and transformations, so open it once and read
/// windows from as many threads as you like. Only the pixels needed are fetched. A
/// [sub-grid](Grid::sub_grid) gets exactly the values that the same cells of the whole grid get.
///
/// The file may be in any coordinate system, south up or rotated. Cells are placed in it to within
/// 1% of their size. Cells that it does not reach are missing, as are its nodata value, its masked
/// pixels, NaN, and magnitudes from 1e30.
///
/// # Errors
/// Every error names the file. Each read fails if the file is damaged, if the result does not fit
/// in memory, or with [`Error::NoCover`] if the file is clear of the *whole* grid that a sub-grid
/// was cut from. A window that merely falls outside the file is all missing.
#[derive(Debug)]
pub struct RasterSource {
    band: Band,
    /// From the systems of the grids read so far.
    transforms: Mutex<Vec<Arc<Transform>>>,
    /// The last whole grid that the file was found to overlap.
    overlapped: Mutex<Option<Grid>>,
}

impl RasterSource {
    /// Opens a file of one band, in any format that GDAL reads.
    ///
    /// # Errors
    /// It cannot be opened, has several bands, or has no coordinate system.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        Self::new(path.as_ref(), None)
    }

    /// Opens one band of a file, counted from 1.
    ///
    /// # Errors
    /// It cannot be opened, has no such band, or has no coordinate system.
    pub fn open_band(path: impl AsRef<Path>, band: usize) -> Result<Self> {
        Self::new(path.as_ref(), Some(band))
    }

    fn new(path: &Path, band: Option<usize>) -> Result<Self> {
        let band = Band::open(path, band).map_err(|error| error.in_file(path))?;
        Ok(Self {
            band,
            transforms: Mutex::default(),
            overlapped: Mutex::default(),
        })
    }

    /// The path or URL.
    pub fn path(&self) -> &Path {
        &self.band.path
    }

    /// The file's own grid, north up. Reading onto it resamples nothing, unless the file is rotated.
    pub fn grid(&self) -> &Grid {
        &self.band.grid
    }

    /// A metadata item of the file.
    pub fn metadata(&self, key: &str) -> Option<String> {
        self.band
            .with_dataset(|dataset| Ok(dataset.metadata_item(key, "")))
            .ok()?
    }

    /// Reads a quantity, with the file's scale and offset applied and NaN for missing.
    ///
    /// Values are bilinear, or the mean by area where a cell covers more than 1.5 pixels; missing
    /// pixels are left out of both. In a file that declares no nodata value, the customary ones are
    /// missing: -9999, -32767, -32768, -99999, -999999, and the largest value of a 16-bit type.
    ///
    /// # Errors
    /// See [the type](Self#errors).
    pub fn read_continuous(&self, grid: &Grid) -> Result<Raster<f32>> {
        self.read(grid, false, "", |stored| Some(self.band.quantity(stored)))
    }

    /// Reads land cover, with `None` for missing. Classes are never interpolated.
    ///
    /// A cell takes the class at its centre. If it covers more than 1.5 pixels it takes the class
    /// with the most area, missing pixels aside; a tie goes to the first in the legend.
    ///
    /// # Errors
    /// [`Error::UnknownCode`], at the file's row and column; and see [the type](Self#errors).
    pub fn read_classes(&self, grid: &Grid, legend: &Legend) -> Result<Raster<Option<ClassId>>> {
        self.read(grid, false, legend.name(), |stored| legend.decode(stored))
    }

    /// As [`read_classes`](Self::read_classes), for whole-number codes with no legend.
    ///
    /// # Errors
    /// A value is not a whole number; and see [the type](Self#errors).
    pub fn read_codes(&self, grid: &Grid) -> Result<Raster<Option<i32>>> {
        let decode = |stored: f64| {
            if stored.is_nan() {
                Some(None)
            } else {
                whole_number(stored).map(Some)
            }
        };
        self.read(grid, false, "a raster of whole numbers", decode)
    }

    /// Reads a mask: `true` where the file is neither 0 nor missing, so it does not matter whether
    /// 0 is declared as nodata. A cell that covers several pixels is `true` if over half its area is.
    ///
    /// # Errors
    /// See [the type](Self#errors).
    pub fn read_mask(&self, grid: &Grid) -> Result<Raster<bool>> {
        let mask = self.read(grid, false, "", |stored| {
            Some(Some(self.band.quantity(stored).abs() > 0.0))
        })?;
        Ok(mask.map(|&cell| cell == Some(true)))
    }

    /// Reads flow directions onto a grid whose cells are the file's own, such as a window of
    /// [`grid`](Self::grid). They are never resampled, since neighbours would no longer join up.
    ///
    /// # Errors
    /// [`Error::NotAligned`], [`Error::UnknownCode`] or [`Error::Cycle`]; the file's nodata value is
    /// a direction in `encoding`; and see [the type](Self#errors).
    pub fn read_d8(&self, grid: &Grid, encoding: D8Encoding) -> Result<FlowGrid> {
        let read = || {
            if let Some(nodata) = self.band.nodata
                && let Some(Flow::To(direction)) = encoding.decode(nodata)
            {
                return Err(Error::Content(format!(
                    "its nodata value {nodata} means {direction:?} in {encoding}: name another encoding, or mend the file with gdal_edit.py"
                )));
            }
            // The margin shows the other half of a two-cell sink on the window's edge.
            let widened = grid.sub_grid(grid.whole().padded(1))?;
            let flows = self.read(&widened, true, &encoding.to_string(), |stored| {
                encoding.decode(stored).map(Some)
            })?;
            let flows = flows.map(|flow| flow.unwrap_or(Flow::Missing));
            FlowGrid::from_decoded(flows, encoding, widened.window_of(grid)?)
        };
        read().map_err(|error| error.in_file(self.path()))
    }

    fn read<T: Resample>(
        &self,
        grid: &Grid,
        aligned_only: bool,
        scheme: &str,
        decode: impl Fn(f64) -> Option<T> + Sync,
    ) -> Result<Raster<T>> {
        let read = || {
            let transform = self.transform_from(grid)?;
            let reading = Reading {
                placer: Placer {
                    grid,
                    band: &self.band,
                    transform: &transform,
                },
                decoder: Decoder {
                    decode,
                    scheme: scheme.into(),
                },
                aligned_only,
            };
            let mut values = memory::filled(grid.cell_count(), T::MISSING)?;
            if !reading.fill(&mut values)? {
                self.require_overlap(&reading.placer)?;
            }
            Ok(Raster::from_vec(grid.clone(), values))
        };
        read().map_err(|error: Error| error.in_file(self.path()))
    }

    fn transform_from(&self, grid: &Grid) -> Result<Arc<Transform>> {
        let mut transforms = lock(&self.transforms);
        if let Some(known) = transforms
            .iter()
            .find(|known| known.source().spelled_as(grid.crs()))
        {
            return Ok(Arc::clone(known));
        }
        let transform = Arc::new(Transform::new(grid.crs(), self.grid().crs())?);
        transforms.push(Arc::clone(&transform));
        Ok(transform)
    }

    /// Checks, after a read that met no pixel, that another window of the same grid might.
    fn require_overlap(&self, placer: &Placer) -> Result<()> {
        let (root, mut overlapped) = (placer.grid.root(), lock(&self.overlapped));
        let was_whole = placer.grid.frame_window().intersection(root.whole()) == Some(root.whole());
        if was_whole || overlapped.as_ref() != Some(&root) && !placer.may_overlap()? {
            return Err(Error::NoCover {
                grid: root.to_string(),
            });
        }
        *overlapped = Some(root);
        Ok(())
    }
}

/// One read in progress.
struct Reading<'a, F> {
    placer: Placer<'a>,
    decoder: Decoder<F>,
    aligned_only: bool,
}

impl<T: Resample, F: Fn(f64) -> Option<T> + Sync> Reading<'_, F> {
    /// Fills the grid's cells, and says whether any of them met the file.
    fn fill(&self, mut out: &mut [T]) -> Result<bool> {
        let (window, is_small) = (self.placer.grid.frame_window(), out.len() <= SMALL_READ);
        let mut strips = Vec::new();
        for row in block_starts(window.row_range()) {
            let Some(strip) = (Window {
                row,
                rows: BLOCK,
                ..window
            })
            .intersection(window) else {
                continue;
            };
            let (cells, rest) = out.split_at_mut(strip.rows * strip.cols);
            strips.push((row, strip, cells));
            out = rest;
        }
        let fill = |(row, strip, out): (isize, Window, &mut [T])| {
            block_starts(strip.col_range()).try_fold(false, |met, col| {
                let patches = self.placer.patches(Window::new(row, col, BLOCK, BLOCK))?;
                Ok(self.fill_patches(&patches, out, strip)? | met)
            })
        };
        let results: Vec<Result<bool>> = if is_small {
            strips.into_iter().map(fill).collect()
        } else {
            strips.into_par_iter().map(fill).collect()
        };
        results
            .into_iter()
            .try_fold(false, |met, result| Ok(result? | met))
    }

    /// Fetches the pixels under some patches, in halves if they are many, and resamples them.
    fn fill_patches(&self, patches: &[Patch], out: &mut [T], strip: Window) -> Result<bool> {
        let band = self.placer.band;
        let Some(pixels) = patches
            .iter()
            .filter_map(|patch| patch.footprint(band.pixels))
            .reduce(hull)
        else {
            return Ok(false);
        };
        if self.aligned_only && !patches.iter().all(|patch| patch.is_aligned(D8_TOLERANCE)) {
            return Err(Error::NotAligned {
                grid: self.placer.grid.root().to_string(),
            });
        }
        if pixels.rows * pixels.cols > MAX_PIXELS {
            let halves = match patches {
                [patch] => &halves(patch)[..],
                several => several,
            };
            if halves.len() > 1 {
                let (first, second) = halves.split_at(halves.len() / 2);
                return Ok(self.fill_patches(first, out, strip)?
                    | self.fill_patches(second, out, strip)?);
            }
        }
        let tile = band.read(pixels, &self.decoder)?;
        patches
            .iter()
            .for_each(|patch| tile.resample(patch, out, strip));
        Ok(true)
    }
}

/// The first row or column of each block that a range meets.
fn block_starts(range: std::ops::Range<isize>) -> impl Iterator<Item = isize> {
    (range.start - range.start.rem_euclid(BLOCK as isize)..range.end).step_by(BLOCK)
}

/// The smallest window that holds two others.
fn hull(a: Window, b: Window) -> Window {
    let (row, col) = (a.row.min(b.row), a.col.min(b.col));
    let (south, east) = (
        a.row_range().end.max(b.row_range().end),
        a.col_range().end.max(b.col_range().end),
    );
    Window::new(row, col, south.abs_diff(row), east.abs_diff(col))
}

/// A patch cut across its longer side; nothing if it is one cell.
fn halves(patch: &Patch) -> Vec<Patch> {
    let Window {
        row,
        col,
        rows,
        cols,
    } = patch.cells;
    let (mut first, mut second) = (*patch, *patch);
    if rows > 1 && rows >= cols {
        first.cells.rows = rows / 2;
        second.cells = Window::new(row + (rows / 2) as isize, col, rows - rows / 2, cols);
    } else if cols > 1 {
        first.cells.cols = cols / 2;
        second.cells = Window::new(row, col + (cols / 2) as isize, rows, cols - cols / 2);
    } else {
        return Vec::new();
    }
    vec![first, second]
}
