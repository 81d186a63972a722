//! The options that choose a profile.

use std::env;
use std::ffi::OsString;
use std::path;
use std::process::Command;

use anyhow::{Context, Result, ensure};
use clift_device::Profile;
use clift_report::StandIn;
use clift_runtime::device::cpu_description;
use clift_runtime::settings::PROFILE_VARIABLE;

#[derive(clap::Args)]
pub struct ProfileArgument {
    /// Stand in for another device, such as `gpu`; `clift profile` lists the names
    #[arg(long = "as", value_name = "NAME|FILE")]
    profile: Option<OsString>,
}

/// The options of the commands that start a program under a profile.
#[derive(clap::Args)]
pub struct StandInArguments {
    #[command(flatten)]
    profile: ProfileArgument,
    /// Pick another order of work-items under a profile
    #[arg(long, value_name = "N")]
    seed: Option<u32>,
}

/// A profile that has been found sound.
pub struct ChosenProfile {
    /// The value for `CLIFT_PROFILE`. A file's path is absolute, since programs change their folder.
    pub setting: OsString,
    pub profile: Profile,
}

impl ProfileArgument {
    /// The profile of `--as`, or else that of the environment, if there is one.
    pub fn choose(&self) -> Result<Option<ChosenProfile>> {
        let inherited = || env::var_os(PROFILE_VARIABLE).filter(|value| !value.is_empty());
        let Some(choice) = self.profile.clone().or_else(inherited) else { return Ok(None) };
        let profile = Profile::load(&choice, &cpu_description()).context("cannot use the profile")?;
        let setting = if Profile::is_built_in(&choice) { choice } else { path::absolute(choice)?.into() };
        Ok(Some(ChosenProfile { setting, profile }))
    }
}

impl StandInArguments {
    /// Fails for a bad profile, since a program that finds no device may skip its tests and pass.
    pub fn select(&self, command: &mut Command) -> Result<Option<StandIn>> {
        const SEED_VARIABLE: &str = "CLIFT_SEED";
        let Some(chosen) = self.profile.choose()? else {
            ensure!(self.seed.is_none(), "--seed needs a profile, such as `--as gpu`");
            return Ok(None);
        };
        command.env(PROFILE_VARIABLE, &chosen.setting);
        if let Some(seed) = self.seed {
            command.env(SEED_VARIABLE, seed.to_string());
        }
        let inherited_seed = || env::var(SEED_VARIABLE).ok()?.parse().ok();
        Ok(Some(StandIn { profile: chosen.setting, seed: self.seed.or_else(inherited_seed).unwrap_or(0) }))
    }
}
