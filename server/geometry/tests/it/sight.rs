//! What blocks a straight line.

use ledger_geometry::{DoorSet, Map, Shapes};

use crate::*;

fn blocked_after(shapes: &Shapes, line: [f64; 4]) -> Option<f64> {
    let (map, ends) = (Map::new(shapes.clone()), points(&line));
    let found = map.blocked_after(ends[0], ends[1], &DoorSet::from_iter([0]), &mut 0);
    assert_eq!(map.is_clear(ends[1], ends[0], &DoorSet::from_iter([0]), &mut 0), found.is_none());
    found.map(|distance| (distance * 1e3).round() / 1e3)
}

#[test]
fn grazing_does_not_block_and_passing_between_two_that_touch_does() {
    let one = Shapes { blocks: vec![square(1.0, 0.0)], ..Shapes::default() };
    assert_eq!(blocked_after(&one, [0.0, 0.0, 5.0, 0.0]), None);
    assert_eq!(blocked_after(&one, [0.0, 0.0, 3.0, 3.0]), None);
    assert_eq!(blocked_after(&one, [0.0, -1.0, 3.0, 2.0]), Some(1.414));
    let two = Shapes { blocks: vec![square(1.0, 0.0), square(0.0, 1.0)], ..Shapes::default() };
    assert_eq!(blocked_after(&two, [0.0, 0.0, 3.0, 3.0]), Some(1.414));
    let apart = Shapes { blocks: vec![square(1.0, 0.0), square(3.0, -1.0)], ..Shapes::default() };
    assert_eq!(blocked_after(&apart, [0.0, 0.0, 5.0, 0.0]), None);
    let step = Shapes { walls: vec![points(&[1.0, 1.0, 1.0, 0.0, 2.0, 0.0, 2.0, -1.0])], ..Shapes::default() };
    assert_eq!(blocked_after(&step, [0.0, 0.0, 5.0, 0.0]), Some(2.0));
}

#[test]
fn pillars_are_true_circles_and_only_closed_doors_block() {
    let mut shapes = Shapes { pillars: vec![(point(3.0, 1.0), 1_000_000)], ..Shapes::default() };
    assert_eq!(blocked_after(&shapes, [0.0, 0.0, 5.0, 0.0]), None);
    assert_eq!(blocked_after(&shapes, [0.0, 1.0, 5.0, 1.0]), Some(2.0));
    shapes.pillars.push((point(3.0, -1.0), 1_000_000));
    assert_eq!(blocked_after(&shapes, [0.0, 0.0, 5.0, 0.0]), Some(3.0));
    let doors = vec![[point(2.0, -1.0), point(2.0, 1.0)], [point(1.0, -1.0), point(1.0, 1.0)]];
    assert_eq!(blocked_after(&Shapes { doors, ..Shapes::default() }, [0.0, 0.0, 5.0, 0.0]), Some(2.0));
}

#[test]
fn a_polygon_that_crosses_itself_is_filled_in_both_its_halves() {
    let mut shapes = Shapes::default();
    shapes.add_block(points(&[0.0, 0.0, 4.0, 4.0, 4.0, 0.0, 0.0, 4.0]));
    let (map, places) = (Map::new(shapes), points(&[1.0, 2.0, 3.0, 2.0, 2.0, 1.0, 0.0, 2.0]));
    assert_eq!(Vec::from_iter(places.iter().map(|&at| map.is_in_block(at, &mut 0))), [true, true, false, false]);
}
