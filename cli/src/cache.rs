//! `clift cache`.

use anyhow::{Context, Result};

#[derive(Clone, Copy, Default, clap::ValueEnum)]
pub enum Action {
    /// Print the folder and how much it holds
    #[default]
    Show,
    /// Remove every built program
    Clear,
}

pub fn run(action: Action) -> Result<()> {
    let cache = clift_runtime::compiler::cache().context("there is no cache; set HOME or CLIFT_CACHE_DIR")?;
    let folder = cache.folder.display();
    if matches!(action, Action::Clear) {
        cache.clear().with_context(|| format!("cannot clear {folder}"))?;
    }
    let (programs, bytes) = cache.usage().with_context(|| format!("cannot read {folder}"))?;
    let megabytes = |bytes| bytes as f64 / f64::from(1 << 20);
    println!("folder:   {folder}\nprograms: {programs}");
    println!("size:     {:.1} of {} MB", megabytes(bytes), megabytes(cache.max_bytes));
    Ok(())
}
