//! A predicting client, a round trip of 100 ms from a real room. Its cases are also the JavaScript client's.

use std::collections::{BTreeMap, VecDeque};
use std::time::{Duration, Instant};

use ledger_client::{Core, Error, Prediction};
use ledger_wire::*;
use serde_json::{Value, json};

use crate::harness::Harness;

const GOLDEN: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../protocol/wire/golden/prediction.json");
/// In steps, each way.
const DELAY: u64 = 3;
/// The player looks and acts this many microseconds after each frame.
const INTO_STEP: u64 = 8_000;
const RIVAL: usize = 1;

/// A player's client, and the room's own state for comparison.
struct Session {
    harness: Harness,
    core: Core,
    began: Instant,
    step: u64,
    up: VecDeque<(u64, ClientMessage)>,
    is_cut: bool,
    down: VecDeque<(u64, Vec<u8>)>,
    /// What the player's entity was shown as, and what it was, by the server's tick.
    shown: BTreeMap<Tick, Value>,
    truth: BTreeMap<Tick, Value>,
    notices: Vec<String>,
    record: Vec<Value>,
}

fn rounded(value: Micros) -> f64 {
    (value as f64 / 100.0).round() / 1e4 + 0.0
}

fn flat([x, y, _]: Point) -> [f64; 2] {
    [x, y].map(rounded)
}

/// What is predicted of an entity, as of a whole tick.
fn describe(me: Entity, view: View) -> Value {
    let phase = |cast: Cast| json!([cast.ability.0, cast.channelling, rounded(cast.elapsed_at(view.tick()))]);
    let cooldowns = me.grants().into_iter().map(|ability| me.cooldown(ability));
    let spent = me.grants().into_iter().map(|ability| me.spent_charges(CooldownKey::Ability(ability)).count());
    json!({
        "place": flat(me.motion().at(view.tick())),
        "facing": me.motion().facing.map(rounded),
        "cast": me.cast().map(phase),
        "mana": me.pool(PoolId(1)).map(|pool| rounded(pool.value)),
        "cooldowns": Vec::from_iter(cooldowns),
        "spent": Vec::from_iter(spent),
    })
}

fn is_near(one: &Value, other: &Value) -> bool {
    match (one, other) {
        (Value::Number(one), Value::Number(other)) => (one.as_f64().unwrap() - other.as_f64().unwrap()).abs() < 0.01,
        (Value::Array(one), Value::Array(other)) => {
            one.len() == other.len() && one.iter().zip(other).all(|(one, other)| is_near(one, other))
        }
        (Value::Object(one), _) => one.iter().all(|(key, value)| is_near(value, &other[key])),
        _ => one == other,
    }
}

impl Session {
    fn new() -> Self {
        let (mut harness, began) = (Harness::new(include_str!("prediction.ledger"), 1), Instant::now());
        (0..60).for_each(|_| harness.room.step());
        let mut core = Core::new(Hello::join("test", "Ada"), began);
        core.set_prediction(Prediction::StateAndEvents);
        core.connected(began);
        let (up, down, shown, truth, notices, record) = Default::default();
        let mut session =
            Self { harness, core, began, step: 0, is_cut: false, up, down, shown, truth, notices, record };
        session.run(DELAY);
        (0..2).for_each(|_| _ = session.harness.join(None));
        session.run(DELAY + 2);
        session.shown.clear();
        session
    }

    fn micros(&self, into_step: u64) -> u64 {
        self.step * 1_000_000 / STEPS_PER_SECOND + into_step
    }

    fn time(&self, into_step: u64) -> Instant {
        self.began + Duration::from_micros(self.micros(into_step))
    }

