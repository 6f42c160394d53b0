//! A client that loses its connection comes back by itself, and nothing is lost or run twice.

use std::io::ErrorKind;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use ledger_client::{Client, Connector, Error, Status};
use ledger_host::{Host, Limits, Service};
use ledger_wire::*;
use tokio::io::duplex;
use tokio::time::{Instant, sleep};

use crate::support::data_folder::DataFolder;
use crate::support::*;

/// A route to a service in memory, which a test can cut or point at another service.
struct Route {
    service: Mutex<Option<Service>>,
    dials: AtomicU32,
}

impl Route {
    fn to(service: &Service) -> Arc<Self> {
        Arc::new(Self { service: Mutex::new(Some(service.clone())), dials: AtomicU32::new(0) })
    }

    fn lead_to(&self, service: Option<Service>) {
        *self.service.lock().unwrap() = service;
    }

    async fn enter(self: &Arc<Self>, hello: Hello) -> Client {
        let route = self.clone();
        let open = move || {
            route.dials.fetch_add(1, Relaxed);
            let (ours, theirs) = duplex(64);
            let served = route.service.lock().unwrap().as_ref().map(|service| service.serve(theirs));
            async move { served.map(|()| ours).ok_or(ErrorKind::ConnectionRefused.into()) }
        };
        let mut client = Client::over_streams(open, hello);
        with_timeout(client.ready()).await.unwrap();
        client
    }
}

fn reconnecting(server: &Server) -> Connector {
    server.connector.clone().reconnect_for(Duration::from_secs(120))
}

fn poke(client: &mut Client, target: EntityId) -> u64 {
    client.send(Intent::act(ability(client, "Poke"), target)).unwrap()
}

async fn verdicts(client: &mut Client) -> Vec<(u64, Verdict)> {
    let mut verdicts = Vec::new();
    while client.unanswered() > 0 {
        for update in with_timeout(client.next_frame()).await.unwrap() {
            if let Update::Verdict { number, verdict } = update {
                verdicts.push((number, verdict));
            }
        }
    }
    verdicts
}

/// Loses one command's verdict, and another command at whatever point it has reached.
async fn each_command_is_run_once(mut ada: Client, mut bo: Client) {
    let (seat, target) = (ada.replica().seat(), me(&bo));
    for round in 1..=3 {
        let run = poke(&mut ada, target);
        until(&mut bo, |bo| health(bo, target) == 1001 - 2 * round).await;
        let in_flight = poke(&mut ada, target);
        ada.drop_connection();
        assert_eq!((ada.status(), ada.send(Intent::Halt)), (Status::Reconnecting, Err(Error::Connecting)));
        assert_eq!(verdicts(&mut ada).await, [(run, Verdict::Done), (in_flight, Verdict::Done)]);
        assert_in_sync(&mut ada).await;
        assert_eq!((ada.replica().seat(), health(&ada, target)), (seat, 1000 - 2 * round));
        until(&mut bo, |bo| health(bo, target) == 1000 - 2 * round).await;
    }
    assert_eq!((ada.stats().reconnects, ada.stats().commands, ada.stats().verdicts), (3, 6, 6));
}

#[tokio::test]
async fn over_quic_each_command_is_run_once() {
    let server = Server::start();
    let ada = reconnecting(&server).connect(Hello::join("keep", "Ada")).await.unwrap();
    each_command_is_run_once(ada, server.join("keep", "Bo").await).await;
}

#[tokio::test(start_paused = true)]
async fn in_memory_each_command_is_run_once() {
    let route = Route::to(&Service::new(duel(), Limits::default()));
    let ada = route.enter(Hello::join("keep", "Ada")).await;
    each_command_is_run_once(ada, route.enter(Hello::join("keep", "Bo")).await).await;
}

#[tokio::test(start_paused = true)]
async fn a_returning_player_or_spectator_sees_no_stale_entities() {
    for hello in [Hello::join("keep", "Ada"), Hello::watch("keep")] {
        let service = Service::new(duel(), Limits::default());
        let mut bo = join_in_memory(&service, "keep", "Bo", 1 << 16).await;
        let mut ada = Route::to(&service).enter(hello).await;
        let (seat, ghost) = (ada.replica().seat(), me(&bo));
        until(&mut ada, |ada| ada.view().entity(ghost).is_some()).await;

        ada.drop_connection();
        bo.leave().await;
        assert!(matches!(ada.next().await, Ok(Update::Reconnecting { reason }) if reason.contains("on purpose")));
        assert_eq!(ada.next_frame().await.unwrap()[..3], [Update::Reconnected, Update::Welcomed, Update::Snapshot]);
        assert!(ada.view().entity(ghost).is_none() && ada.replica().seat() == seat);
        assert_in_sync(&mut ada).await;
    }
}

#[tokio::test(start_paused = true)]
async fn a_client_that_was_too_slow_returns() {
    let mut limits = Limits::default();
    limits.backlog_bytes = 200;
    let service = Service::new(duel(), limits);
    let mut slow = Route::to(&service).enter(Hello::join("keep", "Ada")).await;
    let mut bo = join_in_memory(&service, "keep", "Bo", 1 << 16).await;
    while metric(&service, "clients") == 2 {
        act(&mut bo, "Poke", me(&slow)).await;
        sleep(Duration::from_millis(100)).await;
    }
    assert_eq!(act(&mut slow, "Ritual", Aim::Nothing).await, Verdict::Done);
    assert_eq!((slow.stats().reconnects, health(&slow, me(&slow))), (1, health(&bo, me(&slow))));
}

