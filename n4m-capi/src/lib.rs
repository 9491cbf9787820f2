//! The C library of n4m. Each export converts its arguments, calls `n4m-core` and converts back.
//!
//! [`base`] becomes `n4m/n4m.h` and [`optimization`] becomes `n4m/optimization.h`, comments
//! included.
//!
//! # Safety
//!
//! One contract covers every export, and is what each of their `unsafe` blocks relies on:
//!
//! - A pointer is NULL, or aligned and valid for its type and for the count that comes with it.
//! - A handle came from this library and has not been destroyed. Text ends in NUL.
//! - No other thread uses a handle during a call that changes it. Optimizers lock themselves.
//!
//! C may pass any integer as an enum, so enums arrive as `MaybeUninit`, which promises nothing
//! about the value and which cbindgen prints as the enum itself.

#![allow(non_camel_case_types, reason = "types have their C names")]
#![allow(clippy::missing_safety_doc, reason = "the contract is stated once, above")]

pub mod base;
mod boundary;
pub mod optimization;
