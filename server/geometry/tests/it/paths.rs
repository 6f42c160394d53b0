//! Routes, casts and slides on small maps.

use ledger_geometry::{DoorSet, Navigator, Shapes};

use crate::*;

const HALF: i64 = 500_000;

fn with_navigator<T>(shapes: &Shapes, radius: i64, closed: &[usize], run: impl FnOnce(&mut Navigator) -> T) -> T {
    let (terrain, closed) = (terrain(shapes.clone(), &[radius]), DoorSet::from_iter(closed.iter().copied()));
    run(&mut Navigator::new(terrain.mesh(radius).unwrap(), &closed))
}

#[test]
fn a_point_turns_exactly_at_corners_and_never_slips_between_two_that_meet() {
    let shapes = Shapes { blocks: vec![square(1.0, 0.0), square(0.0, 1.0)], ..Shapes::default() };
    let mut route = Vec::new();
    with_navigator(&shapes, 0, &[], |it| it.route(point(0.5, 0.25), point(2.0, 1.5), &mut route));
    assert_eq!(route, points(&[0.5, 0.25, 1.0, 0.0, 2.0, 0.0, 2.0, 1.0, 2.0, 1.5]));
}

#[test]
fn a_body_fits_a_gap_of_just_its_own_width() {
    let walls = vec![points(&[0.0, -9.0, 0.0, -0.5]), points(&[0.0, 0.5, 0.0, 9.0])];
    let shapes = Shapes { walls, ..Shapes::default() };
    let length = |radius| with_navigator(&shapes, radius, &[], |it| it.path_length(point(-2.0, 0.0), point(2.0, 0.0)));
    assert_eq!(length(HALF), Some(4.0));
    assert!(length(HALF + 1) > Some(18.0));
}

#[test]
fn doors_that_meet_block_apart_and_together() {
    let doors = vec![[point(5.0, 0.0), point(5.0, 2.0)], [point(5.0, 2.0), point(5.0, 4.0)]];
    let shapes = Shapes { doors, edge: Some([point(0.0, 0.0), point(10.0, 4.0)]), ..Shapes::default() };
    let length =
        |closed: &[usize]| with_navigator(&shapes, 0, closed, |it| it.path_length(point(4.0, 1.0), point(6.0, 1.0)));
    assert_eq!([length(&[]), length(&[1]), length(&[0, 1])], [Some(2.0), Some(2.0), None]);
    assert!((length(&[0]).unwrap() - 8_f64.sqrt()).abs() < 1e-9);
    let just_beyond = with_navigator(&shapes, 0, &[0, 1], |it| it.path_length(point(4.0, 1.0), point(5.001, 1.0)));
    assert_eq!(just_beyond, None);
    assert_eq!(with_navigator(&shapes, HALF, &[0], |it| it.nearest_free(point(5.1, 1.0))), Some(point(5.5, 1.0)));
    assert_eq!(with_navigator(&shapes, 6 * HALF, &[], |it| it.nearest_free(point(5.0, 1.0))), None);
}

#[test]
fn a_cast_runs_along_a_wall_and_ends_at_the_next() {
    let shapes = Shapes { walls: vec![points(&[0.0, 0.0, 5.0, 0.0, 5.0, 5.0])], ..Shapes::default() };
    let ends = with_navigator(&shapes, HALF, &[], |it| it.cast(point(1.0, 0.5), point(9.0, 0.5)));
    assert_eq!(ends, Some([point(1.0, 0.5), point(4.5, 0.5)]));
}

#[test]
fn a_slide_ends_in_a_corner_or_head_on() {
    let shapes = Shapes { edge: Some([point(0.0, 0.0), point(10.0, 4.0)]), ..Shapes::default() };
    let slide = |direction| {
        let mut route = Vec::new();
        with_navigator(&shapes, HALF, &[], |it| it.slide(point(1.0, 1.0), direction, &mut route));
        route
    };
    assert_eq!(slide([1, 1]), points(&[1.0, 1.0, 3.5, 3.5, 9.5, 3.5]));
    assert_eq!(slide([0, 1]), points(&[1.0, 1.0, 1.0, 3.5]));
}
