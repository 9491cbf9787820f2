//! The committed headers are what cbindgen writes. `make headers` rewrites them.

use std::path::Path;
use std::{env, fs};

use cbindgen::{Builder, Config};

fn check(header: &str, module: &str, configure: impl FnOnce(Builder) -> Builder) {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let source = root.join("src").join(module).join("mod.rs");
    let text = fs::read_to_string(&source).unwrap();
    let preamble: String = text
        .lines()
        .map_while(|line| line.strip_prefix("//!"))
        .map(|line| format!(" *{line}\n"))
        .collect();
    let builder = Builder::new()
        .with_config(Config::from_file(root.join("cbindgen.toml")).unwrap())
        .with_src(source)
        .with_header(format!("/*\n{preamble} *\n * SPDX-License-Identifier: MIT\n */"))
        .with_include_guard(format!("N4M_{}_H", header.to_uppercase()));
    let mut fresh = Vec::new();
    configure(builder).generate().unwrap().write(&mut fresh);

    let path = root.join(format!("include/n4m/{header}.h"));
    if env::var_os("N4M_WRITE_HEADERS").is_some() {
        fs::write(&path, &fresh).unwrap();
    }
    assert!(fs::read(&path).unwrap() == fresh, "{header}.h has drifted; run `make headers`");
}

#[test]
fn n4m_h_is_current() {
    check("n4m", "base", |builder| {
        builder
            .with_sys_include("stddef.h")
            .with_sys_include("stdint.h")
            .include_item("n4m_algorithm_t")
    });
}

#[test]
fn optimization_h_is_current() {
    check("optimization", "optimization", |builder| {
        builder.with_include("n4m.h").include_item("n4m_param_kind_t")
    });
}
