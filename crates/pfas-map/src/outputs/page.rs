//! The page that presents a map.

use minijinja::{Environment, context};

use super::staging::Staging;
use crate::{Error, Landscape, Result, RiskModel};

pub fn write(staging: &Staging, landscape: &Landscape, model: &RiskModel) -> Result<()> {
    let (study, card) = (landscape.study(), model.card());
    let values = context! {
        name => study.name.clone(),
        synthetic => study.synthetic,
        standard => card.standard_title.clone(),
        macro_f1 => format!("{:.2}", card.held_out.macro_f1),
        auc => format!("{:.2}", card.held_out.auc),
    };
    let page = Environment::new().render_named_str("index.html", include_str!("page.html"), values);
    staging.write(
        "index.html",
        page.map_err(|fault| Error::input("index.html", fault))?,
    )
}
