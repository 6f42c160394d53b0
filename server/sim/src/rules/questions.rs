//! The questions that effects and casts put to players.

use ledger_lang::catalog::{Block, Question};
use ledger_lang::reason::Refusal;

use super::checks::whole_range;
use super::scratch::Owner;
use super::{Access, EvalContext, Evaluated, Handle, SimContext};
use crate::limits::MAX_PROMPTS;
use crate::output::{FaultKind, Part};
use crate::state::{Prompt, size};
use crate::timer_queue::TimerKind;
use crate::units::*;

pub fn time_out_questions(access: Access) {
    access.context().for_each_due(TimerKind::Timeout, |ctx, who| {
        while !ctx.scratch.halted
            && let Some(at) = ctx.prompts(who).0.iter().position(|prompt| prompt.due <= ctx.now())
        {
            ctx.close_question(who, at, 0, |question| &question.on_timeout);
            ctx.end_cause();
        }
        ctx.wake(TimerKind::Timeout, who, ctx.prompts(who).0.iter().map(|prompt| prompt.due).min());
    });
}

pub fn time_out_orphaned_questions(access: Access) {
    let mut ctx = access.context();
    let now = ctx.now();
    ctx.timer_queue.begin_for_room(TimerKind::OrphanedTimeout);
    ctx.begin_phase();
    while !ctx.scratch.halted
        && let Some(at) = ctx.room.orphaned_prompts.iter().position(|prompt| prompt.due <= now)
    {
        ctx.scratch.work += ctx.room.orphaned_prompts.len() as u64;
        let prompt = ctx.room.orphaned_prompts.remove(at);
        ctx.run_question_sections(prompt, 0, |question| &question.on_timeout);
        ctx.end_cause();
    }
    if let Some(next) = ctx.room.orphaned_prompts.iter().map(|prompt| prompt.due).min() {
        ctx.timer_queue.wake_room(TimerKind::OrphanedTimeout, next);
    }
}

impl<'w> SimContext<'w> {
    /// Moves the questions of an entity that is gone to the room, where they time out when they are due.
    pub(super) fn orphan_questions(&mut self, who: Handle) {
        for prompt in std::mem::take(&mut self.prompts_mut(who).0) {
            self.timer_queue.wake_room(TimerKind::OrphanedTimeout, prompt.due);
            self.room.orphaned_prompts.push(prompt);
        }
    }

    fn questions(&self, owner: Owner) -> &'w [Question] {
        match owner {
            Owner::Effect(effect, _) => &self.catalog().effects[effect].questions,
            Owner::Cast(ability, _) => &self.catalog().abilities[ability].questions,
            Owner::Nobody => &[],
        }
    }

    /// An instance or a cast that has ended asks nothing.
    pub(super) fn ask(
        &mut self,
        who: Handle,
        question: u32,
        range: (Micros, Micros),
        within: Micros,
        eval: &EvalContext,
    ) -> Evaluated<()> {
        let (Some(holder), Owner::Effect(_, asker) | Owner::Cast(_, asker)) = (eval.holder, eval.owner) else {
            return Ok(());
        };
        if self.prompts(who).0.len() >= MAX_PROMPTS {
            return Err(FaultKind::TooManyPrompts);
        }
        self.reserve(size::ROW)?;
        if let Some(instance) = self.effects_mut(holder).get_mut(asker) {
            instance.asked = true;
        } else if let Some(cast) = self.cast_mut(holder).running.as_deref_mut().filter(|cast| cast.serial == asker) {
            cast.asked = true;
        } else {
            return Ok(());
        }
        let prompt = Prompt {
            serial: self.room.next_serial(),
            question: self.questions(eval.owner)[question as usize].id,
            low: *whole_range(range.0, range.1).start(),
            high: *whole_range(range.0, range.1).end(),
            due: self.now() + due_tick(within).max(1),
            asker: (holder.id(), asker),
        };
        self.prompts_mut(who).0.push(prompt);
        if self.is_gone(who) {
            self.orphan_questions(who);
            return Ok(());
        }
        self.mark_changed(who, Part::Prompts);
        self.wake(TimerKind::Timeout, who, prompt.due);
        Ok(())
    }

    pub(super) fn answer(&mut self, who: Handle, serial: Option<Serial>, value: i64) -> Result<(), Refusal> {
        let mut prompts = self.prompts(who).0.iter().enumerate();
        let (at, prompt) =
            prompts.find(|(_, prompt)| serial.is_none_or(|serial| serial == prompt.serial)).ok_or(Refusal::NotAsked)?;
        if !(prompt.low..=prompt.high).contains(&value) {
            return Err(Refusal::BadChoice);
        }
        self.close_question(who, at, value, |question| &question.on_answer);
        Ok(())
    }

    fn close_question(
        &mut self,
        who: Handle,
        at: usize,
        answer: i64,
        sections: fn(&Question) -> &[Block],
    ) -> Option<()> {
        let prompt = self.prompts_mut(who).0.remove(at);
        self.mark_changed(who, Part::Prompts);
        self.run_question_sections(prompt, answer, sections)
    }

    fn run_question_sections(
        &mut self,
        prompt: Prompt,
        answer: i64,
        sections: fn(&Question) -> &[Block],
    ) -> Option<()> {
        let Prompt { question, asker: (holder, serial), .. } = prompt;
        let holder = self.present(holder)?;
        let of_cast = self.running(holder, serial).map(|cast| EvalContext::of_cast(holder, cast));
        let eval = of_cast.or_else(|| self.effect_context(holder, serial))?;
        let question = self.questions(eval.owner).iter().find(|asked| asked.id == question)?;
        self.run_sections(sections(question), &EvalContext { given: answer as f64, ..eval });
        Some(())
    }

    /// Closes the questions of an instance or a cast that has ended.
    pub(super) fn drop_questions(&mut self, asker: Serial) {
        self.scratch.work += (self.index.present.len() + self.room.orphaned_prompts.len()) as u64;
        self.room.orphaned_prompts.retain(|prompt| prompt.asker.1 != asker);
        for at in 0..self.index.present.len() {
            let who = self.index.present[at].who;
            if self.prompts_mut(who).0.extract_if(.., |prompt| prompt.asker.1 == asker).count() > 0 {
                self.mark_changed(who, Part::Prompts);
            }
        }
    }
}