#[tokio::test(start_paused = true)]
async fn it_backs_off_and_gives_up_in_time() {
    let service = Service::new(duel(), Limits::default());
    let route = Route::to(&service);
    let mut ada = route.enter(Hello::join("keep", "Ada")).await;
    ada.reconnect_for(Duration::from_secs(20));
    let start = Instant::now();
    tokio::spawn(async move { service.shutdown().await });

    let error = end_of(&mut ada).await;
    assert!(matches!(&error, Error::Lost(why) if why.contains("20s of reconnecting failed")), "{error}");
    assert_eq!((start.elapsed().as_secs(), ada.status()), (20, Status::Ended));
    let dials = route.dials.load(Relaxed);
    assert!((20..=45).contains(&dials), "{dials}");
    sleep(Duration::from_secs(10)).await;
    assert_eq!(route.dials.load(Relaxed), dials);
}

#[tokio::test(start_paused = true)]
async fn it_outlasts_an_outage_but_never_takes_a_new_seat() {
    let service = Service::new(duel(), Limits::default());
    let route = Route::to(&service);
    let mut ada = route.enter(Hello::join("keep", "Ada")).await;
    let without_her_seat = Service::new(duel(), Limits::default());
    for (then, ending) in [(service, None), (without_her_seat, Some(CloseCode::CannotResume))] {
        route.lead_to(None);
        ada.drop_connection();
        let repair = async {
            sleep(Duration::from_secs(10)).await;
            route.lead_to(Some(then));
        };
        assert_eq!(tokio::join!(ada.ready(), repair).0.err().map(|error| error.close_code().unwrap()), ending);
    }
}

#[tokio::test(start_paused = true)]
async fn one_that_was_replaced_or_has_left_stays_away() {
    let route = Route::to(&Service::new(duel(), Limits::default()));
    let mut first = route.enter(Hello::join("keep", "Ada")).await;
    let mut hello = Hello::join("keep", "Ada");
    hello.resume = first.replica().welcome().unwrap().resume();
    let mut second = route.enter(hello).await;
    assert_eq!(end_of(&mut first).await.close_code(), Some(CloseCode::Replaced));

    second.drop_connection();
    second.leave().await;
    assert_eq!(end_of(&mut second).await.close_code(), Some(CloseCode::Left));
    sleep(Duration::from_secs(10)).await;
    assert_eq!(route.dials.load(Relaxed), 2);
}

#[tokio::test]
async fn it_returns_to_a_server_that_was_killed_or_stopped() {
    let mut folder = DataFolder::new();
    let mut host = folder.start();
    folder.config.listen = host.address();
    let connector = connector(&host, host.ca_path().unwrap()).reconnect_for(Duration::from_secs(120));
    let mut ada = connector.connect(Hello::join("keep", "Ada")).await.unwrap();
    let mut bo = connector.connect(Hello::join("keep", "Bo")).await.unwrap();
    let target = me(&bo);
    for restarts in 1..=2 {
        let number = poke(&mut ada, target);
        if restarts == 1 {
            drop(host);
        } else {
            host.shutdown().await;
        }
        host = with_timeout(async {
            loop {
                // The port is free once the last of the old server's tasks has gone.
                match Host::start(folder.catalog.clone(), folder.config.clone()) {
                    Ok(host) => break host,
                    Err(_) => sleep(Duration::from_millis(20)).await,
                }
            }
        })
        .await;
        let is_back = |client: &Client| client.stats().reconnects == restarts;
        assert_eq!(verdicts(&mut ada).await, [(number, Verdict::Done)]);
        tokio::join!(until(&mut ada, is_back), until(&mut bo, is_back));
        tokio::join!(assert_in_sync(&mut ada), assert_in_sync(&mut bo));
        assert_eq!(health(&ada, target), 1000 - restarts as i64);
    }
}

#[test]
fn a_frame_loop_reconnects_with_no_runtime() {
    let server = Server::start();
    let mut client = reconnecting(&server).start(Hello::join("keep", "Ada"));
    for _frame in 0..10_000 {
        while let Some(update) = client.try_next().unwrap() {
            if let Update::Verdict { number, verdict } = update {
                return assert_eq!((number, verdict, client.stats().reconnects), (1, Verdict::Done, 1));
            }
        }
        if client.status() == Status::Live && client.unanswered() == 0 {
            client.send(Intent::act(ability(&client, "Ritual"), Aim::Nothing)).unwrap();
            client.drop_connection();
        }
        std::thread::sleep(Duration::from_millis(12));
    }
    panic!("no verdict came");
}

#[tokio::test(start_paused = true)]
async fn a_ticket_is_void_once_a_namesake_has_the_seat() {
    let encounter = format!("{}\nencounter Duel\n seats 2 Hero Duelist\n", include_str!("../support/duel.ledger"));
    for catalog in [duel(), catalog("duel.ledger", &[("duel.ledger", &encounter)])] {
        let service = Service::new(catalog, Limits::default());
        let route = Route::to(&service);
        let _bo = route.enter(Hello::join("keep", "Bo")).await;
        let mut first = route.enter(Hello::join("keep", "Ada")).await;
        let mut hello = Hello::join("keep", "Ada");
        hello.resume = first.replica().welcome().unwrap().resume();
        first.leave().await;
        let mut second = route.enter(Hello::join("keep", "Ada")).await;
        assert_eq!(second.replica().seat(), first.replica().seat());

        let (ours, theirs) = duplex(1 << 16);
        service.serve(theirs);
        let refusal = with_timeout(Client::over(ours, hello).ready()).await.unwrap_err();
        assert_eq!(refusal.close_code(), Some(CloseCode::CannotResume));
        second.drop_connection();
        with_timeout(second.ready()).await.unwrap();
    }
}
