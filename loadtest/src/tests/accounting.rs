//! A bot notices each way in which a server can misbehave.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::Duration;

use ledger_client::Client;
use tokio::io::{AsyncReadExt, AsyncWriteExt, DuplexStream};

use super::*;
use crate::bot::{Bot, SessionEnd};
use crate::report::Report;
use crate::swarm::Swarm;
use crate::tactics::Tactics;

/// Makes the message that answers a command, or none to hang up.
type Answer = fn(u64) -> Option<Vec<u8>>;

async fn serve(mut stream: DuplexStream, answer: Answer) -> Option<()> {
    let (mut splitter, mut buffer) = (Splitter::for_client_messages(), [0; 256]);
    loop {
        let Some(message) = splitter.next_message().unwrap() else {
            let length = stream.read(&mut buffer).await.ok().filter(|&length| length > 0)?;
            splitter.push(&buffer[..length]);
            continue;
        };
        let reply = match ClientMessage::decode(message).unwrap() {
            ClientMessage::Hello(_) => FakeRoom::new().message(),
            ClientMessage::Command { number, .. } => answer(number)?,
            ClientMessage::Resync => continue,
            _ => return None,
        };
        let mut bytes = Vec::new();
        frame::put_length(&mut bytes, reply.len());
        stream.write_all(&[bytes, reply].concat()).await.ok()?;
    }
}

fn stream_to(answer: Answer) -> DuplexStream {
    let (near, far) = tokio::io::duplex(1 << 16);
    tokio::spawn(serve(far, answer));
    near
}

async fn play_against(answer: Answer) -> Report {
    play(Client::over(stream_to(answer), Hello::join("room", "bot")), false).await
}

async fn play(client: Client, allows_reconnects: bool) -> Report {
    let swarm = Swarm::new(1, Tactics::none(), false);
    swarm.counters().allows_reconnects = allows_reconnects;
    play_in(swarm, client).await
}

async fn play_in(swarm: std::sync::Arc<Swarm>, mut client: Client) -> Report {
    const LENGTH: Duration = Duration::from_secs(10);
    client.ready().await.unwrap();
    swarm.playing.store(true, Relaxed);
    let mut bot = Bot::new(swarm.clone(), client, 0, 0, 0);
    let bot = tokio::spawn(async move {
        if bot.play_session(None).await == SessionEnd::Connected {
            bot.leave().await;
        }
    });
    tokio::time::sleep(LENGTH).await;
    swarm.stopping.store(true, Relaxed);
    bot.await.unwrap();
    Report::new(&swarm.counters(), LENGTH)
}

/// A frame with a verdict for each number.
fn done(numbers: &[u64]) -> Vec<u8> {
    let (mut message, mut verdicts) = (Vec::new(), Vec::new());
    numbers.iter().for_each(|&number| frame::put_verdict(&mut verdicts, number, Verdict::Done));
    frame::put_clock(&mut message, 1, 1);
    frame::put_list(&mut message, frame::Tag::Verdicts, &verdicts);
    message
}

#[tokio::test(start_paused = true)]
async fn an_honest_server_passes() {
    let report = play_against(|number| Some(done(&[number]))).await;
    assert!(report.passed() && (25..=40).contains(&report.commands) && report.accepted == report.commands, "{report}");
}

#[tokio::test(start_paused = true)]
async fn a_lost_verdict_fails() {
    let report = play_against(|number| Some(if number == 3 { done(&[]) } else { done(&[number]) })).await;
    assert_eq!(report.failures, ["commands with no verdict: 1"]);
}

#[tokio::test(start_paused = true)]
async fn a_repeated_verdict_fails() {
    let report = play_against(|number| Some(if number == 3 { done(&[3, 3]) } else { done(&[number]) })).await;
    assert_eq!(report.failures, ["verdicts that answered no command: 1"]);
}

#[tokio::test(start_paused = true)]
async fn a_wrong_hash_fails() {
    let report = play_against(|number| {
        let mut message = done(&[number]);
        if number == 3 {
            frame::put_hash(&mut message, 7);
        }
        Some(message)
    });
    assert_eq!(report.await.failures, ["desyncs: 1"]);
}

#[tokio::test(start_paused = true)]
async fn hanging_up_fails() {
    let report = play_against(|number| (number < 3).then(|| done(&[number]))).await;
    assert_eq!(report.failures[..2], ["unexpected disconnects: 1", "commands with no verdict: 1"]);
}

#[tokio::test(start_paused = true)]
async fn coming_back_fails_unless_it_is_allowed() {
    for (is_allowed, failures) in [(false, &["unexpected disconnects: 1"][..]), (true, &[])] {
        let is_first = AtomicBool::new(true);
        let open = move || {
            std::future::ready(Ok(match is_first.swap(false, Relaxed) {
                true => stream_to(|number| (number < 3).then(|| done(&[number]))),
                false => stream_to(|number| Some(done(&[number]))),
            }))
        };
        let report = play(Client::over_streams(open, Hello::join("room", "bot")), is_allowed).await;
        assert_eq!((report.reconnects, report.resyncs, report.disconnects), (1, 0, 0));
        assert_eq!(report.failures, failures);
    }
}

#[tokio::test(start_paused = true)]
async fn a_second_snapshot_is_a_resync() {
    let report = play_against(|number| {
        let mut message = done(&[number]);
        if number == 3 {
            frame::put_snapshot(&mut message, 3, 3);
        }
        Some(message)
    });
    assert_eq!(report.await.resyncs, 1);
}

#[tokio::test(start_paused = true)]
async fn losing_a_seat_with_a_command_out_is_no_failure_if_it_was_to_be_expected() {
    fn closing(code: CloseCode) -> Option<Vec<u8>> {
        let mut bytes = Vec::new();
        Close::new(code, "").encode(&mut bytes);
        Some(bytes.split_off(1))
    }
    let (displace, restart): (Answer, Answer) = (|_| closing(CloseCode::Displaced), |_| closing(CloseCode::Restarted));
    for (answer, stands_in, counts) in
        [(displace, true, Some([1, 0, 1])), (restart, false, Some([0, 1, 1])), (displace, false, None)]
    {
        let client = Client::over(stream_to(answer), Hello::join("room", "bot"));
        let report = play_in(Swarm::new(1, Tactics::none(), stands_in), client).await;
        let counted = report.unseated.map(|it| [it.displaced, it.restarted, it.abandoned_commands]);
        assert_eq!((report.passed(), counted, report.commands), (counts.is_some(), counts, 1), "{report}");
    }
}

#[tokio::test(start_paused = true)]
async fn the_snapshot_of_a_reset_is_no_resync() {
    fn with_reset_at<const RESET: u64>(number: u64) -> Option<Vec<u8>> {
        let (mut message, mut events) = (done(&[number]), Vec::new());
        if number == 3 {
            frame::put_snapshot(&mut message, 3, 3);
        }
        if number == RESET {
            Event::Standing(Standing::Waiting).encode(number, number, &mut events);
            frame::put_list(&mut message, frame::Tag::Events, &events);
        }
        Some(message)
    }
    assert_eq!(play_against(with_reset_at::<3>).await.resyncs, 0);
    assert_eq!(play_against(with_reset_at::<2>).await.resyncs, 1);
}
