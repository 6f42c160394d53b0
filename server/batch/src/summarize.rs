//! Turns sums into rates, and ids into names.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use ledger_lang::Catalog;
use ledger_lang::catalog::{ArchetypeId, Encounter};
use ledger_lang::reason::Standing;
use ledger_sim::Setup;
use xxhash_rust::xxh3::xxh3_64;

use crate::format;
use crate::report::*;
use crate::statistics::{deviation, mean, ratio, share_interval};
use crate::tally::{Amounts, Origin, RunSums, Tally, add};

pub fn summarize(catalog: &Catalog, encounter: &Encounter, setup: &Setup, changes: &[String], tally: &Tally) -> Report {
    let results = results(catalog, encounter, tally);
    let ended = |outcome| results.iter().filter(move |run| run.outcome == outcome);
    let (runs, wins) = (results.len() as u32, ended(Outcome::Won).count() as u32);
    let ticks = tally.run_results.values().map(|result| result.ticks).sum();
    let hashes: Vec<_> = tally.run_results.values().flat_map(|result| result.state_hash.to_le_bytes()).collect();
    let meter = Meter { catalog, seconds: ticks as f64 / f64::from(catalog.rate), members: members(encounter, setup) };
    let identical = runs > 1 && tally.run_sums.values().all(|sums| sums.hash == tally.run_sums[&1].hash);
    Report {
        changes: changes.to_vec(),
        identical,
        samples: meter.samples(encounter, tally, &results),
        encounter: encounter.name.clone(),
        without: setup.without.iter().map(|&role| catalog.roles[role].name.clone()).collect(),
        seats: meter.members.values().sum(),
        seed: setup.seed,
        runs,
        wins,
        losses: ended(Outcome::Lost).count() as u32,
        draws: ended(Outcome::Drawn).count() as u32,
        undecided: ended(Outcome::Undecided).count() as u32,
        win_rate: ratio(wins.into(), runs.into()),
        win_rate_interval: (!identical).then(|| share_interval(wins, runs)),
        sides: sides(encounter, tally, identical),
        ticks,
        state_hash: format!("{:016x}", xxh3_64(&hashes)),
        length: Lengths {
            all: distribution(results.iter()),
            wins: distribution(ended(Outcome::Won)),
            losses: distribution(ended(Outcome::Lost)),
        },
        counts: tally.totals.counts(catalog.rate),
        damage: meter.classes(&tally.damage),
        healing: meter.classes(&tally.healing),
        damage_taken: meter.sources(&tally.taken, 1, landed(&tally.taken)),
        other_healing: meter.sources(&tally.other_healing, 1, landed(&tally.other_healing)),
        uptimes: uptimes(catalog, tally),
        deaths: deaths(catalog, tally),
        awards: meter.awards(tally, runs),
        faults: faults(catalog, tally),
        dropped_events: tally.dropped_events,
        timeline: timeline(tally),
        results,
    }
}

fn sides(encounter: &Encounter, tally: &Tally, identical: bool) -> Vec<Side> {
    let runs = tally.run_results.len() as u32;
    let side = |at| {
        let wins = tally.run_results.values().filter(|result| result.winner == Some(at)).count() as u32;
        Some(Side {
            side: encounter.side_name(at)?.to_owned(),
            wins,
            win_rate: ratio(wins.into(), runs.into()),
            win_rate_interval: (!identical).then(|| share_interval(wins, runs)),
        })
    };
    (0..).map_while(side).collect()
}

fn distribution<'a>(runs: impl Iterator<Item = &'a Run>) -> Option<Distribution> {
    let mut seconds: Vec<_> = runs.map(|run| run.seconds).collect();
    seconds.sort_by(f64::total_cmp);
    let (&min, &max, count) = (seconds.first()?, seconds.last()?, seconds.len());
    let median = seconds[(count - 1) / 2].midpoint(seconds[count / 2]);
    Some(Distribution { mean: mean(&seconds), deviation: deviation(&seconds), min, median, max })
}

fn results(catalog: &Catalog, encounter: &Encounter, tally: &Tally) -> Vec<Run> {
    let runs = tally.run_results.iter().map(|(&run, result)| Run {
        run,
        outcome: match result.standing {
            Standing::Won => Outcome::Won,
            Standing::Lost => Outcome::Lost,
            Standing::Drawn => Outcome::Drawn,
            Standing::Waiting | Standing::Running => Outcome::Undecided,
        },
        winner: result.winner.and_then(|side| encounter.side_name(side)).map(str::to_owned),
        seconds: result.ticks as f64 / f64::from(catalog.rate),
        focus_health: result.focus_health.map(|share| share as f64 / 1e6),
        living_seats: result.living_seats,
    });
    runs.collect()
}

fn members(encounter: &Encounter, setup: &Setup) -> BTreeMap<ArchetypeId, u32> {
    let mut members = BTreeMap::new();
    for seats in &encounter.seats {
        if !setup.without.contains(&seats.role) {
            add(&mut members, seats.archetype, seats.count);
        }
    }
    members
}

struct Meter<'c> {
    catalog: &'c Catalog,
    seconds: f64,
    members: BTreeMap<ArchetypeId, u32>,
}

