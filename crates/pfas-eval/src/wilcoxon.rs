//! The exact Wilcoxon signed-rank test.

use serde::{Deserialize, Serialize};

use crate::error::{Error, Result, check_each, require};

/// The work grows as the cube of the number of pairs, and 2^-1000 is still a normal float.
const MAX_PAIRS: usize = 1000;

/// The result of [`wilcoxon`].
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Wilcoxon {
    /// The number of differences that are not 0.
    pub pairs: usize,
    /// The sum of the ranks of the positive differences.
    pub positive_rank_sum: f64,
    /// The two-sided p-value. It is never below `2^(1 - pairs)`.
    pub p_two_sided: f64,
    /// The one-sided p-value for the alternative that differences tend to be positive.
    pub p_greater: f64,
    /// The one-sided p-value for the alternative that differences tend to be negative.
    pub p_less: f64,
}

/// The exact Wilcoxon signed-rank test on paired `differences`, such as one method's score minus
/// another's on each fold.
///
/// Zeros are dropped. Equal magnitudes share their mean rank, and the p-values count every
/// assignment of signs to those ranks, so they are exact with ties too. Magnitudes tie only if they
/// are equal as floats: round the differences if the scores were rounded.
///
/// Five pairs can never be significant at 0.05 on both sides:
///
/// ```
/// let test = pfas_eval::wilcoxon(&[0.02, 0.05, 0.01, 0.04, 0.03])?;
/// assert_eq!((test.p_two_sided, test.p_greater), (0.0625, 0.03125));
/// # Ok::<(), pfas_eval::Error>(())
/// ```
///
/// # Errors
/// If there are no differences, one is not finite, or more than 1,000 are not 0.
pub fn wilcoxon(differences: &[f64]) -> Result<Wilcoxon> {
    if differences.is_empty() {
        return Err(Error::Empty);
    }
    check_each(
        "difference",
        differences.iter().copied(),
        f64::is_finite,
        "finite",
    )?;
    let mut sorted: Vec<f64> = differences.iter().copied().filter(|&d| d != 0.0).collect();
    let pairs = sorted.len();
    require(
        pairs <= MAX_PAIRS,
        "the number of unequal pairs",
        pairs as f64,
        "at most 1000",
    )?;
    sorted.sort_unstable_by(|a, b| a.abs().total_cmp(&b.abs()));

    // Ranks are doubled, which makes mean ranks whole.
    let (mut ranks, mut observed) = (Vec::with_capacity(pairs), 0);
    for tied in sorted.chunk_by(|a, b| a.abs() == b.abs()) {
        let rank = 2 * ranks.len() + tied.len() + 1;
        observed += rank * tied.iter().filter(|&&d| d > 0.0).count();
        ranks.resize(ranks.len() + tied.len(), rank);
    }

    // The distribution is symmetric, so the nearer tail gives both.
    let mirrored = pairs * (pairs + 1) - observed;
    let chances = null_distribution(&ranks, observed.min(mirrored));
    let near = chances.iter().sum::<f64>().min(1.0);
    let far = 1.0 - chances[..chances.len() - 1].iter().sum::<f64>();
    let (p_less, p_greater) = if observed <= mirrored {
        (near, far)
    } else {
        (far, near)
    };
    Ok(Wilcoxon {
        pairs,
        positive_rank_sum: observed as f64 / 2.0,
        p_two_sided: (2.0 * near).min(1.0),
        p_greater,
        p_less,
    })
}

/// The chance of each sum from 0 to `limit` when each rank is included with chance one half.
fn null_distribution(ranks: &[usize], limit: usize) -> Vec<f64> {
    let mut ways = vec![0.0; limit + 1];
    ways[0] = 0.5f64.powi(ranks.len() as i32);
    let mut reach = 0;
    for &rank in ranks {
        reach = limit.min(reach + rank);
        for sum in (rank..=reach).rev() {
            ways[sum] += ways[sum - rank];
        }
    }
    ways
}
