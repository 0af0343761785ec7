//! Blanks, spikes, repeats and isomers.

use pfas_chem::Reason;

use crate::{assert_says, check, read, shown};

fn long(rows: &str) -> String {
    format!(
        "Sample,Analyte,Result,Unit\n{}",
        Vec::from_iter(rows.split(';').map(|row| format!("{row},ng/L"))).join("\n")
    )
}

#[test]
fn blanks_and_spikes_are_known_by_name_or_type() {
    let cases = [
        (
            Reason::FieldBlank,
            "FB1|Field Blank|SW-FB-0412|INF-001FB|Trip blank 2|EB-1|FRB",
        ),
        (
            Reason::LabControl,
            "Method Blank|LCS 320-1/2-A|MW-1 MS|MW-1MSD|OPR|Matrix spike",
        ),
    ];
    for (reason, names) in cases {
        for name in names.split('|') {
            let file = read(&long(&format!("A,PFOS,50;{name},PFOS,1")));
            assert_eq!(
                Vec::from_iter(file.exclusions().map(|row| (row.sample, row.reason))),
                [(name, reason)]
            );
        }
    }
    let typed = "Sample,Sample type,Analyte,Result,Unit\nA,Normal,PFOS,50,ng/L\nA,MS,PFOS,90,ng/L\nB,Quality Control Sample-Field Blank,PFOS,1,ng/L\n\
        C,Quality Control Sample-Field Replicate,PFOS,51,ng/L";
    assert_eq!(shown(&read(typed)), "A: PFOS 50; C: PFOS 51");
}

#[test]
fn places_that_sound_like_quality_control_are_kept() {
    for name in [
        "Blank Creek 1",
        "Travis AFB",
        "MS-104",
        "MSD Outfall 2",
        "Blanket Bay",
        "{31CB3794-8F7B-44FB-907F-70505F2DA73C}",
        "MCL-01",
        "Max Creek",
        "Standard Oil 3",
    ] {
        assert_eq!(
            read(&format!("Sample,PFOS (ng/L)\n{name},5")).samples[0].id,
            name
        );
    }
    assert_eq!(
        read("Sample,Latitude,PFOS (ng/L)\nTB-10,43.6,5\nLCS-2,42.5,5\nBLK-9,46.6,5")
            .samples
            .len(),
        3
    );
    let boring = read(&long("TB-1,PFOS,50;TB-1,PFOA,9;TB-1,PFHxS,30"));
    assert_says(boring.notes.join(""), &["named like blanks", "TB-1"]);
}

#[test]
fn detections_near_the_days_field_blank_are_flagged_and_kept() {
    let file = read(
        "Sample,Date,PFOS (ng/L)\nFB-1,2023-01-15,2\nA,2023-01-15,10\nB,2023-01-15,10.1\nC,2023-01-16,3",
    );
    assert_eq!(shown(&file), "A: PFOS 10; B: PFOS 10.1; C: PFOS 3");
    assert_eq!(
        Vec::from_iter(
            file.samples
                .iter()
                .map(|sample| sample.readings()[0].flags.near_field_blank)
        ),
        [true, false, false]
    );
}

#[test]
fn repeats_are_chosen_among_and_never_summed() {
    for (first, second, expected) in [
        ("900 E", "700 D", "A: PFOS 700"),
        ("<20", "3", "A: PFOS 3"),
        ("<20", "<2", "A: PFOS <2"),
        ("ND", "<2", "A: PFOS <2"),
        ("5", "6", "A: PFOS 6"),
    ] {
        for [a, b] in [[first, second], [second, first]] {
            let file = read(&long(&format!("A,PFOS,{a};A,PFOS,{b}")));
            assert_eq!(
                (
                    shown(&file).as_str(),
                    file.used(),
                    file.exclusion_counts()[&Reason::Repeat]
                ),
                (expected, 1, 1)
            );
        }
    }
}

#[test]
fn isomers_are_added_unless_their_total_is_given() {
    check([
        (long("A,L-PFOS,7;A,Br-PFOS,3"), "A: PFOS 10"),
        (long("A,PFOS (linear),7;A,PFOS (branched),<1"), "A: PFOS 7"),
        (long("A,Linear PFOS,<2;A,Branched PFOS,<1"), "A: PFOS <3"),
        (
            long("A,n-PFOS,7;A,br-PFOS,3;A,Total PFOS,10.5"),
            "A: PFOS 10.5",
        ),
        (long("A,PFOS (linear and branched),10"), "A: PFOS 10"),
        (
            "Sample,L-PFOS (ng/L),Br-PFOS (ng/L)\nA,7,3".to_owned(),
            "A: PFOS 10",
        ),
    ]);
    let is_partial = |rows| {
        read(&long(rows)).samples[0].readings()[0]
            .flags
            .partial_isomers
    };
    assert!(is_partial("A,L-PFOS,7") && !is_partial("A,L-PFOS,7;A,Br-PFOS,3"));
}

#[test]
fn results_after_oxidation_do_not_mix_with_ordinary_ones() {
    check([(
        "Sample,Method,Analyte,Result,Unit\nA,537 Pre-TOP,PFBA,5,ng/L\nA,537 Post-TOP,PFBA,80,ng/L",
        "A: PFBA 5",
    )]);
}
