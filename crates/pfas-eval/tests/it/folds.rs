use pfas_eval::*;
use proptest::prelude::*;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use crate::{assert_refused, seeded};

/// Points that often coincide or lie exactly a patch apart, each with a small number.
fn tagged_points() -> impl Strategy<Value = (Vec<[f64; 2]>, Vec<u8>)> {
    let coordinate = || prop_oneof![3 => (-12..12).prop_map(f64::from), 1 => -12.0..12.0];
    prop::collection::vec(([coordinate(), coordinate()], 0..3u8), 1..50)
        .prop_map(|samples| samples.into_iter().unzip())
}

fn apart(a: [f64; 2], b: [f64; 2]) -> f64 {
    (a[0] - b[0]).abs().max((a[1] - b[1]).abs())
}

fn components_by_flooding(points: &[[f64; 2]], size: f64) -> Vec<usize> {
    let mut found = vec![None; points.len()];
    let mut component = 0;
    while let Some(start) = found.iter().position(Option::is_none) {
        let mut stack = vec![start];
        while let Some(i) = stack.pop() {
            if found[i].replace(component).is_none() {
                stack.extend((0..points.len()).filter(|&j| apart(points[i], points[j]) < size));
            }
        }
        component += 1;
    }
    found.into_iter().flatten().collect()
}

proptest! {
    #![proptest_config(seeded(1000))]

    #[test]
    fn components_equal_a_flood_fill((points, _) in tagged_points(), size in (1..7).prop_map(f64::from)) {
        prop_assert_eq!(overlap_components(&points, size)?, components_by_flooding(&points, size));
    }

    #[test]
    fn the_overlap_count_equals_brute_force((points, folds) in tagged_points(), size in (1..7).prop_map(f64::from)) {
        let all = 0..points.len();
        let leaks = |&i: &usize| all.clone().any(|j| folds[i] != folds[j] && apart(points[i], points[j]) < size);
        prop_assert_eq!(count_cross_fold_overlaps(&points, size, &folds)?, all.clone().filter(leaks).count());
    }

    #[test]
    fn no_patches_of_different_folds_overlap((points, labels) in tagged_points(), folds in 2..6usize, seed: u64) {
        let components = components_by_flooding(&points, 4.0).into_iter().max().unwrap() + 1;
        let result = overlap_folds(&points, 4.0, &labels, folds, seed);
        if components < folds {
            assert_refused(result, "fewer folds or smaller patches");
        } else {
            let mut assigned = result?;
            prop_assert_eq!(count_cross_fold_overlaps(&points, 4.0, &assigned)?, 0);
            assigned.sort();
            assigned.dedup();
            prop_assert_eq!(assigned, (0..folds).collect::<Vec<_>>());
        }
    }

    #[test]
    fn groups_stay_whole_in_any_row_order(samples in prop::collection::vec((0..12u8, any::<bool>()), 30..80), seed: u64) {
        let (mut groups, mut labels): (Vec<_>, Vec<_>) = samples.into_iter().unzip();
        let mut folds = group_folds(&groups, &labels, 3, seed)?;
        for (group, fold) in groups.iter().zip(&folds) {
            prop_assert_eq!(*fold, folds[groups.iter().position(|g| g == group).unwrap()]);
        }
        groups.reverse();
        labels.reverse();
        folds.reverse();
        prop_assert_eq!(group_folds(&groups, &labels, 3, seed)?, folds);
    }

    #[test]
    fn blocks_stay_whole_and_the_buffer_is_exact((mut points, mut labels) in tagged_points(), buffer in (0..4).prop_map(f64::from)) {
        points.extend([[100.0, 0.0], [200.0, 0.0], [300.0, 0.0]]);
        labels.extend([0, 1, 2]);
        let splits = block_splits(&points, 6.0, buffer, &labels, 3, 0);
        prop_assume!(!matches!(splits, Err(Error::NoTrainingSamples { .. })));
        let block = |i: usize| points[i].map(|x| (x / 6.0).floor());
        let mut tested = Vec::<usize>::new();
        for split in splits? {
            let others = (0..points.len()).filter(|&i| split.test.iter().all(|&t| block(t) != block(i)));
            let near = |&i: &usize| split.test.iter().any(|&t| apart(points[i], points[t]) < buffer);
            let (buffered, train): (Vec<_>, Vec<_>) = others.partition(near);
            prop_assert_eq!(buffered.len() + train.len() + split.test.len(), points.len());
            prop_assert_eq!((&split.buffered, &split.train), (&buffered, &train));
            tested.extend(&split.test);
        }
        tested.sort();
        prop_assert_eq!(tested, (0..points.len()).collect::<Vec<_>>());
    }
}

