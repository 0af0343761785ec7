//! The options of the examples that write a web map.

use std::path::PathBuf;

use pfas_map::Run;

#[derive(clap::Args)]
pub struct Page {
    /// The dist folder of Leaflet 1.9, to copy beside the page for offline use [default: load it from a CDN]
    #[arg(long, value_name = "DIR")]
    leaflet: Option<PathBuf>,
    /// The output folder of an earlier run, whose maps go in the same page with a switch; may be repeated
    #[arg(long, value_name = "DIR")]
    alongside: Vec<PathBuf>,
}

impl Page {
    pub fn on(&self, run: Run) -> Run {
        let run = self.leaflet.iter().fold(run, Run::leaflet);
        self.alongside.iter().fold(run, Run::alongside)
    }
}
