//! Saving and restoring.

use ledger_sim::*;

use crate::brawl::*;

#[test]
fn a_damaged_snapshot_is_refused() {
    let bytes = brawl(1).save();
    for at in 0..bytes.len() {
        let mut flipped = bytes.clone();
        flipped[at] ^= 1 << (at % 8);
        assert!(Sim::restore(CATALOG.clone(), &flipped).is_err(), "flipped at {at}");
        assert!(Sim::restore(CATALOG.clone(), &bytes[..at]).is_err(), "cut at {at}");
    }
}

#[test]
fn a_snapshot_names_its_format_and_its_catalog() {
    let mut bytes = brawl(1).save();
    assert_eq!(Sim::restore(catalog_of("rate 60"), &bytes).err(), Some(RestoreError::OtherCatalog));
    bytes[0] = 9;
    assert_eq!(Sim::restore(CATALOG.clone(), &bytes).err(), Some(RestoreError::NewerFormat(9)));
}

#[test]
fn a_room_of_any_size_is_restored_whole() {
    for size in [1, 64, 65, 1_000] {
        let text = format!("archetype Idler\n  think 1s\n    halt\nencounter Crowd\n  seats {size} Anyone Idler\n");
        let catalog = catalog_of(&text);
        let sim =
            Sim::new(catalog.clone(), Setup::new(Mode::Encounter(ledger_lang::catalog::EncounterId(0)), 1)).unwrap();
        let restored = Sim::restore(catalog, &sim.save()).unwrap();
        assert_eq!((restored.actors().len(), restored.state_hash()), (size, sim.state_hash()));
    }
}

#[test]
fn the_despawned_do_not_pile_up() {
    let mut sim = brawl(1);
    let hatch = Intent::Act(Order::new(CATALOG.ability_named("Hatch").unwrap(), Target::Nothing));
    let mut sizes = Vec::new();
    for _ in 0..1_000 {
        command(&mut sim, SeatId(0), hatch.clone());
        sim.run_steps(15);
        sim.clear_output();
        sizes.push(sim.save().len());
    }
    let (early, late) = sizes.split_at(100);
    assert!(late.iter().max().unwrap() < &(2 * early.iter().max().unwrap()));
}
