//! The options that choose a profile.

use std::env;
use std::ffi::OsString;
use std::path;

use anyhow::{Context, Result};
use clift_device::Profile;
use clift_runtime::device::cpu_description;
use clift_runtime::settings::PROFILE_VARIABLE;

#[derive(clap::Args)]
pub struct ProfileArgument {
    /// Stand in for another device, such as `gpu`; `clift profile` lists the names
    #[arg(long = "as", value_name = "NAME|FILE")]
    profile: Option<OsString>,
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
