//! Turns a client's commands into inputs, and their replies into verdicts.

use ledger_lang::catalog::{AbilityId, Catalog, MAX_CHOICES};
use ledger_sim::{ActorId, Choice, Input, Intent, Order, Reply, SeatId, Serial, Target, Verdict};
use ledger_wire::{self as wire, Close, CloseCode, frame};

use super::Room;
use crate::convert::refused;
use crate::limits::MAX_COMMANDS_PER_STEP;
use crate::presence::ClientId;

/// Serials count from 1, so this names no question.
const NO_PROMPT: Serial = 0;

impl Room {
    /// Runs a command now. Its verdict goes out with the next step. After an error, close the connection.
    pub fn submit(&mut self, client: ClientId, number: u64, intent: wire::Intent) -> Result<wire::Verdict, Close> {
        let verdict = match self.count_command(client)? {
            Some(seat) => {
                let intent = self.intent(seat, intent).ok_or(CloseCode::Malformed)?;
                verdict(self.apply(Input::Command { seat, number, intent }))
            }
            None => wire::Verdict::Refused(wire::Refusal::NotSeated.into()),
        };
        self.answer(client, number, verdict);
        Ok(verdict)
    }

    /// Answers a command without running it, as a host does past a client's rate.
    pub fn refuse(&mut self, client: ClientId, number: u64, reason: wire::Refusal) -> Result<(), Close> {
        self.count_command(client)?;
        self.answer(client, number, wire::Verdict::Refused(reason.into()));
        Ok(())
    }

    /// Counts a command against the client's limit, and returns the client's seat.
    fn count_command(&mut self, client: ClientId) -> Result<Option<SeatId>, Close> {
        let client = self.clients.get_mut(&client).ok_or(CloseCode::Unexpected)?;
        if client.commands >= MAX_COMMANDS_PER_STEP {
            return Err(Close::new(CloseCode::TooFast, format!("more than {MAX_COMMANDS_PER_STEP} commands at once")));
        }
        client.commands += 1;
        Ok(client.seat)
    }

    fn answer(&mut self, client: ClientId, number: u64, verdict: wire::Verdict) {
        if let Some(client) = self.clients.get_mut(&client) {
            frame::put_verdict(&mut client.verdicts, number, verdict);
        }
    }

    /// Returns `None` for an intent that this room does not know.
    fn intent(&self, seat: SeatId, intent: wire::Intent) -> Option<Intent> {
        Some(match intent {
            wire::Intent::Act(sent) => Intent::Act(order(self.sim.catalog(), &sent)?),
            wire::Intent::Cancel => Intent::Cancel,
            wire::Intent::Release => Intent::Release,
            wire::Intent::Plan(sent, spot) => Intent::Plan(order(self.sim.catalog(), &sent)?, spot),
            wire::Intent::Unplan(spot) => Intent::Unplan(spot),
            wire::Intent::Answer { question, value } => {
                let prompt = question.map(|question| self.oldest_prompt(seat, question).unwrap_or(NO_PROMPT));
                Intent::Answer { prompt, value }
            }
            wire::Intent::WalkTo(point) => Intent::WalkTo(point),
            wire::Intent::WalkToward(direction) => Intent::WalkToward(direction),
            wire::Intent::Halt => Intent::Halt,
            _ => return None,
        })
    }

    fn oldest_prompt(&self, seat: SeatId, question: wire::QuestionId) -> Option<Serial> {
        let prompts = self.sim.actor(self.sim.seats().get(seat.0 as usize)?.actor?)?.prompts();
        prompts.iter().find(|prompt| prompt.question.0 == question.0).map(|prompt| prompt.serial)
    }
}

fn order(catalog: &Catalog, sent: &wire::Order) -> Option<Order> {
    let aim = match sent.aim {
        wire::Aim::Nothing => Target::Nothing,
        wire::Aim::Entity(entity) => Target::Actor(ActorId(entity.0)),
        wire::Aim::Point(point) => Target::Point(point),
        _ => return None,
    };
    // One more than any ability takes is enough to be refused, and keeps the journal's record small.
    let ability = AbilityId(sent.ability.0);
    let choice =
        |(nth, sent): (usize, &Option<i64>)| sent.map(|number| Choice::from_number(catalog, ability, nth, number));
    Some(Order { ability, aim, choices: sent.choices.iter().enumerate().take(MAX_CHOICES + 1).map(choice).collect() })
}

fn verdict(reply: Reply) -> wire::Verdict {
    match reply {
        Reply::Verdict(verdict) | Reply::Repeated(Some(verdict)) => match verdict {
            Verdict::Done => wire::Verdict::Done,
            Verdict::Queued => wire::Verdict::Queued,
            Verdict::Refused(why) => wire::Verdict::Refused(refused(why)),
        },
        Reply::Repeated(None) => wire::Verdict::Forgotten,
        Reply::Done | Reply::Seated(_) | Reply::Denied(_) => wire::Verdict::Refused(wire::Refusal::NotSeated.into()),
    }
}
