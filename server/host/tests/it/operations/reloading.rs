//! Content that changes under a running server.

use std::fs;
use std::sync::Arc;

use ledger_host::Host;
use ledger_lang::{Disk, compile};
use ledger_wire::*;
use serde_json::Value;

use crate::support::data_folder::*;
use crate::support::operator::*;
use crate::support::*;

fn duel_with_health(health: &str) -> String {
    include_str!("../support/duel.ledger").replace("MaxHealth 1000", &format!("MaxHealth {health}"))
}

/// Its catalog includes `rules/duel.ledger`.
fn serving(is_watching: bool) -> (DataFolder, Host) {
    let mut folder = bout_folder();
    fs::create_dir(folder.path("rules")).unwrap();
    fs::write(folder.path("rules/duel.ledger"), duel_with_health("1000")).unwrap();
    fs::write(folder.path("main.ledger"), "include \"rules/duel.ledger\"\n").unwrap();
    let path = folder.path("main.ledger").to_str().unwrap().to_owned();
    folder.catalog = Arc::new(compile(&path, &Disk).into_result().unwrap());
    (folder.config.content, folder.config.watch) = (Some(path), is_watching);
    let host = folder.start();
    (folder, host)
}

async fn health_of_a_joiner(host: &Host, room: &str) -> Micros {
    let client = enter(host, Hello::join(room, "Cy")).await;
    health(&client, me(&client))
}

async fn status(host: &Host) -> Value {
    admin(host, "GET /admin/status", "").await.1
}

#[tokio::test]
async fn new_rooms_take_the_new_catalog_and_running_ones_keep_theirs() {
    let (folder, host) = serving(false);
    let (_players, before) = (join_two(&host, "keep").await, status(&host).await);
    fs::write(folder.path("rules/duel.ledger"), duel_with_health("77")).unwrap();
    let (told, after) = admin(&host, "POST /admin/reload", "").await;
    assert!(told == 200 && after["catalog"] != before["catalog"]);

    let _newcomers = join_two(&host, "tower").await;
    assert_eq!((health_of_a_joiner(&host, "keep").await, health_of_a_joiner(&host, "tower").await), (1000, 77));
    let rooms = admin(&host, "GET /admin/rooms", "").await.1["rooms"].take();
    assert_eq!((&rooms[0]["catalog"], &rooms[1]["catalog"]), (&before["catalog"], &after["catalog"]));
}

#[tokio::test]
async fn a_catalog_that_does_not_check_changes_nothing_and_says_why() {
    let (folder, host) = serving(false);
    let before = status(&host).await;
    fs::write(folder.path("rules/duel.ledger"), duel_with_health("Plenty")).unwrap();
    let (told, answer) = admin(&host, "POST /admin/reload", "").await;
    assert!(told == 422 && answer["error"].as_str().unwrap().contains("duel.ledger:28:"), "{answer}");
    let after = status(&host).await;
    assert_eq!((&after["catalog"], &after["catalog_error"]), (&before["catalog"], &answer["error"]));
    assert_eq!(health_of_a_joiner(&host, "keep").await, 1000);
    assert_eq!(metric(host.service(), "failed_reloads_total"), 1);
}

#[tokio::test]
async fn a_watch_follows_saves_renames_and_files_that_are_yet_to_be_made() {
    let (folder, host) = serving(true);
    let until_health = async |wanted: Micros| {
        for room in 0.. {
            let mut client = enter(&host, Hello::join(format!("{wanted}-{room}"), "Cy")).await;
            let health = health(&client, me(&client));
            client.leave().await;
            if health == wanted {
                return;
            }
        }
    };
    fs::write(folder.path("rules/duel.ledger"), duel_with_health("1")).unwrap();
    with_timeout(until_health(1)).await;

    fs::write(folder.path("rules/.swap"), duel_with_health("2")).unwrap();
    fs::rename(folder.path("rules/.swap"), folder.path("rules/duel.ledger")).unwrap();
    with_timeout(until_health(2)).await;

    fs::write(folder.path("main.ledger"), "include \"later/duel.ledger\"\n").unwrap();
    until_admin(&host, "GET /admin/status", |it| it["catalog_error"].as_str().is_some_and(|it| it.contains("later")))
        .await;
    fs::create_dir(folder.path("later")).unwrap();
    fs::write(folder.path("later/duel.ledger"), duel_with_health("3")).unwrap();
    with_timeout(until_health(3)).await;
    assert!(status(&host).await["catalog_error"].is_null());

    let with_sheet = duel_with_health("Body(1).health") + "sheet Body from \"body.csv\"\n";
    fs::write(folder.path("later/duel.ledger"), with_sheet).unwrap();
    for health in [30, 31] {
        fs::write(folder.path("later/body.csv"), format!("level,health\n1,{health}\n")).unwrap();
        with_timeout(until_health(health)).await;
    }

    #[cfg(unix)]
    for release in [4, 5] {
        let path = folder.path(&format!("releases/{release}"));
        fs::create_dir_all(&path).unwrap();
        fs::write(path.join("duel.ledger"), duel_with_health(&release.to_string())).unwrap();
        std::os::unix::fs::symlink(path, folder.path("releases/next")).unwrap();
        fs::rename(folder.path("releases/next"), folder.path("releases/current")).unwrap();
        if release == 4 {
            fs::write(folder.path("main.ledger"), "include \"releases/current/duel.ledger\"\n").unwrap();
        }
        with_timeout(until_health(release)).await;
    }
}
