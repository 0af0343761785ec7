//! The map as one PNG.

use std::path::Path;
use std::sync::Once;

use pfas_geo::geo::Coord;
use pfas_geo::{Grid, RasterSource};
use plotters::coord::Shift;
use plotters::prelude::*;

use crate::{Error, Landscape, Result, RiskModel, Site};

/// The map's longer side, in pixels.
const SIDE: f64 = 1300.0;
const MARGIN: i32 = 24;
const ABOVE: i32 = 84;
const BELOW: i32 = 96;
const LAND: RGBColor = RGBColor(236, 236, 230);
/// From low to high risk: a diverging ramp that colour-blind readers can follow.
const RAMP: [[f32; 3]; 5] = [
    [44., 105., 176.],
    [133., 186., 219.],
    [250., 206., 100.],
    [235., 120., 50.],
    [165., 15., 38.],
];

pub type Canvas<'a> = DrawingArea<BitMapBackend<'a>, Shift>;
pub type Drawn = Result<(), Box<dyn std::error::Error>>;

/// Draws on a white canvas, and writes it as a PNG.
pub fn write_png(
    path: &Path,
    (width, height): (u32, u32),
    draw: impl FnOnce(&Canvas<'_>) -> Drawn,
) -> Result<()> {
    static FONT: Once = Once::new();
    FONT.call_once(|| {
        _ = plotters::style::register_font("sans-serif", FontStyle::Normal, dejavu::sans::regular())
    });
    let mut pixels = vec![255; 3 * width as usize * height as usize];
    let canvas = BitMapBackend::with_buffer(&mut pixels, (width, height)).into_drawing_area();
    draw(&canvas).map_err(|fault| Error::input(path, fault))?;
    drop(canvas);
    Ok(pfas_chem::write_whole(path, |file| {
        let mut encoder = png::Encoder::new(file, width, height);
        encoder.set_color(png::ColorType::Rgb);
        let mut writer = encoder.write_header()?;
        writer.write_image_data(&pixels)?;
        Ok(writer.finish()?)
    })?)
}

fn colour(risk: f32) -> RGBColor {
    let at = risk.clamp(0.0, 0.9999) * (RAMP.len() - 1) as f32;
    let (from, to) = (RAMP[at as usize], RAMP[at as usize + 1]);
    let [r, g, b] = [0, 1, 2].map(|i| (from[i] + at.fract() * (to[i] - from[i])).round() as u8);
    RGBColor(r, g, b)
}

/// Draws the raster in `risk` with the region, the samples, a legend and a scale.
pub fn write(
    path: &Path,
    risk: &Path,
    landscape: &Landscape,
    model: &RiskModel,
    sites: &[Site],
) -> Result<()> {
    let (grid, study) = (landscape.grid(), landscape.study());
    // Whole cells to a pixel, or whole pixels to a cell, so that no stream is drawn unevenly.
    let shrink = grid.rows().max(grid.cols()) as f64 / SIDE;
    let (merged, zoom) = (shrink.ceil() as usize, (1.0 / shrink).max(1.0) as i32);
    let corner = Coord {
        x: grid.bounds().min().x,
        y: grid.bounds().max().y,
    };
    let shape = (grid.rows().div_ceil(merged), grid.cols().div_ceil(merged));
    let coarse = Grid::new(
        grid.crs().clone(),
        corner,
        study.grid.cell_m * merged as f64,
        shape,
    )?;
    let (risk, region) = (
        RasterSource::open(risk)?.read_continuous(&coarse)?,
        landscape.region().mask(&coarse)?,
    );
    let pixel_m = coarse.cell_size().width / f64::from(zoom);
    let (width, height) = (
        (shape.1 as i32 * zoom).max(900) + 2 * MARGIN,
        shape.0 as i32 * zoom + ABOVE + BELOW,
    );

    write_png(path, (width as u32, height as u32), |canvas| {
        for ((row, col), &value) in risk.view().indexed_iter() {
            let Some(fill) = value
                .is_finite()
                .then(|| colour(value))
                .or(region[(row, col)].then_some(LAND))
            else {
                continue;
            };
            for (down, across) in ndarray::indices((zoom as usize, zoom as usize)) {
                canvas.draw_pixel(
                    (
                        MARGIN + col as i32 * zoom + across as i32,
                        ABOVE + row as i32 * zoom + down as i32,
                    ),
                    &fill,
                )?;
            }
        }
        let mark = |at: (i32, i32), above: bool| {
            canvas.draw(&Circle::new(
                at,
                3,
                if above { BLACK } else { WHITE }.filled(),
            ))?;
            canvas.draw(&Circle::new(at, 3, BLACK))
        };
        for site in [false, true]
            .iter()
            .flat_map(|&class| sites.iter().filter(move |site| site.label == class))
        {
            mark(
                (
                    MARGIN + ((site.point.x - corner.x) / pixel_m) as i32,
                    ABOVE + ((corner.y - site.point.y) / pixel_m) as i32,
                ),
                site.label,
            )?;
        }
        let say = |text: &str, size: i32, at: (i32, i32)| {
            canvas.draw_text(text, &("sans-serif", size).into_text_style(canvas), at)
        };
        let card = model.card();
        say(
            &format!(
                "{}{}",
                if study.synthetic {
                    "SYNTHETIC DATA: "
                } else {
                    ""
                },
                study.name
            ),
            28,
            (MARGIN, 14),
        )?;
        let scores = format!(
            "macro F1 {:.2}, AUC {:.2}",
            card.held_out.macro_f1, card.held_out.auc
        );
        say(
            &format!("A screening estimate, not a measurement. Held out in training: {scores}."),
            17,
            (MARGIN, 50),
        )?;

        let top = height - BELOW + 16;
        say(
            &format!("Chance of exceeding {}", card.standard),
            16,
            (MARGIN, top),
        )?;
        for x in 0..300 {
            canvas.draw(&Rectangle::new(
                [(MARGIN + x, top + 22), (MARGIN + x + 1, top + 40)],
                colour(x as f32 / 299.0).filled(),
            ))?;
        }
        for (x, label) in [(0, "0%"), (136, "50%"), (264, "100%")] {
            say(label, 15, (MARGIN + x, top + 44))?;
        }
        for (y, above, label) in [
            (top + 18, true, "Sample above"),
            (top + 42, false, "Sample not above"),
        ]
        .iter()
        .filter(|_| !sites.is_empty())
        {
            mark((MARGIN + 400, y + 8), *above)?;
            say(label, 16, (MARGIN + 412, *y))?;
        }
        let decade = 10f64.powf((220.0 * pixel_m).log10().floor());
        let bar_m = [5.0, 2.0, 1.0]
            .map(|n| n * decade)
            .into_iter()
            .find(|metres| metres / pixel_m <= 220.0)
            .unwrap_or(decade);
        let left = width - MARGIN - (bar_m / pixel_m) as i32;
        canvas.draw(&Rectangle::new(
            [(left, top + 34), (width - MARGIN, top + 38)],
            BLACK.filled(),
        ))?;
        Ok(say(&format!("{} km", bar_m / 1e3), 16, (left, top + 14))?)
    })
}
