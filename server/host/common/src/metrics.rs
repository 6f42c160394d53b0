//! Shorthand for registering metrics. Every label must come from a fixed set.

use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::histogram::Histogram;
use prometheus_client::registry::{Metric, Registry};

/// A metric with one label.
pub type Labelled<M> = Family<[(&'static str, &'static str); 1], M>;

/// Registers a counter, a gauge or a family of them, and returns the handle that updates it.
pub fn register<M: Metric + Clone + Default>(registry: &mut Registry, name: &str, help: &str) -> M {
    let metric = M::default();
    registry.register(name, help, metric.clone());
    metric
}

/// Registers a histogram, and returns the handle that updates it.
pub fn histogram(registry: &mut Registry, name: &str, help: &str, buckets: impl IntoIterator<Item = f64>) -> Histogram {
    let histogram = Histogram::new(buckets);
    registry.register(name, help, histogram.clone());
    histogram
}
