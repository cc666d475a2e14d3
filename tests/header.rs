//! `include/refprune.h` is what cbindgen writes today. `BLESS=1` rewrites it.

#[test]
fn the_header_is_current() {
    let config = cbindgen::Config::from_file("cbindgen.toml").unwrap();
    let bindings = cbindgen::Builder::new()
        .with_config(config)
        .with_src("src/abi/mod.rs")
        .with_src("src/model/stats.rs")
        .generate()
        .unwrap();
    let mut written = Vec::new();
    bindings.write(&mut written);
    let written = String::from_utf8(written).unwrap();
    if std::env::var_os("BLESS").is_some() {
        std::fs::write("include/refprune.h", &written).unwrap();
    }
    assert_eq!(
        std::fs::read_to_string("include/refprune.h").unwrap(),
        written,
        "stale: rerun with BLESS=1"
    );
}
