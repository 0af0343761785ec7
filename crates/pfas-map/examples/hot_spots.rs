//! Fits a model to a study and lists the water of highest risk, with no output file.

use std::process::ExitCode;

use pfas_map::guidance::{Planner, Sources};
use pfas_map::pfas_geo::{Crs, Transform};
use pfas_map::{Experiment, Landscape, Method, Run, Study, Survey, synthetic};

const USAGE: &str = "Fit a forest to a study's samples, and list the ten places of highest risk.

Usage: hot_spots [STUDY.toml]

With no study, a SYNTHETIC watershed is generated.";

fn hot_spots(path: Option<&str>) -> Result<(), Box<dyn std::error::Error>> {
    let folder = tempfile::tempdir()?;
    let study = match path {
        Some(path) => Study::read(path, None)?,
        None => synthetic::watershed(folder.path(), 400, 1)?,
    };
    let (landscape, run) = (Landscape::open(&study)?, Run::default());
    let survey = Survey::read(&landscape)?;
    // `Method::Default` adds the networks and does better, in a few minutes.
    let (model, held_out) = Experiment::new(&landscape, &survey, &run)?.fit(Method::IndexTrees)?;
    let mark = if study.synthetic { " (SYNTHETIC)" } else { "" };
    println!(
        "{}{mark}: held-out AUC {:.2}",
        study.name, held_out.scores.auc
    );

    // A planner that weighs risk alone, and keeps its picks apart.
    let mut settings = study.guidance.clone();
    (settings.budget, settings.risk_weight) = (10, 1.0);
    let shortlist = Planner::new(&landscape, &settings, [])?.shortlist();
    model
        .on(&landscape, &run)?
        .region(|chunk| shortlist.add(chunk))?;

    let sources = Sources::new(&landscape)?;
    let to_degrees = Transform::new(landscape.grid().crs(), &Crs::lon_lat())?;
    println!("longitude  latitude  risk  nearest facility");
    for pick in shortlist.picks() {
        let (place, risk) = (to_degrees.point(pick.point)?, pick.prediction.risk);
        let nearest = sources.nearest(pick.point).ok_or("there is no facility")?;
        let name = &sources.all()[nearest.source].name;
        println!(
            "{:9.4} {:9.4}  {risk:.2}  {name}, {:.0} m",
            place.x, place.y, nearest.metres
        );
    }
    Ok(())
}

fn main() -> ExitCode {
    let arguments = Vec::from_iter(std::env::args_os().skip(1));
    let outcome = match Vec::from_iter(arguments.iter().map(|text| text.to_str()))[..] {
        [] => hot_spots(None),
        [Some("-h" | "--help")] => {
            println!("{USAGE}");
            Ok(())
        }
        [Some(path)] if !path.starts_with('-') => hot_spots(Some(path)),
        _ => Err(format!("expected at most one study\n\n{USAGE}").into()),
    };
    outcome.map_or_else(
        |error| {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        },
        |()| ExitCode::SUCCESS,
    )
}
