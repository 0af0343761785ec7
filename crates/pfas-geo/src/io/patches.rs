//! Where a grid's cells lie among a file's pixels.
//!
//! Transforming every cell is slow, so corners of squares are transformed and the rest interpolated,
//! and a square is quartered until that is accurate. The squares are fixed to the whole grid, not
//! to the window being read, so a cell lands on the same spot in every window.

use geo::Coord;

use super::band::Band;
use crate::{Grid, Result, Transform, Units, Window};

/// The side in cells of the largest squares.
pub(super) const BLOCK: usize = 128;
/// The error allowed in interpolating, as a share of a cell.
const TOLERANCE: f64 = 0.005;

/// Cells whose places in the file follow from the four corners of a square around them.
#[derive(Clone, Copy)]
pub(super) struct Patch {
    /// The cells wanted, in the grid's frame.
    pub cells: Window,
    square: Window,
    /// North-west, north-east, south-west and south-east, in pixels.
    corners: [Coord; 4],
}

impl Patch {
    /// The pixel position of the square's west edge at a fractional row, and the change per column.
    #[inline]
    fn line(&self, row: f64) -> (Coord, Coord) {
        let ([nw, ne, sw, se], side) = (self.corners, self.square.rows as f64);
        let down = (row - self.square.row as f64) / side;
        let (west, east) = (nw + (sw - nw) * down, ne + (se - ne) * down);
        (west, (east - west) / side)
    }

    /// Gives the pixel position of each fractional column along a fractional row.
    #[inline]
    pub fn along(&self, row: f64) -> impl Fn(f64) -> Coord + use<> {
        let ((west, step), first) = (self.line(row), self.square.col as f64);
        move |col| west + step * (col - first)
    }

    /// The change in pixel position for one row down and for one column across.
    fn steps(&self) -> (Coord, Coord) {
        let ([nw, ne, sw, se], twice) = (self.corners, 2.0 * self.square.rows as f64);
        ((sw - nw + se - ne) / twice, (ne - nw + se - sw) / twice)
    }

    /// The area of a cell, in pixels.
    pub fn pixels_per_cell(&self) -> f64 {
        let (down, across) = self.steps();
        (down.x * across.y - down.y * across.x).abs()
    }

    /// Whether each cell is a pixel, to within `tolerance` pixels. Rows or columns may be reversed.
    pub fn is_aligned(&self, tolerance: f64) -> bool {
        let ((down, across), side) = (self.steps(), self.square.rows as f64);
        let (west, north) = (self.corners[0].x.round(), self.corners[0].y.round());
        let (east, south) = (
            west + side.copysign(across.x),
            north + side.copysign(down.y),
        );
        let expected = [(west, north), (east, north), (west, south), (east, south)];
        self.corners
            .iter()
            .zip(expected)
            .all(|(&corner, at)| length(corner - at.into()) <= tolerance)
    }

    /// The pixels of `file` that the cells may draw on.
    pub fn footprint(&self, file: Window) -> Option<Window> {
        let (rows, cols) = (self.cells.row_range(), self.cells.col_range());
        let corners = [rows.start, rows.end]
            .map(|row| [cols.start, cols.end].map(|col| self.along(row as f64)(col as f64)));
        pixels_around(corners.into_iter().flatten(), file)
    }
}

/// The pixels of `file` within half a pixel of the bounds of some positions.
fn pixels_around(positions: impl Iterator<Item = Coord>, file: Window) -> Option<Window> {
    let bounds = geo::BoundingRect::bounding_rect(&positions.collect::<geo::LineString>())?;
    let span = |min: f64, max: f64| {
        let first = (min - 0.501).floor().clamp(-1.0, 1e9);
        (
            first as isize,
            ((max + 0.501).ceil().min(1e9) - first) as usize,
        )
    };
    let ((row, rows), (col, cols)) = (
        span(bounds.min().y, bounds.max().y),
        span(bounds.min().x, bounds.max().x),
    );
    Window::new(row, col, rows, cols).intersection(file)
}

fn length(offset: Coord) -> f64 {
    offset.x.hypot(offset.y)
}

/// Places a grid's cells in a file.
pub(super) struct Placer<'a> {
    pub grid: &'a Grid,
    pub band: &'a Band,
    /// From the grid's system to the file's.
    pub transform: &'a Transform,
}

