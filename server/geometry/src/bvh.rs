//! A bounding volume hierarchy: a tree of boxes, with which a query passes over most of a map.

use std::ops::ControlFlow;

use crate::vector::Vector;

const LEAF_ITEMS: usize = 4;

#[derive(Clone, Copy, Debug)]
pub struct Aabb {
    pub min: Vector,
    pub max: Vector,
}

impl Aabb {
    pub fn of(points: impl IntoIterator<Item = Vector>) -> Self {
        let empty = Self { min: Vector::new(f64::MAX, f64::MAX), max: Vector::new(f64::MIN, f64::MIN) };
        points.into_iter().fold(empty, |Self { min, max }, point| Self {
            min: Vector::new(min.x.min(point.x), min.y.min(point.y)),
            max: Vector::new(max.x.max(point.x), max.y.max(point.y)),
        })
    }

    pub fn padded(self, by: f64) -> Self {
        Self { min: self.min - Vector::new(by, by), max: self.max + Vector::new(by, by) }
    }

    #[inline]
    pub fn meets(&self, other: &Self) -> bool {
        (self.min.x <= other.max.x)
            & (other.min.x <= self.max.x)
            & (self.min.y <= other.max.y)
            & (other.min.y <= self.max.y)
    }

    fn squared_distance(&self, point: Vector) -> f64 {
        let outside = |low: f64, at: f64, high: f64| (low - at).max(at - high).max(0.0);
        let gap = Vector::new(outside(self.min.x, point.x, self.max.x), outside(self.min.y, point.y, self.max.y));
        gap.dot(gap)
    }
}

/// Nodes lie in depth-first order, so a node's first child follows it.
struct Node {
    aabb: Aabb,
    /// The node after all that is below this one.
    skip: u32,
    /// A leaf's part of [`Bvh::items`]. It is empty for any other node.
    items: (u32, u32),
}

pub struct Bvh {
    nodes: Vec<Node>,
    items: Vec<u32>,
}

impl Bvh {
    /// Items go by their positions in `boxes`.
    pub fn new(boxes: &[Aabb]) -> Self {
        let mut tree = Self { nodes: Vec::new(), items: (0..boxes.len() as u32).collect() };
        if !boxes.is_empty() {
            tree.split(boxes, 0, boxes.len());
        }
        tree
    }

    fn split(&mut self, boxes: &[Aabb], start: usize, end: usize) {
        let (items, node) = (&mut self.items[start..end], self.nodes.len());
        let centre = |item: u32| boxes[item as usize].min + boxes[item as usize].max;
        let aabb = Aabb::of(items.iter().flat_map(|&item| [boxes[item as usize].min, boxes[item as usize].max]));
        let is_leaf = items.len() <= LEAF_ITEMS;
        self.nodes.push(Node { aabb, skip: 0, items: if is_leaf { (start as u32, end as u32) } else { (0, 0) } });
        // Both orders are total, so that the tree does not depend on how the standard library sorts.
        if is_leaf {
            items.sort_unstable();
        } else {
            let (centres, half) = (Aabb::of(items.iter().map(|&item| centre(item))), items.len() / 2);
            let spread = centres.max - centres.min;
            let key = |item: u32| if spread.x > spread.y { centre(item).x } else { centre(item).y };
            items.select_nth_unstable_by(half, |&a, &b| key(a).total_cmp(&key(b)).then(a.cmp(&b)));
            self.split(boxes, start, start + half);
            self.split(boxes, start + half, end);
        }
        self.nodes[node].skip = self.nodes.len() as u32;
    }

    fn leaf(&self, node: &Node) -> &[u32] {
        &self.items[node.items.0 as usize..node.items.1 as usize]
    }

    /// Visits the items of each leaf whose box is wanted, until `visit` breaks. Returns how many boxes were tested.
    #[inline]
    pub fn search(&self, is_wanted: impl Fn(&Aabb) -> bool, mut visit: impl FnMut(u32) -> ControlFlow<()>) -> u64 {
        let (mut at, mut tested) = (0, 0);
        while let Some(node) = self.nodes.get(at) {
            tested += 1;
            if !is_wanted(&node.aabb) {
                at = node.skip as usize;
                continue;
            }
            at += 1;
            if self.leaf(node).iter().try_for_each(|&item| visit(item)).is_break() {
                break;
            }
        }
        tested
    }

    /// Visits every item that may be nearer to a point than those before it. `measure` gives the squared distance of the
    /// nearest so far.
    pub fn approach(&self, point: Vector, mut measure: impl FnMut(u32) -> f64) {
        let (mut stack, mut nearest) = (smallvec::SmallVec::<[usize; 32]>::new(), f64::MAX);
        stack.extend((!self.nodes.is_empty()).then_some(0));
        while let Some(at) = stack.pop() {
            let (node, distance) = (&self.nodes[at], |at: usize| self.nodes[at].aabb.squared_distance(point));
            if distance(at) >= nearest {
                continue;
            }
            self.leaf(node).iter().for_each(|&item| nearest = measure(item));
            if self.leaf(node).is_empty() {
                let (first, second) = (at + 1, self.nodes[at + 1].skip as usize);
                stack.extend(if distance(first) <= distance(second) { [second, first] } else { [first, second] });
            }
        }
    }
}
