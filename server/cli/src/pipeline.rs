//! `ledger pipeline`

use std::process::ExitCode;

use ledger_lang::{Disk, compile, pipeline};

use crate::console::{self, BAD_INPUT, Exit};

#[derive(clap::Args)]
pub struct Args {
    /// The catalog to read
    catalog: String,
    /// The name of one of its pools
    pool: String,
}

pub fn run(args: Args) -> Exit {
    let checked = compile(&args.catalog, &Disk);
    let Some(catalog) = checked.value else {
        console::warn(checked.diagnostics.render(console::colour()));
        return Ok(BAD_INPUT.into());
    };
    let pool = catalog.pool_named(&args.pool).ok_or_else(|| {
        let pools: Vec<_> = catalog.pools.values().map(|pool| pool.name.as_str()).collect();
        let pools = if pools.is_empty() { "none".into() } else { pools.join(", ") };
        format!("{} has no pool named {}; it has {pools}", args.catalog, args.pool)
    })?;
    console::print(pipeline(&catalog, pool))?;
    Ok(ExitCode::SUCCESS)
}
