//! The load tester's AI against a room in memory, on virtual time and with fixed seeds.

use std::collections::VecDeque;
use std::sync::Arc;

use ledger_lang::{Memory, compile};
use ledger_loadtest::{BotAi, Tactics};
use ledger_room::{ClientId, JoinRequest, Room};
use ledger_sim::{Setup, Sim};
use ledger_wire::*;

use crate::bots::raid_files;

struct Bot {
    id: ClientId,
    ai: BotAi,
    replica: Replica,
    next_decision: u64,
    is_waiting: bool,
    /// What is on its way in each direction, with the step on which it arrives.
    up: VecDeque<(u64, Intent)>,
    down: VecDeque<(u64, Vec<u8>)>,
}

#[derive(Default)]
struct Record {
    summary: Summary,
    /// The events that the first bot saw.
    events: Vec<Event>,
    players: Vec<EntityId>,
    commands: u64,
    accepted: u64,
}

impl Record {
    fn count(&self, matches: impl Fn(&Event) -> bool) -> usize {
        self.events.iter().filter(|event| matches(event)).count()
    }

    fn finished(&self, name: &str) -> usize {
        let id = self.summary.find_ability(name).unwrap();
        self.count(|event| matches!(event, Event::Finished { ability, .. } if *ability == id))
    }

    fn hits_by(&self, effect: &str) -> usize {
        let cause = Cause::Effect(self.summary.find_effect(effect).unwrap());
        self.count(|event| matches!(event, Event::Hit(hit) if hit.cause == cause && self.players.contains(&hit.target)))
    }

    /// Each holder of an effect, with its stacks, as it was applied.
    fn applied(&self, name: &str) -> Vec<(EntityId, u32)> {
        let id = self.summary.find_effect(name).unwrap();
        let applied = self.events.iter().filter_map(|event| match *event {
            Event::Applied { effect, holder, stacks, .. } if effect == id => Some((holder, stacks)),
            _ => None,
        });
        applied.collect()
    }
}

impl Bot {
    fn new(id: ClientId, seed: u64) -> Self {
        let (ai, replica, up, down) = (BotAi::new(seed), Replica::new(), VecDeque::new(), VecDeque::new());
        Self { id, ai, replica, next_decision: 0, is_waiting: false, up, down }
    }

    fn receive(&mut self, step: u64) -> Vec<Update> {
        let (mut splitter, mut updates) = (Splitter::for_server_messages(), Vec::new());
        while let Some((_, bytes)) = self.down.pop_front_if(|(due, _)| *due <= step) {
            splitter.push(&bytes);
            self.replica.apply(splitter.next_message().unwrap().unwrap(), &mut updates).unwrap();
        }
        updates.iter().for_each(|update| self.ai.note(update, &self.replica));
        self.is_waiting &= !updates.iter().any(|update| matches!(update, Update::Verdict { .. }));
        updates
    }

    fn think(&mut self, step: u64, now: Tick, tactics: &Tactics<TagId>) -> Option<Intent> {
        if step < self.next_decision {
            return None;
        }
        let intent = if self.is_waiting { None } else { self.ai.decide(self.replica.at(now), tactics) };
        self.is_waiting |= intent.is_some();
        self.next_decision = step + self.ai.pause(intent.is_some()).as_millis() as u64 * STEPS_PER_SECOND / 1_000;
        intent
    }
}

/// Fills every seat and plays until the time is up or the fight is over. `lag` is in steps, each way.
fn play(files: &[(&str, &str)], encounter: &str, tactics: &str, seconds: u64, lag: u64) -> Record {
    let checked = compile(files[0].0, &Memory::new(files.iter().copied()));
    let catalog = Arc::new(checked.value.unwrap_or_else(|| panic!("{}", checked.diagnostics.render(false))));
    let setup = Setup::new(ledger_room::mode(&catalog, Some(encounter)).unwrap(), 1);
    let (mut room, mut bots) = (Room::new("room", Sim::new(catalog, setup).unwrap()), Vec::new());
    while let Ok(id) = room.join(JoinRequest { player: format!("bot-{}", bots.len()), ..JoinRequest::default() }) {
        bots.push(Bot::new(id, bots.len() as u64));
    }
    let tactics = Tactics::parse(tactics).unwrap().resolve(room.summary()).unwrap();
    let mut record = Record { summary: room.summary().clone(), ..Record::default() };
    for step in 0..seconds * STEPS_PER_SECOND {
        room.step();
        for (index, bot) in bots.iter_mut().enumerate() {
            if let Some(outgoing) = room.outgoing_to(bot.id) {
                let mut bytes = Vec::new();
                outgoing.write_to(&mut bytes);
                bot.down.push_back((step + lag, bytes));
            }
            for update in bot.receive(step) {
                match update {
                    Update::Verdict { verdict, .. } => record.accepted += u64::from(verdict.is_accepted()),
                    Update::Event { event, .. } if index == 0 => record.events.push(event),
                    _ => {}
                }
            }
            let now = room.sim().now().saturating_sub(lag);
            let intent = bot.think(step, now, &tactics);
            bot.up.extend(intent.map(|intent| (step + lag, intent)));
        }
        for bot in &mut bots {
            if let Some((_, intent)) = bot.up.pop_front_if(|(due, _)| *due <= step) {
                record.commands += 1;
                room.submit(bot.id, record.commands, intent).unwrap();
            }
        }
        if bots[0].replica.view().fight().is_some_and(|it| matches!(it.standing, Standing::Won | Standing::Lost)) {
            break;
        }
    }
    assert!(bots.iter().all(|bot| bot.replica.desyncs() == 0));
    record.players = bots.iter().filter_map(|bot| bot.replica.view().me().map(Entity::id)).collect();
    record
}

