//! The transforms, one to a file. `pipeline` puts them in order.

pub mod addresses;
pub mod barriers;
pub mod batches;
pub mod bind;
pub mod calls;
pub mod coalesce;
pub mod compares;
pub mod division;
pub mod expand;
mod fold;
pub mod halves;
pub mod hoist;
pub mod inductions;
pub mod inline;
pub mod interleave;
pub mod linearize;
pub mod normalize;
pub mod pack;
pub mod regroup;
pub mod simplify;
pub mod sink;
pub mod stagger;
pub mod unmask;
pub mod variables;
pub mod yields;

#[cfg(test)]
mod tests;
