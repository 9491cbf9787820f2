//! The choice of vector instructions, made once when the program runs.

use std::sync::LazyLock;

use fearless_simd::Level;

/// The widest instruction set of this CPU, unless `N4M_SIMD` holds it to `avx2` or `baseline`.
pub(crate) fn level() -> Level {
    static LEVEL: LazyLock<Level> = LazyLock::new(|| match std::env::var("N4M_SIMD").as_deref() {
        Ok("baseline") => Level::baseline(),
        #[cfg(target_arch = "x86_64")]
        Ok("avx2") => Level::new().as_avx2().map_or(Level::new(), Level::Avx2),
        _ => Level::new(),
    });
    *LEVEL
}
