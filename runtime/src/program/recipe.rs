//! Writes down how each program is made, while a launch is to be captured.

use std::sync::Arc;

use clift_frontend::{BuildOptions, BuildOutput};

use super::{Header, Origin, Program, recovered_source};
use crate::Device;
use crate::tools::capture::{self, Recipe};

/// What goes into a build besides its program and its options. Both lists are empty unless a launch is to be captured.
#[derive(Default)]
pub(super) struct Ingredients {
    headers: Vec<Header>,
    objects: Vec<Arc<Recipe>>,
}

impl Ingredients {
    pub fn headers(headers: &[Header]) -> Self {
        Self { headers: if capture::is_on() { headers.into() } else { Vec::new() }, objects: Vec::new() }
    }

    /// The inputs of a link for a device. One that was loaded from a binary has never been built.
    pub fn objects(inputs: &[Arc<Program>], device: &Device) -> Self {
        let recipe_of = |input: &Arc<Program>| {
            let build = input.build_for(device).ok()?;
            build.recipe.or_else(|| Some(Arc::new(Recipe::of_binary(&build.binary?))))
        };
        Self {
            headers: Vec::new(),
            objects: inputs.iter().filter(|_| capture::is_on()).filter_map(recipe_of).collect(),
        }
    }

    /// The recipe of a build, a compilation or a link that has succeeded.
    pub fn recipe(
        &self,
        program: &Program,
        options: &[u8],
        parsed: &BuildOptions,
        output: &BuildOutput,
    ) -> Option<Arc<Recipe>> {
        if !capture::is_on() {
            return None;
        }
        let recipe = match &program.origin {
            Origin::Source(text) => Recipe::of_source(text, options, &self.headers, &output.dependencies),
            Origin::Il(il) => Recipe::of_spirv(&il.bytes, &il.module(), options),
            Origin::Link { .. } => Recipe::of_link(options, self.objects.iter().map(Arc::as_ref)),
            Origin::Binary | Origin::BuiltIn => {
                let given = program.binaries().into_iter().flatten().next();
                recovered_source::recipe(given.as_ref().unwrap_or(&output.binary), options, parsed, output)
            }
        };
        let has_variables = output.linked.as_ref().is_some_and(|linked| linked.global_variables_size > 0);
        Some(Arc::new(recipe.with_global_variables(has_variables)))
    }
}

impl Program {
    /// How the executable for a device was made, if a launch is to be captured.
    pub(crate) fn recipe_for(&self, device: &Device) -> Option<Arc<Recipe>> {
        if !capture::is_on() {
            return None;
        }
        let builds = &self.state.lock().builds;
        let mut candidates = device.places_in(&self.devices).map(|index| &builds[index]);
        candidates.find(|build| build.executable.is_some())?.recipe.clone()
    }
}
