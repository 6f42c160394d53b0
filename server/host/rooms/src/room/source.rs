//! What a room starts from.

use std::sync::Arc;
use std::thread;

use ledger_lang::Catalog;
use ledger_sim::limits::STACK_BYTES;
use ledger_sim::{Secret, Setup, SetupError, Sim};
use ledger_wire::{Close, CloseCode};

pub(crate) enum RoomSource {
    /// The room's own task will set the encounter up.
    New(Arc<Catalog>, Setup),
    SetUp(Box<Sim>),
    /// A recovered simulation keeps the catalog that it began with.
    Recovered(Box<Sim>),
}

impl RoomSource {
    /// Makes only the checks that run no rules.
    pub(crate) fn new(
        catalog: Arc<Catalog>,
        encounter: Option<&str>,
        limits: ledger_sim::Limits,
    ) -> Result<Self, Close> {
        let mode = ledger_room::mode(&catalog, encounter)?;
        let (seed, secret) = (u64::from_le_bytes(random_bytes()?), Secret::new(random_bytes()?));
        let setup = Setup { limits, secret, ..Setup::new(mode, seed) };
        Sim::check_setup(&catalog, &setup).map_err(refusal)?;
        Ok(Self::New(catalog, setup))
    }

    pub(super) fn catalog(&self) -> &Arc<Catalog> {
        match self {
            Self::New(catalog, _) => catalog,
            Self::SetUp(sim) | Self::Recovered(sim) => sim.catalog(),
        }
    }

    pub(crate) fn setup(&self) -> &Setup {
        match self {
            Self::New(_, setup) => setup,
            Self::SetUp(sim) | Self::Recovered(sim) => sim.setup(),
        }
    }

    /// Sets the encounter up on a thread that can run rules, and waits for it. The work is bounded.
    pub(crate) fn set_up_now(self) -> Result<Self, Close> {
        let thread = thread::Builder::new().stack_size(STACK_BYTES).spawn(|| self.into_sim());
        let sim = thread.ok().and_then(|thread| thread.join().ok()).ok_or(CloseCode::Internal)??;
        Ok(Self::SetUp(Box::new(sim)))
    }

    pub(super) fn into_sim(self) -> Result<Sim, Close> {
        match self {
            Self::New(catalog, setup) => Sim::new(catalog, setup).map_err(refusal),
            Self::SetUp(sim) | Self::Recovered(sim) => Ok(*sim),
        }
    }
}

fn refusal(error: SetupError) -> Close {
    tracing::warn!("a room is refused: {error}");
    Close::new(CloseCode::NoSuchEncounter, error.to_string())
}

fn random_bytes<const N: usize>() -> Result<[u8; N], Close> {
    let mut bytes = [0; N];
    getrandom::fill(&mut bytes).map(|()| bytes).map_err(|error| {
        tracing::error!(%error, "the system gave no random bytes");
        CloseCode::Internal.into()
    })
}
