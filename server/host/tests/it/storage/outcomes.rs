//! Every fight that began has one outcome, whatever becomes of its room.

use std::fs;
use std::sync::atomic::Ordering;

use ledger_wire::*;
use serde_json::Value;

use crate::support::backend::*;
use crate::support::data_folder::*;
use crate::support::disk::*;
use crate::support::operator::*;
use crate::support::*;

#[tokio::test]
async fn a_fight_that_ended_on_a_full_disk_is_not_played_again_after_a_kill() {
    let mut folder = bout_folder();
    let backend = Backend::start(&mut folder.config, |_, _| 200).await;
    let is_full = fillable(&mut folder, |_| true);
    let host = folder.start();
    let mut ada = enter(&host, Hello::join("keep", "Ada")).await;
    is_full.store(true, Ordering::SeqCst);
    win(&mut ada).await;
    let taken = backend.until_taken(1).await;
    assert_eq!((each(&taken, "outcome"), &taken[0]["replay"]), (vec!["won"], &Value::Null));
    drop(host);

    is_full.store(false, Ordering::SeqCst);
    let host = folder.start();
    assert_eq!((metric(host.service(), "rooms"), results(&host, "").await), (0, vec![]));
}

#[tokio::test]
async fn a_journal_that_has_lost_a_fights_end_goes_on_with_the_next_attempt() {
    let folder = bout_folder();
    let host = folder.start();
    let mut ada = enter(&host, Hello::join("keep", "Ada")).await;
    let in_mid_fight = fs::read(folder.path("rooms/keep.journal")).unwrap();
    win(&mut ada).await;
    let first = results(&host, "").await.remove(0);
    drop(host);
    fs::write(folder.path("rooms/keep.journal"), in_mid_fight).unwrap();

    let host = folder.start();
    let mut ada = come_back(&host, &ada, "Ada").await;
    win(&mut ada).await;
    let all = results(&host, "").await;
    assert_eq!((all.len(), &all[0]["attempt"], &all[1]), (2, &2.into(), &first));
}

#[tokio::test]
async fn a_journal_that_is_put_back_between_fights_loses_no_later_result() {
    let mut folder = bout_folder();
    folder.catalog = catalog("bout.ledger", &[("bout.ledger", &BOUT.replace(" focus", " resets after 1s\n focus"))]);
    let host = folder.start();
    let mut ada = enter(&host, Hello::join("keep", "Ada")).await;
    win(&mut ada).await;
    let after_first = fs::read(folder.path("rooms/keep.journal")).unwrap();
    until(&mut ada, |ada| ada.view().fight().unwrap().attempt == 2).await;
    win(&mut ada).await;
    drop(host);
    fs::write(folder.path("rooms/keep.journal"), after_first).unwrap();

    let host = folder.start();
    win(&mut come_back(&host, &ada, "Ada").await).await;
    let all = results(&host, "").await;
    assert_eq!((all.len(), &all[0]["attempt"]), (3, &3.into()));
}

#[tokio::test]
async fn a_fight_that_cannot_be_recovered_is_abandoned_once() {
    for journals in [true, false] {
        let mut folder = bout_folder();
        folder.config.storage.journals = journals;
        let host = folder.start();
        let _ada = enter(&host, Hello::join("Keep", "Ada")).await;
        let fight = admin(&host, "GET /admin/rooms/Keep", "").await.1["fight"]["id"].clone();
        drop(host);
        if journals {
            fs::write(folder.path("rooms/%4Beep.journal"), "nothing of it is left").unwrap();
        }
        for _ in 0..2 {
            let all = results(&folder.start(), "").await;
            assert_eq!((each(&all, "outcome"), &all[0]["fight"]), (vec!["abandoned"], &fight));
        }
    }
}

#[tokio::test]
async fn a_result_lists_who_left_and_credits_a_newcomer_with_nothing_of_theirs() {
    let mut folder = bout_folder();
    let text = BOUT.replace("MaxHealth 1\n", "MaxHealth 3\n").replace("seats 1", "seats 2");
    folder.catalog = catalog("bout.ledger", &[("bout.ledger", &text)]);
    let host = folder.start();
    let (mut ada, _bo) =
        (enter(&host, Hello::join("keep", "Ada")).await, enter(&host, Hello::join("keep", "Bo")).await);
    let straw = ada.view().focus().next().unwrap().id();
    for ability in ["Poke", "Poke", "Blunder"] {
        act(&mut ada, ability, straw).await;
    }
    with_timeout(ada.leave()).await;
    until_admin(&host, "GET /admin/rooms/keep", |room| room["players"] == 1).await;
    win(&mut enter(&host, Hello::join("keep", "Cy")).await).await;

    let result = results(&host, "").await.remove(0);
    let players = result["players"].as_array().unwrap();
    let damage: Vec<_> = players.iter().map(|player| player["damage"].as_f64().unwrap()).collect();
    assert_eq!((each(players, "player"), damage), (vec!["Ada", "Bo", "Cy"], vec![2.0, 0.0, 1.0]));
    let seconds = |at: usize| players[at]["seconds"].as_f64().unwrap();
    assert!(seconds(0) > 0.0 && seconds(0) + seconds(2) <= result["duration_seconds"].as_f64().unwrap() + 1e-9);
    assert_eq!((&result["seats"][0]["player"], &result["seats"][0]["damage"]), (&"Cy".into(), &3.0.into()));
    assert_eq!(result["faults"], 1);
}

#[tokio::test]
async fn an_encounter_that_cannot_be_set_up_is_refused_and_leaves_nothing() {
    let dressed = BOUT.replace("archetype Straw\n", "effect Hat\neffect Coat\narchetype Straw\n has Hat\n has Coat\n");
    for (entities, effects, reason) in [(2, 9, "it needs 3 entities"), (9, 1, "as many effects as it may")] {
        let mut folder = bout_folder();
        folder.catalog = catalog("bout.ledger", &[("bout.ledger", &dressed)]);
        (folder.config.limits.room.entities, folder.config.limits.room.effects) = (entities, effects);
        let host = folder.start();
        let is_clear = |text: &str| text.contains("bout.ledger:") && text.contains(reason);

        let (status, answer) = admin(&host, "POST /admin/rooms", r#"{"name": "keep"}"#).await;
        assert!(status == 400 && is_clear(answer["error"].as_str().unwrap()), "{answer}");
        let joining = connector(&host, host.ca_path().unwrap());
        let refusal = with_timeout(joining.connect(Hello::join("keep", "Ada"))).await.unwrap_err();
        assert!(
            refusal.close_code() == Some(CloseCode::NoSuchEncounter) && is_clear(&refusal.to_string()),
            "{refusal}"
        );
        assert_eq!([metric(host.service(), "rooms"), metric(host.service(), "room_panics_total")], [0, 0]);
        assert_eq!([folder.files("rooms").len(), folder.files("results").len()], [0, 0]);
    }
}
