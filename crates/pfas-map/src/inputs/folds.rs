//! Which samples are held out together.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use pfas_chem::{LabFile, Location, Table, TableOptions};

use super::locations::IDENTIFIERS;
use crate::study::FoldsBy;
use crate::{Exclusion, Result, Site, Study};

/// With more folds than this, inner folds hold out several of them at once.
const MAX_INNER: usize = 5;
const MAX_FOLDS: usize = 100;

/// The folds of a survey.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Plan {
    /// The rule that made them.
    pub by: FoldsBy,
    /// The folds' names.
    pub names: Vec<String>,
    /// Each site's fold, as an index into `names`.
    pub fold_of: Vec<usize>,
    /// The sites whose patch overlaps a patch of another fold.
    pub overlaps: usize,
    /// Each site's cluster of overlapping patches. Intervals resample whole clusters.
    pub cluster_of: Vec<usize>,
    cells: Vec<[f64; 2]>,
    buffer_cells: f64,
}

/// One fit: the sites to train on and the sites to score.
#[derive(Clone, Debug)]
pub struct Round {
    pub train: Vec<usize>,
    pub test: Vec<usize>,
}

impl Plan {
    pub(crate) fn new(study: &Study, sites: &[Site], column: Option<&FoldColumn>) -> Result<Self> {
        let (settings, seed) = (&study.folds, study.training.seed);
        let by = study.folds_by();
        let patch = study.training.architecture().size as f64;
        let cells: Vec<_> = sites
            .iter()
            .map(|site| [site.cell.0 as f64, site.cell.1 as f64])
            .collect();
        let labels: Vec<_> = sites.iter().map(|site| site.label).collect();
        let in_folds = |e: pfas_eval::Error| study.fault(format_args!("[folds]: {e}"));
        let cluster_of = pfas_eval::overlap_components(&cells, patch)?;
        let given: Vec<_> = sites
            .iter()
            .filter_map(|site| column?.of(&site.sample.id))
            .collect();

        let (names, fold_of) = if by == FoldsBy::Given {
            let names = Vec::from_iter(given.iter().copied().collect::<BTreeSet<_>>());
            let fold_of = given
                .iter()
                .map(|name| names.partition_point(|other| other < name))
                .collect();
            (names.into_iter().map(String::from).collect(), fold_of)
        } else {
            let count = settings.count.min(MAX_FOLDS + 1);
            let fold_of = match by {
                FoldsBy::Group => pfas_eval::group_folds(&given, &labels, count, seed),
                FoldsBy::Block => {
                    let side = settings
                        .block_m
                        .map_or(8.0 * patch, |metres| metres / study.grid.cell_m);
                    study.require_positive("folds.block_m", side)?;
                    let blocks: Vec<_> = cells
                        .iter()
                        .map(|cell| cell.map(|at| (at / side) as usize))
                        .collect();
                    pfas_eval::group_folds(&blocks, &labels, count, seed)
                }
                _ => pfas_eval::group_folds(&cluster_of, &labels, count, seed),
            };
            (
                (0..count).map(|fold| fold.to_string()).collect::<Vec<_>>(),
                fold_of.map_err(in_folds)?,
            )
        };
        study.require(
            (3..=MAX_FOLDS).contains(&names.len()),
            format_args!(
                "there are {} folds; from 3 to {MAX_FOLDS} are needed, since each fold's threshold is chosen among the others",
                names.len()
            ),
        )?;
        let usual_buffer = if by == FoldsBy::Block { patch } else { 0.0 };
        let buffer_cells = settings
            .buffer_m
            .map_or(usual_buffer, |metres| metres / study.grid.cell_m);
        study.require(
            buffer_cells.is_finite() && buffer_cells >= 0.0,
            "folds.buffer_m must be at least 0",
        )?;
        let overlaps = pfas_eval::count_cross_fold_overlaps(&cells, patch, &fold_of)?;
        let plan = Self {
            by,
            names,
            fold_of,
            overlaps,
            cluster_of,
            cells,
            buffer_cells,
        };

        for held in plan.held_sets() {
            let train = plan.round(&held).map_err(in_folds)?.train;
            let names: Vec<_> = held.iter().map(|&fold| plan.names[fold].as_str()).collect();
            study.require(
                [false, true].iter().all(|&class| train.iter().any(|&i| labels[i] == class)),
                format_args!(
                    "with fold {} held out, the samples left to train on lack one of the two classes; \
                     it needs samples in at least three folds",
                    names.join(" and ")
                ),
            )?;
        }
        Ok(plan)
    }

