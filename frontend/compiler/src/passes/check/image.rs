//! Lets an image be read or written only at coordinates where that is defined.

use clift_abi::check::{ANYWHERE, FIRST_ARGUMENT};
use clift_frontend::checks::Action;

use super::Checker;
use crate::llvm::{Shape, Value};
use crate::mangle;

/// The overload of `__clift_check_read` or `__clift_check_write` for a call, and how many of its arguments that takes.
fn check_for(call: Value, callee: Value) -> Option<(Action, String, usize)> {
    let name = callee.name();
    let (builtin, parameters) = mangle::split(&name)?;
    let (action, check, values) = match builtin {
        _ if builtin.starts_with("read_image") => (Action::Read, "__clift_check_read", 0),
        _ if builtin.starts_with("write_image") => (Action::Write, "__clift_check_write", 1),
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
    let name = format!("_Z{}{check}{image}{sampler}{vector}{element}m", check.len());
    clift_builtins::unit(&name).map(|_| (action, name, count))
}

impl Checker<'_> {
    pub(super) fn check_images(&mut self) {
        let calls: Vec<_> =
            self.function.calls().filter_map(|(call, callee)| Some((call, check_for(call, callee)?))).collect();
        for (call, (action, name, count)) in calls.into_iter().rev() {
            let argument =
                self.function.params().position(|param| self.function.is_kernel() && param == call.operand(0));
            let object = self.int(argument.map_or(ANYWHERE, |index| FIRST_ARGUMENT + index as u32));
            let site = self.catalog.site(call, action, 1);
            let arguments: Vec<_> = call.arguments().take(count).chain([self.label(call, site, object)]).collect();
            call.guard(self.call_exactly(call, &name, 1, &arguments));
        }
    }
}
