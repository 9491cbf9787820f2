//! Names the shared library after the major version of its ABI.

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    if std::env::var("CARGO_CFG_TARGET_OS").as_deref() == Ok("linux") {
        // `nodelete`, because idle worker threads would outlive their code after `dlclose`.
        println!("cargo::rustc-cdylib-link-arg=-Wl,-soname,libn4m.so.2,-z,nodelete");
    }
}