    fn view(&self) -> View<'_> {
        self.core.view(self.time(INTO_STEP))
    }

    fn me(&self) -> Entity<'_> {
        self.view().me().unwrap()
    }

    fn rival(&self) -> EntityId {
        self.harness.peers[RIVAL].me().id()
    }

    fn note(&mut self, into_step: u64, what: &str, value: Value) {
        let mut notices = Vec::new();
        while let Some(update) = self.core.next_update(self.time(into_step)) {
            let name = |ability: AbilityId| self.core.replica().summary().ability_name(ability);
            let (origin, event) = match update {
                Update::Predicted { event, .. } => ("predicted", event),
                Update::Confirmed { event, .. } => ("confirmed", event),
                Update::Event { event, .. } => ("told", event),
                Update::TakenBack { ability, .. } => {
                    notices.push(format!("taken back {}", name(ability)));
                    continue;
                }
                _ => continue,
            };
            match event {
                Event::Started { ability, .. } => notices.push(format!("{origin} Started {}", name(ability))),
                Event::Finished { ability, .. } => notices.push(format!("{origin} Finished {}", name(ability))),
                _ => {}
            }
        }
        self.record.push(json!({ "at": self.micros(into_step), what: value, "notices": notices }));
        self.notices.extend(notices);
    }

    fn run(&mut self, steps: u64) {
        for _ in 0..steps {
            self.step += 1;
            while let Some((_, message)) = self.up.pop_front_if(|(sent, _)| *sent + DELAY < self.step) {
                if let ClientMessage::Command { number, intent } = message {
                    self.harness.room.submit(self.harness.peers[0].id, number, intent).unwrap();
                }
            }
            self.harness.run(1);
            let Some(peer) = self.harness.peers.first_mut() else { continue };
            let truth = peer.replica.at(self.harness.room.sim().now());
            self.truth.extend(truth.me().map(|me| (truth.tick(), describe(me, truth))));
            self.down.extend(Some((self.step, std::mem::take(&mut peer.bytes))).filter(|_| !self.is_cut));
            while let Some((_, bytes)) = self.down.pop_front_if(|(sent, _)| *sent + DELAY <= self.step) {
                self.core.receive(&bytes);
                if self.core.apply_next(self.time(0)) {
                    self.note(0, "receives", bytes.iter().map(|byte| format!("{byte:02x}")).collect::<String>().into());
                }
            }
            self.flush();
            let Some(me) = self.view().me() else { continue };
            let (tick, shown) = (self.view().tick() + 2 * DELAY, describe(me, self.view()));
            self.shown.insert(tick, shown);
            if self.step.is_multiple_of(3) || self.core.unanswered() > 0 {
                self.look();
            }
        }
    }

    fn flush(&mut self) {
        let mut splitter = Splitter::for_client_messages();
        splitter.push(self.core.outgoing());
        self.core.wrote(self.core.outgoing().len());
        while let Some(message) = splitter.next_message().unwrap() {
            self.up.push_back((self.step, ClientMessage::decode(message).unwrap()));
        }
    }

    /// Loses the connection with what is on its way, dials again after 50 ms, and runs until it is welcomed.
    fn reconnect(&mut self) {
        self.core.lost(Error::Lost("on purpose".into()), self.time(INTO_STEP));
        self.note(INTO_STEP, "loses", true.into());
        (self.is_cut, self.up, self.down) = (true, VecDeque::new(), VecDeque::new());
        self.run(3);
        self.core.connected(self.time(INTO_STEP));
        self.run(DELAY);
        self.harness.peers[0].id = self.harness.room.resume(SeatId(0), Secret::default()).unwrap().0;
        self.is_cut = false;
        self.run(DELAY + 1);
    }

    fn look(&mut self) {
        let (view, mut shows) = (self.view(), describe(self.me(), self.view()));
        shows["place"] = json!(flat(self.me().position()));
        shows["rival"] = json!(flat(view.entity(self.rival()).unwrap().position()));
        shows["missiles"] = json!(Vec::from_iter(view.missiles().map(|it| flat(view.missile_position(&it)))));
        self.note(INTO_STEP, "shows", shows);
    }

    fn send(&mut self, intent: Intent) {
        let aim = |aim| match aim {
            Aim::Entity(id) => json!(id.0),
            Aim::Point(point) => json!(point.map(from_micros)),
            _ => Value::Null,
        };
        let call = match &intent {
            Intent::Act(order) => json!(["act", order.ability.0, aim(order.aim)]),
            Intent::WalkTo([x, y, _]) => json!(["walkTo", from_micros(*x), from_micros(*y)]),
            Intent::WalkToward([x, y]) => json!(["walkToward", from_micros(*x), from_micros(*y)]),
            other => json!([format!("{other:?}").to_lowercase()]),
        };
        self.core.send(intent, self.time(INTO_STEP)).unwrap();
        self.flush();
        self.note(INTO_STEP, "sends", call);
        self.look();
    }

    fn act(&mut self, ability: &str, aim: impl Into<Aim>) {
        self.send(Intent::act(self.harness.ability(ability), aim));
    }

    /// On every tick, the player was shown what the server had a round trip later.
    fn assert_exact(&self) {
        // An act starts after its tick's frame has gone, so only the next frame has it.
        let shown = self.shown.iter().filter(|(_, shown)| shown["cast"][1] != false || shown["cast"][2] != 0.0);
        let compared = shown.filter_map(|(tick, shown)| Some((tick, shown, self.truth.get(tick)?)));
        assert!(compared.clone().count() > 10);
        for (tick, shown, truth) in compared {
            assert!(is_near(shown, truth), "on tick {tick}\n   shown {shown}\nin truth {truth}");
        }
    }
}

fn point(x: i64, y: i64) -> Point {
    [x * MILLION, y * MILLION, 0]
}

