//! Means, and intervals at 95% confidence.

/// 95% of a normal distribution lies within this many deviations.
const Z: f64 = 1.959_963_984_540_054;

pub fn ratio(part: f64, whole: f64) -> f64 {
    if whole == 0.0 { 0.0 } else { part / whole }
}

pub fn mean(values: &[f64]) -> f64 {
    ratio(values.iter().sum(), values.len() as f64)
}

/// The sample's standard deviation.
pub fn deviation(values: &[f64]) -> f64 {
    let mean = mean(values);
    ratio(values.iter().map(|each| (each - mean) * (each - mean)).sum(), values.len() as f64 - 1.0).sqrt()
}

/// Wilson's score interval.
pub fn share_interval(successes: u32, trials: u32) -> [f64; 2] {
    let lower_bound = |successes: u32| {
        let (successes, trials) = (f64::from(successes), f64::from(trials));
        let reach = Z * (successes * (trials - successes) / trials + Z * Z / 4.0).sqrt();
        if successes == 0.0 { 0.0 } else { (successes + Z * Z / 2.0 - reach) / (trials + Z * Z) }
    };
    [lower_bound(successes), 1.0 - lower_bound(trials - successes)]
}

/// Agresti and Min's interval for a difference of paired shares. Each value is -1, 0 or 1.
pub fn paired_share_interval(differences: &[f64]) -> [f64; 2] {
    let (net, changed) = (differences.iter().sum::<f64>(), differences.iter().map(|it| it.abs()).sum::<f64>());
    let pairs = differences.len() as f64 + 2.0;
    let reach = Z * (changed + 1.0 - net * net / pairs).sqrt();
    [net - reach, net + reach].map(|bound| (bound / pairs).clamp(-1.0, 1.0))
}

/// Student's interval for the mean of two values or more.
pub fn mean_interval(values: &[f64]) -> [f64; 2] {
    let reach = student(values.len() - 1) * deviation(values) / (values.len() as f64).sqrt();
    [mean(values) - reach, mean(values) + reach]
}

/// The 97.5th percentile of Student's t. Beyond the table, the Cornish-Fisher expansion is within 0.2% of it.
fn student(degrees: usize) -> f64 {
    let n = degrees as f64;
    let terms = [Z, (Z.powi(3) + Z) / 4.0, (5.0 * Z.powi(5) + 16.0 * Z.powi(3) + 3.0 * Z) / 96.0];
    let table = [12.706, 4.303, 3.182, 2.776, 2.571, 2.447, 2.365];
    table.get(degrees - 1).copied().unwrap_or(terms[0] + terms[1] / n + terms[2] / (n * n))
}

#[test]
fn the_intervals_have_their_published_widths() {
    for (degrees, published) in [(8, 2.306), (30, 2.042), (100, 1.984)] {
        assert!((student(degrees) / published - 1.0).abs() < 0.003, "{degrees}");
    }
    assert_eq!(mean_interval(&[1.0, 3.0]).map(f64::round), [-11.0, 15.0]);
    // With 8 pairs up and 2 down of 98, the centre is 0.06 and the deviation is √10.64 / 100.
    let differences = [vec![1.0; 8], vec![-1.0; 2], vec![0.0; 88]].concat();
    assert_eq!(paired_share_interval(&differences).map(|bound| (bound * 1e3).round()), [-4.0, 124.0]);
}
