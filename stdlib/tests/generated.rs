//! The files that are written from the built-ins' declarations are up to date.

#![allow(clippy::disallowed_methods, reason = "these tests compare files")]

use lsc_stdlib::reference;

#[test]
fn the_reference_page_and_the_stub_are_current() {
    let files = [("../docs/reference/builtins.md", reference::page()), ("logicscript.pyi", reference::stub())];
    for (file, expected) in files {
        let path = std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join(file);
        if std::env::var_os("UPDATE_GENERATED").is_some() {
            std::fs::write(&path, &expected).unwrap();
        }
        let found = std::fs::read_to_string(&path).unwrap();
        assert!(found == expected, "{file} is stale: run UPDATE_GENERATED=1 cargo test -p lsc-stdlib");
    }
}
