//! The load tester's ramp against a real server, with a bound that no machine can miss.

use ledger_host::Config;
use ledger_loadtest::{Outcome, RampReport, Reason};

use crate::bots::{TestServer, YARD};

/// Two bots in each room chop at each other for as long as it takes.
async fn ramp(configure: impl FnOnce(&mut Config), flags: &[&str]) -> RampReport {
    let yard = YARD.replace("deal 5", "deal 0.001");
    let server = TestServer::start(&[("yard.ledger", &yard)], configure);
    let plan = server.plan(&[&["--ramp", "--bound=1h", "--players=2", "--duration=1s"], flags].concat());
    let report = ledger_loadtest::ramp(&plan, std::future::pending()).await.unwrap();
    server.host.shutdown().await;
    report
}

fn held(report: &RampReport) -> Vec<u64> {
    report.stages.iter().filter(|stage| stage.outcome == Outcome::Held).map(|stage| stage.clients).collect()
}

#[tokio::test]
async fn a_server_with_two_rooms_holds_two_raids() {
    let report = ramp(|config| config.limits.rooms = 2, &[]).await;
    assert!(report.passed() && held(&report) == [2, 4], "{report}");
    assert_eq!((report.conclusion.raids, report.conclusion.reason), (2, Reason::ServerFull));
    assert!(report.refusal.as_ref().is_some_and(|refusal| refusal.contains("rooms")), "{report}");
}

#[tokio::test]
async fn a_raid_that_only_half_fits_is_left_out() {
    let report = ramp(|config| config.limits.connections = 3, &["--raids=2"]).await;
    assert!(report.passed() && held(&report) == [2] && report.conclusion.reason == Reason::ServerFull, "{report}");
}
