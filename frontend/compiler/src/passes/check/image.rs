//! Lets an image be read or written only at coordinates where that is defined.

use clift_abi::check::{ANYWHERE, FIRST_ARGUMENT};
use clift_frontend::checks::Action;

use super::checker::{Checker, call_library};
use crate::llvm::{Shape, Value};
use crate::mangle;

/// A call that reads or writes a pixel of an image's first level.
pub struct ImageAccess {
    pub call: Value,
    pub action: Action,
    /// The image's argument, or `ANYWHERE`.
    pub object: u32,
    pub site: u32,
    /// The call of the check that guards the access.
    pub attempt: Value,
    /// The mangled parameters of the library's checks for this access.
    overload: String,
    /// How many of the call's arguments those take. The last is the coordinates.
    leading: usize,
}

impl ImageAccess {
    pub fn coordinates(&self) -> Value {
        self.call.operand(self.leading - 1)
    }

    /// What is written.
    pub fn color(&self) -> Value {
        self.call.operand(self.leading)
    }
}

fn overload_of(check: &str, parameters: &str) -> String {
    format!("_Z{}{check}{parameters}", check.len())
}

fn guard_for(action: Action) -> &'static str {
    if action == Action::Read { "__clift_check_read" } else { "__clift_check_write" }
}

/// A call's action, the parameters of its checks, and how many of its arguments those take.
fn check_for(call: Value, callee: Value) -> Option<(Action, String, usize)> {
    let name = callee.name();
    let (builtin, parameters) = mangle::split(&name)?;
    let (action, values) = match builtin {
        _ if builtin.starts_with("read_image") => (Action::Read, 0),
        _ if builtin.starts_with("write_image") => (Action::Write, 1),
        _ => return None,
    };
    let after_image = mangle::split(&format!("_Z{parameters}"))?.1.len();
    let image = &parameters[..parameters.len() - after_image];
    let sampler = if parameters.contains("ocl_sampler") { "11ocl_sampler" } else { "" };
    // Any further argument picks a mipmap level, whose bounds are not checked.
    let count = Some(2 + usize::from(!sampler.is_empty())).filter(|count| count + values == call.argument_count())?;
    let (element, lanes) = call.operand(count - 1).ty().lanes();
    let vector = if lanes == 1 { String::new() } else { format!("Dv{lanes}_") };
    let element = if element.shape() == Shape::Float { "f" } else { "i" };
    let overload = format!("{image}{sampler}{vector}{element}m");
    clift_builtins::unit(&overload_of(guard_for(action), &overload)).map(|_| (action, overload, count))
}

impl Checker<'_> {
    fn call_overload(&self, before: Value, check: &str, bits: u32, access: &ImageAccess) -> Value {
        let label = self.label(before, access.site, self.int(access.object));
        let arguments: Vec<_> = access.call.arguments().take(access.leading).chain([label]).collect();
        call_library(
            self.module,
            before,
            &overload_of(check, &access.overload),
            self.module.context.int(bits),
            &arguments,
        )
    }

    /// The index of an access's pixel, or -1 if it lies outside the image. It is zero unless the condition holds.
    pub fn pixel(&self, before: Value, access: &ImageAccess, condition: Value) -> Value {
        self.only_if(condition, self.call_overload(before, "__clift_check_pixel", 64, access))
    }

    pub fn check_images(&mut self) -> Vec<ImageAccess> {
        let calls: Vec<_> =
            self.function.calls().filter_map(|(call, callee)| Some((call, check_for(call, callee)?))).collect();
        let mut accesses = Vec::new();
        for (call, (action, overload, leading)) in calls.into_iter().rev() {
            let argument =
                self.function.params().position(|param| self.function.is_kernel() && param == call.operand(0));
            let object = argument.map_or(ANYWHERE, |index| FIRST_ARGUMENT + index as u32);
            let site = self.catalog.site(call, action);
            let mut access = ImageAccess { call, action, object, site, attempt: call, overload, leading };
            access.attempt = self.call_overload(call, guard_for(action), 1, &access);
            call.guard(access.attempt);
            accesses.push(access);
        }
        accesses.reverse();
        accesses
    }
}