impl Meter<'_> {
    fn classes(&self, sums: &BTreeMap<(ArchetypeId, Origin), Amounts>) -> Vec<Class> {
        let whole = landed(sums);
        let classes = self.members.iter().filter_map(|(&class, &members)| {
            let own = sums.iter().filter(|((of, _), _)| *of == class);
            let own: BTreeMap<_, _> = own.map(|(&(_, origin), &amounts)| (origin, amounts)).collect();
            let mut total = Amounts::default();
            own.values().for_each(|&amounts| total += amounts);
            (total.hits > 0).then(|| Class {
                class: self.catalog.archetypes[class].name.clone(),
                members,
                rates: self.rates(total, members, whole),
                abilities: self.sources(&own, members, whole),
            })
        });
        let mut classes: Vec<_> = classes.collect();
        classes.sort_by(|a, b| b.rates.per_second.total_cmp(&a.rates.per_second));
        classes
    }

    fn samples(&self, encounter: &Encounter, tally: &Tally, results: &[Run]) -> Vec<Samples> {
        let mut all = Vec::new();
        let mut add = |figure: String, is_share, value: &dyn Fn(&Run, &RunSums) -> f64| {
            let values = results.iter().zip(tally.run_sums.values()).map(|(run, sums)| value(run, sums));
            all.push(Samples { figure, is_share, values: values.collect() });
        };
        add("won".into(), true, &|run, _| (run.outcome == Outcome::Won).into());
        for side in (0..).map_while(|side| encounter.side_name(side)) {
            add(format!("won by {side}"), true, &|run, _| (run.winner.as_deref() == Some(side)).into());
        }
        add("seconds".into(), false, &|run, _| run.seconds);
        add("living seats at the end".into(), false, &|run, _| run.living_seats as f64);
        let rate = |micros: i128, run: &Run, members: u32| ratio(micros as f64 / 1e6, run.seconds * f64::from(members));
        add("damage taken a second".into(), false, &|run, sums| rate(sums.taken, run, 1));
        for (is_healing, noun) in [(false, "damage"), (true, "healing")] {
            for (&class, &members) in &self.members {
                let figure = format!("{} {noun} a second", self.catalog.archetypes[class].name);
                add(figure, false, &|run, sums| rate(*sums.done.get(&(is_healing, class)).unwrap_or(&0), run, members));
            }
        }
        all
    }

    fn awards(&self, tally: &Tally, runs: u32) -> Vec<Award> {
        let awards = tally.awards.iter().map(|(&(award, class), &total)| Award {
            award: self.catalog.awards[award].name.clone(),
            class: self.catalog.archetypes[class].name.clone(),
            mean: ratio(total as f64 / 1e6, f64::from(runs) * f64::from(self.members[&class])),
        });
        awards.collect()
    }

    fn sources(&self, sums: &BTreeMap<Origin, Amounts>, members: u32, whole: i128) -> Vec<HitSource> {
        let mut sums: Vec<_> = sums.iter().collect();
        sums.sort_by_key(|(_, amounts)| Reverse(amounts.landed));
        let sources = sums.into_iter().map(|(origin, &amounts)| HitSource {
            cause: format::cause(self.catalog, origin.cause),
            source: format::archetype(self.catalog, origin.by),
            rates: self.rates(amounts, members, whole),
        });
        sources.collect()
    }

    fn rates(&self, amounts: Amounts, members: u32, whole: i128) -> Rates {
        let seconds = self.seconds * f64::from(members);
        let rate = |micros: i128| ratio(micros as f64 / 1e6, seconds);
        Rates {
            per_second: rate(amounts.landed),
            excess_per_second: rate(amounts.excess),
            absorbed_per_second: rate(amounts.absorbed),
            hits_per_second: ratio(amounts.hits as f64, seconds),
            share: ratio(amounts.landed as f64, whole as f64),
        }
    }
}

fn landed<Key>(sums: &BTreeMap<Key, Amounts>) -> i128 {
    sums.values().map(|amounts| amounts.landed).sum()
}

/// An archetype's own `has` effects are left out unless they were ever lost.
fn uptimes(catalog: &Catalog, tally: &Tally) -> Vec<Uptime> {
    let uptimes = tally.held.iter().filter_map(|(&(holder, effect), &ticks)| {
        let (presence, holder) = (*tally.presence.get(&holder)?, &catalog.archetypes[holder]);
        (ticks < presence || !holder.has.contains(&effect)).then(|| Uptime {
            effect: catalog.effects[effect].name.clone(),
            holder: holder.name.clone(),
            uptime: ratio(ticks as f64, presence as f64),
        })
    });
    let mut uptimes: Vec<_> = uptimes.collect();
    uptimes.sort_by(|a, b| a.effect.cmp(&b.effect).then(b.uptime.total_cmp(&a.uptime)));
    uptimes
}

fn deaths(catalog: &Catalog, tally: &Tally) -> Vec<Death> {
    let deaths = tally.deaths.iter().map(|(&(seated, victim, origin), &count)| Death {
        victim: format::archetype(catalog, victim),
        seated,
        killer: format::archetype(catalog, origin.by),
        cause: format::cause(catalog, origin.cause),
        count,
    });
    let mut deaths: Vec<_> = deaths.collect();
    deaths.sort_by_key(|death| Reverse((death.seated, death.count)));
    deaths
}

fn faults(catalog: &Catalog, tally: &Tally) -> Vec<Fault> {
    let faults = tally.faults.iter().map(|((span, message), &count)| Fault {
        place: catalog.sources.locate(*span).to_string(),
        message: message.clone(),
        count,
    });
    faults.collect()
}

fn timeline(tally: &Tally) -> Vec<TimelinePoint> {
    let has_focus = tally.timeline.values().any(|sample| sample.focus_health > 0);
    let points = tally.timeline.iter().map(|(&second, sample)| TimelinePoint {
        second,
        runs: sample.runs,
        focus_health: has_focus.then(|| sample.focus_health as f64 / 1e6 / sample.runs as f64),
        living_seats: sample.living_seats as f64 / sample.runs as f64,
    });
    points.collect()
}
