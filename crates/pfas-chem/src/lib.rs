//! PFAS analytes, units, laboratory tables, standards and the hazard index.
