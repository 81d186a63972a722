//! The description of the device: the CPU's, or that of the profile which the settings choose.

use std::sync::{Arc, LazyLock};

use clift_device::{Description, Profile, ProfileError};

use super::machine::machine;
use crate::settings;

/// The CPU's description, whichever profile is chosen.
pub fn cpu_description() -> Description {
    Description::of_cpu(machine())
}

struct Choice {
    description: Arc<Description>,
    /// Why the chosen profile cannot be used. The description is then the CPU's, and serves only the platform's queries.
    error: Option<ProfileError>,
}

static CHOICE: LazyLock<Choice> = LazyLock::new(|| {
    let cpu = cpu_description();
    let Some(name) = &settings::get().profile else { return Choice { description: Arc::new(cpu), error: None } };
    match Profile::load(name, &cpu) {
        Ok(Profile { mut description, .. }) => {
            description.liberties.seed = settings::get().seed;
            Choice { description: Arc::new(description), error: None }
        }
        Err(error) => {
            settings::print(format_args!("there is no device, because CLIFT_PROFILE is unusable: {error}"));
            Choice { description: Arc::new(cpu), error: Some(error) }
        }
    }
});

/// The description that the root device and its sub-devices share. Asking for it does not fix the device's CPUs.
pub fn description() -> &'static Arc<Description> {
    &CHOICE.description
}

/// Why no device may be offered. Tests that were meant for a profile must not pass on the plain CPU.
pub fn profile_error() -> Option<&'static ProfileError> {
    CHOICE.error.as_ref()
}