fn a_cast_pays_and_launches_when_it_goes_off(it: &mut Session) {
    it.act("Bolt", it.rival());
    assert_eq!((it.me().cast().map(|cast| cast.clock), it.me().motion().facing), (Some(1_500_000), [0, MILLION]));
    it.run(12);
    assert_eq!((it.view().missiles().count(), it.core.replica().view().missiles().count()), (1, 0));
    for _ in 0..12 {
        it.run(1);
        assert_eq!(it.view().missiles().count(), 1);
    }
    it.assert_exact();
    assert_eq!(it.notices, ["predicted Started Bolt", "confirmed Started Bolt", "told Finished Bolt"]);
}

fn charges_run_out_and_a_skillshot_ends_at_a_wall(it: &mut Session) {
    for _ in 0..3 {
        it.act("Dart", point(9, 0));
        it.run(1);
    }
    let ends = Vec::from_iter(it.view().missiles().map(|missile| missile.aim));
    assert_eq!(ends, [Aim::Point(point(4, 0)); 2]);
    it.run(18);
    it.assert_exact();
    let pair = |origin| [format!("{origin} Started Dart"), format!("{origin} Finished Dart")];
    assert_eq!(it.notices, ["predicted", "predicted", "confirmed", "confirmed"].map(pair).concat());
}

fn a_walk_goes_on_after_a_dash(it: &mut Session) {
    it.send(Intent::WalkTo(point(-3, 0)));
    it.run(9);
    it.act("Roll", point(-9, 0));
    it.run(2);
    it.send(Intent::WalkToward([-MILLION, 0]));
    it.run(14);
    it.send(Intent::Halt);
    it.run(12);
    assert!(it.me().position()[0] < -4 * MILLION);
    it.assert_exact();
}

fn a_dash_stops_at_a_wall_and_a_conditional_one_is_left_out(it: &mut Session) {
    it.act("Stumble", point(0, -3));
    it.run(1);
    it.act("Roll", point(9, 0));
    it.run(62);
    it.act("Roll", point(9, 0));
    it.run(30);
    it.assert_exact();
    assert!(is_near(&json!(flat(it.me().position())), &json!([3.5, 0])), "{:?}", it.me().position());
}

fn a_leap_ends_at_its_target(it: &mut Session) {
    it.act("Pounce", it.rival());
    it.run(30);
    assert_eq!(flat(it.me().position()), [0.0, 5.0]);
    it.assert_exact();
}

fn a_channel_holds_its_facing_until_it_is_released(it: &mut Session) {
    it.act("Chant", point(0, -1));
    it.run(3);
    it.send(Intent::WalkToward([-MILLION, 0]));
    it.run(5);
    it.send(Intent::Halt);
    it.run(4);
    it.send(Intent::Release);
    assert_eq!((it.me().cast(), it.me().motion().facing), (None, [0, -MILLION]));
    it.run(15);
    it.assert_exact();
}

fn an_act_that_is_just_early_waits_its_turn(it: &mut Session) {
    it.act("Bolt", it.rival());
    it.run(2);
    it.act("Chant", point(1, 1));
    it.run(9);
    assert_eq!(it.notices, ["predicted Started Bolt", "confirmed Started Bolt"]);
    it.run(18);
    it.assert_exact();
    assert_eq!(it.notices[2..], ["predicted Started Chant", "told Finished Bolt", "confirmed Started Chant"]);
}

fn moving_or_cancelling_stops_a_cast(it: &mut Session) {
    for intent in [Intent::Cancel, Intent::WalkToward([0, -MILLION])] {
        it.act("Bolt", it.rival());
        it.run(3);
        it.send(intent);
        assert_eq!((it.me().cast(), it.me().cooldown(it.harness.ability("Bolt"))), (None, 0));
        it.run(12);
    }
    it.assert_exact();
}

fn an_unmet_requirement_takes_a_cast_back(it: &mut Session) {
    it.act("Gamble", Aim::Nothing);
    it.run(6);
    assert!(it.me().cast().is_some());
    it.run(1);
    assert_eq!(it.me().cast(), None);
    assert_eq!(it.notices, ["predicted Started Gamble", "taken back Gamble"]);
}

fn a_dash_that_a_stun_forestalls_eases_back(it: &mut Session) {
    it.harness.act(RIVAL, "Chain", Some(0));
    it.act("Roll", point(-9, 0));
    it.run(3);
    let furthest = it.me().position()[0];
    assert!(furthest < -MILLION / 2);
    it.run(4);
    assert!((furthest..-MILLION / 4).contains(&it.me().position()[0]));
    it.run(60);
    assert_eq!((flat(it.me().position()), it.me().cooldown(it.harness.ability("Roll"))), ([0.0; 2], 0));
    assert_eq!(it.notices.last().unwrap(), "taken back Roll");
}

