use pfas_eval::*;
use proptest::prelude::*;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use crate::{assert_refused, seeded};

proptest! {
    #![proptest_config(seeded(300))]

    #[test]
    fn wilcoxon_counts_every_assignment_of_signs(differences in prop::collection::vec(-5..=5i32, 1..12)) {
        let kept: Vec<i32> = differences.iter().copied().filter(|&d| d != 0).collect();
        let rank = |d: i32| -> f64 {
            0.5 + kept.iter().map(|o| f64::from(o.abs() < d.abs()) + f64::from(o.abs() == d.abs()) / 2.0).sum::<f64>()
        };
        let observed: f64 = kept.iter().filter(|&&d| d > 0).map(|&d| rank(d)).sum();
        let sums: Vec<f64> = (0..1 << kept.len())
            .map(|signs| (0..kept.len()).filter(|i| signs >> i & 1 == 1).map(|i| rank(kept[i])).sum())
            .collect();
        let share = |count: usize| count as f64 / sums.len() as f64;
        let greater = share(sums.iter().filter(|&&sum| sum >= observed).count());
        let less = share(sums.iter().filter(|&&sum| sum <= observed).count());

        let test = wilcoxon(&differences.into_iter().map(f64::from).collect::<Vec<_>>())?;
        prop_assert_eq!((test.pairs, test.positive_rank_sum), (kept.len(), observed));
        prop_assert_eq!((test.p_greater, test.p_less), (greater, less));
        prop_assert_eq!(test.p_two_sided, (2.0 * greater.min(less)).min(1.0));
    }
}

#[test]
fn the_smallest_two_sided_p_halves_with_each_pair() {
    for n in [1, 2, 5, 6, 30, 1000] {
        let differences: Vec<f64> = (1..=n).map(f64::from).collect();
        assert_eq!(
            wilcoxon(&differences).unwrap().p_two_sided,
            0.5f64.powi(n - 1)
        );
    }
}

#[test]
fn wilcoxon_refuses_bad_input() {
    assert_refused(wilcoxon(&[]), "no samples");
    assert_refused(wilcoxon(&[1.0, f64::NAN]), "index 1");
    assert_refused(wilcoxon(&[1.0; 1001]), "at most 1000");
}

fn mean_of(values: &[f64]) -> impl Fn(&[usize]) -> Option<f64> {
    |rows| Some(rows.iter().map(|&i| values[i]).sum::<f64>() / rows.len() as f64)
}

#[test]
fn resampling_sites_covers_the_truth_where_resampling_samples_does_not() {
    let mut rng = ChaCha8Rng::seed_from_u64(0);
    let sites: Vec<usize> = (0..400).map(|i| i / 10).collect();
    let samples: Vec<usize> = (0..400).collect();
    let mut covered = [0, 0];
    for seed in 0..200 {
        let levels: Vec<f64> = (0..40).map(|_| rng.random_range(-1.0..1.0)).collect();
        let values: Vec<f64> = sites
            .iter()
            .map(|&s| levels[s] + rng.random_range(-0.1..0.1))
            .collect();
        for (count, units) in covered.iter_mut().zip([&sites, &samples]) {
            let interval = Bootstrap::new(seed)
                .resamples(300)
                .interval(units, mean_of(&values))
                .unwrap();
            *count += i32::from(interval.low < 0.0 && 0.0 < interval.high);
        }
    }
    assert!(
        (178..=198).contains(&covered[0]) && covered[1] < 120,
        "{covered:?}"
    );
}

#[test]
fn the_seed_fixes_the_interval_and_the_level_its_width() {
    let values: Vec<f64> = (0..30).map(|i| f64::from(i).sqrt()).collect();
    let sites: Vec<usize> = (0..30).collect();
    let run = |bootstrap: Bootstrap| bootstrap.interval(&sites, mean_of(&values)).unwrap();
    let wide = run(Bootstrap::new(1));
    assert_eq!(wide, run(Bootstrap::new(1)));
    assert_ne!(wide, run(Bootstrap::new(2)));
    let narrow = run(Bootstrap::new(1).level(0.5));
    assert!(wide.low < narrow.low && narrow.high < wide.high);

    let both = |rows: &[usize]| mean_of(&values)(rows).map(|mean| [mean, rows.len() as f64]);
    let [mean, size] = Bootstrap::new(1).intervals(&sites, both).unwrap();
    assert_eq!((mean, size.low, size.high), (wide, 30.0, 30.0));
}

#[test]
fn undefined_resamples_are_counted_and_too_many_are_refused() {
    let sites: Vec<usize> = (0..10).collect();
    let bootstrap = Bootstrap::new(0);
    let needing = |n: usize| move |rows: &[usize]| (0..n).all(|i| rows.contains(&i)).then_some(1.0);
    // A resample misses a given site with chance 0.9^10 = 0.349.
    let undefined = bootstrap.interval(&sites, needing(1)).unwrap().undefined;
    assert!((620..780).contains(&undefined), "{undefined}");
    assert_refused(bootstrap.interval(&sites, needing(4)), "too few sites");
    assert_refused(
        bootstrap.interval(&sites, |_| Some(f64::NAN)),
        "whole sample",
    );
    assert_refused(bootstrap.interval(&["a", "a"], needing(0)), "1 site");
    assert_refused(
        bootstrap.resamples(0).interval(&sites, needing(0)),
        "resamples",
    );
    assert_refused(bootstrap.level(95.0).interval(&sites, needing(0)), "level");
}
