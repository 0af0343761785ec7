//! FESTA (Hua et al., 2022): cross-entropy on sparse labels, plus a term that needs none.
//!
//! For each of a few random *anchor* cells, with `x` the features that the classifier is given:
//!
//! ```text
//! alpha · |x - the nearest x anywhere in the patch|²
//! + beta · |x - the nearest x of the 8 cells around|²
//! + gamma · the cosine of x with the least similar x in the patch
//! ```
//!
//! The loss adds `lambda` times the mean over anchors, and so can be negative. The network is
//! [`pfas_net`]'s, so a comparison with FOCUS differs in the loss alone.
//!
//! ```
//! use pfas_baselines::{festa::Festa, ndarray::Array3};
//! use pfas_baselines::pfas_net::{Cell, Channels, Device, Error, Example, Model, Preset, Scale, Target};
//!
//! // Synthetic patches with one labelled cell, whose class follows the only channel.
//! let patch = |class: usize| Array3::from_elem((16, 16, 1), class as f32);
//! let example = |index: usize, _seed| {
//!     let target = Target { row: 8, column: 8, class: index % 2, confidence: 1.0, weight: 1.0 };
//!     Ok::<_, Error>(Example { features: patch(index % 2), targets: vec![target] })
//! };
//! let names = [("signal".to_owned(), Scale::Standardise)];
//! let channels = Channels::fit(&names, [0, 1].map(|class| Ok::<_, Error>(patch(class))))?;
//!
//! let start = Model::new(Preset::Tiny.into(), channels, 0)?;
//! let model = Festa::default().train(&start, &Preset::Tiny.into(), 32, example, |_| {})?;
//! let cell = Cell { patch: 0, row: 3, column: 5 };
//! let logits = model.on(Device::Auto)?.logits(&[patch(1).view()], &[cell])?;
//! assert!(logits[[0, 1]] > logits[[0, 0]]);
//! # Ok::<(), Error>(())
//! ```
//!
//! The defaults and the squared distances are those of the authors' code. In that code the spatial
//! term is always 0, because it takes a minimum over masked-out cells; `beta = 0` reproduces it.
//! Here an anchor may lie on an edge, and then has fewer cells around it.

use pfas_geo::hydrology::Direction;
use pfas_loss::FocusLoss;
use pfas_net::tch::{self, Kind, Tensor};
use pfas_net::{Epoch, Error, Example, FineTuning, Model, Regulariser, Result};
use rand::SeedableRng;
use rand_chacha::ChaCha8Rng;
use serde::{Deserialize, Serialize};

/// The most pairs of cells that are compared at once: 16 MB an array.
const MAX_PAIRS: usize = 4 << 20;
/// Keeps a cosine finite where features are 0.
const EPSILON: f64 = 1e-8;

/// The settings of FESTA. None may be negative.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Festa {
    /// The weight of the nearest features anywhere. Default 0.5.
    pub alpha: f64,
    /// The weight of the nearest features around the anchor. Default 1.5.
    pub beta: f64,
    /// The weight of the least similar features. Default 1.
    pub gamma: f64,
    /// The weight of all three beside the cross-entropy. Default 0.1.
    pub lambda: f64,
    /// The share of cells that are anchors, at most 1. Default 0.01. There is always one.
    pub anchor_share: f64,
}

impl Default for Festa {
    fn default() -> Self {
        Self {
            alpha: 0.5,
            beta: 1.5,
            gamma: 1.0,
            lambda: 0.1,
            anchor_share: 0.01,
        }
    }
}

impl Festa {
    /// Trains a copy of `start` as [`Model::fine_tune`] does, but on FESTA's loss. Of `settings.loss`
    /// only the class weights are used, and every target has a confidence of 1.
    ///
    /// Score cells with [`Model::on`] and [`Network::logits`](pfas_net::Network::logits).
    ///
    /// # Errors
    /// As for [`Model::fine_tune`], or a setting of FESTA is out of range.
    pub fn train<E: From<Error>>(
        &self,
        start: &Model,
        settings: &FineTuning,
        count: usize,
        mut example: impl FnMut(usize, u64) -> Result<Example, E>,
        progress: impl FnMut(Epoch),
    ) -> Result<Model, E> {
        self.check()?;
        let mut plain = settings.clone();
        plain.loss = FocusLoss::cross_entropy();
        if let Some(weights) = settings.loss.class_weights() {
            plain.loss = plain
                .loss
                .with_class_weights(weights)
                .map_err(Error::from)?;
        }
        let trusted = |index, seed| {
            let mut example = example(index, seed)?;
            example
                .targets
                .iter_mut()
                .for_each(|target| target.confidence = 1.0);
            Ok(example)
        };
        start.fine_tune_with(&plain, Some(self), count, trusted, progress)
    }

    fn check(&self) -> Result<()> {
        let Self {
            alpha,
            beta,
            gamma,
            lambda,
            anchor_share,
        } = *self;
        for (name, value) in [
            ("alpha", alpha),
            ("beta", beta),
            ("gamma", gamma),
            ("lambda", lambda),
        ] {
            require(
                value.is_finite() && value >= 0.0,
                name,
                value,
                "finite and 0 or more",
            )?;
        }
        require(
            (0.0..=1.0).contains(&anchor_share),
            "anchor_share",
            anchor_share,
            "from 0 to 1",
        )
    }
}