#[test]
fn folds_are_balanced_in_size_and_in_a_rare_class() {
    for seed in 0..20 {
        let mut rng = ChaCha8Rng::seed_from_u64(seed);
        let (mut groups, mut labels) = (Vec::new(), Vec::new());
        for group in 0..60 {
            let rate = if group % 4 == 0 { 0.6 } else { 0.98 };
            for _ in 0..rng.random_range(1..25) {
                groups.push(group);
                labels.push(rng.random_bool(rate));
            }
        }
        let folds = group_folds(&groups, &labels, 5, seed).unwrap();
        for classes in [&[false][..], &[true], &[false, true]] {
            let rows: Vec<usize> = (0..labels.len())
                .filter(|&i| classes.contains(&labels[i]))
                .collect();
            for fold in 0..5 {
                let share =
                    rows.iter().filter(|&&i| folds[i] == fold).count() as f64 / rows.len() as f64;
                assert!(
                    (0.15..0.25).contains(&share),
                    "seed {seed}, {classes:?}: {share}"
                );
            }
        }
    }
}

#[test]
fn repeat_visits_leak_through_a_random_split_but_not_through_overlap_folds() {
    let mut rng = ChaCha8Rng::seed_from_u64(0);
    let (mut points, mut labels) = (Vec::new(), Vec::new());
    for _ in 0..400 {
        let (site, label) = (
            [(); 2].map(|()| rng.random_range(0.0..1e6)),
            rng.random_bool(0.5),
        );
        for _ in 0..4 {
            points.push(site.map(|x| x + rng.random_range(-100.0..100.0)));
            labels.push(label);
        }
    }
    let all = 0..points.len();
    let nearest_neighbour_f1 = |folds: &[usize]| {
        let call = |i: usize| {
            let training = all.clone().filter(|&j| folds[j] != folds[i]);
            labels[training
                .min_by_key(|&j| apart(points[i], points[j]) as u64)
                .unwrap()]
        };
        let calls: Vec<bool> = all.clone().map(call).collect();
        ConfusionMatrix::binary(&labels, &calls)
            .unwrap()
            .macro_average()
            .f1
    };
    let random = group_folds(&all.clone().collect::<Vec<_>>(), &labels, 5, 0).unwrap();
    assert!(nearest_neighbour_f1(&random) > 0.95);
    let spatial = overlap_folds(&points, 7680.0, &labels, 5, 0).unwrap();
    assert!((0.4..0.6).contains(&nearest_neighbour_f1(&spatial)));
}

#[test]
fn dense_clusters_need_no_pairwise_work() {
    // Comparing all pairs of these would take 2e10 steps.
    let points: Vec<[f64; 2]> = (0..200_000)
        .map(|i| [f64::from(i) * 1e-6, f64::from(i % 2) * 1.5])
        .collect();
    let components = overlap_components(&points, 1.0).unwrap();
    assert!(components.iter().enumerate().all(|(i, &c)| c == i % 2));
    assert_eq!(count_cross_fold_overlaps(&points, 1.0, &components), Ok(0));
}

#[test]
fn bad_input_is_refused() {
    let points = [[0.0, 0.0], [1.0, 1.0]];
    assert_refused(
        overlap_components(&[[0.0, 0.0], [0.0, f64::NAN]], 1.0),
        "index 1",
    );
    assert_refused(overlap_components(&points, 0.0), "patch size");
    assert_refused(count_cross_fold_overlaps(&points, 1.0, &[0]), "folds");
    assert_refused(group_folds(&[1, 2], &[0, 1], 1, 0), "number of folds");
    assert_refused(group_folds(&[1, 2], &[0, 1], usize::MAX, 0), "2 group(s)");
    assert_refused(group_folds(&[1, 2], &[0], 2, 0), "labels");
    assert_refused(
        block_splits(&points, 9.0, 0.0, &[0, 1], 2, 0),
        "1 occupied block",
    );
    assert_refused(
        block_splits(&points, f64::NAN, 0.0, &[0, 1], 2, 0),
        "block size",
    );
    assert_refused(buffered_splits(&points, -1.0, &[0, 1]), "buffer");
    assert_refused(
        buffered_splits(&points, 2.0, &[0, 1]),
        "no sample to train on",
    );
}
