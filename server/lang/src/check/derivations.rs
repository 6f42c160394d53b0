//! Sorts bases, values and pools topologically, so that each comes after all that it reads.

use std::collections::HashSet;

use super::Checker;
use crate::Span;
use crate::catalog::*;
use crate::limits::MAX_ERRORS;
use crate::problem::Problem;

/// How many steps of a cycle are printed.
const MAX_SHOWN_STEPS: usize = 40;

/// The edges of the dependency graph: the reader, what it reads, and the span of the read.
#[derive(Default)]
pub(super) struct Graph(Vec<(Derived, Derived, Span)>);

/// The nodes that one node reads. A value's read of its own base is implicit, so it has no span.
type Reads = Vec<(usize, Option<Span>)>;

#[derive(Clone, Copy)]
enum Visit {
    Unseen,
    /// The node is on the current path, at this depth.
    Open(usize),
    Ranked(u32),
}

impl Checker<'_> {
    /// Records that `reader` reads the stats met in the present scope.
    pub(super) fn record_reads(&mut self, reader: Derived, span: Span) {
        self.graph.0.extend(self.scope.used.stats.iter().map(|&read| (reader, read, span)));
    }

    pub(super) fn order_derivations(&mut self) {
        let stats = self.catalog.stats.iter().flat_map(|(id, _)| [Derived::Base(id), Derived::Value(id)]);
        let nodes: Vec<_> = stats.chain(self.catalog.pools.iter().map(|(id, _)| Derived::Pool(id))).collect();
        let reads = self.reads(nodes.len());
        let (order, ranks) = self.sort(&nodes, &reads);
        let mut derivations: Vec<_> = order
            .iter()
            .map(|&node| Derivation { what: nodes[node], readers: Vec::new(), standing_readers: Vec::new() })
            .collect();
        for &node in &order {
            for &(read, _) in &reads[node] {
                let readers = &mut derivations[ranks[read] as usize].readers;
                if readers.last() != Some(&ranks[node]) {
                    readers.push(ranks[node]);
                }
            }
            match nodes[node] {
                Derived::Base(stat) => self.catalog.stats[stat].base_rank = ranks[node],
                Derived::Value(stat) => self.catalog.stats[stat].value_rank = ranks[node],
                Derived::Pool(pool) => self.catalog.pools[pool].rank = ranks[node],
            }
        }
        for rank in 0..derivations.len() {
            let readers = &derivations[rank].readers;
            // A value always reads its base and the bounds of that base. Its other reads come from modifiers.
            let stands = |reader: &u32| match derivations[*reader as usize].what {
                Derived::Base(_) => true,
                Derived::Value(stat) => {
                    let base = self.catalog.stats[stat].base_rank;
                    base as usize == rank || readers.binary_search(&base).is_ok()
                }
                Derived::Pool(_) => false,
            };
            derivations[rank].standing_readers = readers.iter().copied().filter(stands).collect();
        }
        self.catalog.derivations = derivations;
    }

    fn reads(&self, count: usize) -> Vec<Reads> {
        let index = |what| match what {
            Derived::Base(stat) => 2 * stat.index(),
            Derived::Value(stat) => 2 * stat.index() + 1,
            Derived::Pool(pool) => 2 * self.catalog.stats.len() + pool.index(),
        };
        let mut reads = vec![Reads::new(); count];
        for (stat, _) in self.catalog.stats.iter() {
            reads[index(Derived::Value(stat))].push((index(Derived::Base(stat)), None));
        }
        for &(reader, read, span) in &self.graph.0 {
            reads[index(reader)].push((index(read), Some(span)));
        }
        reads
    }

    /// Searches depth first with an explicit stack, since a chain of formulas may be as long as the catalog.
    fn sort(&mut self, nodes: &[Derived], reads: &[Reads]) -> (Vec<usize>, Vec<u32>) {
        let mut visits = vec![Visit::Unseen; nodes.len()];
        let (mut order, mut blamed, mut cycles) = (Vec::new(), HashSet::new(), 0);
        for root in 0..nodes.len() {
            // Each node on the path, with how many of its reads have been followed.
            let mut path = Vec::from_iter(matches!(visits[root], Visit::Unseen).then_some((root, 0)));
            while let Some(&(node, followed)) = path.last() {
                let depth = path.len() - 1;
                visits[node] = Visit::Open(depth);
                path[depth].1 += 1;
                match reads[node].get(followed).map(|&(read, _)| (read, visits[read])) {
                    Some((read, Visit::Unseen)) => path.push((read, 0)),
                    Some((_, Visit::Open(start))) if cycles < MAX_ERRORS => {
                        cycles += 1;
                        // The last line of the cycle is the likeliest to be the new one.
                        let spans = path[start..].iter().filter_map(|&(node, followed)| reads[node][followed - 1].1);
                        if let Some(span) = spans.max().filter(|span| blamed.insert(*span)) {
                            self.report_cycle(path[start..].iter().map(|&(node, _)| nodes[node]), span);
                        }
                    }
                    Some(_) => {}
                    None => {
                        visits[node] = Visit::Ranked(order.len() as u32);
                        order.push(node);
                        path.pop();
                    }
                }
            }
        }
        (order, visits.into_iter().map(|visit| if let Visit::Ranked(rank) = visit { rank } else { 0 }).collect())
    }

    fn report_cycle(&mut self, cycle: impl Iterator<Item = Derived>, span: Span) {
        let mut names: Vec<_> = cycle
            .map(|what| match what {
                Derived::Base(stat) | Derived::Value(stat) => self.catalog.stats[stat].name.as_str(),
                Derived::Pool(pool) => &self.catalog.pools[pool].name,
            })
            .collect();
        names.dedup();
        if names.len() > 1 && names.first() == names.last() {
            names.pop();
        }
        let first = names[0];
        if names.len() > MAX_SHOWN_STEPS {
            names.truncate(MAX_SHOWN_STEPS);
            names.push("...");
        }
        let problem = Problem::new(span, format!("`{first}` depends on itself: {} -> {first}", names.join(" -> ")));
        self.report(problem.help("a modifier can break the cycle by reading `base(holder, Stat)` or a `keep`"));
    }
}