    /// The folds that are held out to give an inner score to fold `inner`, within fold `outer`.
    pub(crate) fn inner_set(&self, outer: usize, inner: usize) -> BTreeSet<usize> {
        let same_part = (0..self.names.len()).filter(|fold| fold % MAX_INNER == inner % MAX_INNER);
        same_part.chain([outer]).collect()
    }

    /// Every set of folds that nested validation holds out. Pairs serve two outer folds each.
    pub(crate) fn held_sets(&self) -> BTreeSet<BTreeSet<usize>> {
        let folds = 0..self.names.len();
        let outer = folds.clone().map(|fold| BTreeSet::from([fold]));
        let pairs = folds
            .clone()
            .flat_map(|a| folds.clone().filter(move |&b| b != a).map(move |b| (a, b)));
        outer
            .chain(pairs.map(|(outer, inner)| self.inner_set(outer, inner)))
            .collect()
    }

    /// The round that holds out these folds, with the buffer around them.
    pub(crate) fn round(&self, held: &BTreeSet<usize>) -> pfas_eval::Result<Round> {
        let is_held: Vec<_> = self
            .fold_of
            .iter()
            .map(|fold| held.contains(fold))
            .collect();
        let split = pfas_eval::buffered_splits(&self.cells, self.buffer_cells, &is_held)?.pop();
        Ok(split.map_or(
            Round {
                train: vec![],
                test: vec![],
            },
            |split| Round {
                train: split.train,
                test: split.test,
            },
        ))
    }
}

impl Study {
    fn folds_by(&self) -> FoldsBy {
        let has_column = self.folds.file.is_some() || self.folds.column.is_some();
        self.folds.by.unwrap_or(if has_column {
            FoldsBy::Given
        } else {
            FoldsBy::Overlap
        })
    }
}

/// The fold or group of each sample, by its identifier in lower case.
pub struct FoldColumn(BTreeMap<String, (String, Option<Location>)>);

impl FoldColumn {
    pub fn read(study: &Study, lab: &LabFile) -> Result<Option<Self>> {
        if !matches!(study.folds_by(), FoldsBy::Given | FoldsBy::Group) {
            return Ok(None);
        }
        let name = study.folds.column.as_deref().unwrap_or("fold");
        let Some(file) = &study.folds.file else {
            lab.table().require(name)?;
            let entry = |sample: &pfas_chem::Sample| {
                Some((
                    sample.id.to_lowercase(),
                    (sample.attribute(name)?.to_lowercase(), None),
                ))
            };
            return Ok(Some(Self(lab.samples.iter().filter_map(entry).collect())));
        };
        let table = Table::read(
            study.locate(file),
            &TableOptions::default()
                .require_any(IDENTIFIERS)
                .require([name]),
        )?;
        let (id, column) = (table.require_any(IDENTIFIERS)?, table.require(name)?);
        let mut values = BTreeMap::new();
        for row in table.rows().filter(|row| !row.text(column).is_empty()) {
            let value = row.text(column).to_lowercase();
            let first = values
                .entry(row.text(id).to_lowercase())
                .or_insert((value.clone(), Some(row.location())));
            if first.0 != value {
                return Err(row
                    .error(
                        id,
                        format!("is listed under both {:?} and {value:?}", first.0),
                    )
                    .into());
            }
        }
        Ok(Some(Self(values)))
    }

    pub fn of(&self, id: &str) -> Option<&str> {
        self.0.get(&id.to_lowercase()).map(|entry| entry.0.as_str())
    }

    /// The rows of the folds' file that name no sample.
    pub fn unmatched(&self, lab: &LabFile) -> Vec<Exclusion> {
        let known: HashSet<_> = lab
            .samples
            .iter()
            .map(|sample| sample.id.to_lowercase())
            .collect();
        let strays = self.0.iter().filter(|(id, _)| !known.contains(*id));
        strays
            .filter_map(|(id, (_, at))| {
                Some(Exclusion::new(
                    at.clone()?,
                    id,
                    "no sample has this identifier",
                ))
            })
            .collect()
    }
}