fn a_rival_whose_turn_comes_late_does_not_jump(it: &mut Session) {
    it.harness.send(RIVAL, Intent::WalkToward([MILLION, 0]));
    it.run(6);
    it.harness.send(RIVAL, Intent::WalkToward([-MILLION, 0]));
    it.run(1);
    it.down.back_mut().unwrap().0 += 9;
    let x = |it: &Session| it.view().entity(it.rival()).unwrap().position()[0];
    for _ in 0..40 {
        let before = x(it);
        it.run(1);
        assert!((x(it) - before).abs() < 450_000, "{before} to {}", x(it));
    }
    assert!((x(it) - it.view().entity(it.rival()).unwrap().confirmed_position()[0]).abs() < 100_000);
}

fn a_walk_to_a_place_goes_on_after_a_dash_unless_it_had_arrived(it: &mut Session) {
    it.send(Intent::WalkTo(point(0, -2)));
    it.run(9);
    it.act("Roll", point(-9, -1));
    it.run(63);
    it.act("Roll", point(-9, -2));
    it.run(24);
    it.assert_exact();
}

fn a_dash_ahead_follows_a_turn_in_its_wind_up(it: &mut Session) {
    it.act("Lunge", point(0, 5));
    it.run(2);
    it.send(Intent::WalkToward([0, -MILLION]));
    it.run(24);
    it.assert_exact();
}

fn an_instant_that_may_fail_is_not_said_to_finish(it: &mut Session) {
    it.act("Fizzle", Aim::Nothing);
    it.run(9);
    assert_eq!(it.notices, ["predicted Started Fizzle", "confirmed Started Fizzle"]);
}

fn acts_whose_answers_a_lost_connection_took_are_not_shown_again(it: &mut Session) {
    it.act("Bolt", it.rival());
    it.run(8);
    it.act("Pounce", it.rival());
    it.act("Dart", point(0, -9));
    it.run(DELAY + 1);
    it.reconnect();
    it.shown.clear();
    it.run(45);
    it.assert_exact();
    assert_eq!(
        it.notices.iter().filter(|notice| notice.starts_with("predicted Started")).count(),
        3,
        "{:?}",
        it.notices
    );
}

fn a_queued_act_goes_with_its_caster(it: &mut Session) {
    it.act("Vanish", Aim::Nothing);
    it.act("Chant", point(1, 1));
    it.run(24);
    assert_eq!((it.view().me().is_none(), &it.notices.last().unwrap()[..]), (true, "taken back Chant"));
}

macro_rules! cases {
    ($($case:ident),*) => { [$((stringify!($case), $case as fn(&mut Session))),*] };
}

#[test]
fn a_client_shows_at_once_what_the_server_will_do() {
    let cases = cases![
        a_cast_pays_and_launches_when_it_goes_off,
        charges_run_out_and_a_skillshot_ends_at_a_wall,
        a_walk_goes_on_after_a_dash,
        a_dash_stops_at_a_wall_and_a_conditional_one_is_left_out,
        a_leap_ends_at_its_target,
        a_channel_holds_its_facing_until_it_is_released,
        an_act_that_is_just_early_waits_its_turn,
        moving_or_cancelling_stops_a_cast,
        an_unmet_requirement_takes_a_cast_back,
        a_dash_that_a_stun_forestalls_eases_back,
        a_rival_whose_turn_comes_late_does_not_jump,
        a_walk_to_a_place_goes_on_after_a_dash_unless_it_had_arrived,
        a_dash_ahead_follows_a_turn_in_its_wind_up,
        an_instant_that_may_fail_is_not_said_to_finish,
        acts_whose_answers_a_lost_connection_took_are_not_shown_again,
        a_queued_act_goes_with_its_caster
    ];
    // Each runs on a thread with its name, so that every failure is reported.
    let run = |(name, case): (&'static str, fn(&mut Session))| {
        let play = move || {
            let mut session = Session::new();
            case(&mut session);
            let lines = Vec::from_iter(session.record.iter().map(Value::to_string));
            format!("{}: [\n{}\n]", json!(name.replace('_', " ")), lines.join(",\n"))
        };
        std::thread::Builder::new().name(name.into()).spawn(play).unwrap().join()
    };
    let made = format!("{{\n{}\n}}\n", cases.map(run).map(Result::unwrap).join(",\n"));
    if std::env::var_os("UPDATE_GOLDEN").is_some() {
        std::fs::write(GOLDEN, &made).unwrap();
    }
    let found = std::fs::read_to_string(GOLDEN).unwrap();
    assert!(found.lines().eq(made.lines()), "run `UPDATE_GOLDEN=1 cargo test -p ledger-room` to update {GOLDEN}");
}
