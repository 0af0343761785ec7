//! The legends of published land-cover products.

use super::{Class, CoverKind, Legend};

impl Legend {
    /// The US National Land Cover Database from 2001 on, with Alaska's classes and the two
    /// transitional forest classes of the science product. 0, 127, 250 and 255 are missing.
    pub fn nlcd() -> Self {
        use CoverKind::*;
        let classes = [
            (11, "Open water", Water),
            (12, "Perennial ice or snow", Ice),
            (21, "Developed, open space", Developed),
            (22, "Developed, low intensity", Developed),
            (23, "Developed, medium intensity", Developed),
            (24, "Developed, high intensity", Developed),
            (31, "Barren land", Barren),
            (41, "Deciduous forest", Forest),
            (42, "Evergreen forest", Forest),
            (43, "Mixed forest", Forest),
            (45, "Transitional forest, shrub", Shrub),
            (46, "Transitional forest, herbaceous", Grass),
            (51, "Dwarf scrub", Shrub),
            (52, "Shrub or scrub", Shrub),
            (71, "Grassland", Grass),
            (72, "Sedge", Grass),
            (73, "Lichens", Grass),
            (74, "Moss", Grass),
            (81, "Pasture or hay", Grass),
            (82, "Cultivated crops", Crops),
            (90, "Woody wetland", Wetland),
            (95, "Emergent herbaceous wetland", Wetland),
        ];
        Self::new("NLCD", table(&classes), vec![0, 127, 250, 255]).expect("the codes are distinct")
    }

    /// The IGBP classes of MODIS land cover. Water is 0 (MCD12C1) or 17 (MCD12Q1); 254 and 255
    /// are missing.
    pub fn igbp() -> Self {
        use CoverKind::*;
        let mut classes = table(&[
            (0, "Water", Water),
            (1, "Evergreen needleleaf forest", Forest),
            (2, "Evergreen broadleaf forest", Forest),
            (3, "Deciduous needleleaf forest", Forest),
            (4, "Deciduous broadleaf forest", Forest),
            (5, "Mixed forest", Forest),
            (6, "Closed shrubland", Shrub),
            (7, "Open shrubland", Shrub),
            (8, "Woody savanna", Forest),
            (9, "Savanna", Grass),
            (10, "Grassland", Grass),
            (11, "Permanent wetland", Wetland),
            (12, "Cropland", Crops),
            (13, "Urban and built-up", Developed),
            (14, "Cropland and natural vegetation mosaic", Crops),
            (15, "Permanent snow and ice", Ice),
            (16, "Barren", Barren),
        ]);
        classes[0].also.push(17);
        Self::new("IGBP", classes, vec![254, 255]).expect("the codes are distinct")
    }
}

fn table(rows: &[(i32, &str, CoverKind)]) -> Vec<Class> {
    rows.iter()
        .map(|&(code, name, kind)| Class::new(code, name, kind))
        .collect()
}