#[test]
fn in_the_raid_bots_leave_fire_interrupt_dispel_and_swap() {
    const SECONDS: u64 = 26;
    let raid = play(&raid_files(), "Kiln", ledger_content::TACTICS, SECONDS, 3);
    assert!(
        raid.commands >= 40 * SECONDS && raid.accepted * 10 > raid.commands * 9,
        "{}/{}",
        raid.accepted,
        raid.commands
    );

    // Each patch is lit under someone, and would burn one who stayed 24 times.
    let (patches, burns) = (3 * raid.finished("Kindle"), raid.hits_by("Burning"));
    assert!(patches >= 9 && (1..6 * patches).contains(&burns), "{burns} burns from {patches} patches");
    let breath = Cause::Ability(raid.summary.find_ability("CinderBreath").unwrap());
    let scorched =
        raid.count(|it| matches!(it, Event::Hit(hit) if hit.cause == breath && raid.players.contains(&hit.target)));
    assert_eq!((raid.finished("CinderBreath"), scorched), (1, 1));

    let mending = raid.summary.find_ability("DarkMending").unwrap();
    let broken = raid.count(|event| matches!(event, Event::Stopped { ability, .. } if *ability == mending));
    assert_eq!((broken, raid.finished("DarkMending")), (1, 0));

    let curses = raid.applied("Withering").len();
    assert!(curses >= 4 && raid.finished("Absolve") == curses, "{} of {curses}", raid.finished("Absolve"));

    let brands = raid.applied("Branded");
    let swaps: Vec<_> = brands.windows(2).filter(|pair| pair[0].1 >= 3).map(|pair| pair[0].0 != pair[1].0).collect();
    assert_eq!(swaps, [true], "{brands:?}");
}

#[test]
fn bots_win_the_small_encounter() {
    let party = play(&raid_files(), "Sump", ledger_content::TACTICS, 180, 3);
    assert!(party.events.contains(&Event::Standing(Standing::Won)));
}

const RANGE: &str = "\
stat Vigour default 1000
pool Life max Vigour
damage Life
link team
allegiance team
tags Shot
ability Bolt
  tagged Shot
  target one enemy
  windup 1s
  deal 1 to target
archetype Side
archetype Butt
  full Life
archetype Archer
  full Life
  grants Bolt
encounter Practice
  make us Side
  make them Side
  make butt Butt with team = them
  seats 1 Hand Archer with team = us
  starts when players() = seats()
  won when butt.dead
";

#[test]
fn with_a_queue_latency_costs_no_casts() {
    let casts = |queue: &str, lag| {
        let tactics = r#"roles.Hand = [{ use = "Shot", on = "enemy" }]"#;
        play(&[("range.ledger", &format!("{queue}\n{RANGE}"))], "Practice", tactics, 60, lag).finished("Bolt")
    };
    // Three steps each way are 100 ms.
    assert_eq!((casts("queue 400ms", 0), casts("queue 400ms", 3)), (59, 59));
    assert!((45..55).contains(&casts("", 3)), "{}", casts("", 3));
}

fn play_shipped(game: &str, encounter: &str, seconds: u64) -> Record {
    let path = format!("{}/../../content/{game}/{game}.ledger", env!("CARGO_MANIFEST_DIR"));
    let sources = compile(&path, &ledger_lang::Disk).value.unwrap().sources;
    let files = Vec::from_iter(sources.files.iter().map(|file| (&*file.path, &*file.text)));
    play(&files, encounter, "[roles]", seconds, 3)
}

#[test]
fn in_the_dungeon_bots_find_the_boss_and_hide_from_its_gaze() {
    let party = play_shipped("dungeon", "Undercroft", 600);
    let (gazes, petrified) = (party.finished("Gaze"), party.applied("Petrified").len());
    assert!(gazes >= 2 && petrified < 2 * gazes, "{petrified} petrified by {gazes} gazes");
}

#[test]
fn in_the_arena_bots_find_each_other_and_dodge() {
    let brawl = play_shipped("arena", "Colonnade", 180);
    let meteor = Cause::Ability(brawl.summary.find_ability("Meteor").unwrap());
    let (cast, hits) =
        (brawl.finished("Meteor"), brawl.count(|it| matches!(it, Event::Hit(hit) if hit.cause == meteor)));
    assert!(cast >= 5 && hits < cast / 2, "{hits} hits from {cast} meteors");
    assert!(brawl.count(|event| matches!(event, Event::Died { .. })) > 0);
}
