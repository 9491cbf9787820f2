//! The versions of the library and of its ABI.

use std::ffi::{CString, c_char};
use std::sync::LazyLock;

use n4m_core::{ABI_VERSION, VERSION};

use super::n4m_status_t;

/// Changes when existing programs would break.
pub const N4M_ABI_VERSION_MAJOR: u32 = 2;
/// Rises when something is added.
pub const N4M_ABI_VERSION_MINOR: u32 = 2;
/// Rises with corrections.
pub const N4M_ABI_VERSION_PATCH: u32 = 0;
/// The three as one number.
pub const N4M_ABI_VERSION_INT: u32 =
    N4M_ABI_VERSION_MAJOR * 10000 + N4M_ABI_VERSION_MINOR * 100 + N4M_ABI_VERSION_PATCH;

// cbindgen needs literals, so the compiler holds them to the core's.
const _: () = assert!(matches!(
    ABI_VERSION,
    (N4M_ABI_VERSION_MAJOR, N4M_ABI_VERSION_MINOR, N4M_ABI_VERSION_PATCH)
));

/// `N4M_ABI_VERSION_MAJOR` of the library that is loaded.
#[unsafe(no_mangle)]
pub extern "C" fn n4m_get_abi_version_major() -> u32 {
    N4M_ABI_VERSION_MAJOR
}

/// `N4M_ABI_VERSION_MINOR` of the library that is loaded.
#[unsafe(no_mangle)]
pub extern "C" fn n4m_get_abi_version_minor() -> u32 {
    N4M_ABI_VERSION_MINOR
}

/// `N4M_ABI_VERSION_PATCH` of the library that is loaded.
#[unsafe(no_mangle)]
pub extern "C" fn n4m_get_abi_version_patch() -> u32 {
    N4M_ABI_VERSION_PATCH
}

/// `N4M_ABI_VERSION_INT` of the library that is loaded.
#[unsafe(no_mangle)]
pub extern "C" fn n4m_get_abi_version_int() -> u32 {
    N4M_ABI_VERSION_INT
}

/// Static text of the form "X.Y.Z+abi.A.B.C".
#[unsafe(no_mangle)]
pub extern "C" fn n4m_get_version_string() -> *const c_char {
    static TEXT: LazyLock<CString> = LazyLock::new(|| {
        let (major, minor, patch) = ABI_VERSION;
        CString::new(format!("{VERSION}+abi.{major}.{minor}.{patch}")).unwrap_or_default()
    });
    TEXT.as_ptr()
}

/// Static text that says how the library was built.
#[unsafe(no_mangle)]
pub extern "C" fn n4m_get_build_info() -> *const c_char {
    if cfg!(debug_assertions) { c"Rust, debug" } else { c"Rust, release" }.as_ptr()
}

/// Static and empty: a build records no revision.
#[unsafe(no_mangle)]
pub extern "C" fn n4m_get_git_revision() -> *const c_char {
    c"".as_ptr()
}

/// Whether this library serves a program that was built for the given ABI: another major version
/// is `N4M_ERR_ABI_MISMATCH`, and a later minor one `N4M_ERR_VERSION_INCOMPATIBLE`.
#[unsafe(no_mangle)]
pub extern "C" fn n4m_check_abi_compatibility(major: u32, minor: u32) -> n4m_status_t {
    match (major, minor) {
        (N4M_ABI_VERSION_MAJOR, ..=N4M_ABI_VERSION_MINOR) => n4m_status_t::N4M_OK,
        (N4M_ABI_VERSION_MAJOR, _) => n4m_status_t::N4M_ERR_VERSION_INCOMPATIBLE,
        _ => n4m_status_t::N4M_ERR_ABI_MISMATCH,
    }
}
