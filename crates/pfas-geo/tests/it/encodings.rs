use pfas_geo::Error;
use pfas_geo::hydrology::D8Encoding::{self, *};
use pfas_geo::hydrology::{Direction, Flow, FlowGrid};
use pfas_geo::ndarray::{Array2, array};

use crate::common::raster;

fn decode(codes: Array2<f32>, encoding: D8Encoding) -> pfas_geo::Result<FlowGrid> {
    FlowGrid::from_codes(&raster(codes), encoding)
}

#[test]
fn each_code_points_where_its_program_draws_it() {
    let esri = [[32, 64, 128], [16, 0, 1], [8, 4, 2]];
    let roses = [
        (Esri, esri),
        (HydroSheds, esri),
        (Merit, esri),
        (Whitebox, [[64, 128, 1], [32, 0, 2], [16, 8, 4]]),
        (TauDem, [[4, 3, 2], [5, 0, 1], [6, 7, 8]]),
        (Grass, [[3, 2, 1], [4, 0, 8], [5, 6, 7]]),
        (Saga, [[7, 0, 1], [6, 0, 2], [5, 4, 3]]),
        (Ldd, [[7, 8, 9], [4, 0, 6], [1, 2, 3]]),
    ];
    assert_eq!(roses.map(|rose| rose.0), D8Encoding::ALL);
    for (encoding, rose) in roses {
        for direction in Direction::ALL {
            let (row, col) = direction.step((1, 1), (3, 3)).unwrap();
            assert_eq!(encoding.code(direction), rose[row][col]);
            assert_eq!(
                encoding.decode(rose[row][col].into()),
                Some(Flow::To(direction))
            );
        }
    }
    assert_eq!(Merit.decode(-128.0), Some(Flow::To(Direction::NorthEast)));
}

#[test]
fn odd_codes_are_decoded_or_named_under_every_encoding() {
    let (sink, missing, to) = (Some(Flow::Sink), Some(Flow::Missing), |d| Some(Flow::To(d)));
    let codes = [3.0, 247.0, 248.0, 255.0, -1.0, 1.5];
    for (encoding, expected) in [
        (Esri, [sink, sink, sink, sink, None, None]),
        (HydroSheds, [None, missing, None, sink, sink, None]),
        (Merit, [None, missing, None, sink, sink, None]),
        (Whitebox, [None; 6]),
        (TauDem, [to(Direction::North), None, None, None, None, None]),
        (
            Grass,
            [
                to(Direction::NorthWest),
                None,
                None,
                None,
                to(Direction::NorthEast),
                None,
            ],
        ),
        (
            Saga,
            [to(Direction::SouthEast), None, None, sink, sink, None],
        ),
        (
            Ldd,
            [to(Direction::SouthEast), None, None, missing, None, None],
        ),
    ] {
        for (code, expected) in codes.into_iter().zip(expected) {
            match decode(array![[f32::NAN, code]], encoding) {
                Ok(flow) => assert_eq!(Some(flow.flows()[(0, 1)]), expected, "{encoding} {code}"),
                Err(error) => {
                    assert_eq!(expected, None, "{encoding} {code}");
                    assert!(
                        matches!(error, Error::UnknownCode { cell: (0, 1), value, .. } if value == code.into())
                    );
                }
            }
        }
    }
}

#[test]
fn a_circle_is_a_sink_or_an_error_and_never_hangs() {
    let pair = decode(array![[1.0, 16.0]], Esri).unwrap();
    assert_eq!(pair.flows().as_slice(), [Flow::Sink; 2]);
    assert_eq!(pair.trace((0, 0)).count(), 0);
    assert!(matches!(
        decode(array![[1.0, 16.0]], Merit),
        Err(Error::Cycle { .. })
    ));
    let fed_ring = array![[1.0, 1.0, 4.0], [1.0, 64.0, 16.0]];
    assert!(matches!(
        decode(fed_ring, Esri),
        Err(Error::Cycle { cell: (0, 1) })
    ));
}

#[test]
fn a_clipped_grid_leaves_by_its_edge_and_mass_balances() {
    let flow = decode(array![[1.0, 1.0, 1.0], [1.0, 1.0, 1.0]], Esri).unwrap();
    assert_eq!(flow.accumulation().unwrap().as_slice(), [1, 2, 3, 1, 2, 3]);
    assert_eq!(flow.downstream((0, 2)), None);
}

#[test]
fn a_path_into_a_missing_cell_ends_before_it() {
    let flow = decode(array![[1.0, f32::NAN]], Esri).unwrap();
    assert_eq!(flow.trace((0, 0)).count(), 0);
    assert_eq!(flow.accumulation().unwrap().as_slice(), [1, 0]);
}

#[test]
fn zero_is_north_in_saga() {
    let flow = decode(Array2::zeros((3, 2)), Saga).unwrap();
    assert_eq!(flow.accumulation().unwrap().as_slice(), [3, 3, 2, 2, 1, 1]);
}