impl Placer<'_> {
    /// Patches for the grid's cells in `block`, but for those with no place in the file's system.
    pub fn patches(&self, block: Window) -> Result<Vec<Patch>> {
        let (mut patches, mut squares) = (Vec::new(), vec![block]);
        while let Some(square) = squares.pop() {
            let Some(cells) = square.intersection(self.grid.frame_window()) else {
                continue;
            };
            let mut points = self.lattice(square, 2)?;
            let straddles_seam = self.unwrap_longitudes(&mut points);
            let pixels: Vec<_> = points
                .iter()
                .map(|point| point.map(|p| self.band.pixel_of(p)))
                .collect();
            let fitted = fit(square, cells, &pixels);
            match fitted {
                Some((patch, error)) if error <= TOLERANCE && !straddles_seam => {
                    patches.push(patch)
                }
                _ if square.rows == 1 => {
                    patches.extend(pixels[4].map(|centre| single(square, centre, fitted)))
                }
                // Wholly outside the projection.
                _ if square.rows <= 16 && pixels.iter().all(Option::is_none) => {}
                _ => {
                    let half = square.rows / 2;
                    let at = |down: usize, across: usize| {
                        Window::new(
                            square.row + down as isize,
                            square.col + across as isize,
                            half,
                            half,
                        )
                    };
                    squares.extend([at(0, 0), at(0, half), at(half, 0), at(half, half)]);
                }
            }
        }
        Ok(patches)
    }

    /// Whether the bounds of the whole grid, as seen in the file, meet the file.
    pub fn may_overlap(&self) -> Result<bool> {
        let points = self
            .lattice(self.grid.root().frame_window(), 32)?
            .into_iter()
            .flatten();
        let pixels = points.map(|p| {
            self.band.pixel_of(Coord {
                x: p.x + self.turns(p.x, None),
                y: p.y,
            })
        });
        Ok(pixels_around(pixels, self.band.pixels).is_some())
    }

    /// The corners of `divisions` by `divisions` equal parts of a window, in the file's system.
    fn lattice(&self, window: Window, divisions: u32) -> Result<Vec<Option<Coord>>> {
        let marks = |start: isize, length: usize| {
            (0..=divisions)
                .map(move |i| start as f64 + length as f64 * f64::from(i) / f64::from(divisions))
        };
        let along =
            |row| marks(window.col, window.cols).map(move |col| self.grid.frame_point(row, col));
        self.transform
            .points(marks(window.row, window.rows).flat_map(along))
    }

    /// The whole turns, in degrees, that bring a longitude nearest to `near` or else to the file's
    /// middle. Files run from -180 to 180 or from 0 to 360.
    fn turns(&self, x: f64, near: Option<f64>) -> f64 {
        if self.band.grid.crs().units() != Units::Degrees {
            return 0.0;
        }
        let near = near.unwrap_or_else(|| self.band.grid.bounds().center().x);
        ((near - x) / 360.0).round() * 360.0
    }

    /// Makes a square's longitudes continuous, and says if it lies across the file's own seam.
    fn unwrap_longitudes(&self, points: &mut [Option<Coord>]) -> bool {
        let Some(middle) = points[4].map(|p| p.x + self.turns(p.x, None)) else {
            return false;
        };
        let mut straddles = false;
        for point in points.iter_mut().flatten() {
            point.x += self.turns(point.x, Some(middle));
            straddles |= self.turns(point.x + (middle - point.x) * 1e-6, None) != 0.0;
        }
        straddles
    }
}

/// The patch through the corners of 3 x 3 positions, and its worst error at the others, in cells.
fn fit(square: Window, cells: Window, pixels: &[Option<Coord>]) -> Option<(Patch, f64)> {
    let patch = Patch {
        cells,
        square,
        corners: [pixels[0]?, pixels[2]?, pixels[6]?, pixels[8]?],
    };
    let half = square.rows as f64 / 2.0;
    let mut worst: f64 = 0.0;
    for (i, &pixel) in pixels.iter().enumerate() {
        let along = patch.along(square.row as f64 + (i / 3) as f64 * half);
        worst = worst.max(length(
            pixel? - along(square.col as f64 + (i % 3) as f64 * half),
        ));
    }
    let (down, across) = patch.steps();
    Some((patch, worst / length(down).min(length(across))))
}

/// The patch of one cell, moved onto its true centre; only that point if the cell is torn.
fn single(cell: Window, centre: Coord, fitted: Option<(Patch, f64)>) -> Patch {
    let corners = match fitted {
        Some((
            Patch {
                corners: [a, b, c, d],
                ..
            },
            error,
        )) if error < 0.25 => [a, b, c, d].map(|corner| corner + centre - (a + b + c + d) / 4.0),
        _ => [centre; 4],
    };
    Patch {
        cells: cell,
        square: cell,
        corners,
    }
}
