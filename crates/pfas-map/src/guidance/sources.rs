//! The facilities near a place and upstream of it.

use std::collections::{BTreeMap, HashMap};

use pfas_geo::distance::PointSet;
use pfas_geo::geo::Coord;
use pfas_geo::{Cell, Raster};

use super::{CLASS_BREAKS, distance};
use crate::{Landscape, Prediction, Result};

/// A cell remembers this many facilities of a kind, the nearest by flow.
const KEPT_OF_A_KIND: usize = 3;

/// A facility, once, with every group that it is in.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Source {
    /// Its name, which may be empty.
    pub name: String,
    /// Its place, in the grid's coordinates.
    pub point: Coord,
    /// Its groups, as indices into [`Landscape::groups`].
    pub groups: Vec<usize>,
}

/// A facility and its distance from some place.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Link {
    /// An index into [`Sources::all`].
    pub source: usize,
    /// Along the flow for a facility upstream, and otherwise in a straight line.
    pub metres: f64,
}

/// A landscape's facilities, with the paths that water takes from them.
///
/// Memory grows with those paths, and not with the grid.
#[derive(Debug)]
pub struct Sources<'a> {
    pub(crate) landscape: &'a Landscape,
    pub(crate) near_m: f64,
    /// 0 if flow is not followed.
    pub(crate) upstream_m: f64,
    path_m: f64,
    all: Vec<Source>,
    places: PointSet,
    /// The cells on any path, with the facilities that reach each.
    reached: Vec<(Cell, Vec<Link>)>,
    paths: PointSet,
}

impl<'a> Sources<'a> {
    /// Follows the flow down from each facility.
    ///
    /// # Errors
    /// A setting in `[guidance]` is out of range.
    pub fn new(landscape: &'a Landscape) -> Result<Self> {
        let (study, grid) = (landscape.study(), landscape.grid());
        let (settings, cell_m) = (&study.guidance, study.grid.cell_m);
        settings.check(study)?;
        let (mut all, mut known) = (Vec::<Source>::new(), HashMap::new());
        for (index, group) in landscape.groups().iter().enumerate() {
            for member in &group.members {
                let key = (
                    &member.name,
                    member.point.x.to_bits(),
                    member.point.y.to_bits(),
                );
                let source = *known.entry(key).or_insert(all.len());
                if source == all.len() {
                    all.push(Source {
                        name: member.name.clone(),
                        point: member.point,
                        groups: Vec::new(),
                    });
                }
                all[source].groups.push(index);
            }
        }
        let upstream_m = landscape.flow().map_or(0.0, |_| {
            settings
                .upstream_m
                .unwrap_or(5.0 * study.features.upstream_m)
        });
        let reached = follow(landscape, &all, upstream_m);
        Ok(Self {
            landscape,
            near_m: settings.near_m.unwrap_or((2.0 * cell_m).max(2_000.0)),
            upstream_m,
            path_m: settings.path_m.unwrap_or(1.5 * cell_m),
            places: PointSet::new(grid.crs(), all.iter().map(|source| source.point))?,
            paths: PointSet::new(grid.crs(), reached.iter().map(|entry| grid.centre(entry.0)))?,
            all,
            reached,
        })
    }

    /// Every facility.
    pub fn all(&self) -> &[Source] {
        &self.all
    }

    /// The facility nearest to a point, however far.
    pub fn nearest(&self, point: Coord) -> Option<Link> {
        self.places
            .nearest(point)
            .map(|(source, metres)| Link { source, metres })
    }

    /// The facilities within `guidance.near_m` of a point, the nearest first.
    pub fn near(&self, point: Coord) -> Vec<Link> {
        let link = |(source, at)| Link {
            source,
            metres: distance(at, point),
        };
        sorted(self.places.within(point, self.near_m).map(link).collect())
    }

