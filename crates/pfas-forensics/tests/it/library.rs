//! Reading libraries and manifests.

use std::fs;

use pfas_forensics::{Library, Origin};

use crate::{data, in_ng_per_litre};

/// Reads the first of `files`.
fn read(files: &[(&str, &str)]) -> Result<Library, String> {
    let folder = tempfile::tempdir().unwrap();
    files
        .iter()
        .for_each(|(name, text)| fs::write(folder.path().join(name), text).unwrap());
    Library::read(folder.path().join(files[0].0), &in_ng_per_litre())
        .map_err(|error| error.to_string())
}

#[test]
fn labels_are_read_as_users_write_them() {
    let text = "Sample ID;Source;Source Type;Origin;PFOS;PFOA\nA;Base;Military;AFFF;9;1\nB;base;military;afff;5;<2\nC;Works;plating;Non-AFFF;3;4\nD;Works;plating;non afff;ND;ND\n";
    let library = read(&[("library.csv", text)]).unwrap();
    assert_eq!(
        (library.source_types(), library.sites()),
        (vec!["military", "plating"], vec!["Works", "base"])
    );
    assert_eq!(
        library
            .samples()
            .map(|(_, provenance)| provenance.origin)
            .collect::<Vec<_>>(),
        [Origin::NonAfff, Origin::Afff, Origin::Afff]
    );
    assert!(
        library
            .notes()
            .iter()
            .any(|note| note.contains("no detects"))
    );
}

#[test]
fn faults_name_their_cause() {
    for (rows, cause) in [
        ("A,s,t,foam,9,1", "row 2, column \"origin\": \"foam\""),
        ("A,,t,afff,9,1", "column \"source\""),
        ("A,s,t,afff,9,1\nB,s,u,afff,9,1", "two types"),
        ("A,s,t,afff,ND,ND", "library is empty"),
    ] {
        let fault = read(&[(
            "library.csv",
            &format!("sample_id,source,source_type,origin,PFOS,PFOA\n{rows}\n"),
        )])
        .unwrap_err();
        assert!(fault.contains(cause), "{fault}");
    }
    assert!(
        read(&[("library.csv", "sample_id,PFOS,PFOA\nA,1,2\n")])
            .unwrap_err()
            .contains("column named \"source\"")
    );
}

#[test]
fn a_manifest_joins_files() {
    let wells = "Sample,Point,Facility,PFOS,PFOA\nMW-1,Inlet,F1,9,1\nMW-2,Outlet,F2,1,9\n";
    let entry = |path: &str, rest: &str| {
        format!("[[file]]\npath = '{path}'\nsource = '{path}'\norigin = 'mixed'\n{rest}\n")
    };
    let read = |manifest: &str| {
        read(&[
            ("library.toml", manifest),
            ("a.csv", wells),
            ("b.csv", wells),
        ])
    };
    let library = read(
        &(entry("a.csv", "site_column = 'Facility'")
            + &entry("b.csv", "site = 'F3'\nonly = { Point = ['inlet'] }")),
    )
    .unwrap();
    let mut ids: Vec<_> = library.samples().map(|(id, _)| id).collect();
    ids.sort_unstable();
    assert_eq!(
        (ids, library.sites()),
        (
            vec!["a.csv: MW-1", "a.csv: MW-2", "b.csv: MW-1"],
            vec!["F1", "F2", "F3"]
        )
    );

    for (manifest, cause) in [
        (String::new(), "library is empty"),
        (entry("a.csv", "").repeat(2), "two samples"),
        (entry("c.csv", ""), "c.csv"),
        (entry("a.csv", "sight = 'F'"), "sight"),
        (entry("a.csv", "site_column = 'Plant'"), "Plant"),
        (
            entry("a.csv", "only = { Point = ['Inlet', 'Outlte'] }"),
            "Outlte",
        ),
    ] {
        let fault = read(&manifest).unwrap_err();
        assert!(fault.contains(cause), "{fault}");
    }
}

#[test]
#[ignore = "needs PFAS_DATA"]
fn geotracker_downloads_make_a_library() {
    let entries = ["goleta", "lompoc", "whittier"].map(|name| {
        let path = data(&format!("lab-files/geotracker_{name}.csv"));
        format!("[[file]]\npath = {path:?}\nsource = '{name}'\nsource_type = 'wwtp'\norigin = 'mixed'\nsite_column = 'GLOBAL ID'\n")
    });
    let library = read(&[("library.toml", &entries.concat())]).unwrap();
    assert!(library.sites().contains(&"NPD100051597") && library.sites().contains(&"WDR100001741"));
    assert!(library.samples().len() >= 10);
}
