use std::fs;

use pfas_geo::ndarray::Array2;
use pfas_geo::{Stamp, stamps};

use super::Tiff;

#[test]
fn a_change_to_the_source_of_a_vrt_changes_its_stamps() {
    let tiff = Tiff::new(&Array2::<u8>::zeros((4, 4)));
    let vrt = |name: &str, source: &str| {
        let text = format!(
            r#"<VRTDataset rasterXSize="4" rasterYSize="4"><VRTRasterBand dataType="Byte" band="1">
            <SimpleSource><SourceFilename relativeToVRT="1">{source}</SourceFilename></SimpleSource>
            </VRTRasterBand></VRTDataset>"#
        );
        let path = tiff.folder.path().join(name);
        fs::write(&path, text).map(|()| path).unwrap()
    };
    vrt("inner.vrt", "input.tif");
    let outer = vrt("outer.vrt", "inner.vrt");
    let before = stamps(&outer);
    assert!(before.len() == 3 && before.iter().all(|stamp| stamp.version.is_some()));
    assert_eq!(stamps(&outer), before);
    let longer = Tiff::new(&Array2::<u16>::zeros((4, 4)));
    fs::copy(&longer.path, &tiff.path).unwrap();
    assert_ne!(stamps(&outer), before);

    assert_eq!(stamps(vrt("circle.vrt", "./circle.vrt")).len(), 1);
    assert_eq!(stamps(tiff.folder.path()).len(), 5);
    assert_eq!(Stamp::of(tiff.folder.path().join("absent")).version, None);
}
