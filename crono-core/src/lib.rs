//! The compiler behind the `crono` crate.
//!
//! This crate's one stable item is `build`, for a build script. `docs/architecture.md` maps the stages.

#[doc(hidden)]
pub mod dialect;
#[doc(hidden)]
pub mod model;

#[cfg(feature = "compiler")]
#[doc(hidden)]
pub mod analysis;
#[cfg(feature = "compiler")]
#[doc(hidden)]
pub mod catalog;
#[cfg(feature = "compiler")]
mod check;
#[cfg(feature = "compiler")]
#[doc(hidden)]
pub mod compile;
#[cfg(feature = "compiler")]
#[doc(hidden)]
pub mod config;
#[cfg(feature = "compiler")]
#[doc(hidden)]
pub mod diagnostic;
#[cfg(feature = "compiler")]
#[doc(hidden)]
pub mod editor;
#[cfg(feature = "compiler")]
mod follow;
#[cfg(feature = "compiler")]
#[doc(hidden)]
pub mod functions;
#[cfg(feature = "compiler")]
mod limits;
#[cfg(feature = "compiler")]
#[doc(hidden)]
pub mod macros;
#[cfg(feature = "compiler")]
#[doc(hidden)]
pub mod pipeline;
#[cfg(feature = "compiler")]
mod plan;
#[cfg(feature = "compiler")]
#[doc(hidden)]
pub mod project;
#[cfg(feature = "compiler")]
mod review;
#[cfg(feature = "compiler")]
#[doc(hidden)]
pub mod rust;
#[cfg(feature = "compiler")]
mod strategy;
#[cfg(feature = "compiler")]
#[doc(hidden)]
pub mod syntax;
#[cfg(feature = "compiler")]
mod typed;

/// Checks all the loads of the crate that Cargo is building, as one pipeline.
///
/// It finds them in `crono_merge!` and in the folder that `loads` names in `crono.toml`, and orders
/// them by what they read and write. Any load or query of the crate can then read any load's target,
/// and `crono::include_loads!()` defines a function for each `.sql` file. A mistake fails the build.
///
/// Call it from `main` in `build.rs`:
///
/// ```no_run
/// crono_core::build();
/// ```
#[cfg(feature = "compiler")]
pub fn build() {
    pipeline::run_build_script();
}
