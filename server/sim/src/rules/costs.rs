//! What a use costs, and paying it.

use ledger_lang::catalog::*;
use ledger_lang::reason::Refusal;
use smallvec::SmallVec;

use super::bounds::Attribution;
use super::{EvalContext, Handle, SimContext};
use crate::state::Modification;
use crate::units::*;

/// What a use will cost, by payer and pool.
pub type Payments = SmallVec<[Payment; 2]>;

#[derive(Clone, Copy)]
pub struct Payment {
    payer: Handle,
    pool: PoolId,
    amount: Micros,
    at_start: bool,
}

impl SimContext<'_> {
    #[inline]
    pub(super) fn check_costs(
        &mut self,
        ability: &Ability,
        eval: &EvalContext,
        starting: bool,
    ) -> Result<Payments, Refusal> {
        let mut payments = Payments::new();
        for cost in ability.costs.iter().filter(|cost| starting || !cost.at_start) {
            let (payer, amount) = self.read_cost(cost, eval)?;
            self.add_payment(&mut payments, payer, cost.pool, amount, cost.at_start)?;
        }
        Ok(payments)
    }

    /// Modifiers change the sum on each pool. As much of it is paid at the start as the `at start` lines alone would cost.
    #[inline(never)]
    pub(super) fn check_modified_costs(
        &mut self,
        ability: &Ability,
        modification: Modification,
        eval: &EvalContext,
        starting: bool,
    ) -> Result<Payments, Refusal> {
        // For each payer and pool, the sums of the lines that are paid later and at the start.
        let mut sums = Vec::<(_, [Option<Micros>; 2])>::new();
        for cost in &ability.costs {
            let (payer, amount) = self.read_cost(cost, eval)?;
            let at = sums.iter().position(|sum| sum.0 == (payer, cost.pool)).unwrap_or_else(|| {
                sums.push(((payer, cost.pool), [None; 2]));
                sums.len() - 1
            });
            let sum = sums[at].1[usize::from(cost.at_start)].get_or_insert(0);
            *sum = sum.saturating_add(amount.max(0));
        }
        let (modified, mut payments) = (|own| to_micros(modification.apply(from_micros(own))), Payments::new());
        for ((payer, pool), [later, at_start]) in sums {
            let whole = modified(later.unwrap_or(0).saturating_add(at_start.unwrap_or(0)));
            let first = match at_start {
                Some(own) if starting => modified(own).min(whole),
                Some(_) => self.own_cast(eval).map_or(0, |cast| cast.paid(pool)),
                None => 0,
            };
            self.add_payment(&mut payments, payer, pool, if starting { first } else { 0 }, true)?;
            self.add_payment(&mut payments, payer, pool, later.map_or(0, |_| whole - first), false)?;
        }
        Ok(payments)
    }

    #[inline]
    fn read_cost(&mut self, cost: &Cost, eval: &EvalContext) -> Result<(Option<Handle>, Micros), Refusal> {
        let payer = self.scoped(eval, |ctx, eval| ctx.entity(&cost.payer, eval));
        Ok((self.report_fault(payer, cost.amount.span).ok_or(Refusal::Fault)?, self.checked(&cost.amount, eval)?))
    }

    #[inline]
    fn add_payment(
        &self,
        payments: &mut Payments,
        payer: Option<Handle>,
        pool: PoolId,
        amount: Micros,
        at_start: bool,
    ) -> Result<(), Refusal> {
        if amount <= 0 {
            return Ok(());
        }
        let payer = payer.filter(|&payer| self.is_alive(payer)).ok_or(Refusal::Unaffordable)?;
        let same = |payment: &Payment| payment.payer == payer && payment.pool == pool;
        let owed: Micros = payments.iter().filter(|payment| same(payment)).map(|payment| payment.amount).sum();
        if owed + amount > self.pool(payer, pool) {
            return Err(Refusal::Unaffordable);
        }
        match payments.iter_mut().find(|payment| same(payment) && payment.at_start == at_start) {
            Some(payment) => payment.amount += amount,
            None => payments.push(Payment { payer, pool, amount, at_start }),
        }
        Ok(())
    }

    pub(super) fn pay(&mut self, who: Handle, serial: Serial, payments: &Payments, at_start: bool) {
        for payment in payments.iter().filter(|payment| payment.at_start == at_start) {
            if self.catalog().tracks_payments
                && let Some(cast) = self.casting_mut(who, serial)
            {
                cast.notes.get_or_insert_default().paid.push((payment.pool, payment.amount));
            }
            self.shift_pool(payment.payer, payment.pool, -payment.amount, &Attribution::on(Some(who)));
        }
    }
}
