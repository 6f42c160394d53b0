//! Commands, their verdicts, and what other clients see of them.

use ledger_client::{Error, MAX_UNANSWERED};
use ledger_wire::*;

use crate::support::*;

#[tokio::test]
async fn a_verdict_says_why() {
    let server = Server::start();
    let (mut ada, bo) = (server.join("keep", "Ada").await, server.join("keep", "Bo").await);
    let herself = me(&ada);
    assert_eq!(act(&mut ada, "Poke", me(&bo)).await, Verdict::Done);
    assert_eq!(health(&ada, me(&bo)), 999);
    assert_eq!(act(&mut ada, "Poke", herself).await, Verdict::Refused(Refusal::BadTarget.into()));
    let unknown = Intent::act(AbilityId(u32::MAX), EntityId(u64::MAX));
    assert_eq!(ada.ask(unknown).await, Ok(Verdict::Refused(Refusal::NotGranted.into())));
}

#[tokio::test]
async fn a_burst_gets_one_verdict_each_in_order() {
    let server = Server::start();
    let (mut ada, bo) = (server.join("keep", "Ada").await, server.join("keep", "Bo").await);
    let poke = Intent::act(ability(&ada, "Poke"), me(&bo));
    let sent: Vec<_> = (0..MAX_UNANSWERED).map(|_| (ada.send(poke.clone()).unwrap(), Verdict::Done)).collect();
    assert_eq!(ada.send(poke), Err(Error::Backlog));

    let mut answered = Vec::new();
    while answered.len() < sent.len() {
        if let Update::Verdict { number, verdict } = with_timeout(ada.next()).await.unwrap() {
            answered.push((number, verdict));
        }
    }
    assert_eq!(answered, sent);
    assert_in_sync(&mut ada).await;
    assert_eq!((ada.stats().commands, ada.stats().verdicts, health(&ada, me(&bo))), (64, 64, 936));
}

#[tokio::test]
async fn a_push_back_and_an_interrupt_reach_a_second_client_on_their_ticks() {
    let server = Server::start();
    let (mut ada, mut bo) = (server.join("keep", "Ada").await, server.join("keep", "Bo").await);
    let (caster, attacker) = (me(&ada), me(&bo));
    let [ritual, poke, kick] = ["Ritual", "Poke", "Kick"].map(|name| ability(&ada, name));
    let cast = |client: &ledger_client::Client| client.replica().view().entity(caster)?.cast();
    let start = |ability, caster, aim: Aim| Event::Started { ability, caster, aim };
    let tick_of = |events: &[(Tick, Event)], wanted: Event| {
        events.iter().find(|(_, event)| *event == wanted).unwrap_or_else(|| panic!("{wanted:?} in {events:?}")).0
    };

    act(&mut ada, "Ritual", Aim::Nothing).await;
    let events = until(&mut bo, |bo| cast(bo).is_some()).await;
    let began = events.iter().find(|(_, event)| matches!(event, Event::Started { .. })).unwrap().0;
    // A cast cannot be pushed back further than it has come.
    until(&mut bo, |bo| bo.replica().tick() > began + 30).await;

    act(&mut bo, "Poke", caster).await;
    let events = until(&mut bo, |_| true).await;
    let push = Event::Pushed { ability: ritual, caster, by: 30 * MILLION };
    let pushed = tick_of(&events, push.clone());
    assert_eq!(pushed, tick_of(&events, start(poke, attacker, caster.into())));
    assert_eq!(cast(&bo).unwrap().elapsed_at(pushed + 10_000), moment(pushed + 10_000 - began - 30));

    act(&mut bo, "Kick", caster).await;
    assert_eq!(cast(&bo), None);
    let events = until(&mut bo, |_| true).await;
    let (reason, by) = (StopReason::Interrupted, Some(attacker));
    let stop = Event::Stopped { ability: ritual, caster, reason, by, message: None };
    let stopped = tick_of(&events, stop.clone());
    assert_eq!(stopped, tick_of(&events, start(kick, attacker, caster.into())));

    let events = until(&mut ada, |ada| cast(ada).is_none()).await;
    assert_eq!((tick_of(&events, push), tick_of(&events, stop)), (pushed, stopped));
    assert_in_sync(&mut ada).await;
    assert_in_sync(&mut bo).await;
}

#[tokio::test]
async fn a_content_fault_is_counted_and_the_room_goes_on() {
    let server = Server::start();
    let (mut ada, bo) = (server.join("keep", "Ada").await, server.join("keep", "Bo").await);
    for _ in 0..3 {
        act(&mut ada, "Blunder", me(&bo)).await;
    }
    server.until_metric("content_faults_total", 3).await;
    assert_eq!(act(&mut ada, "Poke", me(&bo)).await, Verdict::Done);
}