/// The unlabelled term alone, `lambda` included, for a training loop of your own.
impl Regulariser for Festa {
    fn penalty(&self, features: &Tensor, seed: u64) -> Result<Tensor> {
        self.check()?;
        let (batch, rows, columns, width) = features.size4()?;
        let (shape, cells) = ((rows as usize, columns as usize), (rows * columns) as usize);
        let expected = "a batch of patches of at least two cells";
        require(
            batch > 0 && cells > 1 && width > 0,
            "the shape of the features",
            features.size(),
            expected,
        )?;

        let count = ((self.anchor_share * cells as f64) as usize).max(1);
        let anchors = rand::seq::index::sample(&mut ChaCha8Rng::seed_from_u64(seed), cells, count);
        let places: Vec<i64> = anchors
            .into_iter()
            .flat_map(|anchor| with_neighbours(anchor, shape))
            .collect();
        let places = pfas_net::upload(&places, features.device())?.f_view([-1, 9])?;

        let features = features.f_flatten(1, 2)?;
        // The search keeps no graph, so only the chosen cells cost memory in the backward pass.
        let chosen = tch::no_grad(|| {
            let at_once = (MAX_PAIRS / (batch as usize * cells)).max(1);
            let search = Search::new(&features)?;
            let parts = places.f_split(at_once as i64, 0)?;
            let parts = parts.iter().map(|places| search.partners(places));
            Ok::<_, Error>(Tensor::f_cat(&parts.collect::<Result<Vec<_>>>()?, 1)?)
        })?;
        let picked = features.f_gather(
            1,
            &chosen
                .f_view([batch, -1, 1])?
                .f_expand([-1, -1, width], false)?,
            false,
        )?;
        let picked = picked.f_view([-1, 4, width])?.f_unbind(1)?;
        let (anchor, alike, beside, unlike) = (&picked[0], &picked[1], &picked[2], &picked[3]);

        let terms = [
            squared_length(&anchor.f_sub(alike)?)?.f_mul_scalar(self.alpha)?,
            squared_length(&anchor.f_sub(beside)?)?.f_mul_scalar(self.beta)?,
            Tensor::f_cosine_similarity(anchor, unlike, 1, EPSILON)?.f_mul_scalar(self.gamma)?,
        ];
        Ok(Tensor::f_stack(&terms, 0)?
            .f_mean(None)?
            .f_mul_scalar(3.0 * self.lambda)?)
    }
}

/// A cell's place and those of the 8 around it. Past an edge, another of them stands in.
fn with_neighbours(place: usize, shape: (usize, usize)) -> impl Iterator<Item = i64> {
    let cell = (place / shape.1, place % shape.1);
    let around = Direction::ALL
        .into_iter()
        .filter_map(move |direction| direction.step(cell, shape));
    let cells = std::iter::once(cell).chain(around.cycle().take(8));
    cells.map(move |(row, column)| (row * shape.1 + column) as i64)
}

fn squared_length(x: &Tensor) -> Result<Tensor> {
    Ok(x.f_square()?.f_sum_dim_intlist(-1, false, None::<Kind>)?)
}

/// Features (batch, cell, feature), with each cell's squared length and length as (batch, 1, cell).
struct Search<'a> {
    features: &'a Tensor,
    squares: Tensor,
    lengths: Tensor,
}

impl<'a> Search<'a> {
    fn new(features: &'a Tensor) -> Result<Self> {
        let squares = squared_length(features)?.f_unsqueeze(1)?;
        Ok(Self {
            features,
            lengths: squares.f_sqrt()?.f_clamp_min(EPSILON)?,
            squares,
        })
    }

    /// From places (anchor, 9), the cells (batch, anchor, 4) that are each anchor itself, nearest to
    /// it anywhere, nearest around it, and least similar.
    fn partners(&self, places: &Tensor) -> Result<Tensor> {
        let own = places.f_select(1, 0)?;
        let mut products = self
            .features
            .f_index_select(1, &own)?
            .f_bmm(&self.features.f_transpose(1, 2)?)?;
        let places = places.f_expand([products.size()[0], -1, -1], false)?;
        let (own, around) = (places.f_narrow(2, 0, 1)?, places.f_narrow(2, 1, 8)?);
        // An anchor's own length is the same along its row, so neither search needs it.
        let unlike = products.f_div(&self.lengths)?.f_argmin(2, true)?;
        let distances = (products.f_mul_scalar_(-2.0)?.f_add_(&self.squares)?).f_scatter_value_(
            2,
            &own,
            f64::INFINITY,
        )?;
        let beside = around.f_gather(
            2,
            &distances.f_gather(2, &around, false)?.f_argmin(2, true)?,
            false,
        )?;
        Ok(Tensor::f_cat(
            &[own, distances.f_argmin(2, true)?, beside, unlike],
            2,
        )?)
    }
}

fn require(
    holds: bool,
    name: &'static str,
    value: impl std::fmt::Debug,
    expected: &str,
) -> Result<()> {
    let refusal = || Error::Parameter {
        name,
        value: format!("{value:?}"),
        expected: expected.into(),
    };
    holds.then_some(()).ok_or_else(refusal)
}
