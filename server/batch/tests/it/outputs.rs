use serde_json::Value;

use crate::*;

#[test]
fn a_log_is_of_the_run_that_the_report_counted() {
    let (text, plan) = (random_drill(), plan(4, 7));
    let (batch, report) = (batch("drill.ledger", &text, &plan), report(&text, &plan, 2));
    let mut landed = 0.0;
    for run in &report.results {
        let mut log = Vec::new();
        batch.log(run.run, &mut log).unwrap();
        let log = String::from_utf8(log).unwrap();
        let lines: Vec<Value> = log.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
        let last = lines.iter().rfind(|line| line["event"] == "standing").unwrap();
        assert_eq!(last["standing"], format!("{:?}", run.outcome));
        assert_eq!(last["tick"].as_f64().unwrap() / 60.0, run.seconds);
        let blows = lines.iter().filter(|line| line["event"] == "damage" && line["target"] == "Druid#6");
        landed += blows.map(|line| line["landed"].as_f64().unwrap()).sum::<f64>();
    }
    assert!(landed > 0.0);
    assert!((landed - report.damage_taken[0].rates.per_second * report.ticks as f64 / 60.0).abs() < 1e-6);
}

#[test]
fn a_log_that_cannot_be_written_is_an_error() {
    assert!(batch("drill.ledger", DRILL, &plan(1, 1)).log(1, &mut [0; 200][..]).is_err());
}

#[test]
fn the_page_stands_alone_and_escapes_names() {
    let text = random_drill().replace("deal 5 to", "deal 5 / (Pace - 2) to");
    let mut report = batch("<b>&.ledger", &text, &plan(20, 1)).run(NonZeroUsize::MIN, || ()).unwrap();
    report.encounter = "<script>".into();
    report.damage[0].class = "<script>".into();
    let page = report.html().to_string();
    assert_eq!(page.matches("<svg").count(), 3);
    assert!(page.contains("&lt;b&gt;&amp;.ledger:") && page.contains("Quaking (Golem)"));
    for unwanted in ["<script", "<b>", "http", "NaN", "url("] {
        assert!(!page.contains(unwanted), "{unwanted}");
    }
}