    /// The facilities whose flow passes within `guidance.path_m` of a point, the nearest by flow
    /// first. Of many of one kind on one stream, the nearest three are given.
    pub fn upstream(&self, point: Coord) -> Vec<Link> {
        let mut passing = Vec::from_iter(self.paths.within(point, self.path_m));
        passing.sort_by(|a, b| {
            distance(a.1, point)
                .total_cmp(&distance(b.1, point))
                .then(a.0.cmp(&b.0))
        });
        let (own, mut closest) = (self.landscape.grid().cell_of(point), BTreeMap::new());
        for (cell, links) in passing.into_iter().map(|(index, _)| &self.reached[index]) {
            for link in links {
                // Flow that is nearest where it starts is leaving the point, not coming to it.
                let arrives = link.metres > 0.0 || Some(*cell) == own;
                closest
                    .entry(link.source)
                    .or_insert(arrives.then_some(*link));
            }
        }
        // No way is shorter than the straight one, though a path that stops short may be.
        let at_least_straight = |link: Link| Link {
            metres: link
                .metres
                .max(distance(self.all[link.source].point, point)),
            ..link
        };
        sorted(
            closest
                .into_values()
                .flatten()
                .map(at_least_straight)
                .collect(),
        )
    }

    /// Whether no facility is near a point or upstream of it.
    ///
    /// # Errors
    /// The land cover cannot be read.
    pub fn none_explains(&self, point: Coord) -> Result<bool> {
        let open_water = match self.landscape.grid().cell_of(point) {
            Some(cell) => self.open_water(pfas_geo::Window::around(cell, 1))?[(0, 0)],
            None => false,
        };
        Ok(self.is_clear(point, open_water))
    }

    /// For each mapped cell of a chunk from [`Predictor::region`](crate::Predictor::region),
    /// whether its risk is high with no facility near or upstream.
    ///
    /// # Errors
    /// The chunk is of another grid, or the land cover cannot be read.
    pub fn unexplained(&self, chunk: &Raster<Option<Prediction>>) -> Result<Raster<Option<bool>>> {
        let grid = chunk.grid();
        let open_water = self.open_water(self.landscape.grid().window_of(grid)?)?;
        Ok(Raster::from_fn(grid.clone(), |cell| {
            let is_high = chunk[cell]?.risk >= CLASS_BREAKS[1];
            Some(is_high && self.is_clear(grid.centre(cell), open_water[cell]))
        })?)
    }

    /// The names of a facility's groups, as words.
    pub(crate) fn kinds(&self, source: usize) -> String {
        let name = |&group: &usize| self.landscape.groups()[group].name.replace('_', " ");
        Vec::from_iter(self.all[source].groups.iter().map(name)).join(", ")
    }

    fn open_water(&self, window: pfas_geo::Window) -> Result<Raster<bool>> {
        let cover = self.landscape.cover(window)?;
        Ok(pfas_geo::water::from_land_cover(
            &cover,
            self.landscape.legend(),
        ))
    }

    /// A path is one cell wide, but what it brings to a lake or a broad river spreads.
    fn is_clear(&self, point: Coord, open_water: bool) -> bool {
        let reach = if open_water {
            self.path_m.max(self.near_m)
        } else {
            self.path_m
        };
        self.places.within(point, self.near_m).next().is_none()
            && self.paths.within(point, reach).next().is_none()
    }
}

fn sorted(mut links: Vec<Link>) -> Vec<Link> {
    links.sort_by(|a, b| a.metres.total_cmp(&b.metres).then(a.source.cmp(&b.source)));
    links
}

fn follow(landscape: &Landscape, all: &[Source], upstream_m: f64) -> Vec<(Cell, Vec<Link>)> {
    let Some(flow) = landscape.flow().filter(|_| upstream_m > 0.0) else {
        return Vec::new();
    };
    let mut reached = BTreeMap::<Cell, Vec<Link>>::new();
    for (source, Source { point, groups, .. }) in all.iter().enumerate() {
        let Some(start) = landscape.grid().cell_of(*point) else {
            continue;
        };
        let path = flow.trace(start).map(|step| (step.cell, step.total_metres));
        for (cell, metres) in [(start, 0.0)]
            .into_iter()
            .chain(path)
            .take_while(|step| step.1 <= upstream_m)
        {
            let links = reached.entry(cell).or_default();
            let alike = links
                .iter_mut()
                .filter(|link| all[link.source].groups == *groups);
            let mut alike = Vec::from_iter(alike);
            alike.sort_by(|a, b| a.metres.total_cmp(&b.metres));
            match alike.get_mut(KEPT_OF_A_KIND - 1) {
                // Those that are nearer here are nearer all the way down.
                Some(farthest) if farthest.metres <= metres => break,
                Some(farthest) => **farthest = Link { source, metres },
                None => links.push(Link { source, metres }),
            }
        }
    }
    reached.into_iter().collect()
}
